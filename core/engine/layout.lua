-- A format's lines and kinds, gathered from its declarations and from what it makes of a file's header.
local declare = require "script.declare"
local errors = require "script.errors"
local patterns = require "script.patterns"
local sorted_keys = require "script.sorted_keys"

local layout = {}

---@class Kind
---@field name string
---@field names string[] its fields in order
---@field has table<string, boolean>
---@field listed boolean a kind { } lists its fields, so it has no others, and functions may emit it
---@field open boolean each record names its own fields
---@field types table<string, string|table>
---@field fields table<string, any> worked out from the others
---@field time? string
---@field place string

---@class Layout
---@field format Rule
---@field lines Line[]
---@field kinds table<string, Kind>
---@field starts Pattern[]
---@field ends Pattern[]
---@field fields table<string, any>
---@field types table<string, string|table>
---@field time? string|function
---@field every_line? boolean
---@field top? table

---@param into table
---@param from? table
local function merge(into, from)
  for key, value in pairs(from or {}) do
    into[key] = into[key] or value
  end
end

---@param result Layout
---@param name string
---@param place string
---@return Kind
local function kind_named(result, name, place)
  local kind = result.kinds[name] or { name = name, names = {}, has = {}, types = {}, fields = {}, place = place }
  result.kinds[name] = kind
  return kind
end

---@param kind Kind
---@param name string
local function add_field(kind, name)
  if not kind.has[name] then
    kind.has[name] = true
    table.insert(kind.names, name)
  end
end

---@param declared table a kind { }
---@return { name: string, type: string? }[]
local function listed_fields(declared)
  if not declared.listed then
    declared.listed = {}
    for name, rest in table.concat(declared, ",", 2):gmatch("([^,:%s]+)%s*:?%s*([^,]*)") do
      table.insert(declared.listed, { name = name, type = rest:match(".*%S") })
    end
  end
  return declared.listed
end

---@param result Layout
---@param declared table
local function add_kind(result, declared)
  local kind = kind_named(result, declared[1], declared.place)
  merge(kind.types, declared.types)
  merge(kind.fields, declared.fields)
  kind.time = kind.time or declared.time
  for _, listed in ipairs(listed_fields(declared)) do
    add_field(kind, listed.name)
    kind.types[listed.name] = kind.types[listed.name] or listed.type
    kind.listed = true
  end
end

---Every field that a line's patterns name, in order.
---@param line Line
---@return string[] names
---@return boolean open whether one of them can give any other
function layout.captures(line)
  local names = { table.unpack(line.pattern:prepare().names) }
  local open = line.pattern.open
  for _, split in ipairs(line.splits) do
    for _, pattern in ipairs(split.patterns) do
      table.move(pattern:prepare().names, 1, #pattern.names, #names + 1, names)
      open = open or pattern.open
    end
  end
  return names, open
end

---@param result Layout
---@param line Line
local function add_line_fields(result, line)
  local kind = kind_named(result, line.kind, line.place)
  if kind.listed then
    return
  end
  kind.open = kind.open or line.pattern.open
  for _, names in ipairs {
    layout.captures(line),
    sorted_keys(line.types),
    sorted_keys(line.fields),
    sorted_keys(result.fields),
    sorted_keys(kind.fields),
  } do
    for _, name in ipairs(names) do
      if not name:find("^_") or line.pattern.form == "delimited" and line.pattern.slots[name] then
        add_field(kind, name)
      end
    end
  end
end

---@param result Layout
---@param part table a format, or what its `layout` returned
---@param place string
local function add_part(result, part, place)
  merge(result.fields, part.fields)
  merge(result.types, part.types)
  merge(result, { time = part.time, every_line = part.every_line, top = part.top })
  for _, edge in ipairs { "starts", "ends" } do
    local given = part[edge]
    for _, each in ipairs(type(given) == "table" and given[1] and given or { given }) do
      local pattern = patterns.from(each, place)
        or errors.mistake(place, "`%s` takes a pattern or a list of them", edge)
      table.insert(result[edge], pattern)
    end
  end
  for _, item in ipairs(part) do
    if item.is == "kind" then
      add_kind(result, item)
    else
      table.insert(result.lines, item)
      table.insert(result.starts, not part.starts and item.starts or nil)
      table.insert(result.ends, not part.ends and item.ends or nil)
    end
  end
end

---@param format Rule
---@param header? table what the format's `header` returned
---@return Layout
function layout.new(format, header)
  local result = { format = format, lines = {}, kinds = {}, starts = {}, ends = {}, fields = {}, types = {} }
  add_part(result, format, format.place)
  if header and format.layout then
    local part = format.layout(header)
    declare.check_layout(part, format.place)
    add_part(result, part, format.place)
  end
  for _, line in ipairs(result.lines) do
    if line.kind then
      add_line_fields(result, line)
    end
  end
  return result
end

return layout
