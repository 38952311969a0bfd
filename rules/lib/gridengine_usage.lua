-- How Grid Engine's accounting becomes `job` records, whether it is read from the file or from qacct.
-- A format gives `_job`, `_task`, `_pe_task`, `failed`, `_exit`, `_cpu`, `_rss`, `_vmem`, `category` and `deleted_by`.
local accounting = require "accounting"

local usage = {}

usage.kind = kind { "job", "group, project, hosts, failed:id, parallel_environment, category" }

---@param resource string
---@return string expression
local function request(resource)
  return ([[capture(category, "[ ,]%s=([^, ]+)")]]):format(resource)
end

local NONE = { "text", null = { "", "NONE" } }
local REQUEST = { "size", prefix = "by-case", null = { "INFINITY", "infinity" } }

local TYPES = {
  name = accounting.name,
  user = accounting.name,
  account = accounting.name,
  queue = accounting.name,
  project = NONE,
  parallel_environment = NONE,
  category = NONE,
  _pe_task = NONE,
  _task = { "int", null = "undefined" },
  _exit = "int",
  _cpu = "duration",
  _vmem = "size",
  time_limit_s = { "duration", null = { "INFINITY", "infinity" } },
  _hard_vmem = REQUEST,
  _resident = REQUEST,
  _soft_vmem = REQUEST,
}

local FIELDS = {
  id = 'choose(_task > 0, _job .. "." .. _task, _job)',
  state = [[choose(failed == 24 or failed == 25, "requeued", failed == 37, "timeout",
                   failed ~= 0 and nullif(deleted_by, "NONE") ~= nil, "cancelled",
                   failed ~= 0 or _exit ~= 0, "failed", failed == _exit, "completed", "unknown")]],
  signal = "choose(failed ~= 0 and _exit > 128, _exit - 128)",
  exit_code = "choose(failed == 0 or _exit ~= 0 and signal == nil, _exit)",
  cpu_s = "choose(start ~= nil, _cpu)",
  mem_used = "nullif(_rss, 0)",
  vmem_used = "nullif(_vmem, 0)",

  time_limit_s = request "h_rt",
  _hard_vmem = request "h_vmem",
  _resident = ("coalesce(%s, %s, %s)"):format(request "m_mem_free", request "h_rss", request "mem_free"),
  _soft_vmem = request "s_vmem",
  mem_req = "cpus * nullif(coalesce(_hard_vmem, _resident, _soft_vmem), 0)",
  mem_eff = "choose(_hard_vmem == nil and _resident ~= nil, mem_used, vmem_used) / mem_req",
}

-- A tightly integrated parallel job may have a row for each task, written before its own.
local function keep_task(self, id, _cpu)
  self[id] = (self[id] or 0) + (_cpu or 0)
end

local function claim_tasks(self, id)
  local seconds = self[id] or 0
  self[id] = nil
  return seconds
end

---The lines for a serial job, a parallel job and one of its tasks. The format has `state = "file"` and `usage.finish`.
---@param row table the pattern and splits of a row, with `when`, `fields` and `types`
---@return table serial
---@return table parallel
---@return table task
function usage.lines(row)
  local function variant(items, condition, fields)
    items.when = ("(%s) and %s"):format(row.when, condition)
    items.fields, items.types = accounting.merged(FIELDS, row.fields, fields), accounting.merged(TYPES, row.types or {})
    return line(items)
  end
  local task = { table.unpack(row) }
  table.insert(task, keep_task)
  -- The tasks are claimed in `when`, so that a rerun never gets those of a run that the report left out.
  local with_tasks = { _tasks = claim_tasks, cpu_s = FIELDS.cpu_s .. " + _tasks" }
  return variant({ "job", table.unpack(row) }, "_pe_task == nil and parallel_environment == nil", {}),
    variant({ "job", table.unpack(row) }, "_pe_task == nil and _tasks ~= nil", with_tasks),
    variant(task, "_pe_task ~= nil", {})
end

---@param self table<string, number> CPU seconds by job
function usage.finish(self)
  for _, id in ipairs(sorted_keys(self)) do
    local sample = ("%s, %g s"):format(id, self[id])
    warn("a parallel job's tasks are not followed by its own row, so their CPU time is left out", sample)
  end
end

return usage
