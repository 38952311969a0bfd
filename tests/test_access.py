"""Access logs."""

import json
from collections import Counter

import pytest
from conftest import CORPUS, assert_like, corpus_files, document, needs_corpus, records, run

TAIL = '[02/Jan/2027:07:40:35 +0100] "GET / HTTP/1.1" 200 5'


@pytest.mark.parametrize("path", corpus_files("general/access/*"))
def test_corpus(path):
    expected = json.loads((CORPUS / "general/expected.json").read_text())[f"access/{path.name}"]
    totals, got = expected["totals"], records(path)
    assert_like(got[: len(expected["records"])], expected["records"])
    assert Counter(row["method"] or "(none)" for row in got) == totals["by_method"]
    assert Counter(str(row["status"]) for row in got) == totals["by_status"]
    show = (
        "count as records, sum(bytes) as bytes, distinct(client) as clients, min(time) as earliest, max(time) as latest"
    )
    summary = document(path, "--show", show)
    assert_like(totals, summary["tables"]["top"][0])
    assert summary["input"]["failed"] == len(totals["unparsed_lines"])
    assert all(f"{path}:{line}:" in run(path).err for line in totals["unparsed_lines"])
    for field in ("client", "target"):
        top = document(path, "--by", field, "--limit", 3)["tables"]["top"]
        assert {row[field]: row["count"] for row in top} == totals[f"top_{field}s"]


@needs_corpus
def test_pitfalls():
    odd = records(CORPUS / "pitfalls/access-odd-requests.log")
    assert_like(odd, [{"target": "/find?q=two words"}, {"status": 400, "method": None}, {"bytes": 1000}])
    assert_like(records(CORPUS / "pitfalls/access-no-client.log"), [{"client": None, "bytes": 0}, {"bytes": 500}])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"192.0.2.1, 10.0.0.1, 10.0.0.2 - - {TAIL}", {"client": "192.0.2.1", "user": None, "vhost": None}),
        (f"host.example.org - Ada Example {TAIL}", {"client": "host.example.org", "user": "Ada Example"}),
        (f"a.example.org:443 ::1 - ada {TAIL}", {"vhost": "a.example.org:443", "client": "::1", "user": "ada"}),
        (f"192.0.2.1:80 192.0.2.7 - - {TAIL}", {"vhost": "192.0.2.1:80", "client": "192.0.2.7"}),
        (f"192.0.2.1:80 - - - {TAIL}", {"vhost": "192.0.2.1:80", "client": None, "user": None}),
        (f'::1 - "" {TAIL}', {"client": "::1", "user": ""}),
        (f'::1 - - {TAIL} 0.004 "extra"', {"bytes": 5, "referer": None}),
        (f'::1 - - {TAIL} "" "a\\x22b\\\\" 7 "x"', {"referer": "", "user_agent": 'a"b\\'}),
        (f"::1 - - {TAIL.replace('/ HTTP/1.1', '/a H')}", {"target": "/a H", "protocol": None}),
        (f"::1 - - {TAIL.replace('GET / HTTP/1.1', '')}", {"request": "", "method": None, "target": None}),
    ],
)
def test_variants(line, expected):
    assert_like(records(stdin=line), [expected])


@pytest.mark.parametrize("cut", [' "http://a', ' "-" "curl/8', ' "-" "a\\"'])
def test_a_line_cut_inside_quotes_fails(cut):
    assert document(stdin=f"::1 - - {TAIL}\n::1 - - {TAIL}{cut}\n")["input"]["failed"] == 1


@pytest.mark.parametrize(
    ("written", "target"),
    [("GET  /a HTTP/1.1", "/a"), ("GET /a b HTTP/1.1", "/a b"), (f"GET /{'é' * 70} HTTP/1.1", "/" + "é" * 70)],
)
def test_a_request_is_kept_as_written(written, target):
    line = f'192.0.2.1 - - [02/Jan/2027:07:40:35 +0100] "{written}" 200 5 "-" "x HTTP/1.0"\n'
    (found,) = records("-F", "access", stdin=line)
    assert (found["request"], found["target"], found["protocol"]) == (written, target, "HTTP/1.1")
