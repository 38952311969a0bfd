-- Charts drawn with characters: sparklines and heat maps.
local Terminal = require "terminal"
local charts = require "charts"
local human = require "human"

local sketch = {}

local LONGEST_LABEL, PEAK_WIDTH, USUAL_WIDTH = 24, 16, 80

---@param chart Chart
---@param terminal Terminal
---@return string[]
local function series_labels(chart, terminal)
  local labels, width = {}, 0
  for i, series in ipairs(chart.series) do
    labels[i] = terminal:cut(series.name, math.min(LONGEST_LABEL, (terminal.width or USUAL_WIDTH) // 4))
    width = math.max(width, human.width(labels[i]))
  end
  for i, label in ipairs(labels) do
    labels[i] = Terminal.pad(label, width + 2)
  end
  return labels
end

---@param item table
---@param terminal Terminal
---@return string[] lines
---@return Chart?
function sketch.series(item, terminal)
  local width, lines = terminal.width or USUAL_WIDTH, {}
  local chart = charts.of(item, math.max(width - math.min(LONGEST_LABEL, width // 4) - 2 - PEAK_WIDTH, 4))
  for i, label in ipairs(chart and #chart.labels > 1 and series_labels(chart, terminal) or {}) do
    local series, points = assert(chart).series[i], {}
    local low, high = charts.range(series)
    for at = 1, #assert(chart).labels do
      local value = series.values[at]
      points[at] = value and terminal:level("spark", high > low and (value - low) / (high - low) or 0) or " "
    end
    local peak = terminal:styled("quiet", "peak " .. human.value(high, series.unit))
    lines[i] = label .. terminal:styled("chart", table.concat(points)) .. "  " .. peak
  end
  return lines, chart
end

---@param item table
---@param terminal Terminal
---@return string[] lines
---@return Chart?
function sketch.heat(item, terminal)
  local chart = terminal.width and charts.of(item, math.min((terminal.width - 12) // 2, 16))
  if not chart or #chart.labels < 3 then
    return {}
  end
  local legend = ("%s down, %s across; %s is up to %s"):format(
    chart.y,
    chart.x,
    terminal:level("shade", 1),
    human.value(chart.largest, chart.unit)
  )
  local lines = { terminal:styled("quiet", terminal:wrap(legend, 0)) }
  for i, label in ipairs(series_labels(chart, terminal)) do
    local cells = {}
    for at = 1, #chart.labels do
      local share = (chart.series[i].values[at] or 0) / chart.largest
      cells[at] = share > 0 and terminal:level("shade", share):rep(2) or terminal.glyphs.none .. " "
    end
    lines[i + 1] = label .. terminal:styled("chart", (table.concat(cells):gsub(" $", "")))
  end
  return lines, chart
end

return sketch
