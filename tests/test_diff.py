"""The diff report, between logs, folders and stores."""

import pytest
from conftest import SAMPLES, document, run

ACCESS = SAMPLES / "access.log"
PATTERN = ("--pattern", "{user} {ms:int}")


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
