-- What two snapshots of an HTCondor daemon's statistics say about the time between them.
local number = require("classad").number

local daemoncore = {}

daemoncore.NO_STATISTICS = "These ads hold no runtime statistics. Take them with:\n"
  .. "  condor_status -long -schedd -direct NAME -statistics ALL:2"

local CLOCKS = { "StatsLastUpdateTime", "MyCurrentTime", "LastHeardFrom" }
local BUSY =
  { signal = "DCSignalRuntime", timer = "DCTimerRuntime", socket = "DCSocketRuntime", pipe = "DCPipeRuntime" }

---@param a number?
---@param b number?
---@param scale? number
---@return number?
local function ratio(a, b, scale)
  return a and b and b ~= 0 and (scale or 1) * a / b or nil
end

---@param a number?
---@param b number?
---@return number?
local function minus(a, b)
  return a and b and a - b
end

---@param ad Ad
---@return number?
local function start_of(ad)
  return number(ad, "DaemonStartTime") or minus(number(ad, "DCStatsLastUpdateTime"), number(ad, "DCStatsLifetime"))
end

---@class Span two snapshots in order
---@field old Ad
---@field new Ad
---@field clock string
---@field t_old number
---@field t_new number
---@field seconds number
---@field start? number of the newer process
---@field swapped boolean
---@field restarted boolean

---The first clock that both ads have, and its readings.
---@param a Ad
---@param b Ad
---@return string? clock
---@return number
---@return number
function daemoncore.clock(a, b)
  for _, clock in ipairs(CLOCKS) do
    local first, second = number(a, clock), number(b, clock)
    if first and second then
      return clock, first, second
    end
  end
  return nil, 0, 0
end

---@param old Ad
---@param new Ad
---@return Span?
---@return "no_clock"|"same_time"|nil
function daemoncore.span(old, new)
  local clock, t_old, t_new = daemoncore.clock(old, new)
  if t_old == t_new then
    return nil, clock and "same_time" or "no_clock"
  end
  local swapped = t_old > t_new
  if swapped then
    old, new, t_old, t_new = new, old, t_new, t_old
  end
  local start = start_of(new)
  local restarted = math.abs(minus(start, start_of(old)) or 0) > 1
    or (minus(number(new, "DCSelectWaittime"), number(old, "DCSelectWaittime")) or 0) < 0
  t_old = restarted and start or t_old
  local span = { old = old, new = new, clock = clock, swapped = swapped, restarted = restarted, start = start }
  span.t_old, span.t_new, span.seconds = t_old, t_new, t_new - t_old
  return span
end

---How much a counter grew. After a restart it grew from 0.
---@param span Span
---@param name string
---@param if_absent? number what the older ad counts as if it lacks the counter
---@return number?
local function growth(span, name, if_absent)
  return minus(number(span.new, name), span.restarted and 0 or number(span.old, name) or if_absent)
end

---The main loop's own total is trusted only where it agrees with its parts.
---@param loop table<string, number>
---@return number? percent
---@return string? source
local function duty_cycle(loop)
  local wait, total = loop.select_wait, loop.total
  local busy = loop.signal
    and loop.timer
    and loop.socket
    and loop.pipe
    and loop.signal + loop.timer + loop.socket + loop.pipe
  if wait and total and total >= 1e-6 and (not busy or math.abs(total - wait - busy) <= 0.05 * total) then
    return math.max(0, math.min(100, 100 * (1 - wait / total))), "pump"
  end
  local percent = ratio(busy, busy and wait and busy + wait, 100)
  return percent, percent and "parts"
end

---@param span Span
---@return table
function daemoncore.health(span)
  local new = span.new
  local loop = { total = growth(span, "DCPumpCycleSum"), select_wait = growth(span, "DCSelectWaittime") }
  for part, name in pairs(BUSY) do
    loop[part] = growth(span, name)
  end
  local lifetime = not span.restarted and growth(span, "StatsLifetime") or 0
  local percent, source = duty_cycle(loop)
  return {
    duty_cycle_pct = percent,
    duty_source = source,
    ops_per_second = ratio(growth(span, "DCCommands"), lifetime ~= 0 and lifetime or span.seconds),
    lifetime_duty_cycle_pct = ratio(number(new, "DaemonCoreDutyCycle"), 1, 100),
    recent_duty_cycle_pct = ratio(number(new, "RecentDaemonCoreDutyCycle"), 1, 100),
    recent_seconds = number(new, "DCRecentStatsLifetime") or number(new, "RecentStatsLifetime"),
    image_kib = number(new, "MonitorSelfImageSize"),
    rss_kib = number(new, "MonitorSelfResidentSetSize"),
    sys_cpu_s = number(new, "MonitorSelfSysCpuTime"),
    user_cpu_s = number(new, "MonitorSelfUserCpuTime"),
    loop_seconds = loop,
  }
end

local ITEM_FIELDS = 20

---The count columns of any counter; nil if the newer ad lacks it.
---@param span Span
---@param name string in lower case
---@return table?
function daemoncore.counter(span, name)
  local total, recent = number(span.new, name), growth(span, name, 0)
  if not total then
    return nil
  end
  local item = new_table(0, ITEM_FIELDS)
  item.Item, item.TotalCt, item.InstCt = span.new.spellings[name]:gsub("^DC", ""), total, recent
  item.InstRate, item.AvgRate = ratio(recent, span.seconds), ratio(total, minus(span.t_new, span.start))
  item.CtPctAvg = recent ~= 0 and ratio(item.InstRate, item.AvgRate, 100) or nil
  return item
end

---@param span Span
---@param name string
---@param runtime string the name of its total time
---@return table
local function probe(span, name, runtime)
  local new, item = span.new, daemoncore.counter(span, name) --[[@as table]]
  item.TotalRt, item.InstRt = number(new, runtime), growth(span, runtime, 0)
  item.InstAvg = ratio(item.InstRt, item.InstCt)
  item.TotAvg = number(new, runtime .. "avg") or item.TotalRt / item.TotalCt
  item.TotMax, item.TotMin = number(new, runtime .. "max"), number(new, runtime .. "min")
  item.RtPctAvg = ratio(item.InstAvg, item.TotAvg, 100)
  local range = item.InstAvg and minus(item.TotMax, item.TotMin)
  item.RtPctMax = range == 0 and 100 or ratio(minus(item.InstAvg, item.TotMin), range, 100)
  -- With a count of 1, the deviation attribute holds the minimum.
  item.RtSigmas = item.TotalCt >= 2 and ratio(minus(item.InstAvg, item.TotAvg), number(new, runtime .. "std")) or nil
  return item
end

---Every probe that has run. Recent* are sliding windows, and SCGetAutoCluster_cchit counts cache hits.
---@param span Span
---@return table[]
function daemoncore.probes(span)
  local items = {}
  for key, value in next, span.new.values do
    local name = key:find("runtime", -7, true)
      and type(value) == "number"
      and not key:find("^recent")
      and key:sub(1, -8)
    if name and (number(span.new, name) or 0) > 0 and name ~= "scgetautocluster_cchit" then
      items[#items + 1] = probe(span, name, key)
    end
  end
  return items
end

return daemoncore
