return format {
  about = "The nightly backup report",
  block {
    "backup",
    starts = "=== Backup {id:id} of {volume} ===",
    "Started: {time:time}",
    "Elapsed: {took:duration}",
    "Data written: {written:size}",
    "Result: {result}",
    fields = { failed = 'result ~= "OK"' },
  },
  top = { by = "volume", show = "sum(took), p95(took), sum(written), sum(failed) as failures" },
  examples = { { "=== Backup 1 of home ===\nElapsed: 1h 5m\nResult: OK\n", { took = 3900, written = null } } },
}
