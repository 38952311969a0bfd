-- Compares what an example expects with what came out. What it does not mention may be anything.
local errors = require "script.errors"
local native = require "native"
local sorted_keys = require "script.sorted_keys"

local compare = {}

---Rounding may differ, but never by a microsecond of a time.
---@param a number
---@param b number
---@return boolean
local function close(a, b)
  if math.type(a) == "integer" and math.type(b) == "integer" then
    return a == b
  end
  local size = math.max(math.abs(a), math.abs(b))
  return a == b or math.abs(a - b) <= math.max(math.min(size * 1e-9, 9e-7), size * 1e-15)
end

---@param expected any
---@param actual any
---@return boolean
local function alike(expected, actual)
  if expected == native.null then
    return actual == nil or actual == native.null
  elseif type(expected) ~= type(actual) then
    return false
  elseif type(expected) ~= "table" then
    return type(expected) == "number" and close(expected, actual) or expected == actual
  end
  for key, value in pairs(expected) do
    if not alike(value, actual[key]) then
      return false
    end
  end
  return #expected == #actual and (next(expected) ~= nil or next(actual) == nil)
end

---@param where string
---@param expected table<string, any>
---@param actual table<string, any>
---@param known? string[] all the names that it could have
---@param differences string[] gains a line for each
function compare.fields(where, expected, actual, known, differences)
  local is_known = {}
  for _, name in ipairs(known or {}) do
    is_known[name] = true
  end
  for _, name in ipairs(sorted_keys(expected)) do
    local wanted, got = expected[name], actual[name]
    if known and not is_known[name] and got == nil then
      table.insert(differences, ("%sthere is no `%s`%s"):format(where, name, errors.suggest(name, known)))
    elseif not alike(wanted, got) then
      local hint = type(wanted) == "number" and type(got) == "string" and ", which is text: give the field a type" or ""
      local line = ("%s%s: expected %s, got %s"):format(where, name, native.encode(wanted), native.encode(got))
      table.insert(differences, line .. hint)
    end
  end
end

---The expected rows are the first ones. If there are none, no row may come out.
---@param noun string
---@param expected table[]
---@param actual table[]
---@param known? string[]
---@param differences string[]
function compare.rows(noun, expected, actual, known, differences)
  if #actual < #expected or #expected == 0 and #actual > 0 then
    local counted = require("engine.accounts").counted
    table.insert(differences, ("expected %s, got %d"):format(counted(#expected, noun), #actual))
  end
  for i = 1, math.min(#expected, #actual) do
    local where = (#expected > 1 or noun ~= "record") and ("%s %d: "):format(noun, i) or ""
    if type(expected[i]) == "table" then
      compare.fields(where, expected[i], actual[i], known, differences)
    else
      table.insert(differences, where .. "what is expected must be a table of fields")
    end
  end
end

return compare
