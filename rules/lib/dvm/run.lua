-- Reads a whole statistics file: one buffer for each processor, plain or each compressed by itself.
local buffers = require "dvm.buffer"
local matrix = require "dvm.matrix"
local stamps = require "dvm.stamps"
local tree = require "dvm.tree"

local run = {}

local LONGEST_NUMBER = 19

---@class DvmRun
---@field container string
---@field buffers DvmBuffer[]
---@field top DvmInterval holds the outermost intervals
---@field intervals DvmInterval[] in the order of a report
---@field warnings string[]

---@param input any
---@param what string
---@return integer
local function read_decimal(input, what)
  local at = input:position()
  local number = math.tointeger(tonumber((input:read_until("\0", LONGEST_NUMBER) or ""):match("^%s*%d+$") or 0))
  if number == 0 then
    refuse(("%s: there is no %s at byte %d"):format(at == 0 and "not_statistics" or "corrupt", what, at))
  end
  return number or 0
end

---@param self DvmRun
---@param input any a cursor at a buffer's first byte
---@param size? integer what the buffer's size must be
---@param processors? integer
---@return DvmBuffer
local function add_buffer(self, input, size, processors)
  local buffer = buffers.open(input, #self.buffers + 1)
  table.insert(self.buffers, buffer)
  buffer:check(buffer.size == (size or buffer.size), "its buffer has %d bytes, not %d", buffer.size, size)
  local count = buffer.processors
  buffer:check(count == (processors or count), "it counts %d processors, not %d", count, processors)
  buffer:check(buffer.layout == self.buffers[1].layout, "its layout is not that of processor 1")
  buffer.view = options.groups and matrix.view(options.groups, buffer.groups)
  if options.groups and not buffer.view then
    local near = suggest(options.groups:sub(3), buffer.groups)
    refuse(("group times are i, j, i:GROUP or j:GROUP, not `%s`%s"):format(options.groups, near))
  end
  local records = buffer:read_records()
  tree.add(self.top, buffer, records)
  buffer.stamp_count = stamps.read(buffer, records)
  buffer.input = nil
  return buffer
end

---@param self DvmRun
---@param input any
local function read_compressed(self, input)
  local size, processors = read_decimal(input, "buffer size"), read_decimal(input, "number of processors")
  for _ = 1, processors do
    local inflated <close> = input:inflate(read_decimal(input, "compressed length"))
    local ok, buffer = pcall(add_buffer, self, inflated, size, processors)
    if not ok then
      -- Damaged compression first gives wrong bytes, and shows itself only at its checksum.
      inflated:skip(math.max(0, size - inflated:position()))
      inflated:peek(1)
      error(buffer, 0)
    end
    buffer:check(inflated:peek(1) == "", "its buffer inflates to more than %d bytes", size)
  end
end

---@param self DvmRun
---@param input any
local function read_plain(self, input)
  local first = add_buffer(self, input)
  for _ = 2, first.processors do
    add_buffer(self, input, first.size, first.processors)
  end
end

---@param self DvmRun
local function settle_stamps(self)
  local overflowed, mismatched = false, nil
  for _, buffer in ipairs(self.buffers) do
    overflowed = overflowed or buffer.overflowed
  end
  for _, interval in ipairs(self.intervals) do
    if not stamps.settle(interval.parts, overflowed) then
      mismatched = mismatched or interval
    end
  end
  if overflowed then
    table.insert(self.warnings, "sync_overflow")
    warn("sync_overflow: a buffer filled up, so synchronization, variation and overlap are lower bounds")
  elseif mismatched then
    table.insert(self.warnings, "sync_mismatch")
    warn(
      "sync_mismatch: processors logged different numbers of some collective operations, "
        .. "which are left out of synchronization, variation and overlap",
      ("first in interval %d"):format(mismatched.index)
    )
  end
end

---@param input any
---@param file table
---@return DvmRun
function run.read(input, file)
  local self = { buffers = {}, top = tree.new(), intervals = {}, warnings = list() }
  if input:peek(1):find("%d") then
    self.container = "gz+"
    read_compressed(self, input)
  else
    self.container = file.compression or "plain"
    read_plain(self, input)
  end
  if input:peek(1) ~= "" then
    damaged(
      ("corrupt: the bytes after the last processor's buffer, from byte %d, are not read"):format(input:position())
    )
  end
  self.intervals = tree.in_order(self.top)
  settle_stamps(self)
  tree.complete(self.intervals)
  return self
end

return run
