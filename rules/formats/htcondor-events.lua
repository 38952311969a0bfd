-- HTCondor's job event logs: a submit file's `log`, the global EventLog and DAGMan's .nodes.log, as text, JSON or XML.
--   005 (010.000.000) 2027-01-02 06:50:25 Job terminated.
--           (1) Normal termination (return value 0)
--   ...

-- stylua: ignore
local NAMES = {
  [0] = "submitted", "executing", "executable error", "checkpointed", "evicted", "terminated", "image size",
  "shadow exception", "generic", "aborted", "suspended", "unsuspended", "held", "released",
  [16] = "post script ended", [21] = "remote error", [22] = "disconnected", [23] = "reconnected",
  [24] = "reconnect failed", [28] = "job ad information", [35] = "cluster submitted", [36] = "cluster removed",
  [40] = "file transfer",
}

-- Not anchored, because after a write that was cut short the next event starts in mid-line.
local HEADER = regex(
  [[(?<code>\d{3}) \((?<cluster>-?\d+)\.(?<proc>-?\d+)\.-?\d+\) ]]
    .. [[(?:(?<_undated>\d\d/\d\d \d\d:\d\d:\d\d)(?:\.\d+)?(?<_utc>Z)?|(?<_dated>\d{4}-\d\d-\d\d[ T]\d\d:\S+))]]
)
local TIME_OF_TEXT = [[coalesce(choose(_utc == nil, time(_undated, "%m/%d %H:%M:%S")),
                                time(_undated .. _utc, "%m/%d %H:%M:%S%z"), floor(time(_dated)))]]

local function cut_short()
  warn("an event has no end, so it is left out")
end

---@param name string
---@param attribute string
---@return table
local function from_xml(name, attribute)
  return split { "_text", regex(('<a n="%s"><[irs]>(?<%s>[^<]*)'):format(attribute, name)) }
end

-- For each syntax: what starts and ends an event, and how to find what every event has.
local SYNTAXES = {
  text = function(follow)
    local fields = { time = TIME_OF_TEXT, _body = 'choose(_detailed and _rest ~= "...", _rest)' }
    fields.MemoryUsage = [[capture(_rest, "(\d+) +- +MemoryUsage")]]
    return HEADER, "...{$}", line { "event", HEADER, follow, fields = fields }
  end,
  json = function(follow)
    local fields = { code = "EventTypeNumber", time = "floor(time(EventTime))", _body = "choose(_detailed, _text)" }
    local event = line { "event", json_fields { any_case = true }, follow, fields = fields, when = "code ~= nil" }
    return template "{{", regex [[^}|^{.*}\s*$]], event
  end,
  xml = function(follow)
    local event = line {
      "event",
      "<c>",
      from_xml("code", "EventTypeNumber"),
      from_xml("cluster", "Cluster"),
      from_xml("proc", "Proc"),
      from_xml("time", "EventTime"),
      from_xml("MemoryUsage", "MemoryUsage"),
      follow,
      fields = { time = "floor(time(time))", _body = "choose(_detailed, _text)" },
      when = "code ~= nil",
    }
    return template "<c>", regex [[^</c>|^<c>.*</c>\s*$]], event
  end,
}

---@param head string
---@return "text"|"json"|"xml"
local function syntax_of(head)
  return head:find("^[%s\0]*{") and "json" or head:find("^[%s\0]*<") and "xml" or "text"
end

return format {
  about = "HTCondor's job event logs, as text, JSON or XML",
  report = "jobs",
  every_line = true,
  in_order = true,

  require("job").kind,
  require("condorjob").kind,
  kind {
    "job",
    "evictions:int, holds:int, last_wall_s:duration, memory_allocated_mb:number",
    "disk_used_kb:number, disk_requested_kb:number, scratch_used:size, scratch_req:size",
    fields = { scratch_used = "disk_used_kb * 1024", scratch_req = "disk_requested_kb * 1024" },
  },
  kind {
    "event",
    "time:time, code:id, event, id, cluster:id, proc:id",
    fields = {
      id = 'choose(proc >= 0, cluster .. "." .. proc)',
      event = pure(function(code)
        return NAMES[code] or "other"
      end),
      _detailed = "code == 5 or code == 0 or code == 4 or code == 12 or code == 9",
      _memory = "choose(code == 6, number(MemoryUsage))",
    },
  },
  kind { "incomplete_event" },

  detect = function(head)
    if syntax_of(head) ~= "text" then
      return head:find('"EventTypeNumber"', 1, true) ~= nil and head:find('"EventTime"', 1, true) ~= nil
    end
    -- The file may start in the middle of an event.
    local at = head:find("^[%s\0]*%d%d%d %(") and 1 or select(2, head:sub(1, 4096):find("\n...", 1, true))
    return at ~= nil and head:find("^%.?[%s\0]*%d%d%d %(%-?%d+%.%-?%d+%.%-?%d+%) %d", at) ~= nil
  end,

  header = function(head)
    return { syntax = syntax_of(head) }
  end,
  layout = function(header)
    local events = require "condorevents"
    local starts, ends, event = SYNTAXES[header.syntax](events.follower(events["from_" .. header.syntax]))
    return {
      starts = starts,
      ends = ends,
      line { "incomplete_event", starts, cut_short, when = "not _closed" },
      event,
      line { regex [[^(?:\.\.\.\s*$|<\?xml|<!DOCTYPE|</?classads>)]] },
    }
  end,

  state = "run",
  start = function()
    return { logs = {}, count = 0 }
  end,
  finish = function(self)
    require("condorevents").finish(self)
  end,

  top = { from = "job", by = "status, state", show = "count, sum(wall_s), sum(cpu_s), max(mem_used)" },

  examples = {
    {
      "001 (010.000.000) 2027-01-02 06:50:00 Job executing on host: <192.0.2.7:9618>\n...\n"
        .. "005 (010.000.000) 2027-01-02 06:50:25 Job terminated.\n\t(1) Normal termination (return value 3)\n"
        .. "\t\tUsr 0 00:00:20, Sys 0 00:00:01  -  Run Remote Usage\n...\n",
      { id = "10.0", status = "completed", state = "failed", exit_code = 3, wall_s = 25, cpu_s = 21 },
    },
  },
}
