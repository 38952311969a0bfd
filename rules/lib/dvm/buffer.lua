-- The front of one processor's buffer: its header and its interval records.
local matrix = require "dvm.matrix"
local terms = require "dvm.terms"

local buffer = {}

local GPU_SLOTS, GPU_NAME_SIZE, NO_EXPR = 8, 65, 2000000000
-- Far above what any run has, so that a damaged count is refused before it is believed.
local MOST_THREADS, MOST_METRICS, LONGEST_SOURCE = 65536, 64, 65536

---@class DvmBuffer
---@field input any the cursor
---@field start integer the cursor's position at the buffer's first byte
---@field proc integer
---@field layout "v4"|"v5"
---@field [string] any
local Buffer = {}
Buffer.__index = Buffer

---Refuses the file unless something holds.
---@param holds any
---@param problem string a format for the other arguments
---@param ... any
function Buffer:check(holds, problem, ...)
  if not holds then
    refuse(("corrupt: processor %d: %s"):format(self.proc, problem:format(...)))
  end
end

---A string.unpack layout in the writer's byte order, where `l` is its long and `P` its pointer.
---@param layout string
---@return string
function Buffer:native(layout)
  return self.order .. layout:gsub("[lP]", { l = "i" .. self.long_size, P = "I" .. self.pointer_size })
end

---@param layout string as for `native`
---@return any ...
function Buffer:unpack(layout)
  return self.input:unpack(self:native(layout))
end

---@return integer
function Buffer:offset()
  return self.input:position() - self.start
end

function Buffer:read_word_sizes()
  self.order = ({ ["\1\0"] = "<", ["\0\1"] = ">" })[self.input:take(2)]
  if not self.order then
    refuse(("not_statistics: the buffer of processor %d does not start with DVM's byte-order mark"):format(self.proc))
  end
  local short, long, pointer, double = self.input:unpack(self.order .. "hhhh")
  local known = short == 2 and double == 8 and (long == 4 or long == 8) and (pointer == 4 or pointer == 8)
  self:check(known, "short, long, pointer and double cannot have %d, %d, %d and %d bytes", short, long, pointer, double)
  self.long_size, self.pointer_size = long, pointer
end

function Buffer:read_header()
  local rank, overflowed, strings_size
  rank, overflowed, strings_size, self.processors = self:unpack("h xx h h l")
  self.input:skip(2 * self.long_size)
  self.record_count, self.size, self.records_size, self.stamps_size, self.address, self.proctime =
    self:unpack("llll P d")
  self.overflowed = overflowed ~= 0
  self:check(rank >= 0 and strings_size > 0, "its grid has %d dimensions and its names %d bytes", rank, strings_size)
  self:check(self.processors > 0, "the run has %d processors", self.processors)
  self:check(math.abs(self.proctime) < 2 ^ 53, "its calibration time is not a possible number")
  self.grid = list { self:unpack(("l"):rep(rank)) }
  local strings = self.input:take(strings_size) .. "\0\0\0"
  self.version, self.platform, self.host = ("zzz"):unpack(strings)
  if self.records_size == 0 then
    refuse(
      ("collection_failed: processor %d has no intervals; the run ended with a statistics error"):format(self.proc)
    )
  end
end

---The version string does not tell the layouts apart. In v4, the root's level and type follow the header.
function Buffer:read_layout()
  local following = self.input:peek(4)
  local level, kind = (self.order .. "hh"):unpack(following .. "\0\0\0\0")
  self.layout = level == 0 and kind >= 1 and kind <= 23 and "v4" or "v5"
  self.groups = terms.groups(self.layout)
  if self.layout == "v4" then
    return
  end
  local start = self:offset()
  local header_size
  header_size, self.gpu_size, self.threads = self:unpack("lll")
  self.slots = {}
  for slot = 0, GPU_SLOTS - 1 do
    local id, name = self:unpack("l c" .. GPU_NAME_SIZE)
    self.slots[slot] = { id = id, name = name:match("^[^\0]*") }
  end
  self.metric_layout = self:native("xxxx l dddddd")
  local metric_size = self.metric_layout:packsize()
  -- The block is as large as the writer's structure, in which each metric is padded to a whole number of longs.
  local padded_size = metric_size + -metric_size % self.long_size
  self.metrics = (self.gpu_size - self.long_size) // (GPU_SLOTS * padded_size)
  local known = header_size >= self:offset() - start and header_size < self.size
  known = known and self.metrics > 0 and self.metrics <= MOST_METRICS
  self:check(known and self.threads >= 0 and self.threads <= MOST_THREADS, "the layout is unknown")
  self.slot_size = self.metrics * metric_size
  self.input:skip(start + header_size - self:offset())
end

