-- The statistics that the DVM system's run-time library writes when a job ends. The file holds a buffer for each
-- processor. No figure is stored in it: lib/dvm derives them all.
local WITHIN = "index:id, level:id"
local COLLECTIVE = "comm:duration, real_sync:duration, sync:duration, variation:duration, overlap:duration"
local TIMES = "productive:duration, lost:duration, insufficient:duration, insuf_user:duration, insuf_sys:duration, "
  .. "idle:duration, "
  .. COLLECTIVE
  .. ", imbalance:duration, exec:duration, user_cpu:duration, sys_cpu:duration, io:duration, start:duration, "
  .. "thread_user:duration, thread_sys:duration, gpu_productive:duration, gpu_lost:duration"

return format {
  about = "DVM-system performance statistics: sts.gz+, sts.gz or sts",
  report = "intervals",
  options = {
    groups = {
      about = "yield `group` records: row sums (i), column sums (j), one row (i:GROUP) or one column (j:GROUP)",
      value = "WHICH",
    },
  },

  kind {
    "interval",
    "index:id, parent:id, level:id, name, type, line:id, source, expr:id, exe_count:int, procs:any, uniform:bool",
    "efficiency:ratio, execution_time:duration, total_time:duration, processors:int, threads:int",
    TIMES,
  },
  kind { "part", WITHIN, "proc:id, host", TIMES },
  kind { "operation", WITHIN, "op, nop:int", COLLECTIVE },
  kind {
    "spread",
    WITHIN,
    "op, value, sum:duration, min:duration, min_proc:id, max:duration, max_proc:id, mean:duration, per_proc:any",
  },
  kind { "group", WITHIN, "proc:id, group, calls:number, productive:duration, lost:duration" },
  kind { "thread", WITHIN, "proc:id, thread:id, user:duration, system:duration" },
  kind { "gpu", WITHIN, "proc:id, slot:id, id:id, name, productive:duration, lost:duration" },
  kind {
    "gpu_metric",
    WITHIN,
    "proc:id, slot:id, metric:id, title, unit, count:int, min:number, mean:number, max:number, sum:number",
    "productive:duration, lost:duration",
  },
  kind { "processor", "proc:id, host, proctime:duration, sync_records:int, threads:int" },
  kind {
    "run",
    "container, layout, byte_order, long_size:int, pointer_size:int, buffer_size:size, grid:any, version, platform",
    "warnings:any",
  },

  -- A buffer size and a processor count in decimal, or the sizes of short, long, pointer and double.
  detect = function(head)
    return (
      head:find("^%d%d%d+\0%d+\0%d%d")
      or head:find("^..\2\0[\4\8]\0[\4\8]\0\8\0")
      or head:find("^..\0\2\0[\4\8]\0[\4\8]\0\8")
    ) ~= nil
  end,

  binary = true,
  read = function(_, input, file)
    if input:peek(1) ~= "" then
      require("dvm.records").emit_all(require("dvm.run").read(input, file))
    end
  end,

  top = {
    from = "interval",
    keep = "_file as file, index, level, name, exe_count, execution_time, efficiency, lost, insufficient, comm, idle, "
      .. "imbalance, sync",
    sort = "lost",
    brief = "file, index, name, efficiency, lost, insufficient, comm, idle",
    notable = "lost, insufficient, comm, idle, imbalance",
    head = function(_, shown)
      local several = false
      for _, row in ipairs(shown) do
        several = several or row.file ~= shown[1].file
      end
      shown.columns[1].detail = not several
      return {}
    end,
  },

  examples = {
    { (require "dvm.example"), { name = "heat.f:7", execution_time = 4, efficiency = 0.75, lost = 1, comm = 1 } },
  },
}
