-- Lists of numbers such as `1,3-4`, which choose processors and threads.
local ranges = {}

---An expression that holds when the field is in the list, and a function that tells the same.
---@param text string
---@param field string
---@return string? expression nil if the text is no such list
---@return fun(number: integer): boolean
function ranges.parse(text, field)
  local spans, clauses, valid = {}, {}, true
  for item in (text .. ","):gmatch("%s*(.-)%s*,") do
    local from, to = item:match("^(%d+)%-(%d+)$")
    local first = math.tointeger(tonumber(from or item:match("^%d+$") or ""))
    local last = math.tointeger(tonumber(to or first or ""))
    valid = valid and first ~= nil and last ~= nil and first <= last
    spans[#spans + 1], clauses[#clauses + 1] =
      { first, last }, ("%s >= %s and %s <= %s"):format(field, first, field, last)
  end
  return valid and "(" .. table.concat(clauses, " or ") .. ")" or nil,
    function(number)
      for _, span in ipairs(spans) do
        if number >= span[1] and number <= span[2] then
          return true
        end
      end
      return false
    end
end

return ranges
