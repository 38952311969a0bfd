"""The other schedulers' formats, several in one run, and the efficiency report."""

import json
import shutil

import pytest
from conftest import SAMPLES, assert_like, document, records, run

GIB = 1 << 30
ALL = [SAMPLES / name for name in ("sacct.txt", "jobcomp.log", "gridengine-accounting", "lsf-job.out")]


def grid_row(job=1, failed=0, code=0, pe="NONE", cpu=10, category="NONE", task="NONE", more=":0:0"):
    return (
        f"all.q:n1:lab:ada:fit:{job}:sge:0:1799056800:1799056860000:1799056980000000:{failed}:{code}:120:8:2:1024"
        f"{':0' * 14}:NONE:physics:{pe}:2:0:{cpu}:1.5:0.1:{category}:0.000000:{task}:{GIB}{more}\n"
    )


def pbs_line(text, kind="E", job="12.srv", day="01/04/2027"):
    return f"{day} 09:10:02;{kind};{job};user=ada ctime=1799053000 start=1799053200 end=1799053802 {text}\n"


def test_jobcomp_cuts_at_the_keys_that_follow():
    line = (SAMPLES / "jobcomp.log").read_text().splitlines(keepends=True)[0]
    tricky = line.replace("sort | uniq", "x JobState=FAILED y").replace("/srv/home/cho", "/a Account=b")
    old = line[: line.index(" ReservationName")] + " \n"
    expected = [dict(name="x JobState=FAILED y", state="completed", account="physics"), dict(wall_s=3, exit_code=None)]
    assert_like(records("--strict", stdin=tricky + old), expected)
    for cut in (line[:60], line[:-40], line[:-40] + "\n"):
        assert document(stdin=line + cut + line)["input"]["failed"] == 1


@pytest.mark.parametrize("more", ["", ":0:0", ":0:0:NONE:NONE:0:0:login:NONE:qsub -l h_rt=1:00:00"])
@pytest.mark.parametrize(
    ("category", "expected"),
    [
        ("-l h_rt=1:00:00,h_vmem=1G -binding linear:2:0,0", dict(time_limit_s=3600, mem_req=2 * GIB, mem_eff=0.5)),
        ("-l mem_free=1m,s_vmem=4G,h_rt=0:10:00", dict(time_limit_s=600, mem_req=2_000_000, mem_eff=0.524288)),
        ("-l h_rt=INFINITY,h_vmem=INFINITY,gpu_mem_free=1G", dict(time_limit_s=None, mem_req=None)),
    ],
)
def test_gridengine_requests(category, expected, more):
    jobs = records("--strict", stdin=grid_row(category=category, more=more))
    assert_like(jobs, [dict(expected, vmem_used=GIB, submit=1799056800, start=1799056860, end=1799056980)])


def test_gridengine_tasks_add_to_their_own_run():
    task = grid_row(pe="mpi", cpu=100, task="1.n2")
    text = task + grid_row(job=2) + task + grid_row(pe="mpi", failed=25, code=99) + task + grid_row(pe="mpi")
    assert [job["cpu_s"] for job in records("--chunk-size", 64, "-j", 3, stdin=text)] == [10, 210, 110]
    assert [job["cpu_s"] for job in records("--where", "ok", stdin=text)] == [10, 110]
    assert "CPU time is left out" in run(stdin=text + task).err


def test_gridengine_json_among_colon_rows():
    job = dict(
        job_number=3, qname="q", slots=1, start_time=1799056860000000, failed=100, exit_status=137, deleted_by="ada"
    )
    text = grid_row() + json.dumps(job | {"usage": {"rusage": {"ru_wallclock": 5, "ru_maxrss": 2}}}) + "\n"
    assert_like(records("--strict", stdin=text)[1], dict(id="3", state="cancelled", signal=9, wall_s=5, mem_used=2048))
    assert document(stdin=text + text[:70] + "\n" + text[:70] + text)["input"]["failed"] == 2


def test_qacct_from_univa():
    block = "=" * 62 + "\nqname  q\njobnumber  5\ntaskid  2\nstart_time  12/19/2017 11:26:55.707\nslots  1\n"
    rest = (
        "failed  100 : assumedly after job\ndeleted_by  ada@h\nexit_status  137\nru_wallclock  10.250\nru_maxrss  4\n"
    )
    text = block + rest + "cpu  1.5\nmaxvmem  1.500G\n"
    expected = dict(id="5.2", start=1513682815.707, state="cancelled", wall_s=10.25, mem_used=4096, vmem_used=3 << 29)
    assert_like(records("--strict", stdin=text), [expected])
    assert "cut short" in run(stdin=text + block).err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Exit_status=-27", dict(state="oom", exit_code=None, signal=None, wall_s=602)),
        ("Exit_status=-29", dict(state="timeout")),
        ("Exit_status=-11", dict(state="failed")),
        ("Exit_status=255 jobname='say \"a;E;b\" c=d'", dict(exit_code=255, name='say "a;E;b" c=d')),
        ("exec_host=n1/0-3,7+n2/0*13+n1/9 Resource_List.ncpus=1", dict(cpus=19, nodes=2, state="unknown")),
        ("exec_host=n1/0*0 exec_vnode=(n1:ncpus=48) Resource_List.ncpus=48", dict(cpus=48, nodes=1)),
    ],
)
def test_pbs_values(text, expected):
    assert_like(records("--strict", stdin=pbs_line(text)), [expected])


