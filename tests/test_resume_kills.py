"""A resuming run is killed at 200 random moments while its log grows and rotates. The final counts are exact."""

import gzip
import os
import signal
import subprocess
import threading
import time
from collections import Counter
from random import Random

import pytest
from conftest import ENVIRONMENT, PROGRAM, document
from store_support import counts

KILLS, ROTATIONS = 200, 12
# An item counts only if its second line is read with the state that its first left.
RULE = """
return format {
  kind { "item", "batch:int, n:int" },
  state = "run",
  start = function() return { open = {} } end,
  line { "open {n:int} in {batch:int}", function(self, n, batch) self.open[n] = batch end },
  line { "close {n:int}", function(self, n) emit("item", { batch = self.open[n], n = n }); self.open[n] = nil end },
  top = { by = "batch", show = "count, sum(n)" },
}
"""


class Writer(threading.Thread):
    """Writes in pieces that split lines, and rotates in every way, in steps that a reader can fall between."""

    def __init__(self, log, random):
        super().__init__()
        self.log, self.random, self.stopping = log, random, threading.Event()
        self.sums, self.items, self.rotations = Counter(), 0, 0

    def pause(self):
        time.sleep(self.random.random() * 0.004)

    def write_in_pieces(self, path, data):
        cut = self.random.randrange(len(data))
        for piece in (data[:cut], data[cut:]):
            with open(path, "ab") as file:
                file.write(piece)
            self.pause()

    def write_batch(self):
        batch, numbers = len(self.sums), range(self.items, self.items + self.random.randint(1, 200))
        text = "".join(f"open {n} in {batch}\n" for n in numbers) + "".join(f"close {n}\n" for n in numbers)
        self.write_in_pieces(self.log, text.encode())
        self.sums[batch], self.items = sum(numbers), numbers.stop

    def rotate(self):
        self.rotations += 1
        rotated = f"{self.log}.1"
        for number in range(self.rotations - 1, 0, -1):
            ending = ".gz" if os.path.exists(f"{self.log}.{number}.gz") else ""
            os.rename(f"{self.log}.{number}{ending}", f"{self.log}.{number + 1}{ending}")
        if self.random.random() < 0.5:
            os.rename(self.log, rotated)
            self.pause()
        else:
            self.write_in_pieces(rotated, self.log.read_bytes())
        self.log.write_bytes(b"")
        if self.random.random() < 0.5:
            with open(rotated, "rb") as file:
                self.write_in_pieces(f"{rotated}.gz", gzip.compress(file.read()))
            os.unlink(rotated)

    def run(self):
        while not self.stopping.is_set():
            self.write_batch()
            if self.random.random() < 0.06:
                self.rotate()


@pytest.mark.parametrize("given", ["file", "folder"])
def test_kills_while_the_log_grows_and_rotates(write, tmp_path, given):
    log, random = write("logs/app.log", ""), Random(given)
    arguments = [log if given == "file" else log.parent, "--rules", write("mine.lua", RULE), "-F", "mine"]
    arguments += ["--state", tmp_path / "state" / "app.sift"]
    (tmp_path / "state").mkdir()
    document(*arguments)
    writer, kills, finished, usual_seconds = Writer(log, Random(1)), 0, 0, 0.02
    writer.start()
    try:
        while kills < KILLS or writer.rotations < ROTATIONS:
            process = subprocess.Popen([PROGRAM, *arguments], env=ENVIRONMENT, stdout=subprocess.DEVNULL)
            time.sleep(random.random() * 1.4 * usual_seconds)
            process.kill()
            assert process.wait() in (0, -signal.SIGKILL)
            killed = process.returncode < 0
            kills, finished = kills + killed, finished + (not killed)
            usual_seconds *= 1.04 if killed else 0.9  # so that kills fall all through a run, on any machine
    finally:
        writer.stopping.set()
        writer.join()
    found = document(*arguments)
    assert counts(found, "sum(n)") == dict(writer.sums)
    assert (found["input"]["lines"], found["input"]["records"]) == (2 * writer.items, writer.items)
    assert finished > 20
    assert len(list((tmp_path / "state").iterdir())) <= 3
