-- What a store says of itself: the outline that its JSON must have, and its tables' definitions as text.
local native = require "native"
local sorted_keys = require "script.sorted_keys"

local description = {}

---@class SavedTable
---@field name string
---@field from string[]
---@field where string[]
---@field keys { of: string, unit?: string }[]
---@field accumulators { kind: string, of?: string, unit?: string }[]
---@field keeps? boolean
---@field cut? string the limit and order that kept records were dropped by
---@field since? number
---@field until? number
---@field dropped integer
---@field pieces string[]

---@class Description
---@field report string
---@field options table<string, any>
---@field format? table
---@field tables SavedTable[]
---@field inputs integer how many ranks it uses
---@field runs string[]
---@field sources? Source[]
---@field shards? Shards
---@field accounts table
---@field progress? string the piece with a state file's marks
---@field rules? table<string, string> digests, in a state file

---A Lua type, with `?` if it may be absent; or a table of outlines by key, where `*` stands for every key.
local TEXTS = { ["*"] = "string" }
local PLACE = { path = "string?", input = "integer", line = "integer", sample = "string" }
local SOURCE =
  { key = "string", path = "string", size = "integer", modified = "integer", length = "integer", print = "string" }
local TABLE = {
  name = "string",
  from = TEXTS,
  where = TEXTS,
  keys = { ["*"] = { of = "string", unit = "string?" } },
  accumulators = { ["*"] = { kind = "string", of = "string?", unit = "string?" } },
  dropped = "integer",
  pieces = TEXTS,
}
local OUTLINE = {
  report = "string",
  options = { zone = "string?", year = "integer?", format = "string?", sort = "string?" },
  format = { "?", name = "string", kinds = { ["*"] = { name = "string", fields = TEXTS } } },
  tables = { ["*"] = TABLE },
  inputs = "integer",
  runs = TEXTS,
  sources = { "?", ["*"] = SOURCE },
  shards = {
    "?",
    set = "string",
    count = "integer",
    have = { ["*"] = "integer" },
    lines = { ["*"] = { input = "integer", shard = "integer", lines = "integer" } },
  },
  accounts = {
    counts = { ["*"] = "integer" },
    notes = { ["*"] = { kind = "string", message = "string", count = "integer", places = { PLACE, ["*"] = PLACE } } },
    warnings = TEXTS,
    formats = { ["*"] = "integer" },
    found = { ["*"] = "boolean" },
    left_out = { ["*"] = "boolean" },
    complete = "boolean",
  },
  progress = "string?",
}

---@param value any
---@param outline string|table
---@param name string
---@return string?
local function fault(value, outline, name)
  if type(outline) == "string" then
    local fits = outline:match("%a+") == (math.type(value) or type(value)) or value == nil and outline:find("?$")
    return not fits and name or nil
  elseif type(value) ~= "table" then
    return not (value == nil and outline[1] == "?") and name or nil
  end
  local found
  for key, inner in pairs(outline) do
    found = found or key ~= "*" and inner ~= "?" and fault(value[key], inner, tostring(key)) or nil
  end
  for _, member in pairs(outline["*"] and value or {}) do
    found = found or fault(member, outline["*"], name)
  end
  return found
end

---The name of a member that is missing or of the wrong type, if there is one.
---@param decoded any
---@return string?
function description.fault(decoded)
  return fault(decoded, OUTLINE, "description")
end

---@param items? table
---@return table
function description.list(items)
  return setmetatable(items or {}, native.list_metatable)
end

