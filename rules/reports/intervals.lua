-- Where a parallel program lost time and why, for any format that yields `interval` records.
local human = require "human"

local PLACES_SHOWN = 5
local VERDICT = [[
%s of the time of %s was lost.
The largest cause is %s (%s).
The largest loss is in interval %d, %s (%s).]]
local LABELS = {
  index = "#",
  execution_time = "time",
  exec = "time",
  exe_count = "runs",
  efficiency = "effic.",
  insufficient = "insuff.",
}

---@param ... string|false|nil conditions
---@return string?
local function all_of(...)
  local given = {}
  for i = 1, select("#", ...) do
    given[#given + 1] = select(i, ...) or nil
  end
  return given[1] and table.concat(given, " and ")
end

---The tree follows --where; the summary above it and the tables below are about the whole run.
---@param context table
---@return table
local function tables_for(context)
  if options.level and options.level < 0 then
    refuse("--level takes a level from 0")
  end
  local shallow, chosen = options.level and "level <= " .. options.level, nil
  if options.processors then
    chosen = require("dvm.ranges").parse(options.processors, "proc")
      or refuse(("--processors takes a list such as 1,3-4, not `%s`"):format(options.processors))
  end
  local wanted = {
    interval = all_of(shallow) or false,
    operation = all_of(shallow) or false,
    part = chosen and all_of(shallow, chosen) or "level == 0",
    processor = chosen or false,
    run = false,
  }
  local tables = { shown = { from = "interval", keep = "_file as file, index", where = shallow } }
  for kind, where in pairs(wanted) do
    local fields = context.format and context.format.fields[kind]
    if fields then
      local keep = "_file as file, `" .. table.concat(fields, "`, `") .. "`"
      tables[kind] = { from = kind, keep = keep, where = where or nil, unfiltered = true }
    end
  end
  return tables
end

---The intervals of each file, with their operations.
---@param intervals table[]
---@param operations table[]
---@return table[] runs in order, and by file
local function by_run(intervals, operations)
  local runs = {}
  for _, interval in ipairs(intervals) do
    if not runs[interval.file] then
      runs[interval.file] = { number = #runs + 1, by_index = {} }
      table.insert(runs, runs[interval.file])
    end
    local run = runs[interval.file]
    run[#run + 1], run.by_index[interval.index] = interval, interval
    interval.run, interval.operations = run.number, {}
  end
  for _, operation in ipairs(operations) do
    table.insert(runs[operation.file].by_index[operation.index].operations, operation)
  end
  return runs
end

---A line of the tree, which names the source file only where that changes.
---@param interval table
---@param parent? table
---@return string
local function branch(interval, parent)
  local follows = parent and parent.shown and parent.source == interval.source and not options.sort
  local name = follows and interval.name:gsub("^.*:", ":") or interval.name
  return ("  "):rep(math.min(interval.level, 20)) .. name
end

---@param name string
---@param title string
---@param list table rows, with their `columns` if they came from a table
---@param brief string the columns that people see, in order; the rest follow
---@param several boolean there is more than one file
---@return table
local function table_of(name, title, list, brief, several)
  local known, columns = {}, {}
  for _, column in ipairs(list.columns or {}) do
    known[column.name] = column
  end
  local function add(column, detail)
    if known[column] ~= false and (several or column ~= "file") then
      local unit = (known[column] or {}).unit or ({ lost = "seconds", share = "ratio", index = "id" })[column]
      columns[#columns + 1], known[column] =
        { name = column, unit = unit, label = LABELS[column], detail = detail }, false
    end
  end
  if several then
    add("run", false)
  end
  for column in brief:gmatch("[%w_]+") do
    add(column, false)
  end
  for _, column in ipairs(list.columns or {}) do
    add(column.name, true)
  end
  return rows { name, list, title = title, columns = columns }
end

---@param root table
---@param cause? table
---@param place? table
---@return string
local function verdict(root, cause, place)
  local processors = human.counted(root.processors, "processor")
  if not cause or not place then
    return ("No time was lost on %s."):format(processors)
  end
  return VERDICT:format(
    human.value(1 - root.efficiency, "ratio"),
    processors,
    cause.cause,
    human.value(cause.share, "ratio"),
    place.index,
    place.name,
    human.value(place.share, "ratio")
  )
end

---@param items table[]
---@param root table
---@param run? table
local function add_facts(items, root, run)
  table.insert(items, fact { "execution_time", root.execution_time, unit = "seconds", label = "execution time" })
  table.insert(items, fact { "total_time", root.total_time, unit = "seconds", label = "on all processors" })
  table.insert(items, fact { "productive", root.productive, unit = "seconds" })
  table.insert(items, fact { "lost", root.lost, unit = "seconds" })
  table.insert(items, fact { "efficiency", root.efficiency, unit = "ratio" })
  for _, key in ipairs { "productive", "lost" } do
    local unused = root.gpu_productive + root.gpu_lost == 0
    table.insert(
      items,
      fact { "gpu_" .. key, root["gpu_" .. key], unit = "seconds", label = "GPU " .. key, detail = unused }
    )
  end
  for _, name in ipairs(sorted_keys(run or {})) do
    table.insert(items, name ~= "file" and run and fact { name, run[name], detail = true } or nil)
  end
end

---@param items table[]
---@param runs table[]
---@param run? table the only file's `run` record
local function add_summary(items, runs, run)
  local causes, places, roots, several = {}, {}, {}, #runs > 1
  for i, intervals in ipairs(runs) do
    local its_causes, its_places = require("dvm.losses").of(intervals)
    for list, more in pairs { [causes] = its_causes, [places] = table.move(its_places, 1, PLACES_SHOWN, 1, {}) } do
      for _, row in ipairs(more) do
        list[#list + 1], row.run = row, i
      end
    end
    roots[i] = intervals[1]
  end
  if several then
    local columns = "run:id, file, processors, execution_time:duration, efficiency:ratio, lost:duration"
    table.insert(items, rows { "runs", roots, title = "Runs", columns = columns, whole = true })
  else
    table.insert(items, note(verdict(roots[1], causes[1], places[1])))
    add_facts(items, roots[1], run)
  end
  table.insert(items, table_of("causes", "Why time was lost", causes, "cause, lost, share", several))
  items[#items].chart = { "bars", value = "lost", label = "cause" }
  local title = "Where most was lost, not counting the intervals inside"
  table.insert(items, table_of("losses", title, places, "index, name, lost, share, cause", several))
end

---@param label string
---@return table chart
local function lost_time_by(label)
  return { "stacked", title = "lost time", label = label, values = { "insufficient", "comm", "idle" } }
end

---@param tables table<string, table>
---@return table[]
local function build(tables)
  local function given(kind)
    return rawget(tables, kind) or {}
  end
  local runs, items = by_run(given("interval"), given("operation")), {}
  if not runs[1] then
    return {}
  end
  local several, tree, undefined = #runs > 1, { columns = tables.interval.columns }, false
  add_summary(items, runs, given("run")[1])
  for i, row in ipairs(tables.shown) do
    local by_index = runs[row.file].by_index
    tree[i] = by_index[row.index]
    tree[i].interval, tree[i].shown = branch(tree[i], by_index[tree[i].parent]), true
    undefined = undefined or not tree[i].uniform
  end
  local brief = "index, interval, execution_time, efficiency, lost, insufficient, comm, idle"
  table.insert(items, table_of("intervals", "Intervals, each with those inside it", tree, brief, several))
  items[#items].whole, items[#items].chart = true, lost_time_by("name")
  if undefined then
    table.insert(
      items,
      note "Lost and idle time are undefined (-) where separate groups of processors ran an interval."
    )
  end
  local parts = { columns = given("part").columns }
  for _, part in ipairs(given("part")) do
    local interval = runs[part.file].by_index[part.index]
    part.run, part.name = interval.run, interval.name
    parts[#parts + 1] = (interval.shown or not options.processors) and part or nil
  end
  brief = (options.processors and "index, name, proc" or "proc, host") .. ", exec, lost, insufficient, comm, idle"
  table.insert(items, table_of("parts", "By processor", parts, brief, several))
  items[#items].whole, items[#items].chart = options.processors ~= nil, lost_time_by("proc")
  for _, kind in ipairs { "operation", "processor" } do
    local list = given(kind)
    table.insert(items, rows { kind .. "s", list, title = "Each " .. kind, columns = list.columns, detail = true })
  end
  return items
end

return report {
  about = "A parallel program's intervals: efficiency, and where time was lost and why",
  options = {
    level = { about = "show intervals down to this level; the whole program is 0", type = "int", value = "N" },
    processors = { about = "show these processors in every interval, such as 1,3-4", value = "LIST" },
  },
  over = "interval",
  tables = tables_for,
  build = build,

  examples = {
    {
      (require "dvm.example"),
      format = "dvm",
      facts = { efficiency = 0.75, lost = 1 },
      tables = { causes = { { cause = "other communication", share = 1 } } },
    },
  },
}
