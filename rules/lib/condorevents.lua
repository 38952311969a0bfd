-- Follows each job through an HTCondor event log, in any of its three syntaxes.
local events = {}

local SUBMITTED, EXECUTING, EVICTED, TERMINATED, IMAGE_SIZE, ABORTED, HELD = 0, 1, 4, 5, 6, 9, 12
local MEBIBYTE = 1024 * 1024

-- The codes that create or change a job: the status that each gives it, and whether it ends a run.
local EFFECTS = {
  [SUBMITTED] = {},
  [EXECUTING] = { status = "running", ends_run = true },
  [2] = { status = "idle", ends_run = true, unless_held = true },
  [EVICTED] = { status = "idle", ends_run = true, unless_held = true },
  [TERMINATED] = { status = "completed", ends_run = true, final = true },
  [IMAGE_SIZE] = {},
  [7] = { status = "idle", ends_run = true, unless_held = true },
  [ABORTED] = { status = "removed", ends_run = true, final = true },
  [10] = { status = "suspended" },
  [11] = { status = "running" },
  [HELD] = { status = "held", ends_run = true },
  [13] = { status = "idle" },
  [24] = { status = "idle", ends_run = true, unless_held = true },
}

---@alias Attributes table<string, any> what an event says, under the names that XML and JSON logs use

local COLUMNS = { "Usage", "Request", "Allocated" }

