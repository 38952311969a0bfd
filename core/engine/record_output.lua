-- The output behind a host's record reader: maps in JSON that keeps every byte, each ended by a NUL.
-- luacheck: read globals output encode
local jsonrows = require "jsonrows"

---@type any a style that only the core uses
local EXACT = "exact"

---@param names string[]
---@return string[]
local function pieces(names)
  return jsonrows.pieces(names, "", "\0")
end

return output {
  about = "Records for the program that embeds moonsift",
  render = function(document, write)
    local main = document.main or { columns = {}, rows = {} }
    local names = jsonrows.names(main)
    local around = pieces(names)
    for _, row in ipairs(main.rows) do
      write(encode.row(row, names, around, EXACT))
    end
  end,
  stream = {
    style = EXACT,
    named = true,
    pieces = pieces,
    head = function()
      return ""
    end,
  },
}
