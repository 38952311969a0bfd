-- The report that LSF writes before or after a job's own output. A file may hold one for each run.
-- The report quotes the job's script, which can hold any text, so the state follows which part is being read.
local accounting = require "accounting"

local SENDER, RULE = "Sender: LSF System <", ("-"):rep(60)
local JOB_FIELDS = 32
local STATES =
  { MEMLIMIT = "oom", RUNLIMIT = "timeout", CPULIMIT = "timeout", OWNER = "cancelled", ADMIN = "cancelled" }

---@class LsfState
---@field job? table the record so far
---@field part? "top"|"script"|"outcome"
---@field hosts? table<string, boolean>
---@field rules? integer lines of dashes since the script was announced
---@field rule_line? integer where the last one is

---@param self LsfState
local function finish(self)
  local job = self.job
  if job and job.id then
    if not job.state then
      warn("the report stops before the job's outcome", job.id)
    end
    job.state = job.state or job._subject_state
    job["end"] = job["end"] or job._reported
    job.wall_s = job.wall_s or job["end"] and job.start and job["end"] - job.start
    emit("job", job)
  end
  self.job, self.part = nil, nil
end

---@param line_number integer
---@return table
local function new_job(line_number)
  local job = new_table(0, JOB_FIELDS)
  job._line = line_number
  return job
end

---Whether this line is the first after a second or later line of dashes, and so is outside the script.
---@param self LsfState
---@param line_number integer
---@return boolean
local function is_past_script(self, line_number)
  return self.part == "script" and self.rules >= 2 and line_number - self.rule_line <= 2
end

---@param self LsfState
---@param line_number integer
---@return table? job if the line can be part of its outcome
local function in_outcome(self, line_number)
  if self.part == "top" or is_past_script(self, line_number) then
    self.part = "outcome"
  end
  return self.part == "outcome" and self.job or nil
end

---@param self LsfState
---@return table job or a table to throw away, if the line is not in the top of a report
local function in_top(self)
  return self.part == "top" and self.job or {}
end

---The job's own output may have lines like the report's, so a stamp is converted only once it is known to be one.
---@param stamp string?
---@return number?
local function time_of(stamp)
  return stamp and (convert("time", stamp) or convert("time", stamp:match("^.*%d")))
end

---@param self LsfState
---@param _hosts string `<8*n1> <n2>`
local function add_hosts(self, _hosts)
  local job = in_top(self)
  for item in (self.part == "top" and _hosts or ""):gmatch("<([^>]+)>") do
    local count, host = item:match("^(%d+)%*(.+)")
    host = host or item
    job.cpus, job.nodes = (job.cpus or 0) + (tonumber(count) or 1), (job.nodes or 0) + (self.hosts[host] and 0 or 1)
    self.hosts[host] = true
  end
end

---@param label string
---@param field string
---@param type string
---@return table line
local function usage_line(label, field, type)
  return line {
    " " .. label .. " : {value}",
    function(self, value)
      if self.part == "outcome" and value ~= "-" then
        self.job[field] = convert(type, value) or warn(("`%s` is not a %s"):format(label, type), value)
      end
    end,
  }
end

---@param template string
---@param field string
---@return table line
local function time_line(template, field)
  return line {
    template,
    function(self, stamp)
      if self.part == "top" then
        self.job[field] = time_of(stamp)
      end
    end,
  }
end

---@param template string
---@param state string
---@param field string the one that a final number gives
---@return table line
local function outcome_line(template, state, field)
  return line {
    template,
    function(self, _line, _head)
      local job = in_outcome(self, _line) or {}
      job.state, job[field] = job.state or state, state == "completed" and 0 or tonumber(_head:match(" (%d+)%.?%s*$"))
    end,
  }
end

