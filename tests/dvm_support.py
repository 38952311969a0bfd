"""Writes DVM statistics files, and finds the saved ones."""

import struct
import zlib
from dataclasses import dataclass, field

import pytest
from conftest import DATA, corpus_files

NO_EXPR = 2000000000
ADDRESS = 0xF0000000


def saved_files(pattern):
    return [pytest.param(path, id=path.name) for path in (DATA / "dvm").glob(pattern)] + corpus_files(f"dvm/{pattern}")


def statistics_beside(path):
    return next(path.parent.glob(path.name.split(".")[0] + ".sts*"))


@dataclass
class Interval:
    cells: dict = field(default_factory=dict)  # (row, column): (calls, productive, lost)
    parent: int = 0  # its number, from 1
    line: int = 1
    expr: int = NO_EXPR
    source: bytes = b"a.f"
    group_size: int = 1
    entries: float = 1.0
    threads: tuple = ()  # (user, system)
    metrics: dict = field(default_factory=dict)  # (slot, metric): (count, productive, lost, min, mean, max, sum)


def working(seconds, **settings):
    return Interval({(0, 0): (0, seconds, 0)}, **settings)


@dataclass
class Machine:
    layout: str = "v5"
    order: str = "<"
    long: str = "q"
    pointer: str = "Q"
    metrics: int = 22

    def pack(self, layout, *values):
        return struct.pack(self.order + layout.replace("l", self.long).replace("P", self.pointer), *values)

    def devices_size(self):
        return 8 * self.metrics * 64 + 8 if self.long == "q" else 8 * self.metrics * 56 + 4

    def devices(self, interval, threads):
        block = self.pack("l", sum({1 << slot for slot, _ in interval.metrics}))
        for slot in range(8):
            for metric in range(self.metrics):
                block += self.pack("4xl6d", *interval.metrics.get((slot, metric), [0] * 7))
        block += b"".join(self.pack("dd", *pair) for pair in interval.threads)
        return block.ljust(self.devices_size() + 16 * threads, b"\0")

    def records(self, intervals, start, threads):
        groups, text, offsets, levels = 28 if self.layout == "v5" else 18, bytearray(), [None], [-1]
        for number, each in enumerate(intervals, 1):
            offsets.append(start + len(text))
            levels.append(levels[each.parent] + 1)
            up = ADDRESS + offsets[each.parent] if each.parent else 0
            identity = levels[-1], 23 if up else 21, each.line, each.line + 1, each.expr, each.group_size, number
            text += self.pack("hh7l4Pd48x", *identity, 0, 0, up, 0, 0, 0, each.entries)
            cells = [bytes(24)] * groups * groups
            for (row, column), figures in each.cells.items():
                cells[row * groups + column] = self.pack("3d", *figures)
            text += b"".join(cells)
            text += (self.devices(each, threads) if self.layout == "v5" else b"") + each.source + b"\0"
        return text

    def buffer(self, intervals, stamps=(), count=1, size=100_000, **lies):
        """`stamps` are (kind, interval, object, time), earliest first. `lies` replace the header's fields."""
        names, threads = b"5.0\0test\0host\0", max(1, len(intervals[0].threads))
        tail = b"".join(self.pack("hlPd", *stamp) for stamp in reversed(stamps))
        long, pointer = struct.calcsize(self.long), struct.calcsize(self.pointer)
        slots = self.pack("l65s", 0xAB, b"Test GPU") * 8 if self.layout == "v5" else b""
        own_size = 3 * long + len(slots) if slots else 0
        records = self.records(intervals, 26 + 8 * long + pointer + len(names) + own_size, threads)
        header = {"order": 1, "short": 2, "long": long, "pointer": pointer, "double": 8, "rank": 1, "maxnlev": 0}
        header |= {"smallbuff": 0, "lvers": len(names), "proccount": count, "mpstype": 3, "ioproc": 0}
        header |= {"qfrag": len(intervals), "lbuf": size, "linter": len(records), "lsynchro": len(tail)}
        header |= {"pbuffer": ADDRESS, "hsize": own_size, "csize": self.devices_size(), "threads": threads}
        values = list((header | lies).values())
        front = self.pack("9h7lPdl", *values[:17], 0.5, count) + names
        front += (self.pack("lll", *values[17:]) + slots if slots else b"") + records
        return front.ljust(size - len(tail), b"\0") + tail


def compressed(*buffers):
    """The `sts.gz+` container."""
    members = (zlib.compress(buffer, 1) for buffer in buffers)
    return b"%d\0%d\0" % (len(buffers[0]), len(buffers)) + b"".join(b"%010d\0%s" % (len(m), m) for m in members)
