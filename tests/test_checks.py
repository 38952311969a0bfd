"""--fail-if, diff and the Prometheus output."""

import shutil
import subprocess

import pytest
from conftest import SAMPLES, document, run

ACCESS = SAMPLES / "access.log"
PATTERN = ("--pattern", "{user} {ms:int}")
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")


def test_a_check_sees_the_rows_past_the_limit(write):
    log = write("a.log", "".join(f"u{i} 1\n" * 2 for i in range(50)) + "last 900\n")
    table = (log, *PATTERN, "--by", "user", "--show", "count, max(ms)", "--limit", "3")
    found = document(*table, "--fail-if", "max( ms ) > 100", status=1)
    assert found["tables"]["failing"] == [{"user": "last", "count": 1, "max(ms)": 900}]
    assert len(found["tables"]["top"]) == 3
    assert "user=last max(ms)=900" in run(*table, "--fail-if", "max(ms) > 100", status=1).out.splitlines()[0]
    assert "user=last" in run(*table, "--fail-if", "max(ms) > 100", "-o", "csv", status=1).err
    assert document(*table, "--fail-if", "max(ms) > 900")["tables"]["failing"] == []


@pytest.mark.parametrize("output", ["text", "json", "jsonl", "csv"])
def test_a_check_on_records(output):
    run("records", ACCESS, "--limit", "1", "-o", output, "--fail-if", 'bytes > "60K"', status=1)
    run("records", ACCESS, "-o", output, "--fail-if", 'bytes > "70K"')


def test_a_check_on_facts_and_counts():
    ads = (SAMPLES / "schedd-old.ad", SAMPLES / "schedd-new.ad")
    assert "duty_cycle_pct=15." in run(*ads, "--fail-if", "duty_cycle_pct > 15", status=1).out
    run(*ads, "--fail-if", "duty_cycle_pct > 16")
    run("-", "--fail-if", "input.records == 0", status=1)


@pytest.mark.parametrize(
    ("condition", "message"),
    [("erors > 1", "did you mean `errors`"), ("p99(bytes) > 1", "add it to --show"), ("count + 1", "a condition")],
)
def test_a_check_that_makes_no_sense(condition, message):
    assert message in run(ACCESS, "--fail-if", condition, status=2).err


@pytest.mark.parametrize("sides", ["logs", "folders", "stores", "store and log"])
def test_diff(write, tmp_path, sides):
    old = write("old/a.log", "up 1\ndown 5\ndown 5\ndown 7\ngone 3\nsame 1\nslow 1\n")
    new = write("new/a.log", "up 1\n" * 4 + "down 5\nnew 8\nsame 1\nslow 9\n")
    table = (*PATTERN, "--by", "user", "--show", "count, max(ms)")
    for log, name in ((old, "old.sift"), (new, "new.sift")):
        run(log, *table, "--save", tmp_path / name)
    inputs = {
        "logs": (old, new, *table),
        "folders": (old.parent, new.parent, *table),
        "stores": ("old.sift", "new.sift"),
        "store and log": ("old.sift", new),
    }
    found = document("diff", *inputs[sides], cwd=tmp_path)
    columns = ("user", "change", "before", "after", "delta", "ratio", "max(ms)_delta")
    assert [tuple(row[name] for name in columns) for row in found["tables"]["diff"]] == [
        ("up", "grew", 1, 4, 3, 4, 0),
        ("down", "shrank", 3, 1, -2, pytest.approx(1 / 3), -2),
        ("new", "appeared", 0, 1, 1, None, None),
        ("gone", "vanished", 1, 0, -1, 0, None),
        ("slow", "changed", 1, 1, 0, 1, 8),
    ]
    assert (found["facts"]["unchanged"], found["input"]["records"]) == (1, 15)
    run("diff", *inputs[sides], "--fail-if", "ratio > 3", cwd=tmp_path, status=1)


def test_diff_with_nothing_and_with_something_else(write):
    empty = write("empty.log", "")
    assert document("diff", empty, ACCESS)["facts"]["appeared"] == 8
    assert document("diff", ACCESS, empty)["facts"]["vanished"] == 8
    assert "different tables" in run("diff", ACCESS, write("a.csv", "a,b\n1,2\n3,4\n"), status=2).err
    assert "two inputs" in run("diff", ACCESS, status=2).err


def test_prometheus_names_and_labels():
    lines = run(ACCESS, "-o", "prometheus", "--label", "site=a", "--metric-prefix", "web").out.splitlines()
    assert 'web_top_records{site="a",target="/"} 10' in lines
    assert 'web_top_sum_bytes{site="a",target="/data.bin"} 70100' in lines
    assert 'web_input_lines{site="a"} 19' in lines


@needs_promtool
@pytest.mark.parametrize(
    "arguments",
    [
        (
            "-F",
            "jsonl",
            "--by",
            "le, `user-Name`",
            "--show",
            "count, sum(ms), p99(ms), max(ms) as total, min(ms) as hours",
        ),
        ("records", "-F", "jsonl"),
        (ACCESS, "--fail-if", "count > 1000"),
        (SAMPLES / "schedd-old.ad", SAMPLES / "schedd-new.ad"),
    ],
)
def test_promtool_accepts_the_output(arguments):
    keys = [b"null", b'""', b"1", b'"1"', b'"a\\"b\\\\c\\nd"', b'"\xff"', b'"\xfe"', b"[1]"]
    text = b"".join(b'{"le": %s, "user-Name": "x", "ms": 1.5}\n' % key for key in keys)
    metrics = run(*arguments, "-o", "prometheus", stdin=text).stdout
    checked = subprocess.run(["promtool", "check", "metrics"], input=metrics, capture_output=True, check=False)
    assert checked.returncode == 0, checked.stderr
    series = [line.rpartition(" ")[0] for line in metrics.decode().splitlines() if not line.startswith("#")]
    assert len(series) == len(set(series)) > 10
