-- The server's accounting log of PBS Pro, OpenPBS and Torque. Types E (ended) and R (rerun) are runs of a job.
local accounting = require "accounting"

local DAY, DELETIONS_KEPT = 86400, 200000

---@class PbsState when jobs were deleted, by id. A job ends soon after, so the oldest are forgotten.
---@field recent table<string, number>
---@field older table<string, number>
---@field count integer of the recent ones

---@param self PbsState
---@param id string
---@param _stamp string
local function note_deletion(self, id, _stamp)
  if self.count == DELETIONS_KEPT then
    self.older, self.recent, self.count = self.recent, {}, 0
  end
  self.recent[id] = convert("time %m/%d/%Y %H:%M:%S", _stamp:sub(-19)) or math.maxinteger - DAY
  self.count = self.count + 1
end

---Ids wrap, so an old deletion does not count. The day allows for the stamp's unknown zone.
---@param self PbsState
---@param id string
---@param submit number?
---@param _stamp string
---@param signal integer?
---@return boolean
local function was_deleted(self, id, submit, _stamp, signal)
  local array = id:gsub("%[%d+%]", "[]", 1)
  local deleted_at = self.recent[id] or self.recent[array] or self.older[id] or self.older[array]
  if not deleted_at and signal and options.shard and _stamp:find(" 00:0%d:") then
    warn("a job that was killed just after midnight counts as failed, but another shard may have its deletion", id)
  end
  return deleted_at ~= nil and deleted_at + DAY >= (submit or 0)
end

---The CPUs and the hosts of an exec_host such as `n1/0*13+n2/0-3,7+n2/8`.
---@param exec_host string
---@return integer cpus
---@return integer hosts
local function count_slots(exec_host)
  local cpus, hosts, seen = 0, 0, {}
  for host, slots in exec_host:gmatch("([^+/]+)/?([^+]*)") do
    hosts, seen[host] = hosts + (seen[host] and 0 or 1), true
    local times = slots:match("%*(%d+)$")
    for first, last in (times and "" or slots):gmatch("(%d+)%-?(%d*)") do
      cpus = cpus + (last == "" and 1 or last - first + 1)
    end
    cpus = cpus + (tonumber(times) or slots == "" and 1 or 0)
  end
  return cpus, hosts
end

local TYPES = {
  name = accounting.name,
  user = accounting.name,
  account = accounting.name,
  queue = accounting.name,
  Exit_status = "int",
  _mem = "size",
  _mem_per_cpu = "size",
}

local FIELDS = {
  name = "jobname",
  submit = "ctime",
  start = 'nullif(start, "0")',
  hosts = "exec_host",

  state = [[choose(_type == "R", "requeued", Exit_status == 0, "completed",
                   Exit_status == -26 or Exit_status == -27, "oom", Exit_status == -28 or Exit_status == -29, "timeout",
                   _deleted, "cancelled", Exit_status ~= nil, "failed", "unknown")]],
  _deleted = was_deleted,
  exit_code = "choose(Exit_status >= 0 and Exit_status < 256, Exit_status)",
  signal = "choose(Exit_status > 256, Exit_status - 256)",

  -- PBS Pro's exec_host may say *0, and Torque's ncpus may say 1 for any number.
  cpus = "choose(exec_vnode ~= nil or exec_host == nil, Resource_List.ncpus, _slots)",
  _slots = pure(function(exec_host)
    return (count_slots(exec_host))
  end),
  nodes = pure(function(exec_host)
    return exec_host and select(2, count_slots(exec_host))
  end),

  wall_s = "coalesce(resources_used.walltime, `end` - start)",
  cpu_s = "resources_used.cput",
  time_limit_s = "Resource_List.walltime",
  mem_used = "resources_used.mem",
  vmem_used = "resources_used.vmem",
  _mem = "Resource_List.mem",
  _mem_per_cpu = "Resource_List.pmem",
  mem_req = "coalesce(_mem, _mem_per_cpu * cpus)",
}

return format {
  about = "The accounting log of PBS Pro, OpenPBS and Torque",
  plain_text = true,
  every_line = true,
  report = "jobs",
  top = accounting.top,
  -- A job that is deleted just before midnight ends in the next day's file.
  state = function()
    return options.shard and "file" or "run"
  end,
  start = function()
    return { recent = {}, older = {}, count = 0 }
  end,
  hint = "Only jobs that ended or were rerun are records.",

  detect = function(head)
    return head:sub(1, 4096):find("/%d%d/%d%d%d%d %d%d:%d%d:%d%d;%a;[^;\n]*;") ~= nil
  end,

  require("job").kind,
  kind { "job", "group, project, hosts", fields = { _identity = accounting.identity } },
  line {
    "job",
    "{_stamp:[^;]};{_type:[ER]};{id};{_pairs}",
    split { "_pairs", key_values { quotes = "plain" } },
    -- A crash can cut a line off, and the next is then joined to it.
    when = [[(`end` ~= nil or Exit_status ~= nil) and not matches(_pairs, ";[A-Z];\d")]],
    types = TYPES,
    fields = FIELDS,
  },
  line { "{_stamp:[^;]};D;{id};", note_deletion },
  line {
    "{:[^;]};{:[ER]};",
    function()
      fail("the job's line is cut short, runs into the next, or has an unclosed quote")
    end,
  },
  line { "{:[^;]};{:[%a]};{};" },

  examples = {
    {
      "01/04/2027 09:10:00;D;12.srv;requestor=ada@login01\n"
        .. '01/04/2027 09:10:02;E;12.srv;user=ada account="cold atoms" jobname=fit queue=short ctime=1799053000 '
        .. "start=1799053200 exec_host=n1/0-3+n2/0-3 Resource_List.pmem=1gb end=1799053802 Exit_status=271 "
        .. "resources_used.cput=00:40:00 resources_used.mem=2097152kb resources_used.walltime=00:10:00",
      { account = "cold atoms", state = "cancelled", signal = 15, nodes = 2, cpus = 8, cpu_eff = 0.5, mem_eff = 0.25 },
    },
  },
}
