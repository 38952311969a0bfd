"""The gridengine-job format, and the jobs report."""

import gzip
import json
import random
import shutil

import pytest
from conftest import CORPUS, SAMPLES, assert_like, corpus_files, document, needs_corpus, records, run

LOGS = SAMPLES / "job-logs"
TITLE = f"*{'Grid Engine Batch System':^68}*\n"
SLURM_TITLE = f"*{'SLURM Batch System':^62}*\n{'*' * 64}\n"
SLURM_FOOTER = SLURM_TITLE + "Date: 2023-03-14 11:00:00\nJob informations can be found using these commands:\n"


def log(name="a_R1", output="", status=0, footer=""):
    return f"{TITLE}* Jobname:  {name} *\n{output}* Exit status:  {status} *\n{footer}"


def slurm_header(name):
    return f"{SLURM_TITLE}Date: 2023-03-14 10:00:00\nJob name: {name}\nJob id: 7\nUser: ada\nPartition: htc\n"


def job(text, *options):
    (record,) = records("-", *options, stdin=text)
    return record


@pytest.mark.parametrize("path", corpus_files("gridengine-job/*/*"))
def test_corpus_records(path):
    folder = CORPUS / "gridengine-job"
    expected = json.loads((folder / "expected.json").read_text())[str(path.relative_to(folder))]
    assert_like(records(path), expected, abs_tol=1e-6)
    assert_like(records(path, "-F", "gridengine-job", "--chunk-size", 100), expected, abs_tol=1e-6)


@needs_corpus
def test_corpus_campaign():
    expected = json.loads((CORPUS / "gridengine-job/campaign-expected.json").read_text())
    facts = document(CORPUS / "gridengine-job/campaign")["facts"]
    assert_like(facts, expected, abs_tol=1e-3)
    assert facts["by_status"].keys() == expected["by_status"].keys()


def test_the_boxes_fill_the_common_fields():
    (record,) = records(LOGS / "PbAu29_R8214.o5647096")
    expected = {"user": "user01", "account": "P_indra", "queue": "long", "cpus": 1, "exit_code": 0, "signal": None}
    assert_like(record, {**expected, "cpu_s": 1914, "wall_s": 2082, "cpu_eff": 1914 / 2082, "mem_req": 2 << 30})
    assert record["end"] - record["start"] == 2082 and record["submit"] < record["start"]


@pytest.mark.parametrize(
    ("code", "status", "state", "exit_code", "signal"),
    [
        (0, "ok", "completed", 0, None),
        (1, "failed", "failed", 1, None),
        (137, "killed", "failed", None, 9),
        (138, "time_limit", "timeout", None, 10),
        (139, "segfault", "failed", None, 11),
        (152, "cpu_limit", "timeout", None, 24),
        (153, "file_size_limit", "failed", None, 25),
        (255, "failed", "failed", 255, None),
    ],
)
def test_exit_statuses(code, status, state, exit_code, signal):
    expected = {"status": status, "state": state, "exit_code": exit_code, "signal": signal, "status_line": 3}
    assert_like(job(log(status=code)), expected)


@pytest.mark.parametrize(
    ("output", "status", "line"),
    [
        ("detector segmentation is 4 x 8\n", "ok", 4),
        ("x: line 3: 17 File size limit exceeded./analyse\n", "file_size_limit", 3),
        ("Detected 2 oom-kill event(s)\n", "out_of_memory", 3),
        ("*** JOB 7 ON w CANCELLED AT 2023-03-14T11:02:30 ***\n", "killed", 3),
        ("*** JOB 7 ON w CANCELLED AT 2023-03-14T11:02:30 DUE TO TIME LIMIT ***\n", "time_limit", 3),
        ("Process received XCPU signal\nJob received KILL signal\n", "killed", 3),
        ("Process received XCPU signal\nSegmentation fault\nCputime limit exceeded\n", "segfault", 4),
    ],
)
def test_messages_outrank_the_footer(output, status, line):
    assert_like(job(log(output=output)), {"status": status, "status_line": line, "exit_status": 0})


