-- Finding and loading rules. A site's come first, in the order of the search path, and the shipped ones last.
local errors = require "script.errors"
local names_of = require "script.names_of"
local native = require "native"
local sandbox = require "script.sandbox"
local settings = require "script.settings"

local catalog = {}

---@class RuleFile
---@field name string
---@field path string
---@field text? string absent for a shipped file
---@field library? boolean it is under lib/, and loads only when required
---@field asked? boolean the user named this very file
---@field problem? string why it cannot be read

---@class Loaded
---@field value? any
---@field problem? string

---@type RuleFile[]
local site_files = {}
---@type table<string, Loaded> by path
local loaded = {}
---@type table<string, Rule[]>
local listed = {}

local FOLDERS = { format = "rules/formats/", report = "rules/reports/", output = "rules/outputs/", lib = "rules/lib/" }

---@param what string "format", "report", "output" or "lib"
---@param name string
---@return RuleFile?
local function shipped_file(what, name)
  local path = FOLDERS[what] .. name:gsub("%.", "/") .. ".lua"
  return not name:find("[/%z]") and native.is_embedded(path) and { name = name, path = path } or nil
end

---@param what string
---@return string[]
local function shipped_names(what)
  local names, pattern = {}, "^" .. FOLDERS[what] .. "(.+)%.lua$"
  for _, path in ipairs(native.embedded()) do
    local name = path:match(pattern)
    names[#names + 1] = name and name:gsub("/", ".")
  end
  table.sort(names)
  return names
end

local evaluate

---@param name string
---@return any
local function require_library(name)
  local file = shipped_file("lib", name)
  for i = #site_files, 1, -1 do
    file = site_files[i].library and site_files[i].name == name and site_files[i] or file
  end
  if not file then
    local known = shipped_names("lib")
    errors.mistake(nil, "there is no lib/%s.lua on the search path%s", name, errors.suggest(name, known))
  end
  local result = evaluate(file)
  return result.problem and errors.raise(errors.RULE, "%s", result.problem) or result.value
end

---@param name string a file of the shipped rules/lib
---@return string
local function asset(name)
  return native.embedded("rules/lib/" .. name) or errors.mistake(nil, "there is no asset `%s`", name)
end

---Runs a file's text with the globals of a rule, and any that are given.
---@param file RuleFile
---@param globals? table
---@param ... any
---@return any
function catalog.run(file, globals, ...)
  local value
  globals = globals or {}
  globals.require, globals.asset = require_library, asset
  local environment = sandbox.environment(globals, function()
    return type(value) == "table" and value.options or nil
  end)
  local chunk, problem
  if file.text then
    local text = file.text:gsub("^\239\187\191", ""):gsub("^#![^\n]*", "")
    -- A variable to be closed stops `return format { }` from being a tail call, which would lose its line.
    chunk, problem = load("local _ <close> = nil; " .. text, "@" .. file.path, "t", environment)
  else
    chunk = native.load_embedded(file.path)
    debug.setupvalue(chunk, 1, environment)
  end
  if not chunk then
    -- Lua shortens a long path in its messages.
    return errors.raise(
      errors.RULE,
      "%s:%s",
      file.path,
      errors.advise(tostring(problem):match("^.-:(%d+:.*)") or (" " .. problem))
    )
  end
  value = chunk(...)
  return value
end

---Gives a format the lines and keys of the one that it extends. Its own lines are tried first.
---@param format Rule
local function extend(format)
  local base = catalog.get("format", format.extends, format)
  table.move(base, 1, #base, #format + 1, format)
  for key, value in pairs(base) do
    if key == "options" or key == "fields" or key == "types" or key == "functions" then
      format[key] = format[key] or {}
      for name, inherited in pairs(value) do
        format[key][name] = format[key][name] or inherited
      end
    elseif format[key] == nil and key ~= "examples" then
      format[key] = value
    end
  end
  format.main = format.main or catalog.kinds(base)[1]
end

---@param file RuleFile
---@param given? Rule what it returns, if that is known
---@return any
local function load_file(file, given)
  local value = given or catalog.run(file)
  if file.library or file.path:find("^rules/lib/") then
    return value
  elseif type(value) ~= "table" or not FOLDERS[value.is] then
    errors.raise(errors.RULE, "%s: a rule must end by returning format { }, report { } or output { }", file.path)
  end
  value.name, value.path, value.site, value.asked = file.name, file.path, file.text ~= nil, file.asked
  if value.extends then
    extend(value)
  end
  for name, option in pairs(value.options or {}) do
    settings.declared[name] = settings.declared[name] or option
  end
  return value
end

---@param file RuleFile
---@return Loaded
function evaluate(file)
  if not loaded[file.path] then
    native.allow(file.path)
    loaded[file.path] = { problem = file.problem or file.path .. ": it needs itself in order to load" }
    if not file.problem then
      -- Until it is done, a failure that cannot be caught must not leave it looking like a loop.
      local pending <close> = setmetatable({}, { -- luacheck: ignore
        __close = function(state)
          loaded[file.path] = state.result
        end,
      })
      local ok, value = native.try(load_file, file)
      pending.result = ok and { value = value } or { problem = select(2, errors.describe(value)) }
    end
  end
  return loaded[file.path]
end

---@param what "format"|"report"|"output"
---@param name string
---@param except? Rule one that is asking for the rule which it overrides
---@return Rule?
function catalog.find(what, name, except)
  local passed = not except or except.name ~= name
  for _, file in ipairs(site_files) do
    if file.name == name and not file.library and passed then
      local result = evaluate(file)
      if result.problem then
        errors.raise(errors.RULE, "%s", result.problem)
      elseif result.value.is == what then
        return result.value
      end
    end
    passed = passed or file.path == (except or {}).path
  end
  local file = shipped_file(what, name)
  local result = file and evaluate(file) or {}
  return result.problem and errors.raise(errors.RULE, "%s", result.problem) or result.value
end

---Every rule of a sort that loads, a site's first. One whose override is broken is left out.
---@param what "format"|"report"|"output"
---@return Rule[]
function catalog.all(what)
  if not listed[what] then
    local rules, taken = {}, {}
    for _, file in ipairs(site_files) do
      local result = not file.library and not taken[file.name] and evaluate(file)
      if result and (result.problem or result.value.is == what) then
        taken[file.name], rules[#rules + 1] = true, result.value
      end
    end
    for _, name in ipairs(shipped_names(what)) do
      rules[#rules + 1] = not taken[name] and catalog.find(what, name) or nil
    end
    listed[what] = rules
  end
  return listed[what]
end

---@param what "format"|"report"|"output"
---@return string[]
function catalog.names(what)
  local names = names_of(catalog.all(what))
  table.sort(names)
  return names
end

---As `find`, but an unknown name is an error.
---@param what "format"|"report"|"output"
---@param name string
---@param asker? Rule
---@return Rule
function catalog.get(what, name, asker)
  local rule = catalog.find(what, name, asker)
  if not rule then
    local known = asker and shipped_names(what) or catalog.names(what)
    errors.mistake(asker and asker.place or false, "there is no %s `%s`%s", what, name, errors.suggest(name, known))
  end
  return rule --[[@as Rule]]
end

---The kinds of record that a format yields: in order, and as a set.
---@param format Rule
---@return table
function catalog.kinds(format)
  local kinds = {}
  for _, item in ipairs(format) do
    local name = item.is == "kind" and item[1] or item.kind
    if name and not kinds[name] then
      kinds[name], kinds[#kinds + 1] = true, name
    end
  end
  return kinds
end

---What is wrong with each of the site's rules that does not load. One that the user named is an error.
---@return string[]
function catalog.problems()
  local problems = {}
  for _, file in ipairs(site_files) do
    local problem = not file.library and evaluate(file).problem or nil
    if problem and file.asked then
      errors.raise(errors.RULE, "%s", problem)
    end
    problems[#problems + 1] = problem
  end
  return problems
end

---Sets the site's rule files. Those that are unchanged stay loaded.
---@param files RuleFile[]
function catalog.use(files)
  if native.serialize(files) ~= native.serialize(site_files) then
    site_files, loaded, listed = files, {}, {}
  end
end

---Adds a rule that has no file of its own. Only this Lua state knows it, so it must be run on one thread.
---@param rule Rule
---@param name string
function catalog.adopt(rule, name)
  local file = { name = name, path = ("%s (%s)"):format(rule.place, name), text = "" }
  loaded[file.path], listed = { value = load_file(file, rule) }, {}
  table.insert(site_files, 1, file)
end

---@return RuleFile[]
function catalog.site_files()
  return site_files
end

return catalog
