-- Charts as inline SVG. Positions across are percentages, so a chart fills any width while its text keeps its size.
local charts = require "charts"
local human = require "human"

local svg = {}

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }

---@param text string
---@return string
function svg.escaped(text)
  return (text:gsub("[&<>\"']", ENTITIES))
end

local escaped = svg.escaped

---@class Canvas
---@field height integer
---@field legend? Series[]
local Canvas = {}
Canvas.__index = Canvas

---@param layout string
---@param ... any
function Canvas:add(layout, ...)
  self[#self + 1] = layout:format(...)
end

---@param x number percent
---@param y number pixels
---@param class string
---@param text string
function Canvas:text(x, y, class, text)
  self:add('<text x="%.2f%%" y="%.1f" class="%s">%s</text>', x, y, class, escaped(text))
end

---@param box number[] x and width in percent, y and height in pixels
---@param class string
---@param tip? string
---@param opacity? number
function Canvas:box(box, class, tip, opacity)
  self:add('<rect x="%.2f%%" width="%.2f%%" y="%.1f" height="%.1f" class="%s"', box[1], box[2], box[3], box[4], class)
  self:add(
    "%s>%s</rect>",
    opacity and (' opacity="%.2f"'):format(opacity) or "",
    tip and "<title>" .. escaped(tip) .. "</title>" or ""
  )
end

---@param text string
---@param most integer characters
---@return string
local function shortened(text, most)
  local stop = utf8.len(text) > most and utf8.offset(text, most)
  return stop and text:sub(1, stop - 1) .. "…" or text
end

local DRAW = {}
local BAR_ROW, PLOT_HEIGHT, LONGEST_LABEL = 34, 130, 36

---@param chart Chart
---@param canvas Canvas
function DRAW.bars(chart, canvas)
  for i, label in ipairs(chart.labels) do
    local top, x, sum = (i - 1) * BAR_ROW, 0, nil
    canvas:box({ 0, 100, top + 18, 9 }, "track")
    for j, series in ipairs(chart.series) do
      local value = series.values[i]
      if value then
        local width = 100 * math.abs(value) / chart.largest
        canvas:box(
          { x, width, top + 18, 9 },
          "s" .. j,
          ("%s: %s %s"):format(label, series.name, human.value(value, chart.unit))
        )
        x, sum = x + width, (sum or 0) + value
      end
    end
    canvas:text(0, top + 13, "name", shortened(label, LONGEST_LABEL))
    canvas:text(100, top + 13, "end", human.value(sum, chart.unit))
  end
  canvas.height, canvas.legend = #chart.labels * BAR_ROW, #chart.series > 1 and chart.series or nil
end

DRAW.stacked = DRAW.bars

---@param chart Chart
---@param canvas Canvas
function DRAW.histogram(chart, canvas)
  local width, every = 100 / #chart.labels, math.ceil(#chart.labels / 6)
  for i, label in ipairs(chart.labels) do
    local value = chart.series[1].values[i] or 0
    local height, shown = PLOT_HEIGHT * math.abs(value) / chart.largest, human.value(value, chart.unit)
    canvas:box({ (i - 0.95) * width, 0.9 * width, 18 + PLOT_HEIGHT - height, height }, "s1", label .. ": " .. shown)
    if #chart.labels <= 12 and value ~= 0 or value == chart.largest then
      canvas:text((i - 0.5) * width, 13 + PLOT_HEIGHT - height, "middle", shown)
    end
    if (i - 1) % every == 0 then
      canvas:text((i - 0.5) * width, PLOT_HEIGHT + 35, "middle", shortened(label, 10))
    end
  end
  canvas:box({ 0, 100, 18 + PLOT_HEIGHT, 1 }, "axis")
  canvas.height = PLOT_HEIGHT + 42
end

---A path that breaks where there is no value. A point on its own shows as a dot.
---@param series Series
---@param count integer
---@param low number
---@param high number
---@return string
local function path_of(series, count, low, high)
  local moves = {}
  for at = 1, count do
    local value = series.values[at]
    if value then
      local x, y =
        count > 1 and 1000 * (at - 1) / (count - 1) or 500, 100 - 100 * (value - low) / (high > low and high - low or 1)
      moves[#moves + 1] = (series.values[at - 1] and "L%.1f %.1f" or "M%.1f %.1fh0"):format(x, y)
    end
  end
  return table.concat(moves)
end

---Series of one quantity share a plot; different quantities get one each.
---@param chart Chart
---@param canvas Canvas
function DRAW.series(chart, canvas)
  local top, height = 0, chart.shared and 1.5 * PLOT_HEIGHT or #chart.series > 1 and 0.6 * PLOT_HEIGHT or PLOT_HEIGHT
  for i = 1, chart.shared and 1 or #chart.series do
    local plotted = chart.shared and chart.series or { chart.series[i] }
    local low, high = charts.range(table.unpack(plotted))
    canvas:text(0, top + 13, "name", chart.shared and "" or plotted[1].name)
    canvas:text(100, top + 13, "end", human.value(low, plotted[1].unit) .. " to " .. human.value(high, plotted[1].unit))
    canvas:box({ 0, 100, top + 20, height }, "track")
    canvas:add('<svg y="%.1f" height="%.1f" viewBox="0 0 1000 100" preserveAspectRatio="none">', top + 20, height)
    for j, series in ipairs(plotted) do
      local path = path_of(series, #chart.labels, low, high)
      canvas:add('<path class="s%d" d="%s"><title>%s</title></path>', j, path, escaped(series.name))
    end
    canvas:add("</svg>")
    top = top + height + 28
  end
  canvas:text(0, top + 8, "start", chart.labels[1])
  canvas:text(100, top + 8, "end", chart.labels[#chart.labels])
  canvas.height, canvas.legend = math.ceil(top + 14), chart.shared and chart.series or nil
end

---@param chart Chart
---@param canvas Canvas
function DRAW.heat(chart, canvas)
  local count, left, top = #chart.labels, 16, 40
  local width, height, every = (100 - left) / count, math.max(8, math.min(36, 384 // count)), math.ceil(count / 8)
  canvas:text(0, 13, "start", ("%s down, %s across"):format(chart.y, chart.x))
  canvas:text(100, 13, "end", "up to " .. human.value(chart.largest, chart.unit))
  canvas:box({ left, 100 - left, top, count * height }, "track")
  for i, series in ipairs(chart.series) do
    if (i - 1) % every == 0 then
      local first = series.name:match("^.[^-]*")
      canvas:text(left - 2, top + (i - 0.5) * height + 4, "end", shortened(first, 6))
      canvas:text(left + (i - 0.5) * width, top - 6, "middle", shortened(first, 6))
    end
    for at = 1, count do
      local value = series.values[at]
      if value then
        local tip = ("%s to %s: %s"):format(series.name, chart.labels[at], human.value(value, chart.unit))
        local box = { left + (at - 1) * width, width, top + (i - 1) * height, height }
        canvas:box(box, "s1", tip, 0.12 + 0.88 * math.max(value, 0) / chart.largest)
      end
    end
  end
  canvas.height = top + count * height + 4
end

---@param chart Chart
---@return string html
function svg.figure(chart)
  local canvas, title = setmetatable({}, Canvas), escaped(encode.printable(chart.title))
  DRAW[chart.type](chart, canvas)
  local keys = {}
  for i, series in ipairs(canvas.legend or {}) do
    keys[i] = ('<li><i class="s%d"></i>%s</li>'):format(i, escaped(shortened(series.name, LONGEST_LABEL)))
  end
  return table.concat {
    ('<figure class="%s"><figcaption>%s <small>%s</small></figcaption>'):format(chart.type, title, chart.summary or ""),
    keys[1] and '<ul class="legend">' .. table.concat(keys) .. "</ul>" or "",
    ('<svg width="100%%" height="%d" role="img" aria-label="Chart of %s, from the table below">'):format(
      canvas.height,
      title
    ),
    table.concat(canvas),
    "</svg></figure>\n",
  }
end

return svg
