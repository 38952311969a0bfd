"""What holds for every shipped text format, whichever report or output is asked for."""

import csv
import gzip
import io
import os

import pytest
from conftest import document, records, run
from test_saved_forms import FORMATS, each_format


def arguments(name):
    return ["--year", 2027, *FORMATS[name].options]


@each_format
def test_every_line_and_byte_is_accounted_for(write, name):
    text = (FORMATS[name].text + "\n\x01 junk\n").encode()
    tally = document("records", *arguments(name), write("saved", text), status=None)["input"]
    assert (tally["lines"], tally["bytes"]) == (text.count(b"\n"), len(text))


@pytest.mark.parametrize("name", sorted(set(FORMATS) - {"htcondor-ad", "htcondor-events"}))  # which join files
def test_a_record_never_spans_files(write, name):
    text = FORMATS[name].text
    first, second = write("a", text.rstrip("\n")), write("b.gz", gzip.compress(text.encode()))
    assert records(*arguments(name), "-j", 2, first, second) == records(*arguments(name), first) * 2


@each_format
def test_a_filter_and_its_opposite_share_out_the_records(write, name):
    path = write("saved", FORMATS[name].text)
    every = records(*arguments(name), path)
    condition = f"coalesce(hash(`{next(iter(every[0]))}`) % 2 == 0, false)"
    parts = [records(*arguments(name), path, "--where", where) for where in (condition, f"not {condition}")]
    assert sorted(map(str, parts[0] + parts[1])) == sorted(map(str, every))


@each_format
def test_bytes_that_are_not_utf8_are_kept_in_csv_and_mended_elsewhere(write, name):
    path = write("saved", FORMATS[name].text.encode().replace(FORMATS[name].word.encode(), b"Zo\xeb\xff"))
    for output in ("text", "json", "jsonl", "markdown", "html", "prometheus"):
        assert run(*arguments(name), "-o", output, path).stdout.decode("utf-8")
    table = run("records", *arguments(name), "-o", "csv", path).stdout.decode("latin-1")
    rows = list(csv.reader(io.StringIO(table)))
    assert "Zo\xeb\xff" in table
    assert len({len(row) for row in rows}) == 1 and len(rows) == 1 + len(records(*arguments(name), path))


@each_format
def test_text_of_another_kind_never_passes_in_silence(write, name):
    result = run("-F", name, write("poem", "so much depends\nupon a red wheel\n"), status=None)
    assert result.err or "no records" in result.out or "No rows" in result.out or name in ("text", "csv", "tsv")


def test_a_stamp_with_a_year_is_not_taken_for_one_without(write):
    path = write("SchedLog", FORMATS["htcondor-log"].text)
    os.utime(path, (1798900000,) * 2)
    assert run(path, "--year", 2027).err == ""


def test_text_keeps_its_spelling_and_integers_their_digits():
    text = "id=08 n=9007199254740993\nid=8 n=2\nid=0x8 n=1\n"
    rows = document("--by", "id", "--show", "sum(n) as n, sum(id) as ids", stdin=text)["tables"]["top"]
    assert [tuple(row.values()) for row in rows] == [("08", 9007199254740993, 8), ("8", 2, 8), ("0x8", 1, None)]


@pytest.mark.parametrize("options", [["-j", 1], ["-j", 3, "--chunk-size", 16]], ids=str)
def test_min_and_max_say_when_they_pass_over_text(write, options):
    path = write("a.csv", "name,took\n" + "ada,n/a\n" * 20 + "ben,10\ncho,9\ndee,\n")
    result = document(path, "--show", "min(took), max(took), max(name)", *options)
    assert result["tables"]["top"] == [{"min(took)": 9, "max(took)": 10, "max(name)": "dee"}]
    assert result["warnings"] == [f"{path}:2: `took` has both numbers and text, so min and max pass over the text: n/a"]
