"""A small log, formats with state, and comparisons, for the tests of stores, shards, --state and --follow."""

import os
import time
from pathlib import Path

from conftest import assert_like

PATTERN = ("--pattern", "{time:time} {user} took {took:number} for {item}")
EVERYTHING = (
    "count, sum(took), mean(took), stddev(took), min(took), max(item), first(item), last(item), "
    "distinct(item), p50(took), p99(took)"
)
ROTATION_STYLES = ["rename", "copy", "rename and compress", "copy and compress"]

# A job is counted at its end, or as running at the end of its file. Its state has what JSON would not keep.
JOBS = """
return format {
  kind { "job", "id:int, state, steps:int, share:number" },
  state = "file",
  start = function() local shared = { share = 0.1 + 0.2 }; return { open = {}, a = shared, b = shared } end,
  line { "begin {id:int}", function(self, id) self.open[id] = 0 end },
  line { "step {id:int}", function(self, id)
    self.open[id], self.a.share = (self.open[id] or 0) + 1, self.a.share * 3
  end },
  line { "end {id:int}", function(self, id)
    emit("job", { id = id, state = "done", steps = self.open[id], share = self.b.share })
    self.open[id] = nil
  end },
  finish = function(self)
    for id, steps in pairs(self.open) do emit("job", { id = id, state = "running", steps = steps }) end
  end,
  top = { by = "state", show = "count, sum(steps), max(share)" },
}
"""
BLOCKS = """
return format {
  block { "job", %s, " user: {user}", " wall: {wall:int}" },
  top = { by = "user", show = "count, sum(wall), last(wall)" },
}
"""


def log_lines(random, count, users=5, start=0):
    for i in range(start, start + count):
        took = random.choice([random.randrange(10**6), round(random.random() * 100, 3)])
        yield f"{1700000000 + i // 7} user{random.randrange(users)} took {took} for item{random.randrange(count)}\n"


def assert_same(actual, expected):
    for part in ("report", "format", "input", "facts", "tables"):
        assert_like(actual[part], expected[part], rel=1e-11, where=part)
    assert_like(actual.get("estimated"), expected.get("estimated"), where="estimated")
    assert_like(actual.get("warnings"), expected.get("warnings"), where="warnings")


def counts(found, column="count"):
    """The main table as a map from its first column."""
    return {next(iter(row.values())): row[column] for row in found["tables"][found["report"]]}


def append(path, text):
    with open(path, "ab") as file:
        file.write(text.encode() if isinstance(text, str) else text)


def age(path, seconds=3600):
    then = time.time() - seconds
    os.utime(path, (then, then))


def await_asleep(process):
    """Returns once the command is pausing, as it does between tries at a lock and between looks at its inputs."""
    deadline = time.monotonic() + 30
    while "State:\tS" not in Path(f"/proc/{process.pid}/status").read_text():
        assert process.poll() is None and time.monotonic() < deadline, "it never paused"
        time.sleep(0.005)
