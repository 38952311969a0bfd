-- Stands in for both of HTCondor's condor_top tools, in their layouts, with the right values.
local USAGE = [[
Usage: condor-top [-n] [-c N] OLD NEW
       condor-top [-c default|runtime|count|all] [-s COLUMN] [--attrs A,B] OLD NEW
Runtime statistics from two ads of one daemon, taken at different times.
  -n           only the items that are in the top five of some column
  -c N         sort by column N, counted from 0
  -c SET       the later layout, with this set of columns
  -s COLUMN    the later layout, sorted by this column
  --attrs A,B  the later layout, with these counters added
  -h           this help]]

local COLUMN_SETS = {
  default = "InstRt, InstAvg, TotAvg, TotMax, RtPctAvg, InstRate, AvgRate",
  runtime = "InstRt, InstAvg, TotAvg, TotMax, RtPctAvg, RtPctMax, RtSigmas",
  count = "TotalCt, InstCt, InstRate, AvgRate, CtPctAvg",
  all = "TotalRt, InstRt, InstAvg, TotAvg, TotMax, TotMin, RtPctAvg, RtPctMax, RtSigmas, "
    .. "TotalCt, InstCt, InstRate, AvgRate, CtPctAvg",
}
local HEALTH = "type, name, place, probes, t_old, t_new, duty_cycle_pct, ops_per_second, recent_duty_cycle_pct, "
  .. "recent_seconds, image_kib, rss_kib, sys_cpu_s, user_cpu_s"
local NUMBERED_COLUMNS = { [0] = "TotalRt", "InstAvg", "TotAvg", "InstRate", "TotalCt", "TotMax", "Item" }
local VALUED =
  { c = "columns", s = "sort_column", ["-attrs"] = "attrs", ["-columns"] = "columns", ["-sort"] = "sort_column" }

