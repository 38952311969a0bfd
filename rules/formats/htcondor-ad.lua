-- HTCondor daemon ads, from condor_status -long or -json. Each snapshot of a daemon is compared with its last.
local classad = require "classad"
local daemoncore = require "daemoncore"

local PROBLEMS = {
  different_daemons = "the ads are from different daemons (different_daemons): %s",
  same_time = "the ads of %s have the same time (same_time); take them some seconds apart",
  no_clock = "the ads of %s share no clock (no_clock): StatsLastUpdateTime, MyCurrentTime or LastHeardFrom",
}

local DAEMON_MARKS =
  { "DaemonCoreDutyCycle", "DCSelectWaittime", "MonitorSelf", "DaemonStartTime", "StatsLastUpdateTime" }

---@param self table
---@param ad Ad
---@param file table
local function add_ad(self, ad, file)
  local my_type, name = ad.values.mytype, ad.values.name
  local attributes = 0
  for _ in pairs(ad.spellings) do
    attributes = attributes + 1
  end
  emit(
    "ad",
    { type = my_type, name = name, attributes = attributes, time = ad.values[(daemoncore.clock { ad } or ""):lower()] }
  )
  local label = ("%s %s"):format(my_type or "an ad of no type", name or "with no name")
  if not self[label] then
    self[label] = { label = label, type = my_type, name = name }
    table.insert(self, self[label])
  end
  table.insert(self[label], ad)
  self.files[file.index], self.ads = true, self.ads + 1
  self[label].place = self.ads
end

---@param daemon table
---@param span Span
---@param latest boolean
local function emit_span(daemon, span, latest)
  local health, items = daemoncore.health(span), daemoncore.probes(span)
  for name in (options.attrs or ""):gmatch("[^,%s]+") do
    local counter = daemoncore.counter(span, name)
    table.insert(items, counter)
    if not counter and latest then
      warn(("the ad has no counter `%s`"):format(name))
    end
  end
  for _, field in ipairs { "clock", "t_old", "t_new", "seconds", "swapped", "restarted" } do
    health[field] = span[field]
  end
  health.type, health.name, health.latest, health.probes = daemon.type, daemon.name, latest, #items
  health.place = daemon.place
  emit("health", health)
  for _, item in ipairs(items) do
    item.type, item.name, item.latest, item.t_old, item.t_new = daemon.type, daemon.name, latest, span.t_old, span.t_new
    emit("probe", item)
  end
end

