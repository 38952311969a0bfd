"""RLOG traces and their reports, on constructed files."""

import gzip
import json
import math
import os
import resource
import struct
import subprocess

import pytest
import trace_support as model
from conftest import PROGRAM, assert_like, document, records, run, run_on_a_full_disk
from trace_support import irlog

CALL = (0, 1, 0, 1.0, 2.0)


@pytest.fixture
def logs(write):
    def write_logs(trace, **style):
        return [write(f"log{rank}.irlog", irlog(*own, **style)) for rank, own in enumerate(trace)]

    return write_logs


@pytest.mark.parametrize(("seed", "order"), [(1, "<"), (2, ">"), (3, "<"), (4, "<")])
def test_random_traces_agree_with_the_model(logs, tmp_path, seed, order):
    trace, merged = model.random_trace(seed), tmp_path / "all.rlog"
    paths = logs(trace, order=order)
    run("irlog2rlog", merged, *paths)
    assert merged.read_bytes() == model.rlog_of(trace)
    for inputs in paths, [merged]:
        rows = document("profile", *inputs)["tables"]["profile"]
        assert {r["id"]: [r["calls"], r["inclusive"], r["exclusive"]] for r in rows} == model.profile_of(trace)
        senders = document("messages", *inputs)["tables"]["by_sender"]
        assert {row["src"]: row["wait"] for row in senders} == model.waits_of(trace)


def test_totals_are_the_same_by_every_way_through_the_engine(logs):
    paths = logs(model.random_trace(5))
    table = [
        "--by",
        "rank, name",
        "--show",
        "count, sum(inclusive), sum(mpi_time), min(start), p50(duration), max(name)",
    ]
    by_shortcut = document("top", *table, *paths)["tables"]
    assert by_shortcut == document("top", *table, "--where", "start >= 0", "-j", 1, *paths)["tables"]
    assert len(by_shortcut["top"]) == 25


def test_span_fields(write):
    events = [(0, 1, 2, 3.0, 4.0), (0, 4, 1, 2.0, 5.0), (0, 2, 9, 1.0, 6.0), (0, 4, 0, 0.0, 8.0)]
    spans = records(write("a", irlog(events)))
    assert [(s["stack"], s["depth"], s["inclusive"], s["exclusive"], s["mpi_time"]) for s in spans] == [
        ("solve", 0, 8, 3, 0),
        ("solve > MPI_Recv", 1, 5, 2, 5),
        ("solve > MPI_Recv > solve", 2, 0, 2, 0),
        ("solve > MPI_Recv > solve > MPI_Send", 3, 1, 1, 0),
    ]


def test_deep_recursion(write):
    depth = 30000
    events = [(0, 4, level, level, 2 * depth - level) for level in reversed(range(depth))]
    rows = document("profile", write("a", irlog(events)))["tables"]["profile"]
    assert_like(rows, [{"calls": depth, "inclusive": 2.0 * depth, "exclusive": 2.0 * depth}])


def test_a_state_that_one_rank_describes(write):
    paths = write("a", irlog([CALL], names={1: "f", 9: "g"})), write("b", irlog([(1, 9, 0, 0, 5)], names={1: "f"}))
    assert [row["name"] for row in document("profile", *paths)["tables"]["profile"]] == ["g", "f"]


def test_raw_records_and_old_states(write):
    path = write("a.gz", gzip.compress(irlog([CALL], [(0, 0, -2, 3, 8, 1.5)], {1: "n" * 32}, name_size=32)))
    assert records("--from", "state", path) == [{"id": 1, "name": "n" * 32, "colour": "1 2 3"}]
    assert records("--from", "half", path) == [dict(rank=0, side="receive", peer=-2, tag=3, length=8, at=1.5)]
    assert_like(records("--from", "file", path), [{"state_size": 64, "records": 3, "complete": True}])