---@param block string
---@param slot integer
---@return table
function Buffer:gpu(block, slot)
  local gpu = { slot = slot, id = self.slots[slot].id, name = self.slots[slot].name, metrics = {} }
  gpu.productive, gpu.lost = 0.0, 0.0
  local at = 1 + self.long_size + slot * self.slot_size
  for number = 0, self.metrics - 1 do
    local metric = { metric = number }
    metric.count, metric.productive, metric.lost, metric.min, metric.mean, metric.max, metric.sum, at =
      self.metric_layout:unpack(block, at)
    if metric.count > 0 then
      local all = metric.productive + metric.lost + metric.min + metric.mean + metric.max + metric.sum
      self:check(all - all == 0, "a measurement of GPU %d is not a number", slot + 1)
      metric.productive, metric.lost = math.max(0.0, metric.productive), math.max(0.0, metric.lost)
      gpu.productive, gpu.lost = gpu.productive + metric.productive, gpu.lost + metric.lost
      table.insert(gpu.metrics, metric)
    end
  end
  return gpu
end

---Unlike the matrix, these times already include those of the intervals inside.
---@param record DvmRecord
function Buffer:read_devices(record)
  local block = self.input:take(self.gpu_size + 16 * self.threads)
  local mask, totals = self:native("l"):unpack(block), record.devices
  for slot = 0, GPU_SLOTS - 1 do
    if mask >> slot & 1 == 1 then
      local gpu = self:gpu(block, slot)
      totals.gpu_productive = (totals.gpu_productive or 0) + gpu.productive
      totals.gpu_lost = (totals.gpu_lost or 0) + gpu.lost
      table.insert(record.gpus, gpu)
    end
  end
  local at, threads, user_total, system_total = 1 + self.long_size + GPU_SLOTS * self.slot_size, {}, 0.0, 0.0
  for i = 1, self.threads do
    local user, system = (self.order .. "dd"):unpack(block, at + 16 * (i - 1))
    threads[i] = { user = math.max(user, 0.0), system = math.max(system, 0.0) }
    user_total, system_total = user_total + threads[i].user, system_total + threads[i].system
  end
  if user_total + system_total ~= 0 then
    record.threads, totals.thread_user, totals.thread_sys = threads, user_total, system_total
  end
end

---@class DvmRecord an interval on one processor
---@field parent? DvmRecord
---@field times table<string, number> seconds and counts, without those of the intervals inside; absent means 0
---@field devices table<string, number> seconds on GPUs and threads
---@field [string] any

---@param number integer
---@param earlier table<integer, DvmRecord> by offset
---@param left integer how many bytes it may take
---@return DvmRecord
function Buffer:read_record(number, earlier, left)
  local stop = self:offset() + left
  local level, kind, line, _, expr, group_size, own_number, _, _, up, _, _, _, entries, send, _, _, receive =
    self:unpack("hh lllllll PPPP ddddddd")
  self:check(terms.TYPES[kind] and own_number == number, "the layout is unknown, or interval %d is damaged", number)
  local record = { proc = self.proc, level = level, type = terms.TYPES[kind], line = line, group_size = group_size }
  record.expr, record.entries, record.devices, record.gpus = expr ~= NO_EXPR and expr or nil, entries, {}, {}
  record.parent = up ~= 0 and earlier[up - self.address] or nil
  self:check(record.parent or up == 0, "the parent of interval %d is not an earlier interval", number)
  record.times = matrix.times(self, self.input:take(matrix.size(self.groups)))
  record.times.start = send + receive
  if self.layout == "v5" then
    self:read_devices(record)
  end
  record.source = self.input:read_until("\0", math.max(0, math.min(stop - self:offset(), LONGEST_SOURCE)))
  self:check(record.source, "the layout is unknown: interval %d runs past the end of the intervals", number)
  local all = entries
  for _, figures in ipairs { record.times, record.devices } do
    for _, figure in pairs(figures) do
      all = all + math.abs(figure)
    end
  end
  self:check(math.abs(all) < 2 ^ 53, "a time or count of interval %d is not a possible number", number)
  return record
end

---Reads the interval records, and moves on to the time stamps at the end of the buffer.
---@return DvmRecord[]
function Buffer:read_records()
  local room = self.size - self:offset()
  local fits = self.records_size > 0 and self.stamps_size >= 0 and self.records_size <= room
  self:check(
    fits and self.stamps_size <= room - self.records_size,
    "%d bytes of intervals and %d of time stamps do not fit in a buffer of %d",
    self.records_size,
    self.stamps_size,
    self.size
  )
  local records, by_offset, stop = {}, {}, self:offset() + self.records_size
  while self:offset() < stop do
    local offset = self:offset()
    records[#records + 1] = self:read_record(#records + 1, by_offset, stop - offset)
    by_offset[offset] = records[#records]
  end
  self:check(#records == self.record_count, "it has %d intervals, and claims %d", #records, self.record_count)
  self.input:skip(self.size - self.stamps_size - stop)
  return records
end

---Reads up to the interval records.
---@param input any a cursor at a buffer's first byte
---@param proc integer
---@return DvmBuffer
function buffer.open(input, proc)
  local self = setmetatable({ input = input, start = input:position(), proc = proc }, Buffer)
  self:read_word_sizes()
  self:read_header()
  self:read_layout()
  return self
end

return buffer
