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

---@param head string
---@return "text"|"json"|"xml"
local function syntax_of(head)
  return head:find("^[%s\0]*{") and "json" or head:find("^[%s\0]*<") and "xml" or "text"
end

return format {
  about = "HTCondor's job event logs, as text, JSON or XML",
  plain_text = true,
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
      _identity = "choose(code <= 5, hash(cluster, proc, code, time))", -- others may repeat within a second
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
    return require("condorlines").layout(header.syntax)
  end,
  functions = {
    fill_blanks = function(cells, headings)
      return require("condorsyntax").fill_blanks(cells, headings)
    end,
  },

  state = "run",
  start = function()
    return { logs = {}, told = {}, count = 0 }
  end,
  finish = function(self)
    require("condorlogs").finish(self)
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
