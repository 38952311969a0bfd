"""The other schedulers' formats, and several in one run."""

import json
import shutil

import pytest
from conftest import DATA, SAMPLES, assert_like, document, records, run, top
from scheduler_support import ACCOUNTING, GIB, grid_row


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


def grid_task(**changes):
    return grid_row(pe="mpi", cpu=100, task="1.n2", **changes)


@pytest.mark.parametrize("early", range(3))
@pytest.mark.parametrize("other_jobs", [0, 1000])
def test_gridengine_tasks_add_to_their_own_run(early, other_jobs):
    text = grid_row(job=2, pe="smp") * other_jobs + grid_task(job=3) + grid_row(job=3, pe="mpi")
    text += grid_task() * early + grid_row(pe="mpi", failed=25, code=99) + grid_task() * (2 - early)
    text += grid_task(later=200) + grid_row(job=4, pe="mpi", later=5000)
    text += grid_row(pe="mpi", later=200) + grid_task(later=200) * 2
    assert [job["cpu_s"] for job in records("--chunk-size", 64, "-j", 3, stdin=text)[-4:]] == [110, 210, 10, 310]
    assert [job["cpu_s"] for job in records("--where", 'ok and id == "1"', stdin=text)] == [310]
    assert not run(stdin=text).err
    assert "CPU time is left out: 5, 100 s" in run(stdin=text + grid_task(job=5)).err


def test_a_gridengine_task_may_come_in_a_later_run(write, tmp_path):
    path, options = write("accounting", grid_task() + grid_row(pe="mpi")), ["--show", "count, sum(cpu_s) as cpu_s"]
    options += ["--state", tmp_path / "state.sift"]
    assert top(path, *options) == [{"count": 1, "cpu_s": 110}]
    with path.open("a") as growing:
        growing.write(grid_task())
    assert top(path, *options) == [{"count": 1, "cpu_s": 210}]


def test_a_gridengine_job_that_waits_for_its_tasks_keeps_every_field():
    colons = grid_row(pe="mpi", failed=100, code=137, category="-l h_rt=600,h_vmem=1G")
    block = (
        (DATA / "samples" / "qacct.txt").read_text().split("=" * 62)[3].replace("granted_pe   NONE", "granted_pe mpi")
    )
    qacct = "=" * 62 + block
    for job, task in [(colons, grid_task()), (qacct, qacct + "pe_taskid    1.n2\ncpu 100s\n")]:
        (alone,) = records(stdin=job)
        cpu_s = alone["cpu_s"] + 100
        assert_like(
            records(stdin=job + task), [alone | dict(cpu_s=cpu_s, cpu_eff=cpu_s / (alone["wall_s"] * alone["cpus"]))]
        )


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
    result = document(report, *ACCOUNTING)
    assert result["facts"]["jobs"] == 18 + 20 + 11 + 1
    assert result["format"] == "gridengine-accounting, lsf-job, slurm-jobcomp, slurm-sacct"


def test_a_mixed_folder_is_not_read_as_one_format(tmp_path):
    for path in [*ACCOUNTING, SAMPLES / "access.log"]:
        shutil.copy(path, tmp_path)
    result = document("jobs", tmp_path)
    assert_like(result, {"facts": {"jobs": 50}, "input": {"failed": 0, "skipped": 1}})
    assert "-F access" in result["warnings"][0]
    unasked = document(tmp_path)
    assert unasked["input"]["failed"] == 0 and "add -F" in unasked["warnings"][0]
