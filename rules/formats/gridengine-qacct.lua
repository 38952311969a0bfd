-- What `qacct -j` prints: a block of keys and values for each run, and perhaps a table of totals.
local accounting = require "accounting"
local tasks = require "gridengine_tasks"
local usage = require "gridengine_usage"

---Univa's stamps have the month first.
---@param key string
---@return string expression
local function moment(key)
  local layouts = [[choose(KEY == "-/-", nil, contains(KEY, "/"), time(KEY, "%m/%d/%Y %H:%M:%S"), time(KEY))]]
  return (layouts:gsub("KEY", key))
end

local BLOCK = {
  key_values { separator = "\n", assign = " " },
  when = "jobnumber ~= nil and maxvmem ~= nil",
  types = { _one_process = { "size", unit = "1K" } },
  fields = {
    _job = "jobnumber",
    _task = "taskid",
    _pe_task = "pe_taskid",
    name = "jobname",
    user = "owner",
    queue = "qname",
    hosts = "hostname",
    parallel_environment = "granted_pe",
    submit = moment "qsub_time",
    start = moment "start_time",
    ["end"] = moment "end_time",
    cpus = "slots",
    wall_s = "coalesce(wallclock, ru_wallclock)",
    _cpu = "cpu",
    _vmem = "maxvmem",

    -- These two may go on in words: `100 : assumedly after job`.
    failed = [[capture(failed, "^[^ :]*")]],
    _exit = [[capture(exit_status, "^[^ ]*")]],

    -- Son of Grid Engine prints kibibytes as if they were bytes, so its 126.285KB is 126.285 MiB.
    _one_process = [[choose(ends_with(ru_maxrss, "B"),
                            capture(ru_maxrss, "[\d.]*") * size("1" .. capture(ru_maxrss, "[A-Z]+")), ru_maxrss)]],
    _rss = "coalesce(nullif(size(maxrss), 0), _one_process)",
  },
}

local RULE, TASK_BLOCK = ("="):rep(20), regex [[\npe_taskid\W++(?!NONE)]]

local function cut_short()
  fail("the job's block is cut short")
end

return format {
  about = "Grid Engine's qacct -j",
  plain_text = true,
  every_line = true,
  report = "jobs",
  top = accounting.top,
  state = "file",
  start = tasks.start,
  finish = tasks.finish,

  detect = function(head)
    return head:sub(1, 2048):find("=====%s+qname ") ~= nil
  end,

  starts = RULE .. "{:[=]*}{$}",
  require("job").kind,
  usage.kind,
  header = function(head)
    return { has_tasks = TASK_BLOCK:match(head) ~= nil }
  end,
  layout = function(header)
    local layout = {}
    usage.add_lines(layout, BLOCK, header)
    table.insert(layout, line { RULE, cut_short, when = [[matches(_rest, "(?m)^(?:qname|jobnumber) ")]] })
    table.insert(layout, line { RULE })
    return layout
  end,

  examples = {
    {
      ("="):rep(62) .. [[

qname        all.q
owner        ada
jobname      fit 1
jobnumber    12
taskid       undefined
start_time   Sat Jan  2 06:43:23 2027
slots        1
failed       37  : qmaster enforced h_rt, h_cpu, or h_vmem limit
exit_status  137                  (Killed)
ru_wallclock 6s
ru_maxrss    4.500KB
cpu          3.000s
maxvmem      24.000MB
]],
      { id = "12", name = "fit 1", state = "timeout", signal = 9, cpu_eff = 0.5, mem_used = 4718592 },
    },
  },
}