def test_every_class_of_unpaired_message(logs):
    sends = [(1, 0, -1, 0, 1, 1), (1, 0, 1, 5, 10, 2), (1, 0, 1, 6, 20, 3)]
    receives = [(0, 1, -1, -1, 9, 1), (0, 1, -2, 6, 99, 4), (0, 1, 0, 7, 99, 5)]
    paths = logs([([CALL], sends), ([(1, 2, 0, 1.0, 4.0)], receives)])
    plain, guessed = document("messages", *paths), document("messages", "--infer-wildcards", *paths)
    counts = dict(sends=2, receives=2, null=2, unmatched_sends=2, unmatched_receives=1, wildcard_receives=1, arrows=0)
    assert_like(plain["facts"], {**counts, "sent_length": 30, "late_sender": 0.0})
    assert_like(guessed["facts"], {**counts, "wildcard_inferred": 1, "late_sender": 2.0})
    assert {(row["class"], row["tag"]) for row in guessed["tables"]["unpaired"]} == {
        ("unmatched_send", 5),
        ("unmatched_receive", 7),
    }
    assert document("messages", "--element-size", 8, *paths)["tables"]["messages"][0]["bytes"] == 240


@pytest.mark.parametrize(("call", "name_size", "warned"), [(2, 40, True), (3, 40, False), (2, 32, False)])
def test_clock_skew_is_warned_of_only_where_it_is_proved(logs, call, name_size, warned):
    trace = [([(0, 1, 0, 5, 6)], [(1, 0, 1, 0, 1, 5)]), ([(1, call, 0, 1, 2)], [(0, 1, 0, 0, 1, 2)])]
    assert ("disagree by at least 3" in run("messages", *logs(trace, name_size=name_size)).out) == warned


def test_a_folder_with_the_trace_twice(logs, tmp_path):
    paths = logs([([CALL], [])])
    run("irlog2rlog", tmp_path / "all.rlog", *paths)
    assert document(tmp_path)["facts"]["events"] == 1
    assert "more than one input" in run("profile", *paths, tmp_path / "all.rlog").out
    assert document("messages", tmp_path / "all.rlog")["facts"]["unmatched_sends"] is None


def test_chrome_trace(logs):
    trace = model.random_trace(6)
    name = 'a "b"\\\n'
    events = json.loads(run("chrome-trace", *logs(trace, names={1: name})).out)["traceEvents"]
    calls = sorted((e["pid"], e["ts"], e["ts"] + e["dur"], e["name"] == name) for e in events if e["ph"] == "X")
    assert calls == sorted((e[0], e[3] * 1e6, e[4] * 1e6, e[1] == 1) for own, _ in trace for e in own)
    starts, ends = ({e["id"]: e for e in events if e["ph"] == phase} for phase in "sf")
    arrows = model.arrows_of(trace)
    assert len(starts) == len(ends) == len(arrows)
    for number, (src, dest, _, length, left, start, end) in enumerate(arrows, 1):
        first, last = starts[number], ends[number]
        halves = {(dest if left else src, start * 1e6), (src if left else dest, end * 1e6)}
        assert {(first["pid"], first["ts"]), (last["pid"], last["ts"])} == halves and first["ts"] <= last["ts"]
        assert (first["name"], first["cat"], first["args"]["length"]) == (last["name"], last["cat"], length)


def test_drop_in_by_count_and_by_link(logs, tmp_path):
    logs([([CALL], [(1, 0, 1, 0, 1, 1)]), ([(1, 2, 1, 0, 1)], [])])
    os.symlink(PROGRAM, tmp_path / "irlog2rlog")
    result = subprocess.run(["./irlog2rlog", "out", "2"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout.splitlines() == [
        "reading the arrows from all the input files.",
        "reading irlog file: log0.irlog",
        "reading irlog file: log1.irlog",
        *("writing header.", "writing states.", "writing arrows."),
        *("writing event level 0:0", "writing event level 1:0", "writing event level 1:1"),
    ]
    assert "log2.irlog: No such file" in run("irlog2rlog", "out", 3, cwd=tmp_path, status=2).err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["log0.irlog", "log1.irlog"], "is an .irlog"),
        (["renamed", "log1.irlog"], "is an .irlog"),
        (["old.rlog", "log1.irlog", "./old.rlog"], "is an input"),
        (["old.rlog", "empty.irlog"], "no events"),
        (["old.rlog", "deep.irlog"], "level 2147483647"),
        (["old.rlog", "0"], "N must be"),
        (["old.rlog"], "no inputs"),
        (["nowhere/new.rlog", "log1.irlog"], "cannot write"),
    ],
)
def test_drop_in_refuses_and_changes_nothing(write, tmp_path, arguments, said):
    files = {name: irlog([CALL]) for name in ("log0.irlog", "log1.irlog", "renamed")}
    files |= {"old.rlog": b"kept", "empty.irlog": b"", "deep.irlog": irlog([(0, 1, 2**31 - 1, 0, 1)])}
    for name, content in files.items():
        write(name, content)
    assert said in run("irlog2rlog", *arguments, cwd=tmp_path, status=2).err
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_large_merge_is_written_whole_or_not_at_all(logs, tmp_path):
    """Its levels are of every size that is written in a different way."""
    sizes = [40000, 3, 5000, 0, 40000, 7]
    events = [(1, level, i, i + 1) for level, size in enumerate(sizes) for i in range(size)]
    trace, merged = [([(rank, *event) for event in events], []) for rank in range(3)], tmp_path / "all.rlog"
    trace[0][1].append((1, 0, 1, 0, 8, 1.0))
    trace[1][1].append((0, 1, 0, 0, 8, 2.0))
    paths, expected = logs(trace), model.rlog_of(trace)
    run("irlog2rlog", merged, *paths)
    assert merged.read_bytes() == expected
    for room in 100000, len(expected) - 1:
        result = run_on_a_full_disk("irlog2rlog", merged, *paths, room=room)
        assert result.returncode == 2 and b"cannot write" in result.stderr and b"too large" in result.stderr
        assert merged.read_bytes() == expected and len(list(tmp_path.iterdir())) == len(paths) + 1


