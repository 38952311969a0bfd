"""HTCondor's event logs, job ads and daemon logs."""

import json
from xml.sax.saxutils import escape

import pytest
from conftest import SAMPLES, assert_like, document, records, run

MIB = 2**20
USAGE = "Usr 1 00:00:10, Sys 0 00:01:00"
HEADINGS = "\tPartitionable Resources :    Usage  Request Allocated Assigned\n"


def event(code, minute, body="", job="007.000"):
    return f"{code:03} ({job}.000) 2027-01-04 10:{minute:02}:00 Text\n{body}...\n"


def ending(rows="", how="(1) Normal termination (return value 0)"):
    return (
        f"\t{how}\n\t\t{USAGE}  -  Run Remote Usage\n\t\tUsr 9 00:00:00, Sys 9 00:00:00  -  Total Remote Usage\n{rows}"
    )


def test_a_job_that_is_evicted_held_and_run_again():
    log = event(0, 0, "    DAG Node: fit\n") + event(1, 1) + event(6, 2, "\t900  -  MemoryUsage of job (MB)\n")
    log += event(12, 3, "\tover the limit\n\tCode 34 Subcode 2\n") + event(4, 3, ending(how="(0) CPU times"))
    assert_like(records(stdin=log), [{"status": "held", "state": "pending", "status_text": "over the limit"}])
    log += event(13, 4) + event(1, 5) + event(16, 6, "\t(1) Normal termination (return value 9)\n")
    log += event(5, 9, ending(how="(0) Abnormal termination (signal 11)")) + event(9, 10)
    expected = {"id": "7.0", "name": "fit", "status": "completed", "state": "failed", "signal": 11, "exit_code": None}
    expected |= {"wait_s": 60, "wall_s": 360, "last_wall_s": 240, "cpu_s": 2 * 86470, "mem_used": 900 * MIB}
    assert_like(records(stdin=log), [expected | {"starts": 2, "evictions": 1, "holds": 1, "hold_code": 34}])


@pytest.mark.parametrize(
    ("cells", "used", "asked", "given"),
    [
        ("       56      128       256", 56, 128, 256),
        ("               128       256", None, 128, 256),
        ("       56                256", 56, None, 256),
        ("    56", 56, None, None),
        ('                         256 "a"', None, None, 256),
        (" 12345678901 12345678902 12345678903", 12345678901, 12345678902, 12345678903),
    ],
)
def test_blank_cells(cells, used, asked, given):
    rows = f"{HEADINGS}\t   Gpus (Average)       :     0.93        2         2\n\t   Memory (MB)          :{cells}\n"
    rows += "\n\tJob terminated of its own accord at 2027-01-04T10:09:00Z.\n"
    expected = {"mem_used": used and used * MIB, "mem_req": asked and asked * MIB, "memory_allocated_mb": given}
    assert_like(records(stdin=event(5, 9, ending(rows))), [expected])


@pytest.mark.parametrize("torn", ["006 (007.000.000) 2027-01-04 10:02:00 Text\n" + end for end in ("", "\t99  -  Mem")])
def test_a_torn_event_costs_only_itself(torn):
    log = event(1, 1) + torn + event(5, 9, ending())
    assert_like(records(stdin=log), [{"state": "completed", "mem_used": None, "wall_s": 480}])
    assert "standard input:3: an event has no end" in run(stdin=log).err


def test_a_log_that_starts_in_mid_event():
    report = document(stdin="\t0  -  Run Bytes Sent By Job\n...\n" + event(0, 0))
    assert (report["format"], report["facts"]["jobs"], report["input"]["failed"]) == ("htcondor-events", 1, 1)


@pytest.mark.parametrize(
    "stamp", ["2027-01-04 10:00:00.380Z", "01/04 10:00:00.380Z", "01/04 11:00:00", "2027-01-04 11:00:00"]
)
def test_stamps(stamp):
    log = f"000 (001.000.000) {stamp} Job submitted\n...\n"
    assert_like(records("--zone", "Europe/Paris", "--year", 2027, stdin=log), [{"submit": 1799056800}])


def as_xml(ad):
    tags = {name: "s" if isinstance(value, str) else "i" for name, value in ad.items()}
    lines = (f'    <a n="{name}"><{tag}>{escape(str(ad[name]))}</{tag}></a>\n' for name, tag in tags.items())
    return f"<c>\n{''.join(lines)}</c>\n"


@pytest.mark.parametrize(
    "spell", [as_xml, lambda ad: json.dumps(ad, indent=2) + "\n", lambda ad: json.dumps(ad) + "\n"]
)
def test_events_as_ads(spell):
    bodies = [
        (1, {}),
        (6, {"MemoryUsage": 70}),
        (12, {"HoldReason": "a <b> & c", "HoldReasonCode": 1}),
        (5, {"ReturnValue": 3, "RunRemoteUsage": USAGE, "MemoryUsage": 50, "RequestMemory": 128, "Cpus": 2}),
    ]
    ads = [
        {"EventTypeNumber": code, "Cluster": 7, "Proc": 0, "EventTime": f"2027-01-04T10:0{i}:00.5", **body}
        for i, (code, body) in enumerate(bodies)
    ]
    log = "".join(map(spell, ads))
    expected = {
        "exit_code": 3,
        "wall_s": 120,
        "cpu_s": 86470,
        "mem_used": 70 * MIB,
        "cpus": 2,
        "hold_reason": "a <b> & c",
    }
    assert_like(records("--chunk-size", 64, stdin=log), [expected])
    assert len(records("--from", "incomplete_event", stdin=log[:-12])) == 1


