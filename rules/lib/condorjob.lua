-- What HTCondor's event logs and job ads share: the fields that they add to `job`, and those that follow from them.
local condorjob = {}

condorjob.kind = kind {
  "job",
  "wait_s:duration, starts:int, cpu_user_s:duration, cpu_sys_s:duration, cpus_requested:int",
  "hold_code:id, hold_subcode:id, hold_reason:text, status_text:text",
  fields = {
    state = [[choose(status == "completed" and (signal ~= nil or exit_code ~= 0), "failed",
                     status == "completed" and exit_code == 0, "completed",
                     status == "removed", "cancelled",
                     status == "idle" or status == "held", "pending",
                     status == "running" or status == "suspended", "running",
                     "unknown")]],
    cpu_s = "cpu_user_s + cpu_sys_s",
    wait_s = "choose(start < submit, 0, start - submit)",
    -- Every schedd counts its ids from 1. An event log's zone may be unknown, but shifts times by whole quarter hours.
    _identity = "hash(id, submit % 900, submit // 1000000)",
  },
}

return condorjob
