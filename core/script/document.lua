-- What a report returns: facts, tables and notes, for any output to draw.
local errors = require "script.errors"
local sorted_keys = require "script.sorted_keys"

local document = {}

---@class Column
---@field name string
---@field unit? string
---@field label? string for people, where the name is for programs
---@field key? boolean it says which row this is
---@field ranked? boolean the rows are sorted by it, so it gets the bars
---@field detail? boolean people see it only with --verbose

---@class Item
---@field is "fact"|"rows"|"note"|"failure"|"file"
---@field [string] any

---@class Document
---@field report string
---@field format? string
---@field input table
---@field items Item[]
---@field main? Item the rows that --sort and --fail-if mean, and that outputs of one table give
---@field warnings string[]
---@field written? boolean the report wrote its own bytes

---@class Rows: table a finished table
---@field [integer] table
---@field columns Column[]
---@field omitted? integer how many rows a limit left out
---@field sorted_by? string the --sort that they are already in order of
---@field overflowed? boolean it had more rows than its `most`, so has none

local FACT_KEYS = { unit = "string", label = "string", detail = "boolean", estimated = "boolean" }
local ROWS_KEYS = {
  title = "string",
  columns = "string|table",
  brief = "string",
  total = "number",
  detail = "boolean",
  whole = "boolean",
  sort = "string",
  chart = "table|boolean",
}
local COLUMN_KEYS =
  { name = "string", unit = "string", label = "string", key = "boolean", ranked = "boolean", detail = "boolean" }

---@param given table
---@return Item
function document.fact(given)
  errors.check_keys("fact", given, FACT_KEYS)
  if type(given[1]) ~= "string" then
    errors.mistake(nil, 'a fact takes a name and a value: fact { "clients", 3 }')
  end
  given.is, given.name, given.value = "fact", given[1], given[2]
  return given
end

---The columns that the rows came with, and then any that the report added.
---@param rows table
---@param complete boolean the report lists its columns, so there is no need to look for added ones
---@return Column[]
local function own_columns(rows, complete)
  local origin = rows[1] and getmetatable(rows[1])
  local given = rows.columns or type(origin) == "table" and origin.columns or {}
  local columns, known, added = table.move(given, 1, #given, 1, {}), { _estimated = true }, {}
  for _, column in ipairs(columns) do
    known[column.name] = true
  end
  for i = 1, complete and 0 or #rows do
    for name in pairs(rows[i]) do
      added[name] = not known[name] or nil
    end
  end
  for _, name in ipairs(sorted_keys(added)) do
    columns[#columns + 1] = { name = name }
  end
  return columns
end

---@param spec string|Column "name", "name:type" or a column
---@param inherited table<string, Column>
---@return Column
local function new_column(spec, inherited)
  if type(spec) == "string" then
    local name, field_type = spec:match("^(.-):(%a+)$")
    spec = { name = name or spec, unit = field_type and require("script.types").parse(field_type).unit }
  end
  errors.check_keys("a column", spec, COLUMN_KEYS)
  local column = {}
  for _, source in ipairs { inherited[spec.name] or {}, spec } do
    for key, value in pairs(source) do
      column[key] = value
    end
  end
  return column
end

---@param text string
---@return string[]
local function split_list(text)
  local items = {}
  for item in text:gmatch("[^,]+") do
    items[#items + 1] = item:match("^%s*(.*%S)")
  end
  return items
end

---In a site's report, a column that no row has, but that is nearly one of theirs, is misspelt.
---@param name string
---@param rows table[]
---@param inherited table<string, Column>
local function check_column(name, rows, inherited)
  for i = 1, inherited[name] and 0 or #rows do
    if rawget(rows[i], name) ~= nil then
      return
    end
  end
  local suspect = rows[1] and not inherited[name] and errors.at_site(errors.rule_place())
  local hint = suspect and errors.suggest(name, sorted_keys(rows[1])):match("^; did you.*")
  if hint then
    errors.mistake(nil, "the rows have no column `%s`%s", name, hint)
  end
end

---@param given table
---@return Item
function document.rows(given)
  errors.check_keys("rows", given, ROWS_KEYS)
  local name, rows = given[1], given[2]
  if type(name) ~= "string" or type(rows) ~= "table" then
    errors.mistake(nil, 'rows takes a name and a list of rows: rows { "slowest", tables.clients }')
  end
  local own, inherited, columns, brief = own_columns(rows, given.columns ~= nil), {}, {}, nil
  for _, column in ipairs(own) do
    inherited[column.name] = column
  end
  for _, shown in ipairs(split_list(given.brief or "")) do
    brief = brief or {}
    brief[shown] = true
  end
  local specs = type(given.columns) == "string" and split_list(tostring(given.columns)) or given.columns or own
  for i, spec in ipairs(specs) do
    columns[i] = new_column(spec, inherited)
    check_column(columns[i].name, rows, inherited)
    columns[i].detail = columns[i].detail or brief and not brief[columns[i].name] or nil
  end
  given.is, given.name, given.rows, given.columns = "rows", name, rows, columns
  given.total = given.total or #rows + (rows.omitted or 0)
  return given
end

---@param is string
---@return fun(text: string|table): Item
local function text_item(is)
  return function(text)
    local estimates = type(text) == "table" and text.estimates or nil
    text = type(text) == "table" and text[1] or text
    if type(text) ~= "string" then
      errors.mistake(nil, "%s takes a string", is)
    end
    return { is = is, text = text, estimates = estimates }
  end
end

document.note = text_item("note")

---A note that also makes the run's status 1.
document.failure = text_item("failure")

---Text for the file that one of the report's options names.
---@param given table
---@return Item
function document.file(given)
  return { is = "file", option = given[1], text = given[2] }
end

return document
