"""What holds for every shipped text format, whichever report or output is asked for."""

import csv
import gzip
import io
import json
import os

import pytest
from conftest import SAMPLES, document, records, run
from format_samples import FORMATS, JOIN_FILES, each_format


def arguments(name):
    return ["--year", 2027, *FORMATS[name].options]


@each_format
def test_every_line_and_byte_is_accounted_for(write, name):
    text = (FORMATS[name].text + "\n\x01 junk\n").encode()
    tally = document("records", *arguments(name), write("saved", text), status=None)["input"]
    assert (tally["lines"], tally["bytes"]) == (text.count(b"\n"), len(text))


@pytest.mark.parametrize("name", sorted(set(FORMATS) - JOIN_FILES))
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


@pytest.mark.parametrize("name", sorted(set(FORMATS) - {"text", "csv", "tsv"}))  # which take any text
def test_text_of_another_kind_never_passes_in_silence(write, name):
    result = run("-F", name, write("poem", "so much depends\nupon a red wheel\n"), status=None)
    assert result.err or "no records" in result.out or "No rows" in result.out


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


def two_days(name):
    """The sample twice, but only once for the formats that join files."""
    text = FORMATS[name].text
    return text, "" if name in JOIN_FILES else text


def without_nulls(row):
    return {name: value for name, value in row.items() if value is not None}


def counted(name, *more, **settings):
    found = document("top", "-F", name, "--year", 2027, "--show", "count", *more, **settings)
    return found["tables"]["top"][0]["count"], found["input"]["lines"], found["input"]["failed"]


@each_format
def test_saved_runs_merge_to_one_pass(write, name):
    logs = [write(f"day{i}", text) for i, text in enumerate(two_days(name))]
    for log in logs:
        run("records", *arguments(name), "-F", name, log, "--save", f"{log}.sift")
    merged, one_pass = records(*(f"{log}.sift" for log in logs)), records(*arguments(name), "-F", name, *logs)
    assert list(map(without_nulls, merged)) == list(map(without_nulls, one_pass))


@each_format
def test_resuming_over_a_rotation_counts_as_one_pass(write, tmp_path, name):
    first, second = two_days(name)
    log, state = write("app.log", first[: len(first) // 2]), ("--state", tmp_path / "state.sift")
    counted(name, log, *state, status=None)
    rotated = write("app.log.1.gz", gzip.compress(first.encode()))
    log.write_text(second[: len(second) // 3])
    counted(name, log, *state, status=None)
    log.write_text(second)
    for _ in range(2):
        assert counted(name, log, *state) == counted(name, rotated, log)


@each_format
def test_since_and_until_share_out_the_records(write, name):
    path = write("saved", FORMATS[name].text)
    times = [row["_time"] for row in records(*arguments(name), path, "--show", "_time")]
    dated = sorted(time for time in times if time is not None)
    moment = int(dated[len(dated) // 2]) if dated else 1_800_000_000
    for option, wanted in [("--since", lambda time: time >= moment), ("--until", lambda time: time < moment)]:
        result = run("records", *arguments(name), path, "--show", "_time", option, moment, "-o", "jsonl", status=None)
        assert len(result.out.splitlines()) == len(list(filter(wanted, dated)))
        assert ("no time" in result.err) == (len(dated) < len(times))


@each_format
def test_a_line_past_the_limit_is_counted_and_reading_goes_on(write, name):
    text = FORMATS[name].text
    at = text.index("\n", len(text) * 2 // 3) + 1 if name != "tsv" else text.rindex("\n", 0, -1) + 1
    parts = [gzip.compress(text[:at].encode()), gzip.compress(b"x" * (1 << 20)) * 65]
    path = write("saved", b"".join([*parts, gzip.compress(("\n" + text[at:]).encode())]))
    result = document("records", *arguments(name), "-F", name, path, "--show", "_line", status=None)
    assert result["input"]["lines"] == text.count("\n") + 1 and result["input"]["failed"] >= 1
    assert any("longer than 64 MiB" in warning for warning in result["warnings"])
    lost = len(records(*arguments(name), write("clean", text))) - len(result["tables"]["records"])
    assert lost <= (20 if name == "htcondor-ad" else 1)  # those of the block that holds the line


@each_format
def test_detection_can_be_explained(write, name):
    assert document("explain", write("saved", FORMATS[name].text))["facts"]["format"] == name


BINARY = {"dvm": SAMPLES / "allops-4.sts.gz+", "rlog": SAMPLES / "trace" / "log0.irlog"}


@pytest.mark.parametrize("name", BINARY)
def test_a_binary_format_in_two_members_and_in_a_cut_archive(write, name):
    content = BINARY[name].read_bytes()
    members = gzip.compress(content[:1000]) + gzip.compress(content[1000:])
    assert counted(name, write("whole", members)) == counted(name, BINARY[name])
    for cut in (4, 200):
        assert "ends early" in run(write("cut", members[:-cut]), status=2).err


REPORTS = {
    **{report: [SAMPLES / "access.log"] for report in ("top", "notable", "records", "timeline", "patterns")},
    "diff": [SAMPLES / "access.log", SAMPLES / "access.log"],
    "jobs": [SAMPLES / "job-logs"],
    "efficiency": [SAMPLES / "sacct.txt"],
    "placement": [SAMPLES / "placement.log"],
    "intervals": [BINARY["dvm"]],
    "profile": [SAMPLES / "trace"],
    "messages": [SAMPLES / "trace"],
}


@pytest.mark.parametrize("report", REPORTS)
def test_every_report_has_machine_output(report):
    def printed(output):
        return run(report, *REPORTS[report], "-o", output).out

    rows = json.loads(printed("json"), parse_constant=pytest.fail)["tables"][report]
    assert [json.loads(line, parse_constant=pytest.fail) for line in printed("jsonl").splitlines()] == rows
    table = list(csv.reader(io.StringIO(printed("csv")), strict=True))
    assert len(table) == len(rows) + 1 and len({len(row) for row in table}) == 1
