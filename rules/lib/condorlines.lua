-- The lines that read an HTCondor event log. Each sort of event has a function, so only its own fields are read.
local merged = require "merged"
local syntaxes = require "condorsyntax"
local take = require("condorlogs").take

local lines = {}

local USAGE = "Usr {_user_days:int} {_user_clock:duration}, Sys {_system_days:int} {_system_clock:duration}"
local FIELDS = {
  _node = [[capture(LogNotes, "DAG Node: (\S+)")]],
  _user_s = "_user_days * 86400 + _user_clock",
  _system_s = "_system_days * 86400 + _system_clock",
  _mem_used = "MemoryUsage * 1048576",
  _mem_req = "RequestMemory * 1048576",
}
local NUMBERS = [[ReturnValue TerminatedBySignal HoldReasonCode HoldReasonSubCode RequestCpus Cpus DiskUsage RequestDisk
  MemoryUsage RequestMemory Memory]]
local TYPES = {}
for name in NUMBERS:gmatch("%S+") do
  TYPES[name] = { "number", null = "-" }
end

local function submitted(self, code, cluster, proc, time, _file, _line, _node)
  take(self, code, cluster, proc, time, _file, _line, _node)
end

local function resized(self, code, cluster, proc, time, _file, _line, _mem_used)
  take(self, code, cluster, proc, time, _file, _line, _mem_used)
end

local function moved_on(self, code, cluster, proc, time, _file, _line)
  take(self, code, cluster, proc, time, _file, _line)
end

local function stopped(self, code, cluster, proc, time, _file, _line, _reason, HoldReasonCode, HoldReasonSubCode)
  local why = { reason = _reason, code = HoldReasonCode, subcode = HoldReasonSubCode }
  take(self, code, cluster, proc, time, _file, _line, why)
end

-- stylua: ignore
local function run_ended(
  self, code, cluster, proc, time, _file, _line, ReturnValue, TerminatedBySignal, _user_s, _system_s,
  RequestCpus, Cpus, DiskUsage, RequestDisk, _mem_used, _mem_req, Memory
)
  take(self, code, cluster, proc, time, _file, _line, {
    exit_code = ReturnValue, signal = TerminatedBySignal, user_s = _user_s, system_s = _system_s,
    cpus_requested = RequestCpus, cpus = Cpus, disk_used_kb = DiskUsage, disk_requested_kb = RequestDisk,
    mem_used = _mem_used, mem_req = _mem_req, memory_allocated_mb = Memory,
  })
end

-- Which events each function takes, commonest first. The first and the last sort change no job.
local SORTS = {
  { "code > 24 or not coalesce(cluster >= 0 and proc >= 0, false)" },
  { "code == 6", resized },
  { "code == 0", submitted },
  { "code == 5 or code == 4", run_ended },
  { "code == 1 or code == 13 or code == 2 or code == 7 or code == 10 or code == 11 or code == 24", moved_on },
  { "code == 12 or code == 9", stopped },
  { "true" },
}

local function cut_short()
  warn("an event has no end, so it is left out")
end

---@param name "text"|"json"|"xml"
---@return table layout
function lines.layout(name)
  local syntax = syntaxes[name]()
  local layout = { starts = syntax.starts, ends = syntax.ends, types = TYPES }
  table.insert(syntax.parts, split { "RunRemoteUsage", USAGE })
  for _, sort in ipairs(SORTS) do
    local items = { "event", when = ("_closed and code ~= nil and (%s)"):format(sort[1]), table.unpack(syntax.parts) }
    items[#items + 1], items.fields = sort[2], merged(FIELDS, syntax.fields)
    table.insert(layout, line(items))
  end
  table.insert(layout, line { "incomplete_event", syntax.starts, cut_short, when = "not _closed" })
  table.insert(layout, line { regex [[^(?:\.\.\.\s*$|<\?xml|<!DOCTYPE|</?classads>)]] })
  return layout
end

return lines
