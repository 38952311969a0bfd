local human = require "human"

---@param text string
---@param width integer
---@param right boolean
---@return string
local function pad(text, width, right)
  local blanks = (" "):rep(width - human.width(text))
  return right and blanks .. text or text .. blanks
end

---@param facts table[]
---@param write fun(...: string)
local function write_facts(facts, write)
  local width = 0
  for _, fact in ipairs(facts) do
    width = math.max(width, human.width(encode.printable(fact.label or fact.name)))
  end
  for _, fact in ipairs(facts) do
    local value = (fact.estimated and "~" or "") .. human.value(fact.value, fact.unit)
    write(pad(encode.printable(fact.label or fact.name), width + 2, false), encode.printable(value), "\n")
  end
end

---@param item table
---@param column table
---@return table cells the heading at 0, with `width` and `right`
local function lay_out(item, column)
  local cells = { [0] = encode.printable(column.label or column.name) }
  cells.width = human.width(cells[0])
  for i, row in ipairs(item.rows) do
    local value, estimated = row[column.name], row._estimated and row._estimated[column.name]
    cells[i] = (estimated and "~" or "") .. encode.printable(human.value(value, column.unit))
    cells.width = math.max(cells.width, human.width(cells[i]))
    cells.right = cells.right or type(value) == "number"
  end
  return cells
end

---@param item table
---@param write fun(...: string)
local function write_rows(item, write)
  local columns = {}
  for _, column in ipairs(item.columns) do
    columns[#columns + 1] = (options.verbose or not column.detail) and lay_out(item, column) or nil
  end
  if item.title then
    write(encode.printable(item.title), "\n")
  end
  for i = 0, #item.rows do
    local line = {}
    for j, cells in ipairs(columns) do
      line[j] = (j < #columns or cells.right) and pad(cells[i], cells.width, cells.right) or cells[i]
    end
    write(table.concat(line, "  "), "\n")
  end
  if item.total > #item.rows then
    write(("... and %s (--limit 0 shows all)\n"):format(human.counted(item.total - #item.rows, "more row")))
  end
end

---The items that have something to show, with facts that follow each other gathered into one.
---@param document table
---@return table[]
local function sections(document)
  local shown = {}
  for _, item in ipairs(document.items) do
    local hidden = item.detail and not options.verbose or item.is == "file"
    if item.is == "fact" and not hidden and item.value ~= nil then
      shown[#shown + 1] = not (shown[#shown] or {}).facts and { facts = {} } or nil
      table.insert(shown[#shown].facts, item)
    elseif item.is ~= "fact" and not hidden and (item.is ~= "rows" or #item.rows > 0) then
      shown[#shown + 1] = item
    end
  end
  return shown
end

return output {
  about = "Aligned tables in human units",
  extensions = "txt text",
  limit = 20,

  render = function(document, write)
    local shown = sections(document)
    for i, section in ipairs(shown) do
      write(i > 1 and "\n" or "")
      if section.facts then
        write_facts(section.facts, write)
      elseif section.rows then
        write_rows(section, write)
      else
        write(section.text:gsub("[^\n]+", encode.printable) .. "\n")
      end
    end
    if #shown == 0 then
      write(("No rows, from %s.\n"):format(human.counted(document.input.records, "record")))
    end
  end,
}
