---A new table with the same keys and values.
---@param original table
---@return table
return function(original)
  local result = {}
  for key, value in pairs(original) do
    result[key] = value
  end
  return result
end