---@param arguments string[]
---@return table
local function parse_arguments(arguments)
  local given, files, i = { zone = "local" }, {}, 1
  while arguments[i] do
    local argument = arguments[i]
    local flags, name, value = argument:match("^%-(n*)([cs])(.*)$")
    if not name then
      name, value = argument:match("^%-(%-%a+)=?(.*)$")
    end
    if argument == "-h" or argument == "--help" then
      return {}
    elseif VALUED[name] then
      i = value == "" and i + 1 or i
      given[VALUED[name]] = value == "" and arguments[i] or value
      given.notable = given.notable or flags == "n" and "true" or nil
    elseif argument == "-n" then
      given.notable = "true"
    elseif argument:find("^%-.") then
      return {
        problem = ("there is no option %s; to query a daemon, save condor_status's output first"):format(argument),
      }
    else
      files[#files + 1] = argument
    end
    i = i + 1
  end
  local set = given.columns
  if set and not COLUMN_SETS[set] and (not set:find("^%d+$") or tonumber(set) == #NUMBERED_COLUMNS + 1) then
    return { problem = "-c takes a column from 0 to 6, or default, runtime, count or all" }
  end
  return { inputs = #files == 2 and files or nil, options = given }
end

---@param health table
---@param items table[]
---@param write fun(...: string)
local function write_first_layout(health, items, write)
  if health.sys_cpu_s then
    write(("SysCpu:   %9d        UserCpu: %8d\n"):format(health.sys_cpu_s // 1, (health.user_cpu_s or 0) // 1))
  end
  if health.image_kib then
    write(("Memory:   %9d        RSS:     %8d\n"):format(health.image_kib // 1, (health.rss_kib or 0) // 1))
  end
  write(
    ("Duty Cycle:    %7.2f %%   Ops/second: %9.3f\n\n"):format(health.duty_cycle_pct or 0, health.ops_per_second or 0)
  )
  write(("%9s%10s%7s%13s%11s%9s  %s\n\n"):format("Runtime", "Inst Avg", "Avg", "Count/Min", "Count", "Max", "Item"))
  for _, item in ipairs(items) do
    local per_minute, name = 60 * (item.InstRate or 0), encode.printable(item.Item)
    write(
      ("%9.1f%10.3f%7.3f%13.2f%11.0f%9.3f  %s\n"):format(
        item.TotalRt,
        item.InstAvg or 0,
        item.TotAvg,
        per_minute,
        item.TotalCt,
        item.TotMax or 0,
        name
      )
    )
  end
end

---As many decimals as fit under the heading, beside the column's longest whole part.
---@param items table[]
---@param column string
---@return string layout
---@return integer width
local function cell_layout(items, column)
  local digits = 1
  for _, item in ipairs(items) do
    local value = item[column] or 0
    digits = math.max(digits, #("%.0f"):format(value < 0 and math.ceil(value) or value // 1))
  end
  digits = digits + (column == "RtSigmas" and 1 or 0)
  local decimals = not column:find("Ct$") and digits + 1 < #column and #column - digits - 1 or 0
  local width = math.max(digits, #column)
  return ("%%%d.%df "):format(width, decimals), width
end

---@return boolean
local function wants_later_layout()
  return (COLUMN_SETS[options.columns] or options.sort_column or options.attrs) ~= nil
end

---@return string
local function sort_column()
  if not wants_later_layout() then
    return NUMBERED_COLUMNS[tonumber(options.columns)] or "TotalRt"
  end
  for column in (COLUMN_SETS.all .. ", Item"):gmatch("%a+") do
    if column:lower() == (options.sort_column or ""):lower() then
      return column
    end
  end
  return options.columns == "count" and "InstRate" or "InstRt"
end

---@param health table
---@param items table[]
---@param write fun(...: string)
local function write_later_layout(health, items, write)
  local from, to = date("%Y-%m-%d %H:%M:%S", health.t_old), date("%Y-%m-%d %H:%M:%S", health.t_new)
  if health.duty_cycle_pct then
    local rate = health.ops_per_second and ("%.3f"):format(health.ops_per_second) or "n/a"
    write(
      ("DC status from %s to %s:\nDuty Cycle: %.2f%%    Ops/second: %s\n\n"):format(
        from,
        to,
        health.duty_cycle_pct,
        rate
      )
    )
  else
    local recent = health.recent_duty_cycle_pct and ("%.2f%%"):format(health.recent_duty_cycle_pct) or "n/a"
    local window = health.recent_seconds and ("last %ds"):format(health.recent_seconds // 1) or "recent"
    write(("Recent DC status at %s:\nDuty Cycle (%s): %s\n\n"):format(to, window, recent))
  end
  write(("Runtime stats from %s to %s:\n"):format(from, to))
  local lines = { [0] = "" }
  for column in (COLUMN_SETS[options.columns] or COLUMN_SETS.default):gmatch("%a+") do
    local layout, width = cell_layout(items, column)
    lines[0] = lines[0] .. (" "):rep(width - #column) .. column .. " "
    for i, item in ipairs(items) do
      lines[i] = (lines[i] or "") .. (item[column] and layout:format(item[column]) or (" "):rep(width - 3) .. "n/a ")
    end
  end
  for i = 0, #items do
    write(lines[i], i == 0 and "Item" or encode.printable(items[i].Item), "\n")
  end
end

---@param items table[]
---@param columns string
---@return table[]
local function notable(items, columns)
  local ranked, kept, by_name = require "ranked", {}, table.move(items, 1, #items, 1, {})
  table.sort(by_name, function(a, b)
    return a.Item < b.Item
  end)
  local leaders = ranked.leaders(by_name, ranked.names(columns))
  for _, item in ipairs(items) do
    kept[#kept + 1] = leaders[item] and item or nil
  end
  return kept
end

return report {
  about = "Drop-in for HTCondor's condor_top, in the layout of either version",
  usage = USAGE,
  arguments = parse_arguments,
  options = {
    columns = { about = "-c: the column to sort by, or the set to show" },
    sort_column = { about = "-s: the column to sort by" },
    notable = { about = "-n: only the notable items", type = "flag" },
  },

  format = "htcondor-ad",
  tables = function()
    local first = "type, name, Item, TotalRt, InstAvg, TotAvg, InstRate, TotalCt, TotMax"
    return {
      health = { from = "health", where = "latest", keep = HEALTH },
      probes = {
        from = "probe",
        where = "latest",
        keep = wants_later_layout() or first,
        sort = sort_column() .. " desc",
      },
    }
  end,

  write = function(tables, write, context)
    local health = tables.health[1] or refuse("there are not two ads of one daemon to compare")
    for _, other in ipairs(tables.health) do
      health = other.place < health.place and other or health
    end
    local later, items = wants_later_layout(), {}
    for _, item in ipairs(tables.probes) do
      -- The later tool leaves out the handlers that only wrap others.
      local hidden = later and item.TotalRt and (item.Item:find("^Socket") or item.Item:find("^Pipe"))
      items[#items + 1] = item.type == health.type and item.name == health.name and not hidden and item or nil
    end
    local write_layout = later and write_later_layout or write_first_layout
    write_layout(health, options.notable and notable(items, context.format.top.notable) or items, write)
    return { health.probes == 0 and note(require("daemoncore").NO_STATISTICS) }
  end,

  examples = {
    {
      {
        'MyType = "Scheduler"\nMyCurrentTime = 100\nDCfsync = 10\nDCfsyncRuntime = 1.0\n',
        'MyType = "Scheduler"\nMyCurrentTime = 160\nDCfsync = 40\nDCfsyncRuntime = 2.5\n',
      },
      text = "      2.5     0.050  0.062        30.00         40    0.000  fsync\n",
    },
  },
}
