-- The time stamps of collective operations, from which come synchronization, variation and overlap.
-- A stamp's kind is 4 * operation + form, plus 20 if it was taken at the call's return.
local terms = require "dvm.terms"

local stamps = {}

local BLOCKING, START, WAIT, RETURN = 1, 2, 3, 20
local KINDS = 2 * RETURN
local WAIT_TO_START = RETURN - WAIT + START
local NO_START, NONE = -math.huge, {}

-- There can be millions, so they are unpacked in batches and kept as packed doubles.
local BATCH = 256

---@class DvmSeries the stamps of one kind in one interval on one processor, latest first
---@field count integer of those that are not packed yet
---@field times number[]
---@field starts? number[] for the entries of waits: when each one's operation was started
---@field unstarted integer how many of those are not known yet
---@field packed_times string[]
---@field packed_starts string[]

---@param numbers number[]
---@param count integer
---@param pieces string[]
local function pack(numbers, count, pieces)
  for first = 1, count, BATCH do
    local last = math.min(first + BATCH - 1, count)
    pieces[#pieces + 1] = ("d"):rep(last - first + 1):pack(table.unpack(numbers, first, last))
  end
end

---@param series DvmSeries
local function flush(series)
  pack(series.times, series.count, series.packed_times)
  pack(series.starts, series.starts and series.count or 0, series.packed_starts)
  series.count = 0
end

---The series that a stamp belongs to, or false for the starts, which are not compared across processors.
---@param buffer DvmBuffer
---@param record? DvmRecord
---@param kind integer
---@return DvmSeries|false
local function series_for(buffer, record, kind)
  buffer:check(kind > 0 and kind < KINDS and kind % 4 ~= 0, "a time stamp has the unknown kind %d", kind)
  buffer:check(record, "a time stamp names an interval that does not exist")
  ---@cast record DvmRecord
  if kind % 4 == START then
    return false
  end
  record.series = record.series or {}
  local starts = kind < RETURN and kind % 4 == WAIT and {} or nil
  record.series[kind] = { count = 0, times = {}, starts = starts, unstarted = 0, packed_times = {}, packed_starts = {} }
  return record.series[kind]
end

---A function that takes a batch of unpacked stamps. They come latest first, so a wait is seen before its start.
---@param buffer DvmBuffer
---@param records DvmRecord[]
---@return fun(fields: any[], count: integer)
local function collector(buffer, records)
  local known, waiting = {}, {}
  for kind = WAIT, RETURN, 4 do
    waiting[kind + WAIT_TO_START] = {}
  end
  for number = 1, #records do
    known[number] = {}
  end
  return function(fields, count)
    for i = 1, 4 * count, 4 do
      local kind, number, time = fields[i], fields[i + 1], fields[i + 3]
      local series = (known[number] or NONE)[kind]
      if series == nil then
        series = series_for(buffer, records[number], kind)
        known[number][kind] = series
      end
      if series then
        if series.count >= BATCH and series.unstarted == 0 then
          flush(series)
        end
        local at = series.count + 1
        series.count, series.times[at] = at, time
        if series.starts then
          local waits, object = waiting[kind + WAIT_TO_START], fields[i + 2]
          series.starts[at], series.unstarted = NO_START, series.unstarted + 1
          waits[object] = { series, at, waits[object] }
        end
      elseif waiting[kind] then
        local waits, object = waiting[kind], fields[i + 2]
        local wait = waits[object]
        while wait do
          series = wait[1]
          series.starts[wait[2]], series.unstarted = time, series.unstarted - 1
          wait = wait[3]
        end
        waits[object] = nil
      end
    end
  end
end

---Reads the end of a buffer into the `series` of its records: by kind, the packed `times` and `starts`.
---@param buffer DvmBuffer
---@param records DvmRecord[] by their number in the buffer
---@return integer count
function stamps.read(buffer, records)
  local layout = buffer:native("hlPd")
  local total = buffer.stamps_size // layout:packsize()
  buffer:check(buffer.stamps_size % layout:packsize() == 0, "%d bytes are not whole time stamps", buffer.stamps_size)
  local collect, batch_layout = collector(buffer, records), buffer:native(("hlPd"):rep(BATCH))
  for _ = 1, total // BATCH do
    collect({ buffer.input:unpack(batch_layout) }, BATCH)
  end
  collect({ buffer:unpack(("hlPd"):rep(total % BATCH)) }, total % BATCH)
  for _, record in ipairs(records) do
    for kind, series in pairs(record.series or {}) do
      flush(series)
      record.series[kind] = { times = table.concat(series.packed_times), starts = table.concat(series.packed_starts) }
    end
  end
  return total
end

---The same batch of events from each participant. The lists are counted from their ends, which are the earliest.
---@param lists string[]
---@param done integer
---@param count integer
---@return number[][] batches
---@return number[] latest for each event
local function batches_of(lists, done, count)
  local layout, batches = ("d"):rep(count), {}
  for i, packed in ipairs(lists) do
    batches[i] = { layout:unpack(packed, #packed - 8 * (done + count) + 1) }
  end
  local latest = table.move(batches[1], 1, count, 1, {})
  for i = 2, #batches do
    local batch = batches[i]
    for k = 1, count do
      if batch[k] > latest[k] then
        latest[k] = batch[k]
      end
    end
  end
  return batches, latest
end

---@param times string[] by participant
---@param starts? string[]
---@param events integer
---@return number[] delays how long each participant was ahead of the last one
---@return number[] overlaps how long each had between the last start and its wait
local function compare(times, starts, events)
  local delays, overlaps = {}, {}
  for done = 0, events - 1, BATCH do
    local count = math.min(BATCH, events - done)
    local batches, latest = batches_of(times, done, count)
    local started = starts and select(2, batches_of(starts, done, count))
    for i, batch in ipairs(batches) do
      local delay, overlap = delays[i] or 0, overlaps[i] or 0
      for k = count, 1, -1 do
        delay = delay + (latest[k] - batch[k])
      end
      for k = started and count or 0, 1, -1 do
        if started[k] ~= NO_START and batch[k] > started[k] then
          overlap = overlap + (batch[k] - started[k])
        end
      end
      delays[i], overlaps[i] = delay, overlap
    end
  end
  return delays, overlaps
end

---@param record DvmRecord
---@param kind integer
---@param key string
---@param seconds number
local function book(record, kind, key, seconds)
  if seconds ~= seconds or seconds >= 2 ^ 53 then
    refuse(("corrupt: processor %d: a time stamp is not a possible number"):format(record.proc))
  end
  for _, name in ipairs { key, terms.OPERATIONS[kind % RETURN // 4 + 1].key .. "." .. key } do
    record.times[name] = seconds ~= 0 and (record.times[name] or 0) + seconds or record.times[name]
  end
end

---@param parts DvmRecord[]
---@param kind integer
---@param overflowed boolean
---@return boolean matched
local function settle_kind(parts, kind, overflowed)
  local times, starts, least, most = {}, {}, math.maxinteger, 0
  for i, record in ipairs(parts) do
    local series = record.series and record.series[kind] or { times = "", starts = "" }
    times[i], starts[i] = series.times, series.starts
    least, most = math.min(least, #times[i] // 8), math.max(most, #times[i] // 8)
  end
  if least ~= most and not overflowed then
    return false
  end
  local delays, overlaps = compare(times, starts[1] ~= "" and starts or nil, least)
  for i, delay in ipairs(delays) do
    book(parts[i], kind, kind < RETURN and "sync" or "variation", delay)
    book(parts[i], kind, "overlap", overlaps[i])
  end
  return true
end

---Adds synchronization, variation and overlap to the times of one interval's participants. The k-th stamps of a kind
---are one event, so a kind of which they have different numbers is left out, unless a full buffer explains that.
---@param parts DvmRecord[]
---@param overflowed boolean some processor ran out of room for stamps
---@return boolean matched nothing was left out
function stamps.settle(parts, overflowed)
  local seen, matched = {}, true
  for _, record in ipairs(parts) do
    for kind in pairs(record.series or {}) do
      seen[kind] = true
    end
  end
  for kind = BLOCKING, KINDS, WAIT - BLOCKING do
    matched = (not seen[kind] or settle_kind(parts, kind, overflowed)) and matched
  end
  return matched
end

return stamps
