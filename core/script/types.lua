-- Field types as rules write them: "duration", "time %d/%m/%Y", or { "size", unit = "1K", null = "-" }.
local errors = require "script.errors"
local native = require "native"
local sorted_keys = require "script.sorted_keys"

local types = {}

---@class FieldType
---@field name string
---@field class "text"|"number"|"bool"|"any" what a value of it is, if not null
---@field unit? string how outputs show it
---@field native? NativeType absent where any value passes
---@field nulls? string[] spellings that give `default`
---@field default? any
---@field layout? string
---@field expected? string
---@field scales? boolean it has a unit for bare numbers
---@field passes_numbers? boolean but applies that to text alone

local KINDS = {
  text = { class = "text", kind = "text", expected = "text" },
  escaped = { class = "text", kind = "escaped", expected = "text" },
  int = { class = "number", kind = "int", expected = "a whole number" },
  number = { class = "number", kind = "number", expected = "a number" },
  size = { class = "number", kind = "size", unit = "bytes", expected = "a size" },
  duration = { class = "number", kind = "duration", unit = "seconds", expected = "a duration" },
  time = { class = "number", kind = "time", unit = "time", expected = "a time" },
  percent = { class = "number", kind = "number", unit = "percent", expected = "a number" },
  ratio = { class = "number", kind = "number", unit = "ratio", expected = "a number" },
  id = { class = "number", kind = "int", unit = "id", expected = "a whole number" },
  bool = { class = "bool", kind = "bool", expected = "true or false" },
  any = { class = "any" },
}

local KEYS = {
  layout = "string",
  unit = "string|number",
  prefix = "string",
  decimal_comma = "boolean",
  null = "string|table",
  default = "any",
}

local plain = {}

---@param spec table
---@param place? string|false
---@return FieldType
local function build(spec, place)
  local name = spec[1]
  local kind = KINDS[name]
  if not kind then
    errors.mistake(place, "there is no type `%s`%s", tostring(name), errors.suggest(name, sorted_keys(KINDS)))
  end
  local unit = spec.unit and types.convert(name, spec.unit)
  if spec.unit and type(unit) ~= "number" then
    errors.mistake(
      place,
      "the unit `%s` is not %s such as %s",
      spec.unit,
      kind.expected,
      name == "size" and "1K" or "1m"
    )
  end
  local converter, problem
  if kind.kind or spec.null then
    local settings = { layout = spec.layout, unit = unit, prefix = spec.prefix, decimal_comma = spec.decimal_comma }
    settings.kind = kind.kind
    converter, problem = native.type(settings)
  end
  if problem then
    errors.mistake(place, "the time layout `%s` cannot be used because of %s", spec.layout, problem)
  end
  return {
    name = name,
    class = kind.class,
    unit = kind.unit,
    expected = kind.expected,
    native = converter,
    scales = unit ~= nil,
    nulls = type(spec.null) == "string" and { spec.null } or spec.null,
    default = spec.default,
    layout = name == "time" and (spec.layout or "") or nil,
  }
end

---@param spec string|table
---@param place? string|false
---@return FieldType
function types.parse(spec, place)
  if type(spec) ~= "string" then
    errors.check_keys("a type", spec, KEYS, place or nil)
    return build(spec, place)
  end
  if not plain[spec] then
    local layout = spec:match("^time%s+(.+)")
    plain[spec] = build({ layout and "time" or spec, layout = layout }, place)
  end
  return plain[spec]
end

---@return string[]
function types.names()
  return sorted_keys(KINDS)
end

local NO_NULLS = {}
local parsed = setmetatable({}, { __mode = "k" })

---@param spec string|table
---@param value any
---@return any value
---@return boolean converted false, with nil, if the value is not of the type
function types.convert(spec, value)
  local field_type = plain[spec] or parsed[spec]
  if not field_type then
    field_type = types.parse(spec)
    parsed[spec] = field_type
  end
  local nulls = field_type.nulls or NO_NULLS
  for i = 1, #nulls do
    if value == nulls[i] then
      return field_type.default, true
    end
  end
  if not field_type.native then
    return value, true
  end
  return field_type.native:convert(value)
end

return types
