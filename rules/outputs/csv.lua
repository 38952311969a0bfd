local jsonrows = require "jsonrows"

---@param names string[]
---@return string[]
local function pieces(names)
  local around = { "" }
  for i = 2, #names do
    around[i] = ","
  end
  around[#names + 1] = #names > 0 and "\n" or ""
  return around
end

---@param names string[]
---@return string
local function header(names)
  local row = {}
  for _, name in ipairs(names) do
    row[name] = name
  end
  return encode.row(row, names, pieces(names), "csv")
end

return output {
  about = "The main table as CSV, in seconds, bytes and Unix time",
  tables_only = true,

  render = function(document, write)
    local main = document.main or { columns = {}, rows = {} }
    local names = jsonrows.names(main)
    local around = pieces(names)
    write(header(names))
    for _, row in ipairs(main.rows) do
      write(encode.row(row, names, around, "csv"))
    end
  end,

  stream = { style = "csv", head = header, pieces = pieces },
}
