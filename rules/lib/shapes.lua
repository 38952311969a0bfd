-- The tables that sum up any text in bounded memory, for `patterns` and `draft`.
local shapes = {}

shapes.MOST = 20000

---Every shape with its count and first line, unless there are too many; and lines picked evenly from the whole input.
---@param subject string the expression whose shapes are wanted
---@param longest integer how much of a line to keep
---@param picks integer
---@return table<string, table>
function shapes.tables(subject, longest, picks)
  local shape, text = ("shape(%s) as shape"):format(subject), ("sub(%s, 1, %d)"):format(subject, longest)
  return {
    shapes = {
      from = "*",
      by = shape,
      show = ("count, first(%s) as example, first(_file) as file, first(_line) as line"):format(text),
      most = shapes.MOST,
    },
    picked = {
      from = "*",
      keep = ("hash(_file, _line) as lot, %s, %s as example, _file as file, _line as line"):format(shape, text),
      sort = "lot",
      limit = picks,
    },
  }
end

---A path as one word for a shell.
---@param path string
---@return string
function shapes.argument(path)
  return path:find("^[%w_./+:@%%,-]+$") and path or "'" .. path:gsub("'", [['\'']]) .. "'"
end

return shapes
