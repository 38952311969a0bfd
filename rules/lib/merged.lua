---Several maps as one, in which the later win.
---@param ... table
---@return table
return function(...)
  local all = {}
  for _, map in ipairs { ... } do
    for key, value in pairs(map) do
      all[key] = value
    end
  end
  return all
end
