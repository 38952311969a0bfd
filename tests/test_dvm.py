import gzip
import itertools
import json
import random
import re
import zlib

import pytest
from conftest import SAMPLES, assert_like, corpus_files, document, records, run
from dvm_support import Interval, Machine, compressed, saved_files, statistics_beside, working

SAMPLE = SAMPLES / "allops-4.sts.gz+"
V4, V5 = Machine("v4"), Machine()
SHADOW_WAIT, SHADOW_STARTED, SHADOW_WAITED, REDUCE, REDUCED = 11, 30, 31, 5, 25


def by_kind(folder, path):
    """Every record, from one run of the command."""
    rule = "return report { tables = function(context) local all = {} for _, kind in ipairs(context.format.kinds) do "
    rule += "all[kind] = { from = kind, keep = true } end return all end, build = function(tables) local items = {} "
    rule += "for kind, found in pairs(tables) do items[#items + 1] = rows { kind, found } end return items end }"
    (folder / "everything.lua").write_text(rule)
    return document("everything", "--rules", folder / "everything.lua", path)["tables"]


def check_spreads(found, expected, sums, procs):
    """Two processors that are within rounding of each other may each be named."""
    assert found.keys() == {key for key, spread in expected.items() if spread}
    for key, spread in expected.items():
        assert_like(sums[key], spread and spread["sum"], where=key)
        if spread:
            assert_like(found[key], {name: value for name, value in spread.items() if "_proc" not in name}, where=key)
            assert_like(found[key]["per_proc"], spread["per_proc"], where=key)
            for end in ("min", "max"):
                named = found[key][f"{end}_proc"]
                assert_like(spread["per_proc"][procs.index(named)], spread[end], where=key)
                if found[key]["per_proc"][procs.index(spread[f"{end}_proc"])] == found[key][end]:
                    assert named == spread[f"{end}_proc"]


def check_interval(tables, interval, expected):
    def own(kind, **wanted):
        wanted["index"] = interval["index"]
        return [row for row in tables[kind] if all(row[name] == value for name, value in wanted.items())]

    def spreads(op):
        return {row["value"]: row for row in own("spread", op=op)}

    values, ops, threads, gpus = (expected.pop(name, {}) for name in ("values", "ops", "thread_times", "gpus"))
    assert_like(interval, expected.pop("main") | expected)
    check_spreads(spreads(None), values, interval, interval["procs"])
    for key, spread in values.items():
        assert_like([part[key] for part in own("part")], spread["per_proc"] if spread else [None] * len(own("part")))
    assert {row["op"] for row in own("operation")} == set(ops)
    for row in own("operation"):
        assert row["nop"] == ops[row["op"]].pop("nop")
        check_spreads(spreads(row["op"]), ops[row["op"]], row, interval["procs"])
    assert {str(row["proc"]) for row in own("thread")} == set(threads)
    for proc, times in threads.items():
        assert_like([[row["user"], row["system"]] for row in own("thread", proc=int(proc))], times)
    found = [gpu | {"metrics": own("gpu_metric", proc=gpu["proc"], slot=gpu["slot"])} for gpu in own("gpu")]
    assert_like(found, list(gpus))


@pytest.mark.parametrize("path", saved_files("*.expected.json"))
def test_every_expected_value(path, tmp_path):
    expected, tables = json.loads(path.read_text()), by_kind(tmp_path, statistics_beside(path))
    intervals = expected.pop("intervals")
    assert_like(tables["run"][0] | {"processors": tables["processor"]}, expected)
    assert len(tables["interval"]) == len(intervals)
    for interval, wanted in zip(tables["interval"], intervals):
        check_interval(tables, interval, wanted)


@pytest.mark.parametrize("path", corpus_files("dvm/bad/*.expected.json"))
@pytest.mark.parametrize("forced", [[], ["-F", "dvm"]])
def test_bad_files_name_their_cause(path, forced):
    assert f": {json.loads(path.read_text())['error']}: " in run(statistics_beside(path), *forced, status=2).err


@pytest.mark.parametrize(
    "machine", itertools.starmap(Machine, itertools.product(["v4", "v5"], "<>", "iq", "IQ")), ids=str
)
def test_every_machine_and_container(machine, write):
    def buffer(seconds):
        inner = Interval({(0, 0): (0, seconds, 0), (3, 1): (0, 0.25, 0.5)}, parent=1, expr=-5, group_size=2)
        return machine.buffer([working(1, group_size=2), inner], [(REDUCE, 2, 7, seconds)], count=2)

    buffers = [buffer(2), buffer(5)]
    containers = {"gz+": compressed(*buffers), "gzip": gzip.compress(b"".join(buffers)), "plain": b"".join(buffers)}
    for container, content in containers.items():
        report = document(stdin=content)
        assert_like(report["facts"], {"container": container, "layout": machine.layout, "lost": 4, "total_time": 13})
        wanted = {"expr": -5, "parent": 1, "productive": 7, "comm": 1, "real_sync": 0.5, "idle": 3, "sync": 3}
        assert_like(report["tables"]["intervals"][1], wanted)