AD = {"ClusterId": 7, "ProcId": 1, "Owner": 'a"b', "JobStatus": 4, "ExitBySignal": True, "ExitSignal": 9, "ExitCode": 0}
AD |= {"requestmemory": 100, "RemoteUserCpu": 5.5, "RemoteSysCpu": 1, "User": "x@y", "Name": "other"}
LONG = "".join(f"{name} = {json.dumps(value)}\n" for name, value in AD.items())
NESTED = {**AD, "ToE": {"Who": "itself"}, "MemoryUsage": "/Expr(ResidentSetSize / 1024)/"}


@pytest.mark.parametrize(
    "text",
    [
        f"{LONG}*** Offset = 0\n" * 2,
        f"{LONG}*** Offset = 0\n".replace("\n", "\r\n") * 2,
        f"{LONG}\n{LONG}",
        f"\n\n-- Schedd: ap1 : <192.0.2.1:9618?a=b>\n{LONG}\n{LONG}\n",
        f"[\n{json.dumps(NESTED, indent=2)}\n,\n{json.dumps(NESTED, indent=2)}\n]\n",
        json.dumps([NESTED] * 2, indent=2),
        f"{json.dumps(NESTED)}\n" * 2,
        f"{LONG}StatsLifetime = 5\nDaemonStartTime = 1\n\n" * 2,
    ],
)
def test_job_ads(text):
    expected = {"id": "7.1", "user": 'a"b', "name": None, "state": "failed", "signal": 9, "exit_code": None}
    expected |= {"mem_req": 100 * MIB, "mem_used": None, "cpu_s": 6.5}
    assert_like(records("--chunk-size", 64, "-j", 3, stdin=text), [expected] * 2)
    assert not run(stdin=text).err


def test_ads_that_cannot_be_used():
    assert "standard input:14: an ad has no end" in run(stdin=f"{LONG}***\n{LONG}").err
    assert "not a job's ad" in run(stdin=f"{LONG}\nJobStatus = 1\n").err
    assert "epoch" in run("-F", "htcondor-history", stdin=f"{LONG}*** EPOCH ClusterId=7\n", status=2).err


@pytest.mark.parametrize("stamp", ["01/04/27 10:00:00", "1/4 10:00:00", "2027-01-04 10:00:00 ", "1799056800"])
def test_daemon_log(stamp):
    log = f"{stamp} (pid:9) ** condor_schedd (CONDOR_SCHEDD) STARTING UP\n\tmore\n"
    log += f"{stamp} (pid:9) (D_ALWAYS:2) Shadow pid 5 for job 6.0 reports job exit reason 100.\n"
    first = {"time": 1799056800, "event": "daemon_start", "daemon": "condor_schedd"}
    second = {"category": "D_ALWAYS:2", "event": "job_exit", "job": "6.0", "code": 100, "meaning": "exited"}
    assert_like(records("--year", 2027, stdin=log), [first, second])
    assert_like(document(stdin=log)["facts"], {"daemon_starts": 1, "job_exit_reasons": {"100": 1}})


def test_a_job_that_spans_rotations_counts_once(write, tmp_path):
    whole = SAMPLES / "condor-events.log"
    events = [event + "...\n" for event in whole.read_text().split("...\n")[:-1]]
    third = len(events) // 3
    write("logs/EventLog.2", "".join(events[:third]))
    write("logs/EventLog.1", "".join(events[third : 2 * third]))
    write("logs/EventLog", "".join(events[2 * third :]))

    def jobs(path):
        return {job["id"]: {**job, "status_line": None} for job in records(path, "--from", "job")}

    assert jobs(tmp_path / "logs") == jobs(whole) and len(records(tmp_path / "logs")) == len(jobs(whole))
    write("logs/other.log", whole.read_text())
    assert jobs(tmp_path / "logs") == jobs(whole) and len(records(tmp_path / "logs")) == len(jobs(whole))


LIFE = [event(0, 0), event(1, 1), event(12, 2), event(13, 3), event(1, 4), event(5, 9, ending())]


@pytest.mark.parametrize("last", [6, 5, 3])
@pytest.mark.parametrize("part", [slice(None), slice(2), slice(2, None), slice(1)], ids=str)
@pytest.mark.parametrize("order", [1, -1])
def test_a_job_in_two_logs_is_told_by_the_one_that_knows_more(write, last, part, order):
    logs = [write("user.log", "".join(LIFE[:last])), write("EventLog", "".join(LIFE[:last][part]))]
    (expected,) = records(logs[0])
    assert_like(records(*logs[::order]), [{name: expected[name] for name in expected.keys() - {"status_line"}}])


@pytest.mark.parametrize("first", [LIFE, LIFE[:2]], ids=["ended", "lost"])
def test_an_id_that_one_log_uses_again_is_another_job(first):
    log = (
        "".join(first)
        + event(0, 20)
        + event(1, 21)
        + event(5, 29, ending(how="(1) Normal termination (return value 3)"))
    )
    assert sorted(job["exit_code"] or 0 for job in records(stdin=log)) == [0, 3]
    assert len(records(stdin="".join(LIFE) * 2)) == 1


def test_two_schedds_may_use_one_id(write):
    logs = write("a.log", event(0, 0) + event(5, 9, ending())), write("b.log", event(0, 1) + event(5, 8, ending()))
    assert document(*logs)["facts"]["jobs"] == 2 and not run(*logs).err
