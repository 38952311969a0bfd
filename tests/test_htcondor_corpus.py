"""The corpus of HTCondor's event logs, histories and daemon logs."""

import json
from collections import Counter
from datetime import datetime, timezone

import pytest
from conftest import assert_like, corpus_files, document, records

RENAMED = {"job": "id", "owner": "user", "first_start": "start", "exit_signal": "signal"}
IN_BYTES = {"memory_used_mb": "mem_used", "memory_requested_mb": "mem_req"}


def as_job(expected):
    job = {}
    for name, value in expected.items():
        if name in IN_BYTES:
            job[IN_BYTES[name]] = value and value * 2**20
        elif name in ("submit", "first_start", "end") and isinstance(value, str):
            job[RENAMED.get(name, name)] = int(datetime.fromisoformat(value).replace(tzinfo=timezone.utc).timestamp())
        else:
            job[RENAMED.get(name, name)] = value
    return job


def load(path):
    return path.with_name(path.name.removesuffix(".expected.json")), json.loads(path.read_text())


def check_jobs(log, options, expected, name):
    jobs = records(log, *options)
    assert len(jobs) == len(expected["jobs"])
    assert_like({job["id"]: job for job in jobs}, {job["job"]: as_job(job) for job in expected["jobs"]})
    assert all(job["cpus"] == job["cpus_requested"] for job in jobs)
    assert records(log, *options, "--chunk-size", 64, "-j", 3) == jobs
    if jobs:
        report = document(*options, stdin=log.read_bytes())
        assert (report["report"], report["format"], report["input"]["failed"]) == ("jobs", name, 0)
        assert report["facts"]["jobs"] == len(jobs)


@pytest.mark.parametrize("path", corpus_files("htcondor/eventlogs/*/*.expected.json"))
def test_event_logs(path):
    log, expected = load(path)
    options = ["--year", expected["first_year"]] if expected["first_year"] else []
    check_jobs(log, options, expected, "htcondor-events")
    events = records(log, *options, "--from", "event")
    assert Counter(f"{event['code']:03}" for event in events) == expected["events_by_code"]
    assert len(records(log, "--from", "incomplete_event")) == expected["incomplete_events"]


@pytest.mark.parametrize("path", corpus_files("htcondor/history/*/*.expected.json"))
def test_histories(path):
    log, expected = load(path)
    check_jobs(log, [], expected, "htcondor-history")
    assert len(records(log, "--from", "incomplete_ad")) == expected["incomplete_ads"]


@pytest.mark.parametrize("path", corpus_files("htcondor/daemonlogs/*/*.expected.json"))
def test_daemon_logs(path):
    log, expected = load(path)
    report = document(stdin=log.read_bytes())
    assert_like(report["input"], {"lines": expected["lines"], "records": expected["records"], "failed": 0})
    assert_like(report["facts"], {name: value for name, value in expected.items() if name not in ("lines", "records")})
    assert document(log, "--chunk-size", 64, "-j", 3) == report