---A row's cells. Any can be blank, so where some are, each number goes to the heading that ends nearest to it.
---@param cells string? what follows the colon
---@param headings string likewise
---@return number? usage
---@return number? request
---@return number? allocated
local function read_row(cells, headings)
  if not cells then
    return nil
  end
  local first, first_end, second, second_end, third = cells:match("^ *(%S*)() *(%S*)() *(%S*)")
  first, second, third = tonumber(first), tonumber(second), tonumber(third)
  if first and second and (third or not headings:find("Allocated", 1, true)) then
    return first, second, third
  end
  local found = {}
  for after, number in pairs { [second_end] = second, [first_end] = first } do
    local nearest, least = 1, math.huge
    for i, word in ipairs(COLUMNS) do
      local distance = math.abs((headings:find(word, 1, true) or math.huge) + #word - after)
      if distance < least then
        nearest, least = i, distance
      end
    end
    found[nearest] = number
  end
  return found[1], found[2], found[3]
end

-- The body of an eviction or a termination. The table ends at the first line that is not a row.
local RUN_END = regex [[(?x)
  ^(?:\s*\(1\)\ Normal\ termination\ \(return\ value\ (?<ReturnValue>-?\d+)
    | \s*\(0\)\ Abnormal\ termination\ \(signal\ (?<TerminatedBySignal>\d+))?
  (?:(?:.*+\n)*?\s*+(?<RunRemoteUsage>Usr\ [^-\n]*+)-\ +Run\ Remote\ Usage)?
  (?:(?:.*+\n)*?\s*+Partitionable\ Resources\ *:(?<headings>.*)
    (?:\n[\ \t]++(?:Cpus\ [^:\n]*+:(?<cpus>.*) | Disk\ [^:\n]*+:(?<disk>.*) | Memory\ [^:\n]*+:(?<memory>.*)
                  | [^:\n]+\ :.*))*)?]]

---@param body string the lines after an event's first
---@param code integer
---@return Attributes
function events.from_text(body, code)
  if body:byte() == 10 or body:find("\n\n", 1, true) or body:find("\0", 1, true) then
    body = ("\n" .. body):gsub("\n[\n\0]+", "\n"):sub(2) -- blank lines, and the NULs that a crash leaves
  end
  if code == SUBMITTED then
    return { LogNotes = body:match("DAG Node: [^\n]*") }
  elseif code == HELD or code == ABORTED then
    local reason = not body:find("^%s*Code %d+ Subcode") and body:match("^[^\n]*"):match("^[ \t]+(.*%S)") or nil
    local hold_code, subcode = ("\n" .. body):match("\n%s*Code (%-?%d+) Subcode (%-?%d+)")
    return { Reason = reason, HoldReason = reason, HoldReasonCode = hold_code, HoldReasonSubCode = subcode }
  end
  local ad = RUN_END:match(body) or {}
  ad.CpusUsage, ad.RequestCpus, ad.Cpus = read_row(ad.cpus, ad.headings)
  ad.DiskUsage, ad.RequestDisk, ad.Disk = read_row(ad.disk, ad.headings)
  ad.MemoryUsage, ad.RequestMemory, ad.Memory = read_row(ad.memory, ad.headings)
  return ad
end

local ENTITIES = { lt = "<", gt = ">", amp = "&", quot = '"', apos = "'" }

---@param text string
---@return Attributes
function events.from_xml(text)
  local ad = {}
  for name, tag, value in text:gmatch('<a n="([^"]*)">%s*<([irs])>([^<]*)') do
    ad[name] = tag == "s" and value:gsub("&(%a+);", ENTITIES) or tonumber(value)
  end
  return ad
end

---@param text string
---@return Attributes
function events.from_json(text)
  return (json.decode(text))
end

local USAGE = "Usr (%d+) (%d+):(%d+):(%d+), Sys (%d+) (%d+):(%d+):(%d+)"

---@param ... string days, hours, minutes and seconds
---@return number
local function seconds_in(...)
  local days, hours, minutes, seconds = ...
  return ((tonumber(days) * 24 + tonumber(hours)) * 60 + tonumber(minutes)) * 60 + tonumber(seconds)
end

---@param job table
---@param ... string the days, hours, minutes and seconds of user time, and then of system time
local function add_cpu(job, ...)
  if ... then
    job.cpu_user_s = (job.cpu_user_s or 0) + seconds_in(...)
    job.cpu_sys_s = (job.cpu_sys_s or 0) + seconds_in(select(5, ...))
  end
end

---@param job table
---@param mebibytes? number
local function add_memory(job, mebibytes)
  if mebibytes and mebibytes * MEBIBYTE >= (job.mem_used or 0) then
    job.mem_used = mebibytes * MEBIBYTE
  end
end

---Takes in what an eviction or a termination says of the run's use and requests.
---@param job table
---@param ad Attributes
local function add_usage(job, ad)
  add_cpu(job, tostring(ad.RunRemoteUsage):match(USAGE))
  add_memory(job, tonumber(ad.MemoryUsage))
  local requested = tonumber(ad.RequestMemory)
  job.mem_req = requested and requested * MEBIBYTE or job.mem_req
  job.memory_allocated_mb = tonumber(ad.Memory) or job.memory_allocated_mb
  job.cpus_requested = tonumber(ad.RequestCpus) or job.cpus_requested
  job.cpus = tonumber(ad.Cpus) or job.cpus or job.cpus_requested
  job.disk_used_kb = tonumber(ad.DiskUsage) or job.disk_used_kb
  job.disk_requested_kb = tonumber(ad.RequestDisk) or job.disk_requested_kb
end

---@param job table
---@param code integer
---@param time? integer
---@param ad Attributes
local function apply(job, code, time, ad)
  if code == SUBMITTED and not job.submit then
    job.submit, job.name = time, ad.LogNotes and tostring(ad.LogNotes):match("^DAG Node: (%S+)")
    job.status = job.status == "unknown" and "idle" or job.status
  elseif code == EXECUTING then
    job.start, job.starts, job.running_since = job.start or time, job.starts + 1, time
  elseif code == EVICTED then
    job.evictions = job.evictions + 1
    add_usage(job, ad)
  elseif code == TERMINATED then
    job.signal = tonumber(ad.TerminatedBySignal)
    job.exit_code = not job.signal and tonumber(ad.ReturnValue) or nil
    add_usage(job, ad)
  elseif code == HELD then
    job.holds, job.hold_reason, job.status_text = job.holds + 1, ad.HoldReason, ad.HoldReason
    job.hold_code, job.hold_subcode = tonumber(ad.HoldReasonCode), tonumber(ad.HoldReasonSubCode)
  elseif code == ABORTED then
    job.status_text = ad.Reason
  end
end

---@param id string
---@param line integer
---@return table
local function new_job(id, line)
  -- Naming the fields to come makes room for them at once, which is much quicker than growing the table.
  -- stylua: ignore
  return {
    id = id, _line = line, status = "unknown", starts = 0, evictions = 0, holds = 0, wall_s = 0,
    submit = nil, start = nil, status_line = nil, running_since = nil, last_wall_s = nil, exit_code = nil,
    cpu_user_s = nil, cpu_sys_s = nil, cpus = nil, mem_used = nil, mem_req = nil, place = nil, home = nil, _file = nil,
  }
end

local NOTHING = {}

---@param job table
---@param code integer
---@param time number?
---@param line integer
---@param memory number?
---@param ad Attributes?
---@return boolean? over
local function follow(job, code, time, line, memory, ad)
  local effect = EFFECTS[code]
  if code == IMAGE_SIZE then
    return add_memory(job, memory)
  elseif effect.ends_run and job.running_since then
    job.last_wall_s = math.max((time or 0) - job.running_since, 0)
    job.wall_s, job.running_since = job.wall_s + job.last_wall_s, nil
  end
  if effect.status and not (effect.unless_held and job.status == "held") then
    job.status, job.status_line, job.status_text = effect.status, line, nil
  end
  apply(job, code, time, ad or NOTHING)
  if effect.final then
    job["end"], job.running_since = time, nil
  end
  return effect.final
end

---The jobs of a log, which its rotations share: EventLog, EventLog.old and EventLog.2.gz are one.
---@param self table
---@param path string
---@return table
local function jobs_of(self, path)
  local name = path:gsub("%.[bgxz][zs][t2]?$", ""):gsub("%.old$", ""):gsub("[.-]%d[%dT]*$", "")
  self.logs[name] = self.logs[name] or {}
  self.path, self.jobs = path, self.logs[name]
  return self.jobs
end

---The function for a log's events. A job is yielded at its end, and from then on is only remembered as over.
---Rotations may be read in any order, so events outside the file that submitted their job wait until the finish.
---@param read fun(body: string, code: integer): Attributes
---@return function
function events.follower(read)
  return function(self, code, cluster, proc, time, _line, _memory, _body, _file)
    if not EFFECTS[code] or not cluster or not proc or proc < 0 then
      return
    end
    local jobs, key = self.path == _file and self.jobs or jobs_of(self, _file), cluster << 32 | proc
    local job, ad = jobs[key], _body and read(_body, code)
    if job == true then
      return
    elseif not job then
      job = new_job(cluster .. "." .. proc, _line)
      self.count = self.count + 1
      jobs[key], job.place, job._file = job, self.count, _file
    end
    job.home = job.home or code == SUBMITTED and _file or nil
    if job.home ~= _file then
      job.waiting = job.waiting or {}
      job.waiting[_file] = job.waiting[_file] or { time = time or 0, path = _file }
      table.insert(job.waiting[_file], { code = code, time = time, line = _line, memory = _memory, ad = ad })
    elseif follow(job, code, time, _line, _memory, ad) then
      jobs[key], job._file = true, _file
      emit("job", job)
    end
  end
end

---@param job table
local function follow_waiting(job)
  local stretches = {}
  for _, stretch in pairs(job.waiting or NOTHING) do
    stretches[#stretches + 1] = stretch
  end
  table.sort(stretches, function(a, b)
    return a.time < b.time or a.time == b.time and a.path > b.path
  end)
  job._file = job.home
  for _, stretch in ipairs(stretches) do
    job._file = stretch.path
    for _, event in ipairs(stretch) do
      if follow(job, event.code, event.time, event.line, event.memory, event.ad) then
        return
      end
    end
  end
end

---Yields the jobs that are left, in the order that they first appeared.
---@param self table
function events.finish(self)
  local left = {}
  for _, jobs in pairs(self.logs) do
    for _, job in pairs(jobs) do
      left[#left + 1] = job ~= true and job or nil
    end
  end
  table.sort(left, function(a, b)
    return a.place < b.place
  end)
  for _, job in ipairs(left) do
    follow_waiting(job)
    emit("job", job)
  end
end

return events
