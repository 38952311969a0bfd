local human = require "human"
local ranked = require "ranked"

local HOUR, DAY = 3600, 86400

-- The span of the input is not known until it has been read, so each width gets a table, and those that turn out
-- too fine give up.
local WIDTHS = { 1, 10, 60, 600, HOUR, 6 * HOUR, DAY, 7 * DAY, 28 * DAY }
local MOST_BUCKETS, MOST_ROWS_BY_KEY, MOST_FILLED = 100, 20000, 200000
local FIRST_MONDAY = 4 * DAY

---@return number[]
local function widths()
  if options.every and options.every <= 0 then
    refuse("--every takes a duration above 0, such as 5m")
  end
  return options.every and { options.every } or WIDTHS
end

---Buckets start on the clock of the run's zone. Wide ones are kept as readings of that clock, so that a day is a
---day across daylight saving; narrow ones as instants, so that a repeated hour stays two.
---@param width number
---@return string
local function bucket_expression(width)
  local clock = options.zone and "(_time + utc_offset(_time))" or "_time"
  local origin = width % (7 * DAY) == 0 and FIRST_MONDAY or 0
  if width < 1 then
    return ("floor(_time / %s) * %s"):format(width, width)
  end
  return ("round(%s - (%s - %d) %% %s)"):format(width > HOUR and clock or "_time", clock, origin, width)
end

---@param bucket number
---@param width number
---@return number
local function instant_of(bucket, width)
  return width > HOUR and options.zone and convert("time", date("%Y-%m-%d %H:%M:%S", bucket, "UTC")) or bucket
end

---The finest table that has few enough buckets.
---@param tables table<string, Rows>
---@return Rows rows
---@return number width
local function choose(tables)
  local all, span = widths(), tables.span[1]
  for i, width in ipairs(all) do
    local rows = tables["every " .. width]
    if i == #all or not rows.overflowed and (span.last or 0) - (span.first or 0) < width * MOST_BUCKETS then
      return rows, width
    end
  end
  error("there are no widths")
end

---@param row table
---@param keys string[]
---@return string
local function identity(row, keys)
  local values = {}
  for i, name in ipairs(keys) do
    values[i] = json.encode(row[name])
  end
  return table.concat(values, ",")
end

---Every bucket from the first to the last, with a row for each key; or only the rows that there are, where that
---would be too many.
---@param rows Rows in order of time, those with none last
---@param width number
---@param keys string[]
---@param empty table what the columns are for no records
---@return table[] rows
---@return boolean filled
local function with_empty_buckets(rows, width, keys, empty)
  local buckets, groups, last = {}, {}, 0
  for _, row in ipairs(rows) do
    local id, place = identity(row, keys), row._bucket and math.floor((row._bucket - rows[1]._bucket) / width + 0.5)
    if place then
      groups[#groups + 1], groups[id] = not groups[id] and id or nil, groups[id] or row
      buckets[place], last = buckets[place] or {}, place
      buckets[place][id], row.time = row, instant_of(row._bucket, width)
    end
  end
  local result, filled = {}, (last + 1) * #groups <= MOST_FILLED
  for _, row in ipairs(filled and {} or rows) do
    result[#result + 1] = row._bucket and row or nil
  end
  for place = 0, filled and last or -1 do
    for _, id in ipairs(groups) do
      local row = (buckets[place] or {})[id]
      if not row then
        row = { time = instant_of(rows[1]._bucket + place * width, width) }
        for _, column in ipairs(rows.columns) do
          row[column.name] = (column.key and groups[id] or empty)[column.name]
        end
      end
      result[#result + 1] = row
    end
  end
  return result, filled
end

return report {
  about = "Aggregates for each bucket of time, optionally by a key",
  options = {
    from = ranked.options.from,
    by = ranked.options.by,
    show = ranked.options.show,
    every = {
      about = "the width of a bucket, such as 5m (default: for up to 100 buckets)",
      type = "duration",
      value = "TIME",
    },
  },

  tables = function()
    local from, show = options.from, options.show
    local tables = {
      span = { from = from, show = "min(_time) as first, max(_time) as last, count - count(_time) as undated" },
      empty = { from = from, show = show, where = "false" },
    }
    for i, width in ipairs(widths()) do
      local by = bucket_expression(width) .. " as _bucket" .. (options.by and ", " .. options.by or "")
      local most = i < #widths() and (options.by and MOST_ROWS_BY_KEY or MOST_BUCKETS + 2) or nil
      tables["every " .. width] = { from = from, by = by, show = show, sort = false, most = most }
    end
    return tables
  end,

  build = function(tables)
    local span, chosen, width = tables.span[1], choose(tables)
    if not span.first and span.undated > 0 then
      refuse("these records have no time, so they make no timeline")
    end
    local columns, keys, values = { { name = "time", unit = "time", key = true } }, {}, {}
    for i = 2, #chosen.columns do
      columns[i] = chosen.columns[i]
      table.insert(columns[i].key and keys or values, columns[i].name)
      if columns[i].name == "time" then
        refuse("the buckets are the column `time`; rename yours with `as NAME`")
      end
    end
    local shown, filled = with_empty_buckets(chosen, width, keys, tables.empty[1])
    local chart = keys[1] and { "series", x = "time", values = values, by = keys }
      or { "series", x = "time", values = values }
    return {
      fact { "from", span.first, unit = "time" },
      fact { "to", span.last, unit = "time" },
      fact { "every", width, unit = "seconds" },
      rows { "timeline", shown, columns = columns, chart = chart, whole = not keys[1] and #shown <= MOST_BUCKETS + 1 },
      not filled and note "There are too many empty buckets to list, so they are left out.",
      span.undated > 0 and note(("Left out %s with no time."):format(human.counted(span.undated, "record"))),
    }
  end,

  examples = {
    {
      '::1 - - [02/Jan/2027:07:00:10 +0000] "GET / HTTP/1.1" 200 5\n'
        .. '::1 - - [02/Jan/2027:07:02:10 +0000] "GET / HTTP/1.1" 200 7\n',
      format = "access",
      options = { every = "1m", show = "count, sum(bytes) as bytes" },
      tables = {
        timeline = { { time = 1798873200, bytes = 5 }, { count = 0, bytes = null }, { count = 1, bytes = 7 } },
      },
    },
  },
}
