-- A format's state as bytes. Unlike JSON, they keep keys of any type, shared tables and every float.
local errors = require "script.errors"
local native = require "native"

local states = {}

local SCALARS = { integer = { "i", "<i8" }, float = { "d", "<d" }, string = { "s", "<s4" } }
local LAYOUTS = { i = "<i8", d = "<d", s = "<s4", r = "<i8" }
local CONSTANTS = { t = true, f = false, n = native.null }

---@param root any
---@return string
function states.pack(root)
  local parts, numbers, count = {}, {}, 0
  local function add(value)
    local scalar, metatable = SCALARS[math.type(value) or type(value)], debug.getmetatable(value)
    if scalar then
      parts[#parts + 1] = scalar[1] .. string.pack(scalar[2], value)
    elseif type(value) == "boolean" or value == native.null then
      parts[#parts + 1] = value == true and "t" or value and "n" or "f"
    elseif type(value) ~= "table" or metatable and metatable ~= native.list_metatable then
      local what = type(value) == "table" and "table with a metatable" or type(value)
      errors.raise(errors.RULE, "--state saves only plain data, and the format's state holds a %s", what)
    elseif numbers[value] then
      parts[#parts + 1] = "r" .. string.pack(LAYOUTS.r, numbers[value])
    else
      count = count + 1
      numbers[value], parts[#parts + 1] = count, metatable and "[" or "{"
      for key, member in next, value do
        add(key)
        add(member)
      end
      parts[#parts + 1] = "}"
    end
  end
  add(root)
  return table.concat(parts)
end

---Raises on bytes that `pack` did not make.
---@param bytes string
---@return any
function states.unpack(bytes)
  local tables, at = {}, 1
  local function take()
    local tag = bytes:sub(at, at)
    at = at + 1
    if LAYOUTS[tag] then
      local value
      value, at = string.unpack(LAYOUTS[tag], bytes, at)
      return tag == "r" and assert(tables[value]) or value
    elseif tag ~= "{" and tag ~= "[" then
      assert(CONSTANTS[tag] ~= nil, "an unknown tag")
      return CONSTANTS[tag]
    end
    local filled = setmetatable({}, tag == "[" and native.list_metatable or nil)
    tables[#tables + 1] = filled
    while bytes:sub(at, at) ~= "}" do
      local key = take() --[[@as any]]
      filled[key] = take()
    end
    at = at + 1
    return filled
  end
  return take()
end

return states
