-- A batch job's output file at CC-IN2P3: a header box, the job's own output, and a footer box.
-- Lines add fields to `self.job`, which is emitted when the next job starts or the file ends. The kind converts them.
local job_record = require "job"
local joblog = require "joblog"

local fatal, stopped = joblog.fatal, joblog.stopped

local SIZE = { "size", prefix = "by-case", decimal_comma = true }
local RIGHT_EDGE = [[(?s).*\*]] -- with (?s), it starts from the end of the line
local IN_SECONDS = [[(?:\h*\((?<seconds>[\d.]+) seconds)?]]
local FILE_NAME = regex [[(?:^|/)(?<name>[^/]+)\.o(?<id>\d+(?:\.\d+)?)(?:\.(?:gz|xz|zst|bz2))?$]]
local PROGRESS = regex(
  [[CpuUser(?: += *(?<progress_cpu>[^\s=]++) *s)?(?:[^V]*+VirtMem *= *(?<progress_vmem>\S+ *[kKMGT]?B))?]]
    .. [[(?:[^D]*+DiskUsed *= *(?<progress_disk>\S++(?: +[kKMGT]?B?\b(?<=\w))?))?]]
)
local WIDE_TITLE, SLURM_BANNER_LINES, JOB_FIELDS = 70, 16, 64

local EXIT_STATUSES = {
  [0] = "ok",
  [137] = "killed",
  [138] = "time_limit",
  [139] = "segfault",
  [152] = "cpu_limit",
  [153] = "file_size_limit",
}
local BQS_STATUSES = { ENDED = "ok", KILLED = "killed" }
local STATES = {
  ok = "completed",
  cpu_limit = "timeout",
  time_limit = "timeout",
  app_timeout = "timeout",
  out_of_memory = "oom",
  incomplete = "unknown",
  ended = "unknown",
}
local INCOMPLETE = { status = "incomplete" }

---Grid Engine names the file NAME.oID, or NAME.oID.TASK.
---@param path string
---@return string? name
---@return string? id
local function identity_in(path)
  local parts = path:find("%.o%d") and FILE_NAME:match(path) or {}
  return parts.name, parts.id
end

local run_patterns = {}

---@param name string
---@return string? first
---@return string? last
local function runs_in(name)
  local source = options.run_pattern
  run_patterns[source] = run_patterns[source] or regex(source)
  local runs = run_patterns[source]:match(name)
  local first = runs and (runs.first or runs[1])
  if runs and not first then
    refuse("--run-pattern needs a group around the run's number, as in '_run(\\d+)$'")
  end
  return first, runs and (runs.last or runs[2]) or first
end

---Emits the job that has been read.
---@param self table
local function close_job(self)
  local job = self.job
  local verdict = job.fatal or job.stopped or job.footer or INCOMPLETE
  job.status, job.status_line, job.status_text = verdict.status, verdict.line, verdict.text
  job.state = verdict.state or STATES[job.status] or "failed"
  if not job.name or not job.id then
    local name, id = identity_in(self.path)
    job.name, job.id = job.name or name, job.id or id
  end
  if job.name then
    job.run_first, job.run_last = runs_in(job.name)
  end
  if job.state ~= "unknown" then
    job.ok_strict = job.state == "completed" and job.MEM_REQ and job.DISK_REQ or false
  end
  -- The footer's figures are the better ones, but accounting sometimes gives no memory, or a CPU time of 0.
  job.cpu_s = job.cpu_s and job.cpu_s:find("[^0:.]") and job.cpu_s or job.progress_cpu or job.cpu_s
  job.vmem_last, job.scratch_used = job.vmem_last or job.progress_vmem, job.scratch_used or job.progress_disk
  if not job.wall_s and job.dialect ~= "slurm" then
    local started, ended = convert("time", job.start), convert("time", job["end"])
    job.wall_s = started and ended and ended - started
  end
  emit("job", job)
end

---Ends the job so far, if it has come far enough that a header must be another's.
---@param self table
local function begin_job(self)
  if self.job.name or self.job.footer then
    close_job(self)
    self.job = new_table(0, JOB_FIELDS)
  end
end

---A line of a box, `* KEY: VALUE *`. The value stops before a remark in brackets. One that is cut short does not match.
---@param key string
---@param name string the value's
---@param remark? string a regex for the remark, if something in it is wanted
---@return RulePattern
local function box(key, name, remark)
  local value = ([[:\s*+(?<%s>[^\s*(][^\s*]*+(?: [^\s*(]++)*+)?+]]):format(name)
  return regex([[^\*\s*]] .. key .. value .. (remark or "") .. RIGHT_EDGE)
end

---@param key string
---@param name string
---@param fields? table<string, string> what else the line shows
---@param remark? string
---@return table
local function box_field(key, name, fields, remark)
  return line { box(key, name, remark), into = "job", fields = fields, null = "N/A" }
end

---@param key string
---@param action function
---@param remark? string
---@return table
local function box_line(key, action, remark)
  return line { box(key, "value", remark), action, null = "N/A" }
end

---Slurm's banner is plain `KEY: VALUE` lines, which count only just below its title.
---@param key string
---@param action function
---@return table
local function banner(key, action)
  return line {
    regex("^" .. key .. [[: \h*(?<value>.*\S)]]),
    action,
    when = function(self, _line)
      return _line <= self.banner_end
    end,
  }
end

---@param key string
---@param field string
---@return table
local function banner_field(key, field)
  return banner(key, function(self, value)
    self.job[field] = self.job[field] or value
  end)
end

local OUR_BOX = regex [[\n\*[ \t]*+(?:(?:Grid Engine|SLURM) Batch System|Jobname:|Exit status:|with status:).*\*]]

return format {
  about = "Batch job logs with CC-IN2P3's header and footer, from Grid Engine, Slurm or BQS",
  plain_text = true,
  report = "jobs",
  options = {
    run_pattern = {
      about = "a regex whose groups are the first and last run in a job's name",
      value = "RE",
      default = [[_R(\d+)(?:-(\d+))?$]],
    },
  },

  job_record.kind,
  kind {
    "job",
    "dialect:text, host:text, exit_status:id, ok_strict:bool, status_text:text",
    "cpu_limit_s:duration, vmem_last:size, scratch_req:size, scratch_used:size",
    fields = {
      exit_code = "choose(exit_status <= 128 or exit_status > 192, exit_status)",
      signal = "choose(exit_status > 128 and exit_status <= 192, exit_status - 128)",
    },
  },

  types = {
    mem_req = SIZE,
    mem_used = SIZE,
    vmem_last = SIZE,
    vmem_used = SIZE,
    scratch_req = SIZE,
    scratch_used = SIZE,
  },

  -- A file with a job's name is one even if the job printed nothing, but any format that knows the text beats that.
  detect = function(head, file)
    local lines = "\n" .. head
    return lines:find("\n*", 1, true) and OUR_BOX:match(lines) ~= nil or identity_in(file.path) and -1 or false
  end,

  state = "file",
  start = function(file)
    return { path = file.path, job = new_table(0, JOB_FIELDS), banner_end = 0 }
  end,
  finish = function(self)
    if next(self.job) or identity_in(self.path) then
      close_job(self)
    else
      warn("no line of a job log was found")
    end
  end,

  -- Messages outrank the footer, because wrapper scripts exit with 0 after their program has died.
  fatal("[Ss]egmentation (?:fault|violation)", "segfault"),
  fatal("(?:Cpu|CPU )time limit exceeded", "cpu_limit"),
  fatal("File ?size limit exceeded", "file_size_limit"),
  fatal("Temps limite atteint", "app_timeout"),
  fatal("rfcp : Input/output error", "copy_error"),
  fatal("TXNetFile.*open attempt failed", "open_error"),
  fatal("CANCELLED AT.*DUE TO TIME LIMIT", "time_limit"),
  fatal([[(?:Detected \d+ oom-|oom_)kill event]], "out_of_memory"),
  stopped("Process received XCPU signal", "killed"),
  stopped("Job received KILL signal", "killed"),
  stopped([[\*\*\* JOB .*CANCELLED AT]], "killed"),

  -- What KaliVeda prints. Its requests also prove that the analysis started.
  box_field("MEM_REQ", "mem_req", { MEM_REQ = "true" }),
  box_field("DISK_REQ", "scratch_req", { DISK_REQ = "true" }),
  line { PROGRESS, into = "job", latest = true },

  -- The header. Grid Engine appends to an existing file, so a title may start a second job.
  line {
    regex [[^\*\s*Grid Engine Batch System\s*\*]],
    function(self, _line, _head)
      begin_job(self)
      self.job._line, self.job.dialect = _line, #_head < WIDE_TITLE and "ge-2011" or "ge-2020"
    end,
  },
  box_field(" User", "user"), -- the blank gives the scanner a longer literal, which it finds faster
  box_field("Jobname", "name"),
  box_field("JobID", "id"),
  box_field("Queue", "queue"),
  box_field("Worker", "host"),
  box_field("Project", "account"),
  box_field("Submitted on", "submit"),
  box_field("Started on", "start"),

  -- Grid Engine's footer.
  box_field("Ended on", "end"),
  box_line("Exit status", function(self, value, _line)
    self.job.exit_status = value
    self.job.footer = value and { status = EXIT_STATUSES[tonumber(value)] or "failed", line = _line }
  end),
  box_field(" vmem", "vmem_last"),
  box_field("maxvmem", "vmem_used"),
  box_field("maxrss", "mem_used"),

  -- Until 2019 it has `cpu time: USED / LIMIT`.
  line {
    regex [[^\*\h*cpu time:\h*(?<cpu_s>N/A|[^\s/*]+)?\h*(?:/\h*(?<cpu_limit_s>[^\s*]+))?.*\*]],
    into = "job",
    fields = { dialect = '"ge-2011"' },
    null = "N/A",
  },

  -- From 2020 it has `CPU time` twice: as requested, and then as consumed.
  line { regex [[^\*\h*Consumed]], into = "job", fields = { consumed = "true" } },
  line { regex([[^\*\s*CPU cores:\s*+(?<cpus>\d+)?]] .. RIGHT_EDGE), into = "job" },
  box_line("CPU time", function(self, value, seconds)
    self.job.dialect, self.job[self.job.consumed and "cpu_s" or "cpu_limit_s"] = "ge-2020", seconds or value
  end, IN_SECONDS),
  box_line("wallclock", function(self, value, seconds)
    self.job.dialect, self.job.wall_s = "ge-2020", seconds or value
  end, IN_SECONDS),

  -- The footer of BQS, which came before Grid Engine.
  box_line("with status", function(self, value, _line)
    self.job.dialect, self.job.footer = "bqs", value and { status = BQS_STATUSES[value] or "failed", line = _line }
  end),
  box_field("total normalized", "cpu_s", nil, [[(?:\h*\(time limit:\h*(?<cpu_limit_s>[\d:]+))?]]),
  box_field("SCRATCH", "scratch_used"),
  box_field("VIRTUAL STORAGE", "vmem_last"),

  -- Slurm's header and footer start alike, with the title and the date. The line after that tells them apart.
  line {
    regex [[^\*\h*SLURM Batch System\h*\*]],
    function(self, _line)
      self.title_line, self.banner_end, self.date = _line, _line + SLURM_BANNER_LINES, nil
      self.job.dialect = self.job.dialect or "slurm"
    end,
  },
  banner("Date", function(self, value)
    self.date = self.date or value
  end),
  banner("Job name", function(self, value)
    if self.job._line == self.title_line then
      return
    end
    begin_job(self)
    local job = self.job
    job._line, job.dialect, job.name, job.start = self.title_line, "slurm", value, self.date
  end),
  banner_field("Job id", "id"),
  banner_field("User", "user"),
  banner_field("Account", "account"),
  banner_field("Partition", "queue"),
  banner_field("Nodelist", "host"),
  line {
    regex "^Job informations can be found",
    function(self, _line)
      local job = self.job
      job["end"], job.footer = job["end"] or self.date, job.footer or { status = "ended", line = _line }
    end,
  },

  top = {
    by = "name, id, status",
    show = "max(cpu_s) as cpu, max(wall_s) as wall, max(vmem_last) as vmem, max(mem_used) as rss,"
      .. " max(scratch_used) as scratch",
  },

  examples = {
    {
      [[
*      Grid Engine Batch System      *
* Jobname:      calib_R8221-8222     *
* MEM_REQ:      1,5G                 *
 CpuUser = 846.25 s.   VirtMem = 512 MB   DiskUsed = 37M
Cputime limit exceeded
* Exit status:  0                    *
*   cpu time:   0 / 900              *
]],
      {
        dialect = "ge-2011",
        run_first = 8221,
        run_last = 8222,
        status = "cpu_limit",
        status_line = 5,
        state = "timeout",
        exit_status = 0,
        cpu_s = 846.25,
        cpu_limit_s = 900,
        mem_req = 1610612736,
        vmem_last = 536870912,
      },
    },
  },
}