---An expression as written, less the blanks that mean nothing.
---@param parsed Expression
---@return string
local function normal_text(parsed)
  if parsed.is == "name" then
    return parsed.name:find("^[%a_][%w_.]*$") and parsed.name or "`" .. parsed.name .. "`"
  end
  local text, parts, quote, escaped = parsed.text, {}, nil, false
  for at, byte in text:gmatch("()(.)") do
    if quote or not byte:find("%s") then
      parts[#parts + 1] = byte
    elseif (parts[#parts] or ""):find("[%w_]") and text:find("^[%w_]", at + 1) then
      parts[#parts + 1] = " "
    end
    quote = not quote and byte:match("[\"'`]") or (escaped or byte ~= quote) and quote or nil
    escaped = not escaped and byte == "\\"
  end
  return table.concat(parts)
end

---All that decides which records a table gathers, and what it keeps of them.
---@param table_query Query
---@param limit? integer past which kept records are dropped
---@return SavedTable
function description.define(table_query, limit)
  local list = description.list
  local saved = { name = table_query.name, from = list(sorted_keys(table_query.from)), keeps = table_query.keeps }
  saved.where, saved.keys, saved.accumulators, saved.pieces = list(), list(), list(), list()
  saved.since, saved["until"] = table_query.since, table_query.before
  for i, filter in ipairs(table_query.filters) do
    saved.where[i] = normal_text(filter.expression)
  end
  table.sort(saved.where)
  for i, key in ipairs(table_query.keys) do
    saved.keys[i] = { of = normal_text(key.expression) }
  end
  for i, each in ipairs(table_query.accumulators) do
    saved.accumulators[i] = { kind = each.kind, of = each.expression and normal_text(each.expression) }
  end
  if saved.keeps and limit then
    local order = table_query.sort and normal_text(table_query.sort.expression) or "place"
    saved.cut = ("%d by %s%s"):format(limit, order, table_query.ascending and " asc" or "")
  end
  return saved
end

---@param column { kind?: string, of?: string }
---@return string
local function column_text(column)
  return not column.kind and column.of or column.kind .. (column.of and "(" .. column.of .. ")" or "")
end

---@param columns table[]
---@return string[]
local function column_texts(columns)
  local texts = {}
  for i, column in ipairs(columns) do
    texts[i] = column_text(column)
  end
  return texts
end

---A definition in words, which are equal for tables that merge.
---@param saved SavedTable
---@return string
function description.words(saved)
  local keys, gathered = table.concat(column_texts(saved.keys), ", "), column_texts(saved.accumulators)
  table.sort(gathered)
  return native.printable(table.concat {
    "from " .. table.concat(saved.from, ", "),
    saved.where[1] and " where " .. table.concat(saved.where, " and ") or "",
    keys == "" and "" or (saved.keeps and " keeping " or " by ") .. keys,
    gathered[1] and " with " .. table.concat(gathered, ", ") or "",
    saved.cut and ", the first " .. tostring(saved.cut) or "",
  })
end

---Where each wanted column is among the saved ones; nil if one is not there.
---@param wanted table[]
---@param saved table[]
---@return integer[]?
local function sources(wanted, saved)
  local places, found = {}, {}
  for i, text in ipairs(column_texts(saved)) do
    places[text] = i
  end
  for i, text in ipairs(column_texts(wanted)) do
    found[i] = places[text]
    if not found[i] then
      return nil
    end
  end
  return found
end

---What job:unpack needs to fill the wanted table from a saved one, which may have more keys and accumulators.
---@param wanted SavedTable
---@param saved SavedTable
---@return table?
function description.unpacking(wanted, saved)
  local how = { key_count = #saved.keys, keeps = saved.keeps, accumulators = {} }
  for i, accumulator in ipairs(saved.accumulators) do
    how.accumulators[i] = accumulator.kind
  end
  how.key_sources = sources(wanted.keys, saved.keys)
  how.accumulator_sources = sources(wanted.accumulators, saved.accumulators)
  local same_records = table.concat(wanted.from, "\0") == table.concat(saved.from, "\0")
    and table.concat(wanted.where, "\0") == table.concat(saved.where, "\0")
    and wanted.keeps == saved.keeps
    and (not saved.cut or saved.cut == wanted.cut)
  return same_records and how.key_sources and how.accumulator_sources and how or nil
end

return description
