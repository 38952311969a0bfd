-- Rows as JSON objects, for the outputs that write them.
local jsonrows = {}

---The text before, between and after a row's values.
---@param names string[]
---@param before string
---@param after string
---@return string[]
function jsonrows.pieces(names, before, after)
  if names[1] == "_all" then
    return { before, after } -- a record that names its own fields is one map already
  end
  local pieces = {}
  for i, name in ipairs(names) do
    pieces[i] = (i == 1 and before .. "{" or ",") .. json.encode(name) .. ":"
  end
  pieces[#names + 1] = (#names == 0 and before .. "{}" or "}") .. after
  return pieces
end

---@param item table a document's rows
---@return string[]
function jsonrows.names(item)
  local names = {}
  for i, column in ipairs(item.columns) do
    names[i] = column.name
  end
  return names
end

return jsonrows