def test_pbs_deletions():
    deleted = pbs_line("", "D", "7[].srv") + pbs_line("", "D", "8.srv", "01/04/2025") + pbs_line("", "d", "9.srv")
    ended = "".join(pbs_line("Exit_status=271", job=job) for job in ("7[3].srv", "8.srv", "9.srv"))
    assert [job["state"] for job in records("--strict", stdin=deleted + ended)] == ["cancelled", "failed", "failed"]


def test_pbs_deletion_just_before_midnight(write, tmp_path):
    write("days/20270103", pbs_line("", "D", day="01/03/2027").replace("09:10:02", "23:59:58"))
    write("days/20270104", pbs_line("Exit_status=271").replace("09:10:02", "00:00:08"))
    assert [job["state"] for job in records("-j", 2, tmp_path / "days")] == ["cancelled"]
    assert "another shard may have its deletion" in run(tmp_path / "days", "--shard", "1/1").err


def test_pbs_damage_is_counted():
    line = pbs_line("Exit_status=0")
    text = line + line[:50] + "\n" + line[:50] + line + pbs_line('account="open') + "noise\n"
    assert_like(document(stdin=text)["input"], dict(records=1, failed=4))


def test_lsf_ignores_the_script_and_the_output():
    report = (SAMPLES / "lsf-job.out").read_text()
    decoys = "Sender: LSF System <x>\nStarted at Mon Jan  4 00:00:00 2027\nTERM_OWNER: x\n    CPU time : 1 sec.\n"
    script = f"{decoys}The output (if any) follows:\n{'-' * 60}\n./align"
    noisy = report.replace("./align", script) + decoys.split("\n", 1)[1]
    clean, *others = records(stdin=report + noisy + report)
    assert_like(clean, dict(state="oom", status="TERM_MEMLIMIT", cpu_s=2101.5, start=1799053260))
    assert [job | {"status_line": 0} for job in others] == [clean | {"status_line": 0}] * 2


def test_lsf_report_after_long_output(write):
    path = write("logs/job.out", "iteration done\n" * 20000 + (SAMPLES / "lsf-job.out").read_text())
    assert_like(document(path.parent), {"format": "lsf-job", "facts": {"failed": 1}})


def test_lsf_report_that_is_cut_short():
    report = (SAMPLES / "lsf-job.out").read_text()
    result = document(stdin=report[: report.index("./align")] + report)
    assert result["facts"]["jobs"] == 2 and "stops before" in result["warnings"][0]


@pytest.mark.parametrize("report", ["jobs", "efficiency"])
def test_schedulers_in_one_run(report):
    result = document(report, *ALL)
    assert result["facts"]["jobs"] == 18 + 20 + 11 + 1
    assert result["format"] == "gridengine-accounting, lsf-job, slurm-jobcomp, slurm-sacct"


def test_a_mixed_folder_is_not_read_as_one_format(tmp_path):
    for path in [*ALL, SAMPLES / "access.log"]:
        shutil.copy(path, tmp_path)
    result = document("jobs", tmp_path)
    assert_like(result, {"facts": {"jobs": 50}, "input": {"failed": 0, "skipped": 1}})
    assert "-F access" in result["warnings"][0]
    unasked = document(tmp_path)
    assert unasked["input"]["failed"] == 0 and "add -F" in unasked["warnings"][0]


USAGE = """JobID|User|Account|State|AllocCPUS|ElapsedRaw|TotalCPU|ReqMem|MaxRSS
1|ada|lab|COMPLETED|8|3600|02:00:00|16G|4G
2|ada|lab|COMPLETED|1|36000|10:00:00|4G|4G
3|ada|lab|RUNNING|64|90000|00:00:00|500G|
4|ben|lab|OUT_OF_MEMORY|16|3600|01:00:00|10G|2G
5|cho|art|COMPLETED|4|3600||8G|1G
"""


def test_efficiency_is_a_ratio_of_sums_over_the_measured_jobs():
    result = document("efficiency", stdin=USAGE)
    assert_like(result["facts"], dict(jobs=5, cpu_eff=13 / 34, mem_eff=11 / 38, cpu_unknown=2, mem_unknown=1))
    ben = dict(user="ben", idle_core_s=15 * 3600, suggested_mem=12 * GIB, suggested_cpus=None)
    ada = dict(user="ada", jobs=3, cpu_unknown=1, cpu_eff=12 / 18, mem_eff=0.4, idle_gib_hours=12, suggested_cpus=2)
    cho = dict(user="cho", cpu_eff=None, idle_core_s=None, suggested_mem=5 * GIB // 4, suggested_time_s=4500)
    assert_like(result["tables"]["efficiency"], [ben, ada, cho])
    assert [row["user"] for row in result["tables"]["memory"]] == ["ada", "ben", "cho"]


@pytest.mark.parametrize(
    ("options", "column", "expected"),
    [
        (["--by", "account"], "account", ["lab", "art"]),
        (["--by", "cpus > 4 as wide"], "wide", [True, False]),
        (["--sort", "mem_eff asc", "--limit", 2], "user", ["cho", "ben"]),
    ],
)
def test_efficiency_options(options, column, expected):
    assert [row[column] for row in document("efficiency", *options, stdin=USAGE)["tables"]["efficiency"]] == expected


def test_efficiency_holds_virtual_memory_against_a_virtual_request():
    assert document("efficiency", stdin=grid_row(category="-l h_vmem=1G"))["facts"]["mem_eff"] == 0.5


@pytest.mark.parametrize("path", ALL, ids=lambda path: path.name)
def test_efficiency_fits_80_columns(path):
    assert 0 < max(map(len, run("efficiency", path).out.splitlines())) <= 80
