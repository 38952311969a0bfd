-- For reports over records whose fields depend on what wrote them.
local sparse = {}

---@param list table[]
---@param name string
---@return boolean
function sparse.has_values(list, name)
  for _, row in ipairs(list) do
    if row[name] ~= nil then
      return true
    end
  end
  return false
end

---Spares people the columns in which no row has a value.
---@param list table[]
---@param columns table[]
---@return table[] columns
function sparse.hide_empty(list, columns)
  for _, column in ipairs(columns) do
    column.detail = column.detail or not sparse.has_values(list, column.name)
  end
  return columns
end

return sparse
