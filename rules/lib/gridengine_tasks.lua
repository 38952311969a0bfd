-- A tightly integrated parallel job may have a row for each task, before or after its own, with CPU time that is the
-- job's. So once a file shows such rows, each parallel job waits until the file has moved on from its end.
local tasks = {}

local WAIT = 3600

---@class TaskState
---@field seen? boolean some task has had a row
---@field early table<string, number> by id, the CPU time of tasks whose job's row is yet to come
---@field latest table<string, table> by id, the last run among those that wait
---@field waiting table<integer, table> jobs, from `first` to `last`
---@field first integer
---@field last integer

---@return TaskState
function tasks.start()
  return { early = {}, latest = {}, waiting = {}, first = 1, last = 0 }
end

---@param self TaskState
---@return boolean
function tasks.any_seen(self)
  return self.seen == true
end

---@param self TaskState
---@param time number yields the jobs that ended before this
local function release(self, time)
  while self.first <= self.last and (self.waiting[self.first]["end"] or 0) < time do
    local job = self.waiting[self.first]
    self.waiting[self.first], self.first = nil, self.first + 1
    self.latest[job.id] = self.latest[job.id] ~= job and self.latest[job.id] or nil
    emit("job", job)
  end
end

-- stylua: ignore
---@param self TaskState
function tasks.hold_job(
  self, id, name, user, account, queue, state, exit_code, signal, submit, start, end_, cpus, wall_s, cpu_s,
  time_limit_s, mem_used, vmem_used, mem_req, mem_eff, group, project, hosts, failed, parallel_environment, category,
  _line
)
  release(self, (end_ or 0) - WAIT)
  local job = {
    id = id, name = name, user = user, account = account, queue = queue, state = state, exit_code = exit_code,
    signal = signal, submit = submit, start = start, ["end"] = end_, cpus = cpus, wall_s = wall_s,
    cpu_s = cpu_s and cpu_s + (self.early[id] or 0), time_limit_s = time_limit_s, mem_used = mem_used,
    vmem_used = vmem_used, mem_req = mem_req, mem_eff = mem_eff, group = group, project = project, hosts = hosts,
    failed = failed, parallel_environment = parallel_environment, category = category, _line = _line,
  }
  self.last = self.last + 1
  self.waiting[self.last], self.latest[id], self.early[id] = job, job, nil
end

---A task that started after the last run's end belongs to a rerun.
---@param self TaskState
---@param id string
---@param start number?
---@param _cpu number?
function tasks.add_task(self, id, start, _cpu)
  local job = self.latest[id]
  if job and job.cpu_s and (start or 0) <= (job["end"] or 0) then
    job.cpu_s = job.cpu_s + (_cpu or 0)
  else
    self.early[id] = (self.early[id] or 0) + (_cpu or 0)
  end
  self.seen = true
end

---@param self TaskState
function tasks.finish(self)
  release(self, math.huge)
  for _, id in ipairs(sorted_keys(self.early)) do
    local sample = ("%s, %g s"):format(id, self.early[id])
    warn("a parallel job's own row is not near those of its tasks, so their CPU time is left out", sample)
  end
end

return tasks
