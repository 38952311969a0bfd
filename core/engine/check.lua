-- --fail-if: an expression over the rows of a document's main table, its facts and its counts.
local Graph = require "engine.graph"
local compile = require "engine.compile"
local errors = require "script.errors"
local expression = require "engine.expression"
local native = require "native"
local query = require "engine.query"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"

local check = {}

local squeezed = expression.squeezed

local TABLE_NAME, MOST_QUOTED = "failing", 3

---What the expression may name, by its spelling without blanks. A column hides a fact of its name.
---@param document Document
---@param main Item
---@return table<string, table>
local function names_in(document, main)
  local names = {}
  for name, value in pairs(document.input) do
    names["input." .. name] = { name = "input." .. name, value = value }
  end
  for _, item in ipairs(document.items) do
    if item.is == "fact" then
      names[squeezed(item.name)] = { name = item.name, value = item.value, unit = item.unit }
    end
  end
  for _, column in ipairs(main.columns) do
    names[squeezed(column.name)] = { name = column.name, unit = column.unit, in_row = true }
  end
  return names
end

---@param text string
---@param names table<string, table>
---@param functions table<string, function>
---@return table program
---@return table<string, table> used the names that it reads
local function compile_check(text, names, functions)
  local graph, used = Graph.new(), {}
  local function resolve(parsed)
    local known = names[squeezed(parsed.text)]
    if known then
      used[known.name] = known
      local term = known.in_row and graph:add("member", {}, "any", { held = known.name }, known.name)
        or graph:constant(known.value)
      term.unit = known.unit
      return term
    elseif parsed.is == "name" or query.AGGREGATES[parsed.name] or tostring(parsed.name):find("^p%d") then
      local hint = parsed.is == "name" and errors.suggest(parsed.text, sorted_keys(names))
      errors.raise(errors.USAGE, "--fail-if: there is no column `%s`%s", parsed.text, hint or "; add it to --show")
    end
    return nil
  end
  local context = { graph = graph, place = false, functions = functions, resolve = resolve }
  local term = compile(context, expression.parse(text, false))
  if term.class == "number" or term.class == "text" or next(used) and used[text] and used[text].unit then
    errors.raise(errors.USAGE, "--fail-if takes a condition, such as '%s > 0'", text)
  end
  return { filter = term.id, nodes = graph:finish() }, used
end

---A row's keys, and the values that the expression read.
---@param row table
---@param main Item
---@param used table<string, table>
---@return string
local function quote(row, main, used)
  local parts = {}
  for _, column in ipairs(main.columns) do
    if row[column.name] ~= nil and (column.key or used[column.name]) then
      parts[#parts + 1] = column.name .. "=" .. native.encode(row[column.name], "plain")
    end
  end
  for _, name in ipairs(sorted_keys(used)) do
    parts[#parts + 1] = not used[name].in_row and name .. "=" .. native.encode(used[name].value, "plain") or nil
  end
  return native.printable(table.concat(parts, " "))
end

---The table that --table names, or else the main one.
---@param document Document
---@return Item
local function checked_table(document)
  for _, item in ipairs(document.items) do
    if item.is == "rows" and item.name == settings.values.table then
      return item
    end
  end
  return document.main or { is = "rows", rows = {}, columns = {} }
end

---Adds the verdict to the top of the document, with a table of the rows that meet the condition.
---@param document Document
---@param job Job
---@param functions table<string, function>
function check.apply(document, job, functions)
  local text, main = settings.values.fail_if, checked_table(document)
  local program, used = compile_check(text, names_in(document, main), functions)
  local by_row = false
  for _, known in pairs(used) do
    by_row = by_row or known.in_row
  end
  local met, quoted = job:matching(by_row and main.rows or { {} }, program), {}
  for i = 1, math.min(#met, MOST_QUOTED) do
    quoted[i] = quote(met[i], main, used)
  end
  local rows = by_row and met or {}
  table.insert(document.items, 1, {
    is = "rows",
    name = TABLE_NAME,
    rows = rows,
    columns = main.columns,
    total = #rows,
    chart = false,
    repeats = true,
  })
  main.title = main.title or rows[1] and "All rows" or nil
  if met[1] then
    local subject = not by_row and "the report meets" or #met == 1 and "1 row meets" or #met .. " rows meet"
    local list = table.concat(quoted, "; ") .. (#met > #quoted and "; ..." or "")
    table.insert(document.items, 1, { is = "failure", text = ("FAILED: %s `%s`: %s"):format(subject, text, list) })
  end
end

return check
