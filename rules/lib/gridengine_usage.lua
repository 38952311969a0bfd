-- How Grid Engine's accounting becomes `job` records, whether it is read from the file or from qacct.
-- A format gives `_job`, `_task`, `_pe_task`, `failed`, `_exit`, `_cpu`, `_rss`, `_vmem`, `category` and `deleted_by`.
local accounting = require "accounting"
local merged = require "merged"
local tasks = require "gridengine_tasks"

local usage = {}

usage.kind = kind {
  "job",
  "group, project, hosts, failed:id, parallel_environment, category",
  -- Each attempt of a job that cannot start has a row, and those are all alike.
  fields = { _identity = ("choose(start ~= nil, %s)"):format(accounting.identity) },
}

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
  start = "time",
  ["end"] = "time",
  failed = "id",
  cpus = "int",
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

---Adds the lines for one spelling of the rows: jobs, parallel jobs that must wait for their tasks, and those tasks.
---@param layout table
---@param row table the pattern and splits of a row, with `when`, `fields` and `types`
---@param header { has_tasks: boolean } whether the start of the file has a task's row
function usage.add_lines(layout, row, header)
  local function add(condition, kind_or_function)
    local items = { table.unpack(row) }
    table.insert(items, type(kind_or_function) == "string" and 1 or #items + 1, kind_or_function)
    items.when, items.types = ("(%s) and %s"):format(row.when, condition), merged(TYPES, row.types or {})
    items.fields = merged(FIELDS, row.fields, { _has_tasks = header.has_tasks and "true" or tasks.any_seen })
    table.insert(layout, line(items))
  end
  add("_pe_task == nil and (parallel_environment == nil or not _has_tasks)", "job")
  add("_pe_task == nil", tasks.hold_job)
  add("_pe_task ~= nil", tasks.add_task)
end

return usage
