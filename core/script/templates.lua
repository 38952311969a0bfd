-- The syntax of templates: "{time:time} {host} took {took:duration}".
local errors = require "script.errors"
local types = require "script.types"

local templates = {}

---@class Step a field and the literal text after it
---@field kind "nothing"|"until"|"run"|"any run"|"end"
---@field literal string
---@field name? string
---@field field_type? FieldType
---@field type? NativeType
---@field members? string the bytes of a run

local EVERY_BYTE = {}
for byte = 0, 255 do
  EVERY_BYTE[byte + 1] = string.char(byte)
end
local BYTES = table.concat(EVERY_BYTE)

---@param inside string what stands between the braces
---@param fail fun(layout: string, ...: any)
---@param place string|false
---@return Step
local function parse_field(inside, fail, place)
  if inside == "$" then
    return { kind = "end", literal = "" }
  end
  local name, colon, spec = inside:match("^%s*([^:%s]*)%s*(:?)%s*(.-)%s*$")
  if (name ~= "" and not name:find("^[%a_][%w_.]*$")) or (colon == "" and spec ~= "") then
    fail("`%s` is not a field's name; a brace itself is written {{", inside)
  end
  local step = { kind = "until", literal = "", name = name ~= "" and name or nil }
  local class, star = spec:match("^(%[.+%])(%*?)$")
  if class then
    step.kind = star == "" and "run" or "any run"
    step.members = BYTES:gsub(class:find("^%[^") and "[" .. class:sub(3) or "[^" .. class:sub(2), "")
  elseif colon ~= "" then
    step.field_type = types.parse(spec, place)
  end
  return step
end

---@param text string
---@param place string|false
---@return Step[]
function templates.parse(text, place)
  local steps, names, at = { { kind = "nothing", literal = "" } }, {}, 1
  local function fail(layout, ...)
    errors.mistake(place, "%s%s", layout:format(...), errors.caret(text, at))
  end
  while at <= #text do
    local last = steps[#steps]
    local literal, doubled = text:match("^[^{}]+", at), text:match("^{{", at) or text:match("^}}", at)
    if literal or doubled or text:sub(at, at) == "}" then
      last.literal = (last.literal .. (literal or text:sub(at, at))):gsub("[ \t]+", " ")
      at = at + #(literal or doubled or "}")
    else
      local inside = text:match("^{([^{}]*)}", at) or fail("this { is never closed; a brace itself is written {{")
      local step = parse_field(inside, fail, place)
      local delimited = last.literal ~= "" or last.kind ~= "until"
      if not delimited and (not last.field_type or last.field_type.class == "text") then
        fail("nothing says where the field before this one ends: put text between them, or give it a type")
      elseif step.name and names[step.name] then
        fail("the template has two fields named `%s`", step.name)
      end
      names[step.name or ""] = true
      steps[#steps + 1] = step
      at = at + #inside + 2
    end
  end
  if #steps > 1 and steps[1].literal == "" then
    table.remove(steps, 1)
  end
  return steps
end

return templates
