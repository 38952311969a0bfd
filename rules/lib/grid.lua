-- A table as aligned text. To fit a width, texts are folded or shortened, numbers never. If that is not enough, empty
-- columns are left out and the others go on in further panels below, each with the first column again.
local Terminal = require "terminal"
local charts = require "charts"
local human = require "human"
local remember = require "remember"
local sections = require "sections"
local sparse = require "sparse"

local grid = {}

local GAP, SHORTEST_TEXT, SHORTEST_BAR, LONGEST_BAR, MOST_LINES = 2, 16, 6, 20, 3
local SPACE = (" "):byte()

---@class Cells a column as text, with its heading at 0
---@field [integer] string
---@field column Column
---@field width integer
---@field least integer the width that it may be cut to
---@field right boolean
---@field empty boolean every value is null

---@param item table
---@param column Column
---@param shortest integer
---@return Cells
local function cells_of(item, column, shortest)
  local cells = { [0] = sections.label(column), column = column, right = sections.is_numeric(item, column) }
  local heading, width, cuttable, cell = human.width(cells[0]), 0, true, sections.cells(column)
  for i, row in ipairs(item.rows) do
    local text = cell(row)
    cells[i] = text
    width = #text > width and math.max(width, human.width(text)) or width
    cuttable = cuttable and type(row[column.name]) ~= "number" and not tonumber(text)
  end
  cells.empty = not sparse.has_values(item.rows, column.name)
  cells.width = math.max(width, heading)
  cells.least = cuttable and math.min(cells.width, math.max(shortest, heading)) or cells.width
  return cells
end

---@param panel Cells[]
---@param measure "width"|"least"
---@return integer
local function span(panel, measure)
  local total = -GAP
  for _, cells in ipairs(panel) do
    total = total + GAP + cells[measure]
  end
  return total
end

---@param columns Cells[]
---@param width? integer
---@return Cells[][]
local function panels_of(columns, width)
  local panels = { {} }
  for _, cells in ipairs(columns) do
    if width and #panels[#panels] > 1 and span(panels[#panels], "least") + GAP + cells.least > width then
      panels[#panels + 1] = { columns[1] }
    end
    table.insert(panels[#panels], cells)
  end
  -- A last panel of one number looks lost, so it takes some company from the one before.
  local last, before = panels[#panels], panels[#panels - 1]
  while
    before
    and last[2].right
    and #last + 1 < #before
    and span(last, "least") + GAP + before[#before].least <= width
  do
    table.insert(last, 2, table.remove(before))
  end
  return panels
end

---The widths that make the panel fit, taking from the widest text each time.
---@param panel Cells[]
---@param room? integer
---@return integer[]
local function widths_within(panel, room)
  local widths, excess = {}, -GAP - (room or math.huge)
  for i, cells in ipairs(panel) do
    widths[i] = math.max(math.min(cells.width, room or cells.width), cells.least)
    excess = excess + GAP + widths[i]
  end
  for _ = 1, excess do
    local widest
    for i, cells in ipairs(panel) do
      widest = widths[i] > cells.least and widths[i] > (widths[widest] or 0) and i or widest
    end
    widths[widest or 0] = widest and widths[widest] - 1
  end
  return widths
end

---@param item table
---@param column Column
---@param width integer
---@param terminal Terminal
---@return string[]
local function bars_of(item, column, width, terminal)
  local bars, largest = { [0] = "" }, 0
  for _, row in ipairs(item.rows) do
    largest = math.max(largest, math.abs(tonumber(row[column.name]) or 0))
  end
  for i, row in ipairs(item.rows) do
    bars[i] = largest > 0 and terminal:bar(math.abs(tonumber(row[column.name]) or 0) / largest, width) or ""
  end
  return bars
end

---Bars take what is spare, and at most a third of what the texts could give up.
---@param panel Cells[]
---@param column? Column the one that they go beside
---@param width? integer
---@return integer
local function bar_width_in(panel, column, width)
  for _, cells in ipairs(panel) do
    if cells.column == column then
      local spare, yielded = width - span(panel, "width") - 1, (width - span(panel, "least") - 1) // 3
      local offered = math.max(spare, math.min(yielded, SHORTEST_BAR + 2))
      return offered >= SHORTEST_BAR and math.min(offered, LONGEST_BAR) or 0
    end
  end
  return 0
end

---@param item table
---@param panel Cells[]
---@param terminal Terminal
---@param write fun(...: string)
local function write_panel(item, panel, terminal, write)
  local width, ranked = terminal.width, terminal.width and charts.bar_column(item)
  local bar_width = bar_width_in(panel, ranked, width)
  local widths = widths_within(panel, width and width - (bar_width > 0 and bar_width + 1 or 0))
  local bars = bar_width > 0 and bars_of(item, ranked, bar_width, terminal)
  local padded, folded, line = {}, {}, {}
  for j, cells in ipairs(panel) do
    padded[j] = remember(function(text)
      return Terminal.pad(text, widths[j], cells.right)
    end)
  end
  for i = 0, #item.rows do
    local height = 1
    for j = 1, width and #panel or 0 do
      folded[j] = widths[j] < panel[j].width and terminal:fold(panel[j][i], widths[j], MOST_LINES)
      height = folded[j] and math.max(height, #folded[j]) or height
    end
    for at = 1, height do
      for j = 1, #panel do
        line[j] = padded[j](folded[j] and folded[j][at] or at == 1 and panel[j][i] or "")
        if bars and panel[j].column == ranked then
          local bar = at == 1 and bars[i] or ""
          line[j] = line[j] .. " " .. terminal:styled("chart", bar) .. (" "):rep(bar_width - human.width(bar))
        end
      end
      local text = table.concat(line, "  ")
      text = text:byte(-1) == SPACE and (text:match("^.*%S") or "") or text
      write(i == 0 and terminal:styled("heading", text) or text, "\n")
    end
  end
end

---@param item table
---@param terminal Terminal
---@param write fun(...: string)
function grid.write(item, terminal, write)
  local columns = {}
  for i, column in ipairs(sections.columns(item)) do
    -- The first column usually says which row this is, so it keeps more.
    columns[i] = cells_of(item, column, i == 1 and math.max(SHORTEST_TEXT, (terminal.width or 0) // 3) or SHORTEST_TEXT)
  end
  if terminal.width and span(columns, "least") > terminal.width and not options.verbose then
    for i = #columns, 1, -1 do
      if columns[i].empty and not columns[i].column.key and #columns > 1 then
        table.remove(columns, i)
      end
    end
  end
  for i, panel in ipairs(panels_of(columns, terminal.width)) do
    write(i > 1 and "\n" or "")
    write_panel(item, panel, terminal, write)
  end
end

return grid
