-- Grid Engine's accounting(5) file: colon-separated, or JSON Lines from Open Cluster Scheduler 9 on.
local accounting = require "accounting"
local merged = require "merged"
local tasks = require "gridengine_tasks"
local usage = require "gridengine_usage"

-- Old files have 43 columns, and Univa's go on after the 45th.
-- stylua: ignore
local ROW = delimited { separator = ":", least = 43, columns = {
  "queue", "hosts", "group", "user", "name", "_job", "account", false, "_submit", "_start", "_end", "failed", "_exit",
  "wall_s", false, false, "_rss", false, false, false, false, false, false, false, false, false, false, false, false,
  false, false, "project", false, "parallel_environment", "cpus", "_task", "_cpu", false, false,
  "_40", "_41", "_42", "_43",
} }

local FIRST_COLUMNS = "^[^:]*:[^:]*:[^:]*:[^:]*:[^:]*:%d+:[^:]*:%-?%d+:%d+:%d+:%d+:%d+:%d+:[%d.]+:"

-- A colon in the category moves the later columns, which are then found by their shapes.
local SHIFTED =
  regex [[^(?:[^:]*+:){39}(?<_category>-.*?|NONE|):[\d.]+:(?![\d.]+:)(?<_pe_id>[^:=, ]*):(?<_maxvmem>[\d.]+)(?::|$)]]

-- The type `time` tells seconds, milliseconds and microseconds apart by their size.
local TIMES =
  { submit = "nullif(number(_submit), 0)", start = "nullif(number(_start), 0)", ["end"] = "nullif(number(_end), 0)" }

local COLON_ROW = {
  ROW,
  split { "_head", SHIFTED },
  -- The numbers show up a line that was cut off and has the next joined to it.
  when = '(_42 == "NONE" and _41 >= 0 and _43 >= 0 or _maxvmem ~= nil) and _job >= 0',
  types = { _rss = { "size", unit = "1K" } },
  fields = merged(TIMES, {
    category = 'choose(_42 == "NONE", _40, _category)',
    _pe_task = 'choose(_42 ~= "NONE", _pe_id)',
    _vmem = 'choose(_42 == "NONE", _43, _maxvmem)',
    deleted_by = "nil",
  }),
}

---Early builds of version 9.0 call `eusage` `usage`.
---@param name string
---@return string expression
local function measured(name)
  return ("coalesce(usage.eusage.%s, usage.usage.%s)"):format(name, name)
end

local JSON_ROW = {
  json_fields {},
  when = "job_number ~= nil",
  fields = merged(TIMES, {
    _job = "text(job_number)",
    _task = "task_number",
    _pe_task = "pe_taskid",
    name = "job_name",
    user = "owner",
    queue = "qname",
    hosts = "hostname",
    parallel_environment = "granted_pe",
    _submit = "submission_time",
    _start = "start_time",
    _end = "end_time",
    _exit = "exit_status",
    cpus = "slots",
    wall_s = ("coalesce(%s, usage.rusage.ru_wallclock)"):format(measured "wallclock"),
    _cpu = measured "cpu",
    _rss = ("coalesce(nullif(%s, 0), usage.rusage.ru_maxrss * 1024)"):format(measured "maxrss"),
    _vmem = measured "maxvmem",
  }),
}

local TASK_ROW = regex [[(?m)^(?:[^:\n]*+:){40}[\d.]++:(?!NONE:|:|[\d.]+:)|"pe_taskid": *"(?!NONE"|")]]

-- The file's four comments, a pasted prompt and a line that was cut may come before the first whole row.
local LINES_SEARCHED = 7

---@param text string
---@return boolean
local function is_row(text)
  if text:find("^%s*{") then
    return text:find('"job_number"', 1, true) ~= nil and text:find('"qname"', 1, true) ~= nil
  end
  return text:find(FIRST_COLUMNS) ~= nil
end

return format {
  about = "Grid Engine's accounting file, colon-separated or JSON Lines",
  plain_text = true,
  every_line = true,
  report = "jobs",
  top = accounting.top,
  state = "file",
  start = tasks.start,
  finish = tasks.finish,

  detect = function(head)
    local rows = head:sub(1, 4096):gmatch("[^\r\n]+")
    for _ = 1, LINES_SEARCHED do
      local row = rows() or ""
      if is_row(row) then
        return true
      end
    end
    return head:find("^# Version: [^\n]*\n# *\r?\n# DO NOT MODIFY THIS FILE") ~= nil
  end,

  require("job").kind,
  usage.kind,
  header = function(head)
    return { has_tasks = TASK_ROW:match(head) ~= nil }
  end,
  layout = function(header)
    local layout = { line { "#" } }
    usage.add_lines(layout, JSON_ROW, header)
    usage.add_lines(layout, COLON_ROW, header)
    table.insert(layout, line { regex "^.?$" })
    return layout
  end,

  examples = {
    {
      "all.q:node01:lab:ada:fit:41:sge:0:1799056800:1799056860:1799056980:100:137:120:80:10:204800"
        .. (":0"):rep(14)
        .. ":NONE:physics:smp:2:3:90:1.5:0.1:-l h_rt=1:00:00,h_vmem=300M -pe smp 2:0.000000:NONE:314572800:0:0",
      { id = "41.3", state = "failed", signal = 9, time_limit_s = 3600, cpu_eff = 0.375, mem_eff = 0.5 },
    },
    {
      '{"job_number":10,"qname":"all.q","owner":"ada","slots":1,"start_time":1730532913500000,"failed":0,'
        .. '"exit_status":0,"usage":{"eusage":{"wallclock":2.0,"cpu":0.5,"maxrss":1048576.0}}}',
      { id = "10", state = "completed", start = 1730532913.5, cpu_eff = 0.25, mem_used = 1048576 },
    },
  },
}
