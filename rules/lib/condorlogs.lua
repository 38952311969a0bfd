-- Follows jobs through any number of HTCondor event logs, with their rotations, and yields each job once.
local events = require "condorevents"

local logs = {}

local SUBMITTED = 0
-- Odd, so that multiplying by it loses nothing. Lua hashes an integer by a remainder, which plain keys often share.
local SCATTER = 0x9e3779b97f4a7c15

---@class LogsState
---@field logs table<string, table<integer|string, table|true>> by log and id: the job, or true once it is over
---@field told table<integer, true> marks of the jobs that were yielded
---@field count integer of the jobs
---@field path? string the file being read
---@field jobs? table its log's

---The jobs of a log, which its rotations share: EventLog, EventLog.old and EventLog.2.gz are one.
---@param self LogsState
---@param path string
---@return table
local function jobs_of(self, path)
  local name = path:gsub("%.[bgxz][zs][t2]?$", ""):gsub("%.old$", ""):gsub("[.-]%d[%dT]*$", "")
  self.logs[name] = self.logs[name] or {}
  self.path, self.jobs = path, self.logs[name]
  return self.jobs
end

---A user's log, DAGMan's and the global one may all tell of a job, and two schedds may use the same id. So a job is
---one that was yielded already if it has its id, and was submitted or last changed in the same second.
---@param self LogsState
---@param job table
---@return boolean
local function is_first_telling(self, job)
  if not job.changed then
    return true
  end
  local submitted, changed = job.key + (job.submit or job.changed), job.key + job.changed
  local is_first = not self.told[submitted] and not self.told[changed]
  self.told[submitted], self.told[changed] = true, true
  return is_first
end

---A job is yielded at its end. Rotations may be read in any order, so events outside the file that submitted their job
---wait until the finish.
---@param self LogsState
---@param details? any as for `events.apply`
function logs.take(self, code, cluster, proc, time, path, line, details)
  local jobs, key = self.path == path and self.jobs or jobs_of(self, path), (cluster << 32 | proc) * SCATTER
  local job = jobs[key]
  if job and code == SUBMITTED and (job == true or job.home and job.submit ~= time) then
    -- The id is in use again, as after a schedd has lost its queue.
    jobs[job ~= true and "lost " .. job.place or key], job = job, nil
  elseif job == true then
    return
  end
  if not job then
    job, self.count = events.new_job(cluster .. "." .. proc, line), self.count + 1
    jobs[key], job.key, job.place, job._file = job, key, self.count, path
  end
  job.home = job.home or code == SUBMITTED and path or nil
  if job.home ~= path then
    job.waiting = job.waiting or {}
    job.waiting[path] = job.waiting[path] or { time = time or 0, path = path }
    table.insert(job.waiting[path], { code = code, time = time, line = line, details = details })
  elseif events.apply(job, code, time, line, details) then
    jobs[key], job._file = true, path
    if is_first_telling(self, job) then
      emit("job", job)
    end
  end
end

---@param job table
local function apply_waiting(job)
  local stretches = {}
  for _, stretch in pairs(job.waiting or {}) do
    stretches[#stretches + 1] = stretch
  end
  table.sort(stretches, function(a, b)
    return a.time < b.time or a.time == b.time and a.path > b.path
  end)
  job._file = job.home
  for _, stretch in ipairs(stretches) do
    job._file = stretch.path
    for _, event in ipairs(stretch) do
      if events.apply(job, event.code, event.time, event.line, event.details) then
        return
      end
    end
  end
end

---Of two logs that tell of one job, the one that follows it further is believed.
---@param a table
---@param b table
---@return boolean
local function knows_more(a, b)
  if (a["end"] == nil) ~= (b["end"] == nil) then
    return b["end"] == nil
  elseif a.changed ~= b.changed then
    return (a.changed or -1) > (b.changed or -1)
  elseif (a.submit == nil) ~= (b.submit == nil) then
    return b.submit == nil
  end
  return a.place < b.place
end

---Yields the jobs that are left, in the order that they first appeared.
---@param self LogsState
function logs.finish(self)
  local left, kept = {}, {}
  for _, jobs in pairs(self.logs) do
    for _, job in pairs(jobs) do
      if job ~= true then
        apply_waiting(job)
        left[#left + 1] = job
      end
    end
  end
  table.sort(left, knows_more)
  for _, job in ipairs(left) do
    kept[#kept + 1] = is_first_telling(self, job) and job or nil
  end
  table.sort(kept, function(a, b)
    return a.place < b.place
  end)
  for _, job in ipairs(kept) do
    emit("job", job)
  end
end

return logs
