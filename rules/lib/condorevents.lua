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
---@param cells string what follows the colon
---@param headings string likewise
---@return number? usage
---@return number? request
---@return number? allocated
local function read_row(cells, headings)
  local usage, request, allocated = cells:match("^ *([%d.]+) +([%d.]+) +([%d.]+)")
  if usage and headings:find("Allocated", 1, true) then
    return tonumber(usage), tonumber(request), tonumber(allocated)
  end
  local edges, numbers, found = {}, {}, {}
  for i, word in ipairs(COLUMNS) do
    edges[i] = select(2, headings:find(word, 1, true))
  end
  for cell, after in cells:gmatch("(%S+)()") do
    local nearest = 1
    for i, edge in ipairs(edges) do
      nearest = math.abs(edge + 1 - after) < math.abs(edges[nearest] + 1 - after) and i or nearest
    end
    if not tonumber(cell) then
      break
    end
    numbers[#numbers + 1], found[nearest] = tonumber(cell), tonumber(cell)
  end
  return table.unpack(#numbers == #edges and numbers or found, 1, #COLUMNS)
end

---@param body string
---@param ad Attributes
local function read_resources(body, ad)
  local start = body:find("Partitionable Resources", 1, true)
  local headings, at = body:match("^[^:\n]*:([^\n]*)()", start or #body + 1)
  while at do
    local name, cells
    name, cells, at = body:match("^\n[ \t]+(%a+)[^:\n]* :([^\n]*)()", at)
    if name == "Cpus" then
      ad.CpusUsage, ad.RequestCpus, ad.Cpus = read_row(cells, headings)
    elseif name == "Disk" then
      ad.DiskUsage, ad.RequestDisk, ad.Disk = read_row(cells, headings)
    elseif name == "Memory" then
      ad.MemoryUsage, ad.RequestMemory, ad.Memory = read_row(cells, headings)
    end
  end
end

local RUN_USAGE = regex [[(?<usage>Usr [^\n]*?) +- +Run Remote Usage]]

---@param body string the lines after an event's first
---@param code integer
---@return Attributes
function events.from_text(body, code)
  if code == IMAGE_SIZE then
    return { MemoryUsage = tonumber(body:match("(%d+) +%- +MemoryUsage")) }
  elseif code == SUBMITTED then
    return { LogNotes = body:match("DAG Node: [^\n]*") }
  elseif code == HELD or code == ABORTED then
    local reason = not body:find("^%s*Code %d+ Subcode") and body:match("^[ \t]*([^\n]*%S)") or nil
    local hold_code, subcode = body:match("%f[^%s\0]Code (%-?%d+) Subcode (%-?%d+)%s*\n%.%.%.")
    return { Reason = reason, HoldReason = reason, HoldReasonCode = hold_code, HoldReasonSubCode = subcode }
  end
  local ad = {
    ReturnValue = body:match("^%s*%(1%) Normal termination %(return value (%-?%d+)"),
    TerminatedBySignal = body:match("^%s*%(0%) Abnormal termination %(signal (%d+)"),
    RunRemoteUsage = (RUN_USAGE:match(body) or {}).usage,
  }
  read_resources(body, ad)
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

---@param days string
---@param hours string
---@param minutes string
---@param seconds string
---@return number
local function seconds_in(days, hours, minutes, seconds)
  return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
end

---Takes in what an eviction or a termination says of the run's use and requests.
---@param job table
---@param ad Attributes
local function add_usage(job, ad)
  local user, system = tostring(ad.RunRemoteUsage):match("Usr (%d+ %d+:%d+:%d+), Sys (%d+ %d+:%d+:%d+)")
  if user then
    job.cpu_user_s = (job.cpu_user_s or 0) + seconds_in(user:match("(%d+) (%d+):(%d+):(%d+)"))
    job.cpu_sys_s = (job.cpu_sys_s or 0) + seconds_in(system:match("(%d+) (%d+):(%d+):(%d+)"))
  end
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
  local memory = code ~= SUBMITTED and tonumber(ad.MemoryUsage)
  if memory then
    job.mem_used = math.max(job.mem_used or 0, memory * MEBIBYTE)
  end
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

local NOTHING = {}

---The function for a log's events. A job is yielded at its end, and from then on is only remembered as over.
---@param read fun(body: string, code: integer): Attributes
---@return function
function events.follower(read)
  return function(self, code, cluster, proc, time, _line, _body)
    local effect = EFFECTS[code]
    local key = effect and cluster and proc and proc >= 0 and cluster << 32 | proc
    local job = key and self[key]
    if not key or job == true then
      return
    elseif not job then
      job = {
        id = cluster .. "." .. proc,
        status = "unknown",
        starts = 0,
        evictions = 0,
        holds = 0,
        wall_s = 0,
        _line = _line,
      }
      self[key] = job
    end
    if effect.ends_run and job.running_since then
      job.last_wall_s = math.max((time or 0) - job.running_since, 0)
      job.wall_s, job.running_since = job.wall_s + job.last_wall_s, nil
    end
    if effect.status and not (effect.unless_held and job.status == "held") then
      job.status, job.status_line, job.status_text = effect.status, _line, nil
    end
    apply(job, code, time, _body and read(_body, code) or NOTHING)
    if effect.final then
      job["end"], job.running_since, self[key] = time, nil, true
      emit("job", job)
    end
  end
end

---Yields the jobs that have not ended, in the order that they first appeared.
---@param self table
function events.finish(self)
  local open = {}
  for _, job in pairs(self) do
    open[#open + 1] = job ~= true and job or nil
  end
  table.sort(open, function(a, b)
    return a._line < b._line
  end)
  for _, job in ipairs(open) do
    emit("job", job)
  end
end

return events
