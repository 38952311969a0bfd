---A table's keys that are text, in order.
---@param map table
---@return string[]
return function(map)
  local names = {}
  for name in pairs(map) do
    names[#names + 1] = type(name) == "string" and name or nil
  end
  table.sort(names)
  return names
end
