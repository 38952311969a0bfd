-- A document as the outputs for people draw it: a list of sections, each some facts, a table or a note.
local human = require "human"
local remember = require "remember"

local sections = {}

---The items that have something to show, with facts that follow each other gathered into one section.
---@param document table
---@return table[]
function sections.of(document)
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
  if #shown == 0 then
    shown[1] = note(("No rows, from %s."):format(human.counted(document.input.records, "record")))
  end
  return shown
end

---@param item table a section with rows
---@return Column[]
function sections.columns(item)
  local columns = {}
  for _, column in ipairs(item.columns) do
    columns[#columns + 1] = (options.verbose or not column.detail) and column or nil
  end
  return columns
end

---Here and below, the text is safe on a terminal.
---@param named table a fact or a column
---@return string
function sections.label(named)
  return encode.printable(named.label or named.name)
end

---@param fact table
---@return string
function sections.fact(fact)
  return (fact.estimated and "~" or "") .. encode.printable(human.value(fact.value, fact.unit))
end

---@param row table
---@param column Column
---@return string
function sections.cell(row, column)
  local text = encode.printable(human.value(row[column.name], column.unit))
  return row._estimated and row._estimated[column.name] and "~" .. text or text
end

---Gives a column's cells as `sections.cell` does, but more quickly, and perhaps marked up.
---@param column Column
---@param mark_up? fun(text: string, value: any): string
---@return fun(row: table): string
function sections.cells(column, mark_up)
  local name, unit, printable = column.name, column.unit, encode.printable
  mark_up = mark_up or tostring
  local spelling = remember(function(value)
    return mark_up(printable(human.value(value, unit)), value)
  end)
  return function(row)
    return row._estimated and mark_up(sections.cell(row, column), row[name]) or spelling(row[name])
  end
end

---Whether a column holds quantities, which line up on the right.
---@param item table
---@param column Column
---@return boolean
function sections.is_numeric(item, column)
  for _, row in ipairs(item.rows) do
    if row[column.name] ~= nil then
      return type(row[column.name]) == "number" and column.unit ~= "time"
    end
  end
  return column.unit ~= nil and column.unit ~= "time"
end

---What to say under a table that has more rows than are shown.
---@param item table
---@return string?
function sections.more(item)
  local more = item.total - #item.rows
  return more > 0 and ("... and %s (--limit 0 shows all)"):format(human.counted(more, "more row")) or nil
end

---What was read, in a sentence.
---@param document table
---@return string
function sections.input(document)
  local input = document.input
  local parts = { human.counted(input.records, "record") .. " from " .. human.counted(input.files, "file") }
  table.insert(parts, human.bytes(input.bytes))
  table.insert(parts, document.format and "read as " .. document.format or nil)
  table.insert(parts, input.failed > 0 and human.counted(input.failed, "line") .. " failed" or nil)
  table.insert(parts, not input.complete and "incomplete" or nil)
  return encode.printable(table.concat(parts, ", ")) .. "."
end

return sections