return format {
  about = "The reports that LSF adds to a job's output",
  plain_text = true,
  report = "jobs",
  top = accounting.top,
  state = "file",
  finish = finish,
  hint = "LSF writes its report when the job ends, unless bsub -N mails it.",

  detect = function(head, file)
    local tail = file.tail or ""
    return head:find(SENDER, 1, true) ~= nil
      or tail:find("\nThe output (if any) is above this job summary", 1, true) ~= nil
  end,

  require("job").kind,
  kind { "job", "cluster, workdir", fields = { _identity = accounting.identity } },

  line {
    SENDER,
    function(self, _line)
      if self.part ~= "script" or is_past_script(self, _line) then
        finish(self)
        self.job, self.part, self.hosts = new_job(_line), "top", {}
      end
    end,
  },
  line {
    "Subject: Job {id}: {rest}",
    fields = {
      state = 'choose(ends_with(rest, " Done"), "completed", ends_with(rest, " Exited"), "failed", "unknown")',
    },
    function(self, id, state)
      local job = in_top(self)
      job.id, job._subject_state = id, state
    end,
  },
  line {
    "Job <{name}> was submitted from host <{}> by user <{user}>{rest}",
    split { "rest", " in cluster <{cluster}>" },
    split { "rest", "{} at {stamp}" },
    function(self, name, user, cluster, stamp)
      local job = in_top(self)
      job.name, job.user, job.cluster, job.submit = name ~= "" and name or nil, user, cluster, time_of(stamp)
    end,
  },
  line {
    "Job was executed on host(s) {_hosts}, in queue <{queue}>",
    function(self, _hosts, queue)
      in_top(self).queue = queue
      add_hosts(self, _hosts)
    end,
  },
  line { regex [[^    \s*(?<_hosts><\S+>(?: <\S+>)*)\s*$]], add_hosts },
  line {
    "<{workdir}> was used as the working directory",
    function(self, workdir)
      in_top(self).workdir = workdir
    end,
  },
  time_line("Started at {stamp}", "start"),
  time_line("Terminated at {stamp}", "end"),
  time_line("Results reported {} {stamp}", "_reported"),

  line {
    "Your job looked like:",
    function(self)
      if self.part == "top" then
        self.part, self.rules = "script", 0
      end
    end,
  },
  line {
    RULE .. "{$}",
    function(self, _line)
      self.rules, self.rule_line = (self.rules or 0) + 1, _line
    end,
  },

  line {
    "TERM_{cause:[%u_]}",
    function(self, _line, cause)
      local job = in_outcome(self, _line) or {}
      job.state, job.status = STATES[cause] or "failed", "TERM_" .. cause
      job.status_line = _line
    end,
  },
  outcome_line("Successfully completed.", "completed", "exit_code"),
  outcome_line("Exited with exit code ", "failed", "exit_code"),
  outcome_line("Exited with signal termination", "failed", "signal"),
  line {
    "Resource usage summary:",
    function(self)
      self.part = self.part == "script" and self.rules >= 2 and "outcome" or self.part
    end,
  },
  usage_line("CPU time", "cpu_s", "duration"),
  usage_line("Run time", "wall_s", "duration"),
  usage_line("Max Memory", "mem_used", "size"),
  usage_line("Total Requested Memory", "mem_req", "size"),
  line {
    "The output (if any)",
    function(self, _line)
      if in_outcome(self, _line) then
        finish(self)
      end
    end,
  },

  examples = {
    {
      table.concat({
        "Sender: LSF System <lsfadmin@node07>",
        "Subject: Job 7001[3]: <align[1-8]> in cluster <demo> Exited",
        "Job <align[1-8]> was submitted from host <login01> by user <ada> in cluster <demo>.",
        "Job was executed on host(s) <4*node07>, in queue <normal>, as user <ada> in cluster <demo>.",
        "Your job looked like:",
        RULE,
        "Successfully completed.",
        RULE,
        "TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.",
        "Exited with exit code 137.",
        "    CPU time :   1200.00 sec.",
        "    Run time :   600 sec.",
      }, "\n"),
      { id = "7001[3]", user = "ada", state = "oom", exit_code = 137, cpus = 4, cpu_eff = 0.5 },
    },
  },
}
