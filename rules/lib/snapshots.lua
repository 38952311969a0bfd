-- A series of HTCondor daemon ads: comparing each snapshot with the one before, and showing the daemons' health.
local classad = require "classad"
local daemoncore = require "daemoncore"

local snapshots = {}

---This many of a daemon's snapshots wait to be put in order of time, so an endless series needs no more memory.
local WAITING = 64

local PROBLEMS = {
  different_daemons = "the ads are from different daemons (different_daemons): %s",
  same_time = "the ads of %s have the same time (same_time); take them some seconds apart",
  no_clock = "the ads of %s share no clock (no_clock): StatsLastUpdateTime, MyCurrentTime or LastHeardFrom",
}

---@param daemon table
---@param span Span
---@param latest boolean
local function emit_span(daemon, span, latest)
  local health, items = daemoncore.health(span), daemoncore.probes(span)
  for name in (options.attrs or ""):gmatch("[^,%s]+") do
    local counter = daemoncore.counter(span, name:lower())
    table.insert(items, counter)
    if not counter and latest then
      warn(("the ad has no counter `%s`"):format(name))
    end
  end
  table.sort(items, function(a, b)
    return a.Item < b.Item
  end)
  for _, field in ipairs { "clock", "t_old", "t_new", "seconds", "restarted" } do
    health[field] = span[field]
  end
  health.type, health.name, health.place, health.swapped = daemon.type, daemon.name, daemon.place, daemon.swapped
  health.latest, health.probes = latest, #items
  emit("health", health)
  for _, item in ipairs(items) do
    item.type, item.name, item.latest, item.t_old, item.t_new = daemon.type, daemon.name, latest, span.t_old, span.t_new
    emit("probe", item)
  end
end

---Puts an ad among its daemon's by time. One that adds no new time, such as a second slot's, is left out.
---@param daemon table
---@param ad Ad
local function insert_by_time(daemon, ad)
  local at = #daemon + 1
  while at > 1 do
    local clock, before, own = daemoncore.clock(daemon[at - 1], ad)
    if before == own then
      daemon.problem = clock and "same_time" or "no_clock"
      return
    elseif before < own then
      break
    end
    at = at - 1
  end
  if at == 1 and daemon.compared then
    warn("an ad is left out, because it is much older than those before it; give the snapshots in order of time")
    return
  end
  daemon.swapped = at <= #daemon
  table.insert(daemon, at, ad)
end

---@param series table the format's state
---@param ad Ad
---@param path string
function snapshots.add(series, ad, path)
  local my_type, name = classad.get(ad, "MyType"), classad.get(ad, "Name")
  local clock, time = daemoncore.clock(ad, ad)
  emit(
    "ad",
    { type = my_type, name = name, attributes = series.lists_ads and classad.count(ad), time = clock and time }
  )
  local label = ("%s %s"):format(my_type or "an ad of no type", name or "with no name")
  local daemon = series.by_label[label] or { label = label, type = my_type, name = name }
  table.insert(series.daemons, not series.by_label[label] and daemon or nil)
  series.by_label[label], series.paths[path], series.ads = daemon, true, series.ads + 1
  daemon.place = series.ads
  insert_by_time(daemon, ad)
  if #daemon > WAITING then
    local span = daemoncore.span(table.remove(daemon, 1), daemon[1])
    daemon.compared = true
    if span then
      emit_span(daemon, span, false)
    end
  end
end

---@param series table
function snapshots.finish(series)
  local compared, refusal, labels = false, nil, {}
  for i, daemon in ipairs(series.daemons) do
    for j = 2, #daemon do
      local span = daemoncore.span(daemon[j - 1], daemon[j])
      if span then
        emit_span(daemon, span, j == #daemon)
        compared = true
      end
    end
    labels[i], refusal = daemon.label, refusal or daemon.problem and PROBLEMS[daemon.problem]:format(daemon.label)
  end
  if not compared and refusal then
    refuse(encode.printable(refusal))
  elseif not compared and #labels > 1 and #sorted_keys(series.paths) > 1 then
    refuse(encode.printable(PROBLEMS.different_daemons:format(table.concat(labels, ", ", 1, math.min(#labels, 4)))))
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
---@param ranked Rows
---@return table[]
function snapshots.health_block(tables, ranked)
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

return snapshots
