-- Where a run's lost time went, and why. Each second is booked once, so the places and the causes both add up to it.
local terms = require "dvm.terms"

local losses = {}

local CAUSES = {
  { key = "insuf_user", title = "program code that is not parallel" },
  { key = "insuf_sys", title = "library work that is not parallel" },
  { key = "idle", title = "waiting for the last processor" },
  { key = "other", title = "other communication" },
}
for _, operation in ipairs(terms.OPERATIONS) do
  local name = operation.key == "io" and operation.title or operation.title:lower()
  table.insert(CAUSES, { key = operation.key, title = name .. " communication" })
end

-- Less than this share of the lost time is what subtraction leaves behind.
local NOISE = 1e-9

---An interval's lost seconds by cause, with those of the intervals inside. A processor that is idle at the end of an
---inner interval goes on to wait in a later operation, so idle time counts only for the whole program.
---@param interval table with `operations`
---@return table<string, number>
local function by_cause(interval)
  local seconds = { insuf_user = interval.insuf_user, insuf_sys = interval.insuf_sys, other = interval.comm }
  seconds.idle = not interval.parent and interval.idle or 0
  for _, operation in ipairs(interval.operations) do
    seconds[operation.op], seconds.other = operation.comm, seconds.other - operation.comm
  end
  return seconds
end

---@param list table[] places or causes
---@return table[]
local function largest_first(list)
  table.sort(list, function(a, b)
    return a.lost > b.lost or a.lost == b.lost and (a.index or a.cause) < (b.index or b.cause)
  end)
  return list
end

---@param seconds table<string, number>
---@param whole number
---@return table[] causes
---@return number sum
local function ranked_causes(seconds, whole)
  local causes, sum = {}, 0
  for _, cause in ipairs(CAUSES) do
    local lost = seconds[cause.key] or 0
    if lost > NOISE * whole then
      causes[#causes + 1], sum = { cause = cause.title, lost = lost, share = lost / whole }, sum + lost
    end
  end
  return largest_first(causes), sum
end

---@param intervals table[] one run's, each with its `operations`, down to some level
---@return table[] causes
---@return table[] places the intervals, each without those inside it
function losses.of(intervals)
  local own, everything, whole = {}, {}, 0
  for _, interval in ipairs(intervals) do
    own[interval.index] = by_cause(interval)
    local outer, sign = own[interval.parent] or everything, interval.parent and -1 or 1
    for key, seconds in pairs(own[interval.index]) do
      outer[key] = (outer[key] or 0) + sign * seconds
    end
    whole = whole + (interval.parent and 0 or interval.insufficient + interval.comm + (interval.idle or 0))
  end
  local places = {}
  for _, interval in ipairs(intervals) do
    local causes, lost = ranked_causes(own[interval.index], whole)
    if causes[1] then
      places[#places + 1] =
        { index = interval.index, name = interval.name, lost = lost, share = lost / whole, cause = causes[1].cause }
    end
  end
  return (ranked_causes(everything, whole)), largest_first(places)
end

return losses
