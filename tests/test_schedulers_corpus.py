"""Every scheduler's corpus gives its expected records and totals."""

import json
from collections import Counter

import pytest
from conftest import CORPUS, assert_like, document, needs_corpus, records

EXPECTED_PATH = CORPUS / "accounting" / "expected.json"
EXPECTED = json.loads(EXPECTED_PATH.read_text()) if EXPECTED_PATH.exists() else {}

PITFALLS = {
    "sacct-bar-in-name.txt": [
        dict(id="501", name="zcat in.gz | grep hit | wc", user="ada", state="cancelled", wall_s=600, cpu_eff=0.5),
        dict(id="502"),
    ],
    "sacct-newline-in-field.txt": [dict(id="610", wall_s=120, cpus=4, cpu_s=360, cpu_eff=0.75), dict(state="failed")],
    "sacct-many-tasks.txt": [dict(mem_used=12884901888, mem_req=17179869184, mem_eff=0.75, cpu_s=720, cpu_eff=0.9)],
    "sacct-reqmem-spellings.txt": [dict(mem_req=size) for size in (16777216000, 8589934592, None, 1610612736)],
    "sacct-question-mark.txt": [dict(mem_used=2097152, wall_s=72000), dict(mem_used=None, wall_s=90000)],
    "ge-milliseconds.acct": [
        dict(start=1799056860, wall_s=120),
        dict(start=1799060460.5, end=1799060580.75, wall_s=120.25),
    ],
}


def arguments_for(name):
    options = EXPECTED[name].get("options", {})
    return [CORPUS / "accounting" / name, *(word for key, value in options.items() for word in (f"--{key}", value))]


@pytest.mark.parametrize("name", EXPECTED)
def test_records_and_totals(name):
    expected, jobs = EXPECTED[name], records(*arguments_for(name))
    first = jobs[: expected.get("records_are_first")]
    assert_like(first, expected["records"], rel=1e-15, abs_tol=1e-6)
    assert Counter(job["state"] for job in jobs) == expected["totals"]["by_state"]
    assert records(*arguments_for(name), "--chunk-size", 64, "-j", 3) == jobs

    show = "count as jobs, sum(wall_s) or 0 as wall_s, sum(cpu_s) as cpu_s, sum(cpus * wall_s) or 0 as core_s"
    result = document("top", "--show", f"{show}, distinct(user) as users", *arguments_for(name))
    totals = {key: value for key, value in expected["totals"].items() if key != "by_state"}
    assert_like(result, {"format": expected["format"], "input": {"failed": 0}, "tables": {"top": [totals]}})


@needs_corpus
@pytest.mark.parametrize("name", PITFALLS)
def test_pitfalls(name):
    assert_like(records(CORPUS / "pitfalls" / name, "--strict"), PITFALLS[name])
