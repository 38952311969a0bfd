-- The `job` record that every scheduler's format yields. A value that the input does not give is null, never 0.
-- A format lists `job.kind` among its items, and may add fields of its own with a second kind { "job", ... }.
local job = {}

job.kind = kind {
  "job",
  "id:text, name:text, user:text, account:text, queue:text, state:text, ok:bool, exit_code:id, signal:id",
  "submit:time, start:time, end:time, nodes:int, cpus:int, wall_s:duration, cpu_s:duration, time_limit_s:duration",
  "mem_used:size, vmem_used:size, mem_req:size, cpu_eff:ratio, mem_eff:ratio",
  "status:text, status_line:id, run_first:id, run_last:id",
  time = "coalesce(`end`, start, submit)",

  -- A format that knows better gives these itself.
  fields = {
    ok = [[choose(state == "completed", true,
                  state ~= "requeued" and state ~= "running" and state ~= "pending" and state ~= "unknown", false)]],
    cpu_eff = "cpu_s / (wall_s * cpus)",
    mem_eff = "mem_used / mem_req",
  },
}

return job
