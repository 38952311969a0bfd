-- A large table's column usually has few different values, and looking one up is far quicker than spelling it again.
local MOST = 10000

local math_type = math.type

---The same function, which keeps its first results. Floats are left out: as a key, 2.0 would be taken for 2.
---@param spell fun(value: any): string
---@return fun(value: any): string
return function(spell)
  local known, room = {}, MOST
  return function(value)
    if value == nil or math_type(value) == "float" then
      return spell(value)
    end
    local text = known[value]
    if not text then
      text = spell(value)
      if room > 0 then
        known[value], room = text, room - 1
      end
    end
    return text
  end
end
