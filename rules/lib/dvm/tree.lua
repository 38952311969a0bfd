-- The processors' interval trees, merged into one.
local tree = {}

---@class DvmInterval
---@field parent? DvmInterval
---@field children DvmInterval[] in order of first appearance
---@field by_identity table<string, DvmInterval>
---@field parts DvmRecord[] one for each processor that took part
---@field index? integer
---@field uniform? boolean

---@param parent? DvmInterval
---@return DvmInterval
function tree.new(parent)
  return { parent = parent, children = {}, by_identity = {}, parts = {} }
end

---@param total table<string, number>
---@param more table<string, number>
local function add_all(total, more)
  for key, amount in pairs(more) do
    total[key] = (total[key] or 0) + amount
  end
end

---Two records are the same interval when their parents are, and they have the same type, place and label.
---@param top DvmInterval
---@param buffer DvmBuffer
---@param records DvmRecord[] one processor's
function tree.add(top, buffer, records)
  for number, record in ipairs(records) do
    local parent = record.parent and record.parent.interval or top
    local identity = ("%s %d %s "):format(record.type, record.line, record.expr) .. record.source
    if not parent.by_identity[identity] then
      parent.by_identity[identity] = tree.new(record.parent and parent)
      table.insert(parent.children, parent.by_identity[identity])
    end
    record.interval = parent.by_identity[identity]
    local parts = record.interval.parts
    buffer:check(not parts[1] or parts[#parts].proc ~= record.proc, "interval %d repeats an earlier one", number)
    parts[#parts + 1] = record
  end
end

---The intervals, each before those inside it. Numbers them too.
---@param top DvmInterval
---@return DvmInterval[]
function tree.in_order(top)
  local ordered, pending = {}, { top }
  while pending[1] do
    local interval = table.remove(pending)
    if interval ~= top then
      interval.index = #ordered + 1
      ordered[interval.index] = interval
    end
    for i = #interval.children, 1, -1 do
      pending[#pending + 1] = interval.children[i]
    end
  end
  return ordered
end

---@param times table<string, number>
---@return number
local function computing(times)
  return (times.user_cpu or 0) + (times.sys_cpu or 0)
end

---Idle time, imbalance and lost time have a meaning only where one group of processors ran the interval.
---@param interval DvmInterval
local function add_losses(interval)
  local longest, busiest = -math.huge, -math.huge
  interval.uniform = true
  for _, part in ipairs(interval.parts) do
    interval.uniform = interval.uniform and part.group_size == #interval.parts
    longest, busiest = math.max(longest, part.times.exec or 0), math.max(busiest, computing(part.times))
  end
  for _, part in ipairs(interval.uniform and interval.parts or {}) do
    local times = part.times
    times.idle, times.imbalance = longest - (times.exec or 0), busiest - computing(times)
    times.lost = (times.insuf_user or 0) + (times.insuf_sys or 0) + (times.comm or 0) + times.idle
  end
end

---Makes the times include those of the intervals inside, and adds the ones that are not summed that way.
---@param ordered DvmInterval[]
function tree.complete(ordered)
  for i = #ordered, 1, -1 do
    for _, part in ipairs(ordered[i].parts) do
      if part.parent then
        add_all(part.parent.times, part.times)
      end
      add_all(part.times, part.devices)
    end
    add_losses(ordered[i])
  end
end

return tree
