---Each item's name, in their order.
---@param items { name: string }[]
---@return string[]
return function(items)
  local names = {}
  for i, item in ipairs(items) do
    names[i] = item.name
  end
  return names
end
