return format {
  about = "Jobs and drained nodes in the batch log",
  line { "job", "{time:time} job {id:id} user={user} {}wall={wall:duration} mem={mem:size}" },
  line { "drain", "{time:time} node {node} drained: {reason}" },
  top = { from = "job", by = "user", show = "sum(wall), p50(wall), p95(wall), max(mem)" },
  examples = { { "2026-03-01 08:00:00 job 7 user=ada wall=32:14:00 mem=1.5 GB", { wall = 116040, mem = 1610612736 } } },
}
