"""DVM statistics with the stock buffers of 128 MiB, beside inflating as many bytes."""

import json
import math
import struct
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import ROOT, SHARED, Bench, Case

BUFFER_SIZE = 128 << 20
SAMPLE_SYNC = 0.7985  # seconds, as the original reports for the sample


def long_job_buffers(repeats: int) -> Iterator[bytes]:
    """The sample's buffers, grown to the stock size, with their time stamps repeated."""
    _, count, rest = (ROOT / "docs" / "samples" / "allops-4.sts.gz+").read_bytes().split(b"\0", 2)
    for _ in range(int(count)):
        length, rest = rest.split(b"\0", 1)
        buffer, rest = bytearray(zlib.decompress(rest[: int(length)])), rest[int(length) :]
        _, intervals_size, stamps_size = struct.unpack_from("<qqq", buffer, 50)
        stamps = bytes(buffer[-stamps_size:]) * repeats
        struct.pack_into("<qqq", buffer, 50, BUFFER_SIZE, intervals_size, len(stamps))
        yield bytes(buffer[:-stamps_size]).ljust(BUFFER_SIZE - len(stamps), b"\0") + stamps


def write_long_job(repeats: int, path: Path) -> None:
    members = [zlib.compress(buffer) for buffer in long_job_buffers(repeats)]
    sized = b"".join(b"%010d\0%s" % (len(member), member) for member in members)
    path.write_bytes(b"%d\0%d\0" % (BUFFER_SIZE, len(members)) + sized)


def root_has(name: str, value: float, ours: str, _: str) -> bool:
    return math.isclose(json.loads(ours)["tables"]["intervals"][0][name], value, rel_tol=1e-4)


def cases(bench: Bench) -> Iterator[Case]:
    zeros = bench.printed("dvm-zeros.gz", f"head -c {4 * BUFFER_SIZE} /dev/zero | gzip")
    peer = "igzip -d -c dvm-zeros.gz >/dev/null"
    real = SHARED / "corpus" / "dvm" / "pub-npb-bt-4.sts.gz+"
    if real.exists():
        expected = json.loads(real.with_name("pub-npb-bt-4.expected.json").read_text())["intervals"][0]["main"]
        agree = partial(root_has, "efficiency", expected["efficiency"])
        ours = f"moonsift intervals -o json {real}"
        yield Case("DVM, 4 buffers of 128 MiB", ours, "igzip -d", peer, [zeros], agree, 0.6, memory_mb=32, row=15)
    repeats = min(bench.count(4000), 40_000)
    long_job = bench.made("long-job.sts.gz+", partial(write_long_job, repeats))
    agree = partial(root_has, "sync", repeats * SAMPLE_SYNC)
    ours = "moonsift intervals -o json long-job.sts.gz+"
    yield Case("DVM, a long job's time stamps", ours, "igzip -d", peer, [zeros, long_job], agree)
