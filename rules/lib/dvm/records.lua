-- The records that a run yields.
local matrix = require "dvm.matrix"
local terms = require "dvm.terms"

local records = {}

local UNIFORM_ONLY = { lost = true, idle = true, imbalance = true }

---Calls and entries are summed as fractions, whose rounding must not add one.
---@param sum number
---@return integer
local function whole(sum)
  return math.ceil(sum - 1e-6)
end

---A figure across the participants. On a tie the minimum is the first one's and the maximum the last one's.
---@param parts DvmRecord[]
---@param key string
---@return table? spread nil if it is 0 on all of them
local function spread_of(parts, key)
  local spread = { sum = 0.0, min = math.huge, max = -math.huge, per_proc = list() }
  for i, part in ipairs(parts) do
    local value = (part.times[key] or 0) + 0.0
    spread.sum, spread.per_proc[i] = spread.sum + value, value
    if value < spread.min then
      spread.min, spread.min_proc = value, part.proc
    end
    if value >= spread.max then
      spread.max, spread.max_proc = value, part.proc
    end
  end
  spread.mean = spread.sum / #parts
  return (spread.min ~= 0 or spread.max ~= 0) and spread or nil
end

---@param kind string
---@param interval DvmInterval
---@param record table
local function emit_within(kind, interval, record)
  record.index, record.level = interval.index, interval.parts[1].level
  emit(kind, record)
end

---Gives a record the sums of some values, and yields the spread of each.
---@param record table
---@param interval DvmInterval
---@param values table[]
---@param op? string
---@return table<string, table> spreads
local function add_sums(record, interval, values, op)
  local spreads = {}
  for _, value in ipairs(values) do
    local key = value.key
    if interval.uniform or not UNIFORM_ONLY[key] then
      spreads[key] = spread_of(interval.parts, op and op .. "." .. key or key)
      record[key] = spreads[key] and spreads[key].sum or 0.0
    end
  end
  return spreads
end

---@param interval DvmInterval
---@param values table[]
---@param spreads table<string, table>
---@param op? string
local function emit_spreads(interval, values, spreads, op)
  for _, value in ipairs(values) do
    local spread = spreads[value.key]
    if spread then
      spread.op, spread.value = op, value.key
      emit_within("spread", interval, spread)
    end
  end
end

---@param part DvmRecord
---@return string
local function name_of(part)
  local place = part.source ~= "" and part.source:match("[^/\\]*$") .. ":" or "line "
  return place .. part.line .. (part.parent and " " .. part.type or "") .. (part.expr and " " .. part.expr or "")
end

---@param run DvmRun
---@param interval DvmInterval
local function emit_interval(run, interval)
  local first, entries, threads = interval.parts[1], 0, 0
  local record = { name = name_of(first), type = first.type, line = first.line, source = first.source }
  record.parent, record.expr = interval.parent and interval.parent.index, first.expr
  record.procs, record.processors, record.uniform = list(), #interval.parts, interval.uniform
  for i, part in ipairs(interval.parts) do
    record.procs[i], entries = part.proc, entries + part.entries
    threads = threads + (run.buffers[part.proc].threads or 0)
  end
  record.exe_count, record.threads = whole(entries), run.buffers[1].threads and threads
  local spreads = add_sums(record, interval, terms.VALUES)
  record.execution_time = spreads.exec and spreads.exec.max or 0.0
  record.total_time = record.processors * record.execution_time
  record.productive = record.user_cpu + record.sys_cpu + record.io
  record.insufficient = record.insuf_user + record.insuf_sys
  record.efficiency = record.total_time ~= 0 and record.productive / record.total_time or 0.0
  emit_within("interval", interval, record)
  emit_spreads(interval, terms.VALUES, spreads)
end

---@param interval DvmInterval
local function emit_operations(interval)
  for _, operation in ipairs(terms.OPERATIONS) do
    local calls = spread_of(interval.parts, operation.key .. ".calls")
    local record = { op = operation.key, nop = whole(calls and calls.sum or 0) }
    local spreads = add_sums(record, interval, terms.OPERATION_VALUES, operation.key)
    if record.nop ~= 0 or next(spreads) then
      emit_within("operation", interval, record)
      emit_spreads(interval, terms.OPERATION_VALUES, spreads, operation.key)
    end
  end
end

---@param interval DvmInterval
---@param part DvmRecord
local function emit_devices(interval, part)
  for number, thread in ipairs(part.threads or {}) do
    thread.proc, thread.thread = part.proc, number
    emit_within("thread", interval, thread)
  end
  for _, gpu in ipairs(part.gpus) do
    gpu.proc = part.proc
    emit_within("gpu", interval, gpu)
    for _, metric in ipairs(gpu.metrics) do
      local known = terms.METRICS[metric.metric] or {}
      metric.proc, metric.slot, metric.title, metric.unit = part.proc, gpu.slot, known.title, known.unit
      emit_within("gpu_metric", interval, metric)
    end
  end
end

---@param interval DvmInterval
---@param part DvmRecord
---@param buffer DvmBuffer
local function emit_part(interval, part, buffer)
  local times, record = part.times, { proc = part.proc, host = buffer.host }
  for _, value in ipairs(terms.VALUES) do
    record[value.key] = (interval.uniform or not UNIFORM_ONLY[value.key]) and (times[value.key] or 0) + 0.0 or nil
  end
  record.productive = record.user_cpu + record.sys_cpu + record.io
  record.insufficient = record.insuf_user + record.insuf_sys
  emit_within("part", interval, record)
  for _, group in ipairs(buffer.view and buffer.groups or {}) do
    local calls, productive, lost = matrix.group_keys(group)
    record = { proc = part.proc, group = group }
    record.calls, record.productive, record.lost = times[calls] or 0.0, times[productive] or 0.0, times[lost] or 0.0
    emit_within("group", interval, record)
  end
  emit_devices(interval, part)
end

---@param run DvmRun
function records.emit_all(run)
  local first = run.buffers[1]
  for _, interval in ipairs(run.intervals) do
    emit_interval(run, interval)
    emit_operations(interval)
    for _, part in ipairs(interval.parts) do
      emit_part(interval, part, run.buffers[part.proc])
    end
  end
  for proc, buffer in ipairs(run.buffers) do
    emit("processor", {
      proc = proc,
      host = buffer.host,
      proctime = buffer.proctime,
      sync_records = buffer.stamp_count,
      threads = buffer.threads,
    })
  end
  emit("run", {
    container = run.container,
    layout = first.layout,
    byte_order = first.order == "<" and "little" or "big",
    long_size = first.long_size,
    pointer_size = first.pointer_size,
    buffer_size = first.size,
    grid = first.grid,
    version = first.version,
    platform = first.platform,
    warnings = run.warnings,
  })
end

return records
