-- Slurm's spellings of states, exit codes, times and TRES lists.
local accounting = require "accounting"

local slurm = {}

slurm.kind =
  kind { "job", "group, cluster, qos, gpus:int, hosts, workdir", fields = { _identity = accounting.identity } }

local STATES = {
  COMPLETED = "completed",
  FAILED = "failed",
  CANCELLED = "cancelled",
  REVOKED = "cancelled",
  TIMEOUT = "timeout",
  DEADLINE = "timeout",
  OUT_OF_MEMORY = "oom",
  NODE_FAIL = "node_fail",
  BOOT_FAIL = "node_fail",
  PREEMPTED = "preempted",
  REQUEUED = "requeued",
  RESIZING = "requeued",
  RUNNING = "running",
  SUSPENDED = "running",
  COMPLETING = "running",
  PENDING = "pending",
}

---A job's state, from a word that a narrow column may have cut short: `CANCELLED by 2003`, `OUT_OF_ME+`.
---@param text string?
---@return string
function slurm.state(text)
  local word, cut = (text or ""):match("^([%u_]*)(%+?)")
  local found = STATES[word]
  for name, state in pairs(not found and cut == "+" and STATES or {}) do
    if name:sub(1, #word) == word and name ~= "COMPLETING" then
      found = (found or state) == state and state or "unknown"
    end
  end
  return found or "unknown"
end

---An expression for one item of a TRES list such as `billing=4,cpu=4,mem=1200M`; null if it was cut short.
---@param list string a field
---@param item string
---@return string
function slurm.tres(list, item)
  return ([[capture(%s, "(?<![^,])%s=([^,+]+)(?![^,])")]]):format(list, item)
end

---The fields that follow from `state` and `_exitcode`, which is `code:signal`.
slurm.outcome = {
  _ended = 'state == "completed" or state ~= "running" and state ~= "pending"',
  _code = 'choose(_exitcode == "0:0", 0, int(capture(_exitcode, "^[^:]*")))',
  _signal = 'choose(_exitcode == "0:0", 0, int(capture(_exitcode, ":(.*)")))',
  signal = "choose(_ended and _signal ~= 0, _signal)",
  -- Slurm shows 0:0 for many jobs whose script never finished.
  exit_code = 'choose(_ended and signal == nil and (_code ~= 0 or state == "completed"), _code)',
}

local NO_LIMIT = { "UNLIMITED", "Partition_Limit", "INVALID" }

slurm.time = { "time", null = { "Unknown", "None", "unknown" } }
slurm.duration = { "duration", null = NO_LIMIT }
slurm.minutes = { "duration", unit = "1m", null = NO_LIMIT }
slurm.requested_size = { "size", unit = "1M", null = { "0?", "16?" } }
slurm.used_size = { "size", null = { "0?", "16?" } }

return slurm
