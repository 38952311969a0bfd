-- What each event of an HTCondor event log does to its job.
local events = {}

local SUBMITTED, EXECUTING, EVICTED, TERMINATED, IMAGE_SIZE, ABORTED, HELD = 0, 1, 4, 5, 6, 9, 12

-- The codes that change a job's status: to what, and whether they end a run.
local EFFECTS = {
  [EXECUTING] = { status = "running", ends_run = true },
  [2] = { status = "idle", ends_run = true, unless_held = true },
  [EVICTED] = { status = "idle", ends_run = true, unless_held = true },
  [TERMINATED] = { status = "completed", ends_run = true, final = true },
  [7] = { status = "idle", ends_run = true, unless_held = true },
  [ABORTED] = { status = "removed", ends_run = true, final = true },
  [10] = { status = "suspended" },
  [11] = { status = "running" },
  [HELD] = { status = "held", ends_run = true },
  [13] = { status = "idle" },
  [24] = { status = "idle", ends_run = true, unless_held = true },
}

---@param id string
---@param line integer
---@return table
function events.new_job(id, line)
  -- Naming the fields to come makes room for them at once, which is much quicker than growing the table.
  -- stylua: ignore
  return {
    id = id, _line = line, status = "unknown", starts = 0, evictions = 0, holds = 0, wall_s = 0,
    submit = nil, start = nil, status_line = nil, running_since = nil, last_wall_s = nil, exit_code = nil,
    cpu_user_s = nil, cpu_sys_s = nil, cpus = nil, mem_used = nil, mem_req = nil, changed = nil,
  }
end

---@param job table
---@param bytes? number
local function add_memory(job, bytes)
  if bytes and bytes >= (job.mem_used or 0) then
    job.mem_used = bytes
  end
end

---Takes in what an eviction or a termination says of the run's use and requests.
---@param job table
---@param run table
local function add_usage(job, run)
  if run.user_s and run.system_s then
    job.cpu_user_s, job.cpu_sys_s = (job.cpu_user_s or 0) + run.user_s, (job.cpu_sys_s or 0) + run.system_s
  end
  add_memory(job, run.mem_used)
  job.mem_req = run.mem_req or job.mem_req
  job.memory_allocated_mb = run.memory_allocated_mb or job.memory_allocated_mb
  job.cpus_requested = run.cpus_requested or job.cpus_requested
  job.cpus = run.cpus or job.cpus or job.cpus_requested
  job.disk_used_kb = run.disk_used_kb or job.disk_used_kb
  job.disk_requested_kb = run.disk_requested_kb or job.disk_requested_kb
end

---@param job table
---@param code integer
---@param time? integer
---@param details any
local function add_details(job, code, time, details)
  if code == EXECUTING then
    job.start, job.starts, job.running_since = job.start or time, job.starts + 1, time
  elseif code == EVICTED then
    job.evictions = job.evictions + 1
    add_usage(job, details)
  elseif code == TERMINATED then
    job.signal, job.exit_code = details.signal, not details.signal and details.exit_code or nil
    add_usage(job, details)
  elseif code == HELD then
    job.holds, job.hold_reason, job.status_text = job.holds + 1, details.reason, details.reason
    job.hold_code, job.hold_subcode = details.code, details.subcode
  elseif code == ABORTED then
    job.status_text = details.reason
  end
end

---@param job table
---@param code integer
---@param time number?
---@param line integer
---@param details any a submission's DAG node, an image's bytes, or a table
---@return boolean? over
function events.apply(job, code, time, line, details)
  if code == IMAGE_SIZE then
    return add_memory(job, details)
  elseif code == SUBMITTED then
    job.submit, job.name, job.changed = job.submit or time, job.name or details, job.changed or time
    job.status = job.status == "unknown" and "idle" or job.status
    return false
  end
  local effect = EFFECTS[code]
  if effect.ends_run and job.running_since then
    job.last_wall_s = math.max((time or 0) - job.running_since, 0)
    job.wall_s, job.running_since = job.wall_s + job.last_wall_s, nil
  end
  if not (effect.unless_held and job.status == "held") then
    job.status, job.status_line, job.status_text = effect.status, line, nil
  end
  add_details(job, code, time, details)
  job.changed, job["end"] = time, effect.final and time or nil
  return effect.final
end

return events
