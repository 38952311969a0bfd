"""Inputs that tell of the same jobs."""

import pytest
from conftest import DATA, SAMPLES, document, records, run

SOURCES = [SAMPLES / name for name in ("sacct.txt", "jobcomp.log", "lsf-job.out", "condor-history")]
SOURCES.append(DATA / "samples" / "pbs-accounting")


def dump(jobs):
    return "JobID|State|Start\n" + "".join(f"{job}|COMPLETED|2027-01-04T10:00:00\n" for job in jobs)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
@pytest.mark.parametrize("report", [["jobs"], ["efficiency"], ["top", "--by", "user"], ["timeline"]], ids=str)
def test_a_copy_is_flagged(write, path, report):
    assert f"at least {len(records(path))} record" in run(*report, path, write("copy", path.read_text())).err
    assert not run(*report, path, write("empty", "")).err


def test_gridengine_attempts_that_never_started_are_no_repeats(write):
    path = SAMPLES / "gridengine-accounting"
    started = [job for job in records(path) if job["start"]]
    assert f"at least {len(started)} records" in run(path, write("copy", path.read_text())).err


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu"])
def test_history_and_event_log(write, zone):
    history = write("history", "ClusterId = 7\nProcId = 0\nJobStatus = 1\nQDate = 1799056800\n***\n")
    log = "000 (007.000.000) 2027-01-04 10:00:00 Job submitted\n...\n"
    assert "at least 1 record is counted more than once" in run(write("log", log), history, "--zone", zone).err
    another_schedds = write("other", log.replace("01-04", "03-04"))
    assert not run(another_schedds, history, "--zone", zone).err


def test_one_job_in_two_large_dumps(write, tmp_path):
    first, second = write("first", dump(range(100_000))), write("second", dump(range(99_999, 200_000)))
    assert "at least 1 record is counted" in run(first, second, "--save", tmp_path / "both.sift").err
    assert "at least 1 record is counted" in run(tmp_path / "both.sift").err
    assert not run(first, second, "--where", 'id ~= "99999"').err
    show = "count, min(_file) as first, max(_file) as second"
    found = document("top", "--by", "_identity", "--show", show, "--limit", 1, first, second)["tables"]["top"][0]
    assert (found["count"], found["first"], found["second"]) == (2, str(first), str(second))


def test_past_the_exact_counts_only_a_real_overlap_is_flagged(write):
    first = write("first", dump(range(1_200_000)))
    assert not run("--show", "count", first, write("second", dump([1_200_000]))).err
    assert "about " in run("--show", "count", first, write("second", dump(range(5000)))).err


def test_reruns_are_no_repeats(write):
    runs = "JobID|State\n7|REQUEUED\n7|REQUEUED\n"
    assert not run(write("first", runs), write("second", runs + "7|COMPLETED\n")).err


def test_a_job_in_two_event_logs_counts_once_across_resumed_runs(write, tmp_path):
    log, state = (SAMPLES / "condor-events.log").read_text(), ["--state", tmp_path / "state.sift"]
    middle = log.index("...\n", len(log) // 2) + 4
    logs = write("user.log", log[:middle]), write("EventLog", "\n" + log)
    expected = document(SAMPLES / "condor-events.log")["tables"]["jobs"]
    assert document(*logs, *state)["tables"]["jobs"] == expected
    with logs[0].open("a") as growing:
        growing.write(log[middle:])
    assert document(*logs, *state)["tables"]["jobs"] == expected
