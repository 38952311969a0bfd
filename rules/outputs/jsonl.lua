local jsonrows = require "jsonrows"

---@param names string[]
---@return string[]
local function pieces(names)
  return jsonrows.pieces(names, "", "\n")
end

return output {
  about = "The main table, one JSON object a line",
  extensions = "jsonl ndjson",
  tables_only = true,

  render = function(document, write)
    local main = document.main or { columns = {}, rows = {} }
    local names = jsonrows.names(main)
    local around = pieces(names)
    for _, row in ipairs(main.rows) do
      write(encode.row(row, names, around, "json"))
    end
  end,

  stream = {
    style = "json",
    named = true,
    pieces = pieces,
    head = function()
      return ""
    end,
  },
}
