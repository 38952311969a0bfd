-- Rules in words, for the commands that list and explain them.
local Graph = require "engine.graph"
local Scope = require "engine.scope"
local catalog = require "script.catalog"
local document = require "script.document"
local errors = require "script.errors"
local native = require "native"

local describe = {}

---Where a rule came from.
---@param rule Rule
---@return string
function describe.origin(rule)
  local shipped = not rule.site or native.embedded(("rules/%ss/%s.lua"):format(rule.is, rule.name))
  local relation = rule.extends and "extends " .. rule.extends or rule.site and shipped and "overrides the shipped one"
  return not rule.site and "shipped" or relation and ("%s (%s)"):format(rule.path, relation) or rule.path
end

---The type of each of a kind's fields that has one.
---@param layout Layout
---@param kind Kind
---@return table<string, string>
function describe.field_types(layout, kind)
  local graph, functions, scopes, types = Graph.new(), layout.format.functions or {}, {}, {}
  for _, line in ipairs(layout.lines) do
    scopes[#scopes + 1] = line.kind == kind.name and Scope.new(graph, layout, functions, kind, line) or nil
  end
  scopes[#scopes + 1] = kind.listed and Scope.new(graph, layout, functions, kind) or nil
  for _, scope in ipairs(scopes) do
    for _, name in ipairs(kind.names) do
      local term = not types[name] and scope:find(name)
      types[name] = types[name] or term and term.type ~= "any" and term.type or nil
    end
  end
  return types
end

---Shows every rule of a sort, and says which of the site's did not load.
---@param what "format"|"report"
---@param console Console
---@return integer code
function describe.list(what, console)
  local rows, warnings = {}, {}
  for i, name in ipairs(catalog.names(what)) do
    local rule = catalog.get(what, name)
    rows[i] = { name = name, from = describe.origin(rule), about = rule.about, file = rule.path }
  end
  for i, problem in ipairs(catalog.problems()) do
    warnings[i] = "a rule was not loaded: " .. problem
  end
  local columns = { { name = "name", key = true }, "from", "about", { name = "file", detail = true } }
  local items = {
    document.rows { what .. "s", rows, columns = columns, whole = true, chart = false },
    document.note("For more on one: moonsift help NAME"),
  }
  require "engine.authoring.present"({ report = what .. "s", items = items, warnings = warnings }, console)
  return errors.OK
end

return describe
