-- What the formats whose input names its own fields declare alike. It is apart from their other libraries so that a
-- run in another format loads no more than this.
local selfnamed = {}

selfnamed.time_field = { value = "EXPR", about = "the field or expression that gives a record's time" }
selfnamed.header_line = { type = "int", value = "N", about = "the line that has the headings; 0 if there are none" }
selfnamed.decimal =
  { value = "MARK", choices = { "point", "comma" }, about = "the decimal mark, for numbers such as 1,234" }

---@param text string?
---@param mark "point"|"comma"|"unknown"
---@param path string
---@param line integer
---@return string?
function selfnamed.plain_number(text, mark, path, line)
  if not text or text:find("^%d*$") then
    return text
  end
  local plain, problem = require("figures").plain(text, mark)
  return plain or refuse(("%s:%d: %s"):format(path == "-" and "standard input" or path, line, problem))
end

return selfnamed
