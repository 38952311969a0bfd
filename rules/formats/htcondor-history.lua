-- HTCondor's job ads: the `history` file, and what condor_history and condor_q print with -long or -json.

-- The capitalised names are the ad's attributes. One that holds an expression is no number, so it is null here.
local FIELDS = {
  id = 'ClusterId .. "." .. ProcId',
  name = 'coalesce(ad_text(JobBatchName), capture(ad_text(Cmd), "[^/]+$"))',
  user = "ad_text(Owner)",
  account = "ad_text(AcctGroup)",
  queue = "nil",
  nodes = "nil",
  status = [[choose(JobStatus == 4, "completed", JobStatus == 3, "removed", JobStatus == 1, "idle",
                    JobStatus == 5, "held", JobStatus == 2 or JobStatus == 6, "running",
                    JobStatus == 7, "suspended", "unknown")]],
  status_text = 'choose(status == "removed", ad_text(RemoveReason), status == "held", hold_reason)',

  -- The one of these that does not apply may be left over from an earlier attempt.
  exit_code = 'choose(status == "completed" and not _by_signal, ad_number(ExitCode))',
  signal = 'choose(status == "completed" and _by_signal, ad_number(ExitSignal))',
  _by_signal = 'coalesce(matches(ExitBySignal, "^(?i:true|1)$"), false)',

  submit = "ad_number(QDate)",
  start = "nullif(ad_number(JobStartDate), 0)",
  ["end"] = [[choose(status ~= "completed" and status ~= "removed", nil,
                     ad_number(CompletionDate) > 0, CompletionDate, ad_number(EnteredCurrentStatus))]],
  starts = "ad_number(NumJobStarts)",
  wall_s = "ad_number(RemoteWallClockTime)",
  cpu_user_s = "coalesce(ad_number(CumulativeRemoteUserCpu), ad_number(RemoteUserCpu))",
  cpu_sys_s = "coalesce(ad_number(CumulativeRemoteSysCpu), ad_number(RemoteSysCpu))",
  cpus_requested = "ad_number(RequestCpus)",
  cpus = "coalesce(ad_number(CpusProvisioned), cpus_requested)",

  -- ResidentSetSize is rounded up, by as much as a third.
  mem_used = "coalesce(ad_number(MemoryUsage), ceil(_resident_kib / 1024)) * 1048576",
  _resident_kib = "coalesce(ad_number(ResidentSetSize_RAW), ad_number(ResidentSetSize))",
  mem_req = "ad_number(RequestMemory) * 1048576",

  hold_code = "ad_number(HoldReasonCode)",
  hold_subcode = "ad_number(HoldReasonSubCode)",
  hold_reason = "ad_text(HoldReason)",
}

local IS_JOB = "ClusterId ~= nil and ProcId ~= nil"
local ANY = regex [[\S]]

local function cut_short()
  warn("an ad has no end, so it is left out; it may still be being written")
end

local function no_job()
  fail("this is not a job's ad with a ClusterId and a ProcId")
end

---In a history file a banner follows each ad. The tools print a blank line instead.
---@param banners boolean
---@return table layout
local function long_form(banners)
  local prompt = require "prompt"
  return {
    ends = banners and "***" or regex [[^\s*$|^\*\*\*]],
    line { regex("^" .. prompt.REGEX), prompt.fail, when = "_rest == nil" },
    line { "incomplete_ad", ANY, cut_short, when = banners and "not _closed" or "false" },
    line { "job", key_values { separator = "\n", any_case = true }, when = IS_JOB, fields = FIELDS },
    line { "-- " },
    line { ANY, no_job },
  }
end

---Each ad is an object on one line or several, perhaps within a list.
---@param indent string before an object's braces
---@return table layout
local function json_form(indent)
  local object = split { "_object", json_fields { any_case = true } }
  return {
    starts = regex("^" .. indent .. "[,[]?{"),
    ends = regex("^" .. indent .. [=[(?:}|[,[]?{.*}[],\s]*$)]=]),
    fields = { _object = [[capture(_text, "(?s){.*}")]] },
    line { regex [=[^[][,\s]*$]=] },
    line { "incomplete_ad", regex "^[ ,[]*{", cut_short, when = "not _closed" },
    line { "job", ANY, object, when = IS_JOB, fields = FIELDS },
    line { ANY, no_job },
  }
end

---@param head string
---@param name string
---@return boolean
local function has_attribute(head, name)
  local at = head:find(name, 1, true)
  while
    at
    and not (head:find("^ *=", at + #name) and (at == 1 or head:byte(at - 1) == 10) or head:find('^" *:', at + #name))
  do
    at = head:find(name, at + 1, true)
  end
  return at ~= nil
end

---@param head string
---@return boolean
local function is_epochs(head)
  local at = head:find("\n*** ", 1, true)
  return at ~= nil and head:find("^%u%u+ ", at + 5) ~= nil
end

return format {
  about = "HTCondor's job ads: the history file, or condor_history and condor_q with -long or -json",
  plain_text = true,
  report = "jobs",
  every_line = true,

  require("job").kind,
  require("condorjob").kind,
  kind { "incomplete_ad" },

  detect = function(head)
    local at = head:sub(1, 512):match("^[^\n]-[$#] [^\n]*\n()") -- past a pasted prompt
    local ads = head:find("^%s*[%w_]+ *=", at) or head:find("^%s*[%[{]", at) or head:find("^%s*%-%- S", at)
    if not ads or not has_attribute(head, "JobStatus") or not has_attribute(head, "ClusterId") then
      return false
    end
    -- A job's ad may hold a copy of a daemon's attribute, so it outranks the format for those.
    return not has_attribute(head, "EventTypeNumber") and not is_epochs(head) and 1
  end,

  header = function(head, file)
    local syntax = require("classad").syntax(head)
    if syntax == "xml" or syntax == "new" then
      refuse("these ads are in neither the long form nor JSON; query with -long or -json")
    elseif is_epochs(head) then
      refuse("this is an epoch history, which has several ads for each job; read the `history` file")
    elseif syntax == "json" then
      return { indent = head:match("^%s*%[%s*\n( *){") or "" }
    end
    local named = file.path:find("history[%d.T]*$") and not head:find("\n\r?\n")
    return { banners = (head:find("\n***", 1, true) or named) and true or false }
  end,
  layout = function(header)
    return header.indent and json_form(header.indent) or long_form(header.banners)
  end,

  functions = {
    ad_number = function(value)
      return tonumber(value)
    end,
    ad_text = function(value)
      local text = type(value) == "string" and (value:find('^"') and require("classad").value(value) or value)
      return text and text ~= "" and value ~= "undefined" and text or nil
    end,
  },

  top = { from = "job", by = "user, state", show = "count, sum(wall_s), sum(cpu_s), max(mem_used)" },

  examples = {
    {
      'ClusterId = 7\nProcId = 0\nOwner = "ada"\nJobStatus = 4\nExitCode = 2\nResidentSetSize_RAW = 2049\n'
        .. "MemoryUsage = ((ResidentSetSize + 1023) / 1024)\n*** Offset = 0 ClusterId = 7 ProcId = 0\n",
      { id = "7.0", user = "ada", status = "completed", state = "failed", exit_code = 2, mem_used = 3 * 1024 * 1024 },
    },
    {
      '[\n{\n  "ClusterId": 8,\n  "ProcId": 1,\n  "JobStatus": 3,\n  "EnteredCurrentStatus": 1700000000\n}\n]\n',
      { id = "8.1", state = "cancelled", ["end"] = 1700000000 },
    },
  },
}
