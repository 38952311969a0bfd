-- The data of the chart that a table asks for, cut down to what can be drawn. Outputs only draw it.
local human = require "human"
local sections = require "sections"

local charts = {}

---@class Chart
---@field type "bars"|"histogram"|"stacked"|"series"|"heat"
---@field title string
---@field labels string[] of the bars, or along the x axis
---@field series Series[]
---@field largest number of the values or, if they are stacked, of their sums
---@field unit? string
---@field summary? string what was left out or added together
---@field shared? boolean the series are of one quantity
---@field x? string what a heat map has across
---@field y? string and down

---@class Series
---@field name string
---@field values (number|false)[] one for each label
---@field unit? string

local MOST = { bars = 10, stacked = 15, histogram = 60, series = 8, points = 600, heat = 48 }

---@param item table
---@param name string
---@return Column
local function column_named(item, name)
  local names = {}
  for i, column in ipairs(item.columns) do
    names[i] = column.name
    if column.name == name then
      return column
    end
  end
  error(("the chart of `%s` names no column `%s`%s"):format(item.name, name, suggest(name, names)), 0)
end

---The column that gets bars beside it in a table: the one that a bar chart names, or the rows are ranked by.
---@param item table
---@return Column?
function charts.bar_column(item)
  local chart = item.chart
  if chart == false or chart and chart[1] ~= "bars" and chart[1] ~= "histogram" then
    return nil
  end
  for _, column in ipairs(sections.columns(item)) do
    local chosen = chart and chart.value == column.name or not chart and column.ranked
    if chosen and #item.rows > 1 and column.unit ~= "id" and sections.is_numeric(item, column) then
      return column
    end
  end
  return nil
end