---The spans between a daemon's snapshots, in order of time. One that repeats the last adds nothing.
---@param daemon table
---@return Span[] spans
---@return string? problem
local function spans_of(daemon)
  local clock, spans, problem = #daemon > 2 and daemoncore.clock(daemon), {}, nil
  if clock then
    table.sort(daemon, function(a, b)
      return a.values[clock:lower()] < b.values[clock:lower()]
    end)
  end
  for i = 2, #daemon do
    local span, why = daemoncore.span(daemon[i - 1], daemon[i])
    spans[#spans + 1], problem = span, problem or why
  end
  return spans, problem
end

---@param self table
local function compare_snapshots(self)
  local compared, refusal, labels = false, nil, {}
  for i, daemon in ipairs(self) do
    local spans, problem = spans_of(daemon)
    for j, span in ipairs(spans) do
      emit_span(daemon, span, j == #spans)
    end
    compared, labels[i] = compared or #spans > 0, daemon.label
    refusal = refusal or problem and PROBLEMS[problem]:format(daemon.label)
  end
  if not compared and refusal then
    refuse(refusal)
  elseif not compared and #self > 1 and next(self.files, next(self.files)) then
    refuse(PROBLEMS.different_daemons:format(table.concat(labels, ", ", 1, math.min(#labels, 4))))
  end
end

local HEALTH = {
  { "duty_cycle_pct", label = "duty cycle", unit = "percent" },
  { "duty_source", detail = true },
  { "ops_per_second", label = "operations per second" },
  { "lifetime_duty_cycle_pct", label = "lifetime duty cycle", unit = "percent" },
  { "recent_duty_cycle_pct", label = "recent duty cycle", unit = "percent", detail = true },
  { "image_kib", label = "memory", unit = "kibibytes" },
  { "rss_kib", label = "resident memory", unit = "kibibytes" },
  { "sys_cpu_s", label = "system CPU", unit = "seconds" },
  { "user_cpu_s", label = "user CPU", unit = "seconds" },
  { "type", label = "daemon" },
  { "name" },
  { "t_old", label = "from", unit = "time" },
  { "t_new", label = "to", unit = "time" },
  { "seconds", label = "interval", unit = "seconds" },
  { "clock", detail = true },
  { "swapped", detail = true },
  { "restarted", detail = true },
  { "loop_seconds", detail = true },
}

---The health block: facts for one daemon, a table for several.
---@param tables table<string, table[]>
---@param ranked table[]
---@return table[]
local function health_block(tables, ranked)
  local daemons, items = tables.health, {}
  if #daemons == 0 then
    local advice = note "There is nothing to compare: give two snapshots of a daemon, as two files or in one."
    return #tables.ads > 0 and { rows { "ads", tables.ads }, advice } or {}
  elseif #daemons > 1 then
    items[1] = rows { "health", daemons, brief = "type, name, duty_cycle_pct, ops_per_second, seconds", whole = true }
  end
  for _, shown in ipairs(#daemons == 1 and HEALTH or {}) do
    table.insert(
      items,
      fact { shown[1], daemons[1][shown[1]], label = shown.label, unit = shown.unit, detail = shown.detail }
    )
  end
  -- With one daemon, the facts say which it is.
  for i = #daemons == 1 and #ranked.columns or 0, 1, -1 do
    if ranked.columns[i].name == "type" or ranked.columns[i].name == "name" then
      table.remove(ranked.columns, i)
    end
  end
  local probes = 0
  for _, daemon in ipairs(daemons) do
    probes = probes + daemon.probes
    table.insert(
      items,
      daemon.restarted
          and note(("%s restarted, so its figures are those of the new process."):format(daemon.type or "The daemon"))
        or nil
    )
  end
  table.insert(items, probes == 0 and note(daemoncore.NO_STATISTICS) or nil)
  return items
end

local COLUMNS = "TotalRt:duration, InstRt:duration, InstAvg:duration, TotAvg:duration, TotMax:duration, TotMin:duration, "
  .. "RtPctAvg:percent, RtPctMax:percent, RtSigmas:number, TotalCt:number, InstCt:number, InstRate:number, "
  .. "AvgRate:number, CtPctAvg:percent"

return format {
  about = "HTCondor daemon statistics: two or more snapshots from condor_status -long or -json",
  options = { attrs = { about = "more counters to list, by attribute name", value = "A,B" } },

  kind { "probe", "Item", COLUMNS, "type, name, t_old:time, t_new:time, latest:bool", time = "t_new" },
  kind {
    "health",
    "type, name, t_old:time, t_new:time, seconds:duration, clock, swapped:bool, restarted:bool, latest:bool",
    "duty_cycle_pct:percent, duty_source, ops_per_second:number, lifetime_duty_cycle_pct:percent",
    "recent_duty_cycle_pct:percent, image_kib:number, rss_kib:number, sys_cpu_s:duration, user_cpu_s:duration",
    "recent_seconds:duration, loop_seconds, probes:int, place:id",
    time = "t_new",
  },
  kind { "ad", "type, name, time:time, attributes:int" },

  detect = function(head)
    local marked = false
    for _, mark in ipairs(DAEMON_MARKS) do
      marked = marked or head:find(mark, 1, true) ~= nil
    end
    return marked
      and (
          head:find("MyType[\"']?%s*[=:>]")
          or head:find("DaemonCoreDutyCycle[\"']?%s*[=:>]")
          or head:lower():find("mytype%s*=")
        )
        ~= nil
  end,

  state = "run",
  start = function()
    return { files = {}, ads = 0 }
  end,
  read = function(self, input, file)
    for _, ad in ipairs(classad.read(input:read())) do
      add_ad(self, ad, file)
    end
  end,
  finish = compare_snapshots,

  top = {
    from = "probe",
    where = "latest",
    keep = "type, name, Item, " .. COLUMNS:gsub(":%a+", ""),
    sort = "InstRt",
    brief = "type, Item, InstRt, InstAvg, InstRate, TotAvg, TotMax",
    notable = daemoncore.NOTABLE,
    tables = {
      health = { from = "health", where = "latest", keep = true, unfiltered = true },
      ads = { from = "ad", keep = "type, name, attributes", unfiltered = true },
    },
    head = health_block,
  },

  examples = {
    {
      'MyType = "Scheduler"\nMyCurrentTime = 100\nDCfsync = 10\nDCfsyncRuntime = 1.0\n\n'
        .. 'MyType = "Scheduler"\nMyCurrentTime = 160\nDCfsync = 40\nDCfsyncRuntime = 2.5\n',
      { Item = "fsync", InstRt = 1.5, InstAvg = 0.05, InstRate = 0.5 },
    },
  },
}
