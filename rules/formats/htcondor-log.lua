-- The logs of HTCondor's daemons, such as SchedLog: `01/02/27 06:49:36 (pid:23) (D_ALWAYS) message`.

-- DEBUG_TIME_FORMAT can make the stamp ISO, D_TIMESTAMP makes it a count, and old versions leave out the year.
local STAMP = [[^(?:(?<_dated>\d\d/\d\d/\d\d \d\d:\d\d:\d\d[.\d]*)|(?<_undated>\d\d?/\d\d? \d\d:\d\d:\d\d[.\d]*)]]
  .. [[|(?<_usual>\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\S*|\d{10}(?:\.\d+)?))(?: +|$)]]
local TAGS = [[(?:\(fd:\d+\) )?(?:\(pid:(?<pid>\d+)\) )?(?:\([ct]id:\d+\) )*(?:\((?<category>D_[^ )]+)\) )?]]

-- Other programs stamp their lines in the same ways, so one of these must follow a stamp.
local SIGNS = { "%(pid:%d+%) ", "%(D_%u", "%*%* condor_", "DaemonCore", "slot%d[%d_]*: ", "%-+ Started Negotiation" }

return format {
  about = "HTCondor's daemon logs, such as SchedLog: starts, shadows and their exit reasons",
  plain_text = true,
  every_line = true,

  detect = function(head, file)
    local first = head:find("[^\0]") or 1
    local start = "\n" .. head:sub(first, first + 2048)
    if not start:find("^\n%d") and not start:find("\n%d%d/") then
      return false
    elseif file.path:find("%u%l+Log[^/]*$") and start:find("\n%d%d/%d%d/%d%d %d%d:") then
      return true
    end
    for rest in start:gmatch("\n%d[%d/T:.Z+ -]+%d%d[Z ] *([(*Ds-][^\n]*)") do
      for _, sign in ipairs(SIGNS) do
        if rest:find("^" .. sign) then
          return true
        end
      end
    end
    return false
  end,

  -- A line with no stamp goes on with the message before it.
  starts = regex(("^(?:%s|%s)"):format(STAMP, require("prompt").REGEX)),

  kind { "message", "time:time, pid:id, category, event, daemon, job, code:id, meaning, message" },
  line {
    "message",
    regex("(?s)" .. STAMP .. TAGS .. "(?<_first>.*)"),
    split { "_first", regex [[^(?:\*\* (?<daemon>\S+) )?.*?(?<_starting>STARTING UP)]] },
    split {
      "_first",
      regex [[Shadow pid \d+ for job (?<job>\d+\.\d+) (?<_reported>reports) job exit reason (?<code>\d+)]],
      regex [[Shadow pid \d+ for job (?<job>\d+\.\d+) exited with status (?<code>\d+)]],
      regex [[Started shadow for job (?<job>\d+\.\d+)]],
    },
    fields = {
      time = [[coalesce(time(_undated, "%m/%d %H:%M:%S"), time(_dated, "%m/%d/%y %H:%M:%S"), time(_usual))]],
      message = [[choose(_rest == nil, _first, _first .. "\n" .. _rest)]],
      event = [[choose(_reported ~= nil, "job_exit", code ~= nil, "shadow_exit", job ~= nil, "shadow_start",
                       _starting ~= nil, "daemon_start", "other")]],
      meaning = [[choose(code == 4, "shadow exception", code == 100, "exited", code == 102, "killed",
                         code == 103, "core dump", code == 107, "requeue", code == 108, "not started",
                         code == 112, "hold", code == 113, "remove", code == 115, "exited and claim closing",
                         code == 116, "reconnect failed")]],
    },
  },

  top = {
    by = "event, code, meaning",
    show = "count, max(time) as last",
    tables = { events = { by = "event, code" } },
    head = function(tables)
      local counts, codes = {}, { job_exit = {}, shadow_exit = {} }
      for _, row in ipairs(tables.events) do
        counts[row.event] = row.count
        if codes[row.event] then
          codes[row.event][tostring(row.code)] = row.count
        end
      end
      return {
        fact { "daemon_starts", counts.daemon_start or 0, label = "daemon starts" },
        fact { "shadows_started", counts.shadow_start or 0, label = "shadows started" },
        fact { "job_exit_reasons", codes.job_exit, detail = true },
        fact { "shadow_exit_statuses", codes.shadow_exit, detail = true },
      }
    end,
  },

  examples = {
    {
      "01/02/27 06:49:36 (pid:23) Shadow pid 90 for job 6.0 exited with status 107",
      { time = 1798872576, pid = 23, event = "shadow_exit", job = "6.0", code = 107, meaning = "requeue" },
    },
    {
      "2027-01-02 06:49:36  (pid:23) (D_ALWAYS) Transform:\n\tSET Retry true",
      { category = "D_ALWAYS", event = "other", message = "Transform:\n\tSET Retry true" },
    },
  },
}