@pytest.mark.parametrize("machine", [V5, Machine(metrics=21), Machine(long="i", order=">")], ids=str)
def test_gpus_and_threads_are_not_summed_into_their_parents(machine, tmp_path, write):
    devices = {"threads": ((1, 2), (3, 4)), "metrics": {(2, 17): (3, 0.5, -1, 1, 2, 3, 6)}}
    path = write("sts", machine.buffer([working(1, **devices), working(1, parent=1, **devices)]))
    tables = by_kind(tmp_path, path)
    assert_like(tables["interval"][0], {"thread_user": 4, "thread_sys": 6, "gpu_productive": 0.5, "gpu_lost": 0})
    assert_like(tables["gpu_metric"][0], {"slot": 2, "title": "Loop execution", "count": 3, "sum": 6})


def test_many_stamps_match_a_direct_calculation():
    """Starts and waits of three objects overlap in any order, across many batches, and one wait has no start."""
    chance = random.Random(1)
    calls = [(SHADOW_WAIT, 1, 9)]
    calls += [
        (chance.choice([SHADOW_WAIT, SHADOW_STARTED, SHADOW_WAITED]), *chance.choices([1, 2], k=2)) for _ in range(5000)
    ]
    clocks = [list(itertools.accumulate(chance.random() for _ in calls)) for _ in range(3)]
    expected, started = {"sync": 0, "variation": 0, "overlap": 0}, {}
    for (kind, _, target), times in zip(calls, zip(*clocks)):
        if kind == SHADOW_STARTED:
            started[target] = max(times)
        else:
            expected["sync" if kind == SHADOW_WAIT else "variation"] += sum(max(times) - time for time in times)
        if kind == SHADOW_WAIT and target in started:
            expected["overlap"] += sum(max(0, time - started[target]) for time in times)
    tree = [working(1, group_size=3), working(1, parent=1, group_size=3)]
    logs = ([(*call, time) for call, time in zip(calls, clock)] for clock in clocks)
    content = compressed(*(V4.buffer(tree, log, count=3, size=200_000) for log in logs))
    assert_like(records(stdin=content)[0], expected)


@pytest.mark.parametrize(("full", "warning", "sync"), [(0, "sync_mismatch", 0), (1, "sync_overflow", 2)])
def test_unequal_numbers_of_stamps(full, warning, sync):
    tree = [working(1, group_size=2)]
    first = V4.buffer(tree, [(REDUCE, 1, 0, 1), (REDUCED, 1, 0, 4), (REDUCE, 1, 0, 50)], count=2)
    content = first + V4.buffer(tree, [(REDUCE, 1, 0, 3), (REDUCED, 1, 0, 5)], count=2, smallbuff=full)
    assert warning in run(stdin=content).err
    assert_like(records(stdin=content)[0], {"sync": sync, "variation": 1})


def test_trees_merge_by_place_whatever_the_order_of_entry():
    root, early, late = working(1, group_size=2), working(1, parent=1, line=2), working(1, parent=1, line=3)
    content = V4.buffer([root, early, late, working(1, parent=2, line=4)], count=2) + V4.buffer([root, late], count=2)
    found = [(row["line"], row["parent"], row["procs"], row["lost"]) for row in records(stdin=content)]
    assert found == [(1, None, [1, 2], 2), (2, 1, [1], 0), (4, 2, [1], 0), (3, 1, [1, 2], None)]


def test_a_count_of_ninths_is_not_rounded_up():
    content = V4.buffer([working(1, group_size=9, entries=1 / 9)], count=9) * 9
    assert records(stdin=content)[0]["exe_count"] == 1


LYING_FIELDS = [
    "long",
    "rank",
    "lvers",
    "proccount",
    "qfrag",
    "lbuf",
    "linter",
    "lsynchro",
    "hsize",
    "csize",
    "threads",
]


@pytest.mark.parametrize("name", LYING_FIELDS)
def test_a_field_that_lies_is_refused(name, write):
    for value in [-1, 32767] if name in ("long", "rank", "lvers") else [-(2**63), -1, 2**31, 2**63 - 1]:
        buffer = V5.buffer([working(1)], **{name: value})
        paths = write("sts", buffer), write("sts.gz+", compressed(buffer))
        result = run("records", "-F", "dvm", *paths, "-o", "jsonl", status=2)
        assert not result.out
        assert all(re.search(rf"{re.escape(str(path))}(: (corrupt|truncated): |$)", result.err, re.M) for path in paths)