def test_binary_output_and_a_long_line():
    text = log(output="@Segmentation fault\n").encode().replace(b"@", b"\0\xff" * 500_000)
    record = job(text)
    assert record["status"] == "segfault" and record["status_text"].endswith("Segmentation fault")
    assert len(record["status_text"]) < 1000


@pytest.mark.parametrize(
    ("text", "size"),
    [("2g", 2 * 10**9), ("2T", 2 << 40), ("1,5G", 3 << 29), ("5678742 KB", 5815031808), ("12", 12), ("N/A", None)],
)
def test_sizes(text, size):
    assert job(log(output=f"* MEM_REQ:  {text}  (1) *\n"))["mem_req"] == size
    assert size is None or job(log(output=f"CpuUser = 1 s.  DiskUsed = {text}\n"))["scratch_used"] == size


def test_a_bad_value_is_null_with_a_warning():
    result = run("records", "-", "-o", "jsonl", stdin=log(output="* MEM_REQ:  plenty *\n* DISK_REQ:   *\n"))
    assert_like(json.loads(result.out), {"mem_req": None, "scratch_req": None, "ok_strict": True})
    assert "mem_req" in result.err and "plenty" in result.err


@pytest.mark.parametrize("later", [1, 99, 100, 250])
def test_each_progress_figure_keeps_its_last_value(later):
    output = " CpuUser = 1 s.  VirtMem = 1 MB  DiskUsed = 3M\n"
    output += "".join(f" CpuUser = {i} s.  VirtMem = {i} MB\n" for i in range(1, later + 1)) + " CpuUser = 7"
    record = job(log(output=output + "\n", footer="* Consumed *\n*  CPU time: 00:00:00 (0 seconds) *\n"))
    assert_like(record, {"cpu_s": later, "vmem_last": later << 20, "scratch_used": 3 << 20})


def test_a_cut_footer_is_not_read_as_a_shorter_number():
    assert_like(job(f"{TITLE}* Jobname: a *\n* Exit status:  13"), {"status": "incomplete", "exit_status": None})


def test_appended_jobs_share_nothing():
    first, second = records("-", stdin=log("a_R1", "Segmentation fault\n* MEM_REQ: 1G *\n") + log("a_R2"))
    assert (first["status"], first["mem_req"]) == ("segfault", 1 << 30)
    assert_like(second, {"status": "ok", "mem_req": None, "status_line": 8, "run_first": 2})


def test_slurm_banners():
    output = "\n" * 20 + "Job name: printed by the job\n"
    first, second = records("-", stdin=slurm_header("a_R1") + slurm_header("a_R2") + output + SLURM_FOOTER)
    assert_like(first, {"name": "a_R1", "status": "incomplete", "end": None})
    assert_like(second, {"name": "a_R2", "status": "ended", "ok": None, "user": "ada", "queue": "htc"})
    assert second["end"] - second["start"] == 3600


def test_the_file_name_stands_in_for_the_header(write):
    expected = {"name": "x_R3-5", "id": "12.4", "run_first": 3, "run_last": 5}
    assert_like(records(write("x_R3-5.o12.4", "")), [{**expected, "status": "incomplete"}])
    packed = write("x_R3-5.o12.4.gz", gzip.compress(b"Segmentation fault\n"))
    assert_like(records(packed), [{**expected, "status": "segfault"}])


def test_other_text_gives_no_record_and_a_warning():
    result = run("records", "-", "-F", "gridengine-job", "-o", "jsonl", stdin="hello\n")
    assert result.out == "" and "no line of a job log" in result.err


def test_run_pattern():
    assert job(log("a_R1_R22"))["run_first"] == 22
    assert job(log("a_R1_b"))["run_first"] is None
    assert_like(job(log("run7-x"), "--run-pattern", r"^run(\d+)"), {"run_first": 7, "run_last": 7})
    assert "needs a group" in run("-", "--run-pattern", "run", stdin=log("run7"), status=2).err


