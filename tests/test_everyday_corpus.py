"""The corpus of syslog, JSON Lines, logfmt, CSV and TSV files."""

import json

import pytest
from conftest import CORPUS, assert_like, corpus_files, document, needs_corpus, records

FILES = [path for kind in ("syslog", "jsonl", "logfmt", "csv") for path in corpus_files(f"general/{kind}/*")]


@pytest.mark.parametrize("path", FILES)
def test_corpus(path):
    expected = json.loads((CORPUS / "general/expected.json").read_text())[f"{path.parent.name}/{path.name}"]
    given = expected.get("options", {})
    options = ["--year", given["year"]] if "year" in given else []
    options += ["--zone", f"Etc/GMT{-given['utc_offset'] // 3600:+}"] if "utc_offset" in given else []
    got = records(path, *options)
    assert got[: len(expected["records"])] == expected["records"]
    assert len(got) == expected["totals"]["records"]
    assert records(path, *options, "--chunk-size", 64, "-j", 3) == got
    piped = document(*options, stdin=path.read_bytes())
    assert (piped["format"], piped["input"]["failed"]) == (expected["format"], 0)
    if "by_app" in expected["totals"]:
        assert {row["app"]: row["count"] for row in piped["tables"]["top"]} == expected["totals"]["by_app"]


@pytest.mark.parametrize("path", corpus_files("general/json-conformance/*"))
def test_json_conformance(path):
    assert records(path) == [json.loads((CORPUS / "general/json-conformance-expected.json").read_text())[path.name]]


@needs_corpus
def test_syslog_pitfalls():
    turning = records(CORPUS / "pitfalls/syslog-new-year.log", "--year", 2026)
    assert [row["time"] for row in turning] == [1798761590, 1798761605, 1798761598, 1798761610]
    took = document(
        CORPUS / "pitfalls/syslog-bad-utf8.log", "--show", r'count, sum(capture(message, "took (\d+)")) as s'
    )
    assert took["tables"]["top"] == [{"count": 4, "s": 10}]
    assert_like(records(CORPUS / "pitfalls/syslog-leading-nuls.log"), [{"time": 1799056800}, {"message": "second"}])


@needs_corpus
def test_json_and_csv_pitfalls():
    sums = document(CORPUS / "pitfalls/jsonl-big-integers.jsonl", "--by", "id", "--show", "sum(n) as n")["tables"][
        "top"
    ]
    assert {row["id"]: row["n"] for row in sums} == {2**53 + 1: 5, 2**53: 2, 2**63 - 1: 3}
    hours = document(CORPUS / "pitfalls/csv-bom-quoted-header.csv", "--by", "user", "--show", "sum(hours) as hours")
    assert hours["tables"]["top"] == [{"user": "ada", "hours": 5.5}, {"user": "ben", "hours": 2}]