---@param item table
---@param row table
---@param name? string the column that labels rows; by default the keys, or else the first text
---@return string
local function label_of(item, row, name)
  local parts, first_text = {}, nil
  for _, column in ipairs(item.columns) do
    local part = (column.name == name or not name and column.key) and sections.cell(row, column)
    -- Where one word refines another, they are often the same.
    local repeats = part and part == parts[#parts] and type(row[column.name]) == "string" and part:find("^%a+$")
    parts[#parts + 1] = not repeats and part or nil
    first_text = first_text or not column.detail and type(row[column.name]) == "string" and column
  end
  return #parts > 0 and table.concat(parts, ", ") or sections.cell(row, first_text or item.columns[1])
end

---A bar for each of the first rows, made of one column or several.
---@param item table
---@param spec table
---@return Chart
local function by_rows(item, spec)
  local chart = { type = spec[1], labels = {}, series = {}, largest = 0 }
  for i, name in ipairs(spec.values or { spec.value }) do
    local column = column_named(item, name)
    chart.series[i], chart.unit = { name = sections.label(column), column = name, values = {} }, column.unit
  end
  for i = 1, math.min(#item.rows, MOST[chart.type]) do
    local sum = 0
    for _, series in ipairs(chart.series) do
      local value = item.rows[i][series.column]
      series.values[i] = type(value) == "number" and value
      sum = sum + math.abs(series.values[i] or 0)
    end
    chart.labels[i], chart.largest = label_of(item, item.rows[i], spec.label), math.max(chart.largest, sum)
  end
  chart.title = spec.title or chart.series[1].name
  if item.total > #chart.labels then
    chart.summary = ("The first %d of %s."):format(#chart.labels, human.counted(item.total, "row"))
  end
  return chart
end

---The distinct values of a column in order, and each one's place among them.
---@param rows table[]
---@param ... string the columns
---@return any[] values
---@return table<any, integer> places
local function axis(rows, ...)
  local values, places = {}, {}
  for _, name in ipairs { ... } do
    for _, row in ipairs(rows) do
      local value = row[name]
      if value ~= nil and not places[value] then
        values[#values + 1], places[value] = value, 0
      end
    end
  end
  table.sort(values, function(a, b)
    return type(a) == type(b) and type(a) ~= "boolean" and a < b or type(a) < type(b)
  end)
  for i, value in ipairs(values) do
    places[value] = i
  end
  return values, places
end

---Lines over time: one for each column or, with `by`, for each of the largest keys. Where there are too many
---points, each keeps the largest of its neighbours, so that no peak is lost.
---@param item table
---@param spec table
---@param room? integer for points
---@return Chart
local function over_time(item, spec, room)
  local rows, x = item.all_rows or item.rows, column_named(item, spec.x)
  local times, places = axis(rows, spec.x)
  local step = math.ceil(#times / (room or MOST.points))
  local chart, named = { type = "series", labels = {}, series = {}, largest = 0, shared = spec.by ~= nil }, {}
  for i = 1, #times, math.max(step, 1) do
    table.insert(chart.labels, human.value(times[i], x.unit))
  end
  for _, name in ipairs(spec.by and { spec.values[1] } or spec.values) do
    local column = column_named(item, name)
    chart.title = spec.title or spec.by and sections.label(column) or "over time"
    for _, row in ipairs(rows) do
      local value, keys = row[name], {}
      for i, key in ipairs(spec.by or {}) do
        keys[i] = sections.cell(row, column_named(item, key))
      end
      local label = spec.by and table.concat(keys, ", ") or sections.label(column)
      if type(value) == "number" and row[spec.x] then
        local series = named[label] or { name = label, values = {}, unit = column.unit, total = 0 }
        chart.series[#chart.series + 1], named[label] = not named[label] and series or nil, series
        local at = (places[row[spec.x]] - 1) // step + 1
        series.values[at], series.total = math.max(series.values[at] or value, value), series.total + math.abs(value)
      end
    end
  end
  local said = { step > 1 and ("Each point is the largest of %d."):format(step) or nil }
  if spec.by then
    table.sort(chart.series, function(a, b)
      return a.total > b.total or a.total == b.total and a.name < b.name
    end)
    said[#said + 1] = #chart.series > MOST.series and ("The largest %d of %d."):format(MOST.series, #chart.series)
      or nil
    chart.series = table.move(chart.series, 1, MOST.series, 1, {})
  end
  chart.summary = said[1] and table.concat(said, " ")
  return chart
end

---A square of sums. Where there are too many rows or columns, neighbours are added together.
---@param item table
---@param spec table
---@param room? integer for cells in a row
---@return Chart
local function heat(item, spec, room)
  local rows, column = item.all_rows or item.rows, column_named(item, spec.value)
  local keys, places = axis(rows, spec.x, spec.y)
  local step = math.max(math.ceil(#keys / math.min(room or MOST.heat, MOST.heat)), 1)
  local chart = { type = "heat", labels = {}, series = {}, largest = 0, unit = column.unit }
  chart.x, chart.y = sections.label(column_named(item, spec.x)), sections.label(column_named(item, spec.y))
  chart.title = spec.title or sections.label(column)
  for i = 1, #keys, step do
    local label = encode.printable(human.value(keys[i], "id"))
    label = step > 1 and label .. "-" .. encode.printable(human.value(keys[i + step - 1] or keys[#keys], "id")) or label
    table.insert(chart.labels, label)
    table.insert(chart.series, { name = label, values = {} })
  end
  for _, row in ipairs(rows) do
    if row[spec.x] ~= nil and row[spec.y] ~= nil and type(row[spec.value]) == "number" then
      local values, at =
        chart.series[(places[row[spec.y]] - 1) // step + 1].values, (places[row[spec.x]] - 1) // step + 1
      values[at] = (values[at] or 0) + row[spec.value]
      chart.largest = math.max(chart.largest, values[at])
    end
  end
  local said = { step > 1 and ("Each cell adds up %d by %d."):format(step, step) or nil }
  said[#said + 1] = item.total > #rows and ("From the first %d of %d rows."):format(#rows, item.total) or nil
  chart.summary = said[1] and table.concat(said, " ")
  return chart
end

local MAKE = { bars = by_rows, histogram = by_rows, stacked = by_rows, series = over_time, heat = heat }

---The chart that a table asks for; by default, bars of the column that it is ranked by.
---@param item table
---@param room? integer how many points or cells fit across
---@return Chart?
function charts.of(item, room)
  local ranked = charts.bar_column(item)
  local spec = item.chart or ranked and { "bars", value = ranked.name }
  if spec and not MAKE[spec[1]] then
    error(("there is no chart `%s`%s"):format(tostring(spec[1]), suggest(spec[1], sorted_keys(MAKE))), 0)
  end
  local chart = spec and MAKE[spec[1]](item, spec, room)
  return chart and chart.series[1] and (chart.largest > 0 or chart.type == "series") and chart or nil
end

---The least and greatest of some series' values, with 0 between or among them.
---@param ... Series
---@return number low
---@return number high
function charts.range(...)
  local low, high = 0, 0
  for _, series in ipairs { ... } do
    for _, value in pairs(series.values) do
      low, high = math.min(low, value or 0), math.max(high, value or 0)
    end
  end
  return low, high
end

return charts