def test_thousands_of_ranks_with_few_descriptors(logs, tmp_path):
    count = 2000
    ring = [[(1, r, (r + 1) % count, 0, 1, 1), (0, r, (r - 1) % count, 0, 1, 2)] for r in range(count)]
    logs([([(r, 2, 0, 0, 3)], ring[r]) for r in range(count)])

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    for command in ["irlog2rlog", "all.rlog", str(count)], ["profile", "."]:
        subprocess.run([PROGRAM, *command], cwd=tmp_path, preexec_fn=limit, capture_output=True, check=True)
    assert_like(document("messages", tmp_path / "all.rlog")["facts"], {"arrows": count, "late_sender": float(count)})


SMALL = [([CALL], [(1, 0, 1, 0, 1, 1)]), ([(1, 2, 0, 0, 3), (1, 2, 1, 1, 2)], [(0, 1, 0, 0, 1, 2)])]


@pytest.mark.parametrize("whole", [irlog(*SMALL[1]), model.rlog_of(SMALL)], ids=["irlog", "rlog"])
def test_cut_at_every_byte(write, whole):
    paths = [write(f"{length:04}", whole[:length]) for length in range(len(whole) + 1)]
    files = records("-F", "rlog", "--from", "file", *paths, status=2)
    assert [(file["bytes"], file["complete"]) for file in files] == [(n, n == len(whole)) for n in range(len(paths))]
    kept = [file["records"] for file in files]
    assert kept == sorted(kept) and kept[-2] >= kept[-1] - 1
    for report in "profile", "messages", "chrome-trace":
        assert "cut off" in run(report, "-F", "rlog", *paths, status=2).err


@pytest.mark.parametrize("lie", [-1, -(2**31), 2**31 - 1, 2**31 - 8, 2147483640 // 40 * 40, 5])
@pytest.mark.parametrize("offset", [20, 316, 364, 372, 376], ids=["states", "arrows", "events", "levels", "count"])
def test_a_length_that_lies(write, offset, lie):
    content = bytearray(model.rlog_of(SMALL))
    struct.pack_into("<i", content, offset, lie)
    assert "in the section at byte" in run("messages", "--memory", "16M", write("a.rlog", content), status=2).err


def test_damaged_records_keep_what_came_before(write):
    content = irlog([CALL])[:-8] + struct.pack("<ii", 2, 2**31 - 1) + bytes(50)
    result = run("profile", "-o", "json", write("a", content), status=2)
    assert "unknown type or length: at byte 360, with 58 bytes ignored" in result.err
    assert json.loads(result.out)["facts"]["events"] == 1


def test_another_kind_of_file(write):
    assert "not an RLOG trace" in run("profile", "-F", "rlog", write("a", "some text\n"), status=2).err


@pytest.mark.parametrize("end", [0.0, math.nan, math.inf])
def test_times_that_make_no_sense(write, end):
    path = write("a", irlog([(0, 1, 0, 1.0, end), CALL], [(1, 0, 0, 0, 1, end), (0, 0, 0, 0, 1, end)]))
    for report in "profile", "messages", "chrome-trace":
        assert "1 on rank 0" in run(report, path, status=2).err
