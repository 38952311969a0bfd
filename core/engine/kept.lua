-- A finished report, as a host reads it: facts, cells and outputs.
local Analysis = require "engine.analysis"
local errors = require "script.errors"
local native = require "native"
local render = require "engine.render"
local sorted_keys = require "script.sorted_keys"

---@class Kept
---@field code integer
---@field message? string
---@field document Document
---@field private files Item[]
---@field private index? { facts: table<string, Item>, tables: table<string, table>, main: table? }
---@field private lent table<string, string> texts that the host holds pointers to
local Kept = {}
Kept.__index = Kept

local COUNTS = { "files", "bytes", "lines", "records", "ignored", "failed", "complete" }
local NOWHERE = render.into()

---Passes a document through the steps that come before any output, and gives the result to `take`.
---@param document table
---@param take fun(shown: Document)
local function prepare(document, take)
  local output = { is = "output", name = "host", path = "moonsift", place = "moonsift", site = false, render = take }
  render.document(document, output, NOWHERE, {})
end

---@param document Document
---@return Kept
function Kept.new(document)
  local self, items = setmetatable({ document = document, files = {}, lent = {} }, Kept), {}
  self.code, self.message = Analysis.status(document)
  for _, item in ipairs(document.items) do
    table.insert(item.is == "file" and self.files or items, item)
  end
  document.items, document.written = items, nil
  return self
end

---Writes the files that the report's options name.
function Kept:write_files()
  prepare({ items = self.files }, type)
end

---@param output Rule
---@param outlet Outlet
function Kept:render(output, outlet)
  render.document(self.document, output, outlet, { columns = 0 })
end

---@param names string
---@return table
local function new_table(names)
  local columns = {}
  for name in names:gmatch("%S+") do
    columns[#columns + 1] = { name = name }
  end
  return { columns = columns, rows = {} }
end

---@param shown Document
---@return table
local function build_index(shown)
  local facts = { _report = { value = shown.report }, _format = { value = shown.format } }
  facts._main = { value = shown.main and shown.main.name }
  for _, name in ipairs(COUNTS) do
    facts["_" .. name] = { value = shown.input[name] }
  end
  local tables = {
    _facts = new_table "name value unit",
    _tables = new_table "name rows omitted",
    _columns = new_table "table name unit",
    _notes = new_table "kind text",
  }
  local function add_columns(name)
    for _, column in ipairs(tables[name].columns) do
      table.insert(tables._columns.rows, { table = name, name = column.name, unit = column.unit })
    end
  end
  for _, item in ipairs(shown.items) do
    if item.is == "fact" then
      facts[item.name] = item
      local estimated = item.estimated and { value = true } or nil
      table.insert(
        tables._facts.rows,
        { name = item.name, value = item.value, unit = item.unit, _estimated = estimated }
      )
    elseif item.is == "rows" then
      tables[item.name] = item
      table.insert(tables._tables.rows, { name = item.name, rows = #item.rows, omitted = item.total - #item.rows })
      add_columns(item.name)
    elseif item.text then
      table.insert(tables._notes.rows, { kind = item.is, text = item.text })
    end
  end
  for _, name in ipairs { "_facts", "_tables", "_columns", "_notes" } do
    add_columns(name)
  end
  for _, warning in ipairs(shown.warnings) do
    table.insert(tables._notes.rows, { kind = "warning", text = warning })
  end
  return { facts = facts, tables = tables, main = shown.main }
end

---The document as a machine's output gets it, sorted and limited.
---@return table
function Kept:indexed()
  if not self.index then
    prepare(self.document, function(shown)
      self.index = build_index(shown)
    end)
  end
  return self.index
end

---@param value any
---@param estimated? boolean
---@return any value
---@return boolean is_json
---@return boolean? estimated
function Kept:lend(value, estimated)
  local text = type(value) == "table" and native.serialize(value) or type(value) == "string" and value
  if text then
    self.lent[text] = self.lent[text] or text
  end
  return text and self.lent[text] or value, type(value) == "table", estimated
end

---@param what string
---@param name string
---@param known string[]
---@return any
local function unknown(what, name, known)
  return errors.raise(errors.USAGE, "there is no %s `%s`%s", what, native.printable(name), errors.suggest(name, known))
end

---@param name string
---@return any, boolean, boolean?
function Kept:fact(name)
  local facts = self:indexed().facts
  local fact = facts[name] or unknown("fact", name, sorted_keys(facts))
  return self:lend(fact.value, fact.estimated)
end

---@param name? string
---@return table
function Kept:table(name)
  local index = self:indexed()
  if not name then
    return index.main or new_table ""
  end
  return index.tables[name] or unknown("table", name, sorted_keys(index.tables))
end

---@param item table
---@return string[] names in order, and as a set
local function column_names(item)
  if not item.names then
    local names = {}
    for i, column in ipairs(item.columns) do
      names[i], names[column.name] = column.name, true
    end
    item.names = names
  end
  return item.names
end

---@param name? string the table's
---@param number integer the row's, from 0
---@param column? string
---@return any, boolean, boolean?
function Kept:cell(name, number, column)
  local item = self:table(name)
  local row, names = item.rows[number + 1], column_names(item)
  if not row then
    errors.raise(errors.USAGE, "there is no row %d; the table has %d, counted from 0", number, #item.rows)
  elseif not column then
    local cells = {}
    for _, each in ipairs(names) do
      cells[each] = row[each] == nil and native.null or row[each]
    end
    return self:lend(cells, row._estimated ~= nil)
  elseif not names[column] then
    unknown("column", column, names)
  end
  return self:lend(row[column], row._estimated and row._estimated[column])
end

---What evaluated Lua sees of the report.
---@return table
function Kept:globals()
  local facts, tables, index = {}, {}, self:indexed()
  for name, fact in pairs(index.facts) do
    facts[name] = fact.value
  end
  for name, item in pairs(index.tables) do
    tables[name] = item.rows
  end
  return { facts = facts, tables = tables }
end

return Kept