@pytest.mark.parametrize("name", ["site-job.lua", "gridengine-job.lua"])
def test_a_site_adds_fatal_messages(write, name):
    rule = write(name, (SAMPLES / "site-job.lua").read_text())
    result = document(LOGS, "--rules", rule)
    assert result["format"] == rule.stem
    assert result["facts"]["by_status"]["no_calibration"]["runs"] == "8221"
    assert result["facts"]["by_status"]["segfault"]["runs"] == "8219"
    assert job(log(output="std::bad_alloc\nSegmentation fault\n"), "--rules", rule)["state"] == "oom"


def test_a_folder_says_what_to_do_next(tmp_path):
    folder = shutil.copytree(LOGS, tmp_path / "logs")
    (folder / "notes.md").write_text("* Grid Engine is slow today\nSegmentation fault\n")
    shutil.copy(SAMPLES / "access.log", folder)
    result = document(folder)
    facts = {"jobs": 8, "succeeded": 3, "failed": 4, "undecided": 1, "skipped_files": 2}
    assert_like(result["facts"], {**facts, "resubmit": "8216 8219 8221-8222"})
    assert sum(row["jobs"] for row in result["tables"]["jobs"]) == 8
    assert [row["name"] for row in result["tables"]["failures"] if row["redone"]] == ["PbAu29_R8215"]
    (crash,) = (row for row in result["tables"]["failures"] if row["status"] == "segfault")
    assert (folder / crash["file"]).read_text().split("\n")[crash["line"] - 1].strip() == crash["cause"]


def test_ended_runs_are_listed_apart():
    text = slurm_header("a_R1-3") + SLURM_FOOTER + log("a_R2") + log("a_R3-4", status=1)
    assert_like(document("-", stdin=text)["facts"], {"resubmit": "4", "unconfirmed": "1 3"})


def expand(run_list):
    ranges = [[int(number) for number in part.split("-")] for part in run_list.split()]
    assert all(a[-1] + 1 < b[0] for a, b in zip(ranges, ranges[1:]))
    return [number for bounds in ranges for number in range(bounds[0], bounds[-1] + 1)]


@pytest.mark.parametrize("seed", range(5))
def test_resubmit_is_every_run_that_no_good_job_covers(seed):
    rng, covered, text = random.Random(seed), [set(), set()], ""
    for _ in range(60):
        first, status = rng.randrange(200), rng.randrange(2)
        last = first + rng.choice((0, 0, 1, 4, 25))
        covered[status] |= set(range(first, last + 1))
        text += log(f"a_R{first}-{last}", status=status)
    facts = document("-", stdin=text)["facts"]
    assert expand(facts["resubmit"]) == sorted(covered[1] - covered[0])
    assert expand(facts["by_status"]["ok"]["runs"]) == sorted(covered[0])


def test_a_huge_range_stays_a_range():
    assert (
        document("-", stdin=log("a_R1-9000000000", status=1) + log("a_R5"))["facts"]["resubmit"] == "1-4 6-9000000000"
    )


def test_the_list_of_failures_is_bounded_and_says_so():
    text = log("a", status=1) * 10_001
    result = document("-", stdin=text)
    assert result["facts"]["failed"] == 10_001 and len(result["tables"]["failures"]) == 10_000
    assert any("--limit 0" in note for note in result["notes"])
    assert len(document("-", "--limit", 0, stdin=text)["tables"]["failures"]) == 10_001


def test_jobs_serves_any_format_with_job_records(write):
    rule = write("mine.lua", 'return format { require("job").kind, line { "job", "{id} {state} {mem_used}" } }')
    result = document("jobs", "-", "--rules", rule, "-F", "mine", stdin="1 completed 1G\n2 oom 3G\n3 running 1G\n")
    assert_like(result["facts"], {"jobs": 3, "undecided": 1, "resubmit": None})
    assert result["facts"]["by_status"]["oom"]["mem_bytes"]["max"] == 3 << 30
    assert_like(result["tables"]["failures"], [{"id": "2", "status": "oom", "line": 2}])


def test_top_and_notable():
    assert_like(document("top", LOGS)["tables"]["top"][0], {"name": "PbAu29_R8215", "cpu": 4427})
    assert "cpu" in document("notable", LOGS)["tables"]["notable"][0]["notable_in"]