GOOD = V4.buffer([working(1)], size=9000)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (V4.buffer([working(1)], order=7), "not_statistics"),
        (V4.buffer([working(1)], linter=0), "collection_failed"),
        (V4.buffer([working(1), working(1, parent=1)], pbuffer=8), "corrupt: processor 1: the parent of interval 2"),
        (V4.buffer([working(1)], [(4, 1, 0, 0)]), "corrupt: processor 1: a time stamp has the unknown kind 4"),
        (V4.buffer([working(1)], [(REDUCE, 2, 0, 0)]), "corrupt: processor 1: a time stamp names an interval"),
        (V4.buffer([working(1)], [(REDUCE, 1, 0, float("nan"))]), "corrupt: processor 1: a time stamp is not"),
        (V4.buffer([working(1)], [(SHADOW_STARTED, 1, 0, 0), (SHADOW_WAIT, 1, 0, 1e99)]), "not a possible number"),
        (GOOD[:82] + b"\xff" * 8 + GOOD[90:], "corrupt: processor 1: its calibration time"),
        (V4.buffer([working(float("inf"))]), "corrupt: processor 1: a time or count"),
        (compressed(GOOD).replace(b"9000", b"9001", 1), "corrupt: from byte 18, zlib data inflates to only 9000"),
        (b"%d\0%d\0%d\0" % (9000, 1, 10**15) + zlib.compress(GOOD), "truncated"),
        (compressed(GOOD)[:-1] + b"?", "corrupt: from byte 18, zlib data does not match its checksum"),
        (gzip.compress(GOOD)[:-8] + b"12345678", "corrupt: after byte 9000, gzip data does not match its checksum"),
        (GOOD + GOOD, "corrupt: the bytes after the last processor's buffer, from byte 9000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(content, message):
    assert message in run(stdin=content, status=2).err


@pytest.mark.parametrize("wrap", [bytes, compressed, gzip.compress])
def test_a_file_cut_at_any_byte_is_truncated(wrap, write):
    content = wrap(V4.buffer([working(1)], [(REDUCE, 1, 0, 1)], size=8100))
    cuts = [write(str(length), content[:length]) for length in range(1, len(content))]
    for first in range(0, len(cuts), 200):  # a run lists only so many different messages
        some = cuts[first : first + 200]
        result = run("records", "-F", "dvm", *some, "-o", "jsonl", status=2)
        counts = re.findall(r"truncated: the input ends early at byte \d+(?: \((\d+) times)?", result.err)
        assert sum(int(count or 1) for count in counts) == len(some)
        assert not result.out


def test_a_bad_file_does_not_hide_a_good_one(write):
    report = document(SAMPLE, write("cut", SAMPLE.read_bytes()[:5000]), status=2)
    assert len(report["tables"]["intervals"]) == 8
    assert not report["input"]["complete"]


@pytest.mark.parametrize("level", [0, 1, 9])
def test_causes_add_up_to_the_lost_time(level):
    report = document(SAMPLE, "--level", level)
    tables, lost = report["tables"], report["facts"]["lost"]
    assert max(row["level"] for row in tables["intervals"]) == min(level, 2)
    assert sum(row["lost"] for row in tables["causes"]) == pytest.approx(lost)
    assert tables["causes"][0]["cause"] == "redistribution communication"
    if level < 2:
        assert sum(row["lost"] for row in tables["losses"]) == pytest.approx(lost)


def test_the_report_opens_with_the_loss_and_fits_80_columns():
    lines = run(SAMPLE).out.splitlines()
    assert lines[0] == "88.1% of the time of 4 processors was lost."
    assert "allops.fdv:26 USER 10" in lines[2]
    assert max(map(len, lines)) <= 80


def test_a_processor_list():
    parts = document(SAMPLE, "--processors", "1,3-4", "--level", 1)["tables"]["parts"]
    assert [(row["index"], row["proc"]) for row in parts] == list(itertools.product([1, 2, 5, 8], [1, 3, 4]))
    assert "a list such as 1,3-4" in run(SAMPLE, "--processors", "3-1", status=2).err


def test_a_filter_narrows_the_tree_and_not_the_summary():
    report = document(SAMPLE, "--where", "expr == 10")
    assert [row["index"] for row in report["tables"]["intervals"]] == [3, 6]
    assert report["facts"] == document(SAMPLE)["facts"]


def test_several_runs_stay_apart(write):
    tables = document(SAMPLE, write("other", GOOD))["tables"]
    assert sorted(row["processors"] for row in tables["runs"]) == [1, 4]
    assert sum(row["share"] for row in tables["causes"]) == pytest.approx(1)
    assert [row["run"] for row in tables["intervals"]] == [1] * 8 + [2]


def test_top_and_notable_rank_by_lost_time():
    assert [row["index"] for row in document("top", SAMPLE)["tables"]["top"]] == [1, 2, 5, 3, 6, 7, 4, 8]
    notable = document("notable", SAMPLE)["tables"]["notable"]
    assert [row["index"] for row in notable if "lost" in row["notable_in"]] == [1, 2, 5, 3, 6]
