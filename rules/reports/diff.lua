-- How the ranked table changed between two inputs: two logs, two folders or two stores.
local jsonrows = require "jsonrows"
local ranked = require "ranked"

local CHANGES = { "grew", "shrank", "changed", "appeared", "vanished", "unchanged" }
local ADDING = { "count", "count%b()", "sum%b()", "distinct%b()" }

---@class Shape
---@field keys table[]
---@field measures table[]
---@field change string the name of that column

---Whether a column counts or adds, so that a key which is not there has 0 of it. It has no percentile or mean.
---@param name string
---@param show string
---@return boolean
local function adds_up(name, show)
  for _, form in ipairs(ADDING) do
    for label in ("," .. show):gmatch(",%s*" .. form .. "%s+as%s+`?([^,`]*[^,`%s])") do
      if label == name then
        return true
      end
    end
    if name:find("^" .. form .. "$") then
      return true
    end
  end
  return false
end

---@param name string
---@param ... table[] lists of rows
---@return table<string, boolean>
local function types_in(name, ...)
  local types = {}
  for _, side in ipairs { ... } do
    for i = 1, #side do
      types[type(side[i][name])] = true
    end
  end
  return types
end

---The columns that say which row this is, and those to compare. Kept records are known by their texts.
---@param columns table[]
---@param old table[]
---@param new table[]
---@param spec table
---@return table[] keys
---@return table[] measures the one that the table is ranked by first
local function sort_columns(columns, old, new, spec)
  local keys, measures, lead = {}, {}, type(spec.sort) == "string" and spec.sort:gsub("%s+%a+$", "")
  local show = type(spec.show) == "table" and table.concat(spec.show, ",") or spec.show or ""
  for _, column in ipairs(columns) do
    local types = column.key and {} or types_in(column.name, old, new)
    if column.key or spec.keep and types.string then
      table.insert(keys, { name = column.name, unit = column.unit, key = true })
    elseif not (types.string or types.boolean or types.table) then
      local measure = { name = column.name, unit = column.unit, zero = adds_up(column.name, show) and 0 or nil }
      table.insert(measures, column.name == lead and 1 or #measures + 1, measure)
    end
  end
  return keys, measures
end

---The first measure's columns are plain `before`, `after`, `delta` and `ratio`, unless a key has such a name.
---@param keys table[]
---@param measures table[]
---@return table[] columns
---@return string change the name of that column
local function name_columns(keys, measures)
  local columns, taken = { table.unpack(keys) }, {}
  for _, key in ipairs(keys) do
    taken[key.name] = true
  end
  local change = taken.change and "row_change" or "change"
  table.insert(columns, { name = change })
  for i, measure in ipairs(measures) do
    for _, part in ipairs { "before", "after", "delta", "ratio" } do
      measure[part] = (i > 1 or taken[part]) and measure.name .. "_" .. part or part
      table.insert(columns, {
        name = measure[part],
        label = (i > 1 or part == "before") and measure.name .. " " .. part or nil,
        unit = part == "delta" and measure.unit == "time" and "seconds" or part ~= "ratio" and measure.unit or nil,
        detail = i > 1 and part ~= "delta",
      })
    end
  end
  return columns, change
end

---@param row table
---@param measure table
---@param part "before"|"after"
---@param side? table
local function mark_estimate(row, measure, part, side)
  if side and side._estimated and side._estimated[measure.name] then
    row._estimated = row._estimated or {}
    row._estimated[measure[part]], row._estimated[measure.delta], row._estimated[measure.ratio] = true, true, true
  end
end

---@param measure table
---@param old? table
---@param new? table
---@return number? before
---@return number? after
---@return number? delta
local function compare(measure, old, new)
  local name, zero = measure.name, measure.zero
  local before, after = old and old[name] or not old and zero or nil, new and new[name] or not new and zero or nil
  if not before or not after then
    return before, after, nil
  end
  local rough = after + 0.0 - before
  return before, after, -2 ^ 63 < rough and rough < 2 ^ 63 and after - before or rough
end

---@param measures table[]
---@param old? table
---@param new? table
---@return string
local function change_of(measures, old, new)
  if not old or not new then
    return old and "vanished" or "appeared"
  end
  for i = 1, #measures do
    if old[measures[i].name] ~= new[measures[i].name] then
      local before, _, delta = compare(measures[i], old, new)
      -- Sums of floats may differ in their last digits from one reading to the next.
      if math.type(delta) ~= "float" or math.abs(delta) > 1e-12 * math.abs(before) then
        return i == 1 and delta and (delta > 0 and "grew" or "shrank") or "changed"
      end
    end
  end
  return "unchanged"
end

---@param shape Shape
---@param old? table
---@param new? table
---@return table
local function changed_row(shape, old, new)
  local row = { [shape.change] = change_of(shape.measures, old, new) }
  for _, key in ipairs(shape.keys) do
    row[key.name] = (old or new)[key.name]
  end
  for _, measure in ipairs(shape.measures) do
    local before, after, delta = compare(measure, old, new)
    row[measure.before], row[measure.after], row[measure.delta] = before, after, delta
    row[measure.ratio] = delta and before ~= 0 and after / before or nil
    mark_estimate(row, measure, "before", old)
    mark_estimate(row, measure, "after", new)
  end
  return row
end

---A value that only rows with the same keys have.
---@param row table
---@param keys table[]
---@return string
local function key_of(row, keys)
  local key = keys[1] and row[keys[1].name]
  if #keys == 1 and type(key) == "string" and key:byte() ~= 0 then
    return key
  end
  key = "\0"
  for i = 1, #keys do
    local value = row[keys[i].name]
    key = type(value) == "string" and key .. #value .. ":" .. value or key .. json.encode(value) .. ";"
  end
  return key
end

---Calls `take` with each key's old and new row, one of which may be nil. Rows with equal keys pair off in order.
---@param old table[]
---@param new table[]
---@param keys table[]
---@param take fun(old?: table, new?: table)
local function pair_rows(old, new, keys, take)
  local places, following, paired = {}, {}, {}
  for i = 1, #old do
    following[i], paired[i] = 0, false
  end
  for i = #old, 1, -1 do
    local key = key_of(old[i], keys)
    following[i], places[key] = places[key] or 0, i
  end
  for _, row in ipairs(new) do
    local key = key_of(row, keys)
    local place = places[key] or 0
    if place > 0 then
      paired[place], places[key] = true, following[place]
    end
    take(old[place], row)
  end
  for i, row in ipairs(old) do
    if not paired[i] then
      take(row, nil)
    end
  end
end

---The places of the largest sizes, and of equal ones in order. Sorting only the different sizes needs no Lua call.
---@param sizes number[]
---@param most integer
---@return integer[]
local function largest_first(sizes, most)
  local different, first, following, places = {}, {}, {}, {}
  for i = #sizes, 1, -1 do
    different[#different + 1] = not first[sizes[i]] and sizes[i] or nil
    following[i], first[sizes[i]] = first[sizes[i]], i
  end
  table.sort(different)
  for i = #different, 1, -1 do
    local place = first[different[i]]
    while place and #places < most do
      places[#places + 1], place = place, following[place]
    end
  end
  return places
end

---The rows that changed most, whichever way, and how many there are of each change.
---@param shape Shape
---@param old table[]
---@param new table[]
---@param most? integer
---@return Rows
---@return table<string, integer>
local function changes(shape, old, new, most)
  local counts, olds, news, sizes, lead = {}, {}, {}, {}, shape.measures[1] or {}
  pair_rows(old, new, shape.keys, function(old_row, new_row)
    local change = change_of(shape.measures, old_row, new_row)
    counts[change] = (counts[change] or 0) + 1
    if change ~= "unchanged" then
      local at, before, after, delta = #sizes + 1, compare(lead, old_row, new_row)
      olds[at], news[at], sizes[at] = old_row, new_row, math.abs(delta or after or before or 0)
    end
  end)
  local changed = {}
  for i, place in ipairs(largest_first(sizes, most or #sizes)) do
    changed[i] = changed_row(shape, olds[place], news[place])
  end
  changed.omitted = #sizes - #changed
  return changed, counts
end

---@param side table
---@return string
local function column_names(side)
  return encode.printable(table.concat(jsonrows.names(side), ", "))
end

return report {
  about = "What grew, shrank, appeared and vanished between two logs, folders or stores",
  options = ranked.options,
  compares = true,

  tables = function(context)
    local spec = ranked.spec(context)
    spec.sort = false
    return { diff = spec }
  end,

  build = function(tables, context)
    local before = context.before
    local old, new = before.format and before.tables.diff or {}, context.format and tables.diff or {}
    if old.columns and new.columns and column_names(old) ~= column_names(new) then
      refuse(("the inputs have different tables: %s against %s"):format(column_names(old), column_names(new)))
    end
    local shaped = context.format and context or before
    local spec = ranked.own(shaped) or ranked.spec(shaped)
    local keys, measures = sort_columns(new.columns or old.columns or tables.diff.columns, old, new, spec)
    local columns, change = name_columns(keys, measures)
    local shape = { keys = keys, measures = measures, change = change }
    local changed, counts = changes(shape, old, new, not options.sort and context.limit or nil)
    local items = { fact { "records_before", before.input.records, label = "records before" } }
    table.insert(items, fact { "records_after", context.input.records, label = "records after" })
    for _, name in ipairs(CHANGES) do
      table.insert(items, fact { name, counts[name] or 0, detail = name == "changed" and not counts[name] })
    end
    table.insert(
      items,
      rows { "diff", changed, columns = columns, chart = measures[1] and { "bars", value = measures[1].delta } }
    )
    return items
  end,

  examples = {
    {
      { "user=ada\nuser=bob\n", "user=ada\nuser=ada\nuser=ada\nuser=cy\n" },
      format = "logfmt",
      options = { by = "user" },
      facts = { grew = 1, appeared = 1, vanished = 1 },
      tables = {
        diff = { { user = "ada", delta = 2, ratio = 3 }, { user = "cy", delta = 1 }, { user = "bob", delta = -1 } },
      },
    },
  },
}
