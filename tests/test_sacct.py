"""Dumps of sacct: layouts, free text, steps and damage."""

import pytest
from conftest import SAMPLES, assert_like, document, records, run

GIB = 1 << 30


def jobs_in(text, *options):
    """The records, which must not depend on where chunks are cut."""
    jobs = records(*options, stdin=text)
    assert records(*options, "--chunk-size", 64, "-j", 3, stdin=text) == jobs
    return jobs


def fixed(widths, *rows):
    def cell(value, width):
        return value.rjust(width) if len(value) <= width else value[: width - 1] + "+"

    lines = [" ".join(map(cell, row.split("|"), widths)) + " " for row in rows]
    return "\n".join([lines[0], " ".join("-" * width for width in widths) + " ", *lines[1:]]) + "\n"


def test_the_sample_survives_chunks_and_crlf():
    text = (SAMPLES / "sacct.txt").read_text()
    jobs = jobs_in(text)
    assert len(jobs) == 18
    assert_like(jobs[2], dict(id="3", mem_used=412618752, cpu_s=1.328, hosts="node01"))
    assert jobs_in(text.replace("\n", "\r\n")) == jobs
    assert jobs_in("$ sacct -p\n" + text.replace("\n", "|\n")) == jobs


@pytest.mark.parametrize("separator", ["|", ",", ";", "\t", "^|^", "::"])
def test_any_separator_with_or_without_a_header(separator):
    names = "JobID,JobName,State,AllocCPUS,MaxRSS"
    rows = "7|a|b|FAILED|2|\n7.batch|batch|FAILED|2|1G\n".replace("|", separator)
    expected = [dict(id="7", name=f"a{separator}b", state="failed", cpus=2, mem_used=GIB)]
    assert_like(jobs_in(names.replace(",", separator) + "\n" + rows), expected)
    options = ["--fields", names.lower().replace("name", "name%30"), "--delimiter", separator]
    assert_like(jobs_in(rows, *options), expected)
    assert_like(jobs_in(rows.replace("\n", separator + "\n"), *options), expected)


def test_a_missing_header_is_explained():
    assert "--fields" in run(stdin="7|fit|COMPLETED|0:0\n", status=2).err


def test_fields_do_not_claim_another_schedulers_file(write):
    dump = write("dump", "7|ada|COMPLETED\n")
    result = document("jobs", "--fields", "JobID,User,State", dump, SAMPLES / "jobcomp.log")
    assert_like(result, {"format": "slurm-jobcomp, slurm-sacct", "facts": {"jobs": 21}, "input": {"failed": 0}})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "JobName|JobID|NCPUS|MaxRSS\na|5|b|12|4|\nx|y|12.0|4|1G\nc|13|4|\n",
            [dict(name="a|5|b", mem_used=GIB), {"id": "13"}],
        ),
        ("JobID|JobName|State|WorkDir\n1|a|b|FAILED|/c|d\n", [dict(name="a|b", state="failed", workdir="/c|d")]),
        ("JobID|JobName|WorkDir\n1|a|b|/c\n", [dict(name="a|b", workdir="/c")]),
        ("JobID|Comment|SubmitLine|NCPUS\n1|a|b|c|d|4\n", [dict(cpus=4)]),
        (
            "JobID|JobName|State\n1|two\n\nlines|FAILED\n2|b|PENDING\n",
            [dict(name="two\n\nlines"), dict(state="pending")],
        ),
        ("JobID|SubmitLine|NCPUS|State\n1|a | b | c\nd|4|FAILED\n", [dict(cpus=4, state="failed")]),
        ("JobID|MaxRSS|SubmitLine\n1||sh -c 'a\nb | c'\n1.0|1G|srun d\ne\n2||f\n", [dict(mem_used=GIB), {"id": "2"}]),
        ("JobID,State,AllocTRES,NCPUS\n1,FAILED,cpu=2,mem=1G,node=1,2\n", [dict(cpus=2, mem_req=GIB)]),
        ('"JobID","JobName","State"\n"1","a, ""b""","FAILED"\n', [dict(id="1", name='a, "b"')]),
        ("JobID|State\n12_[4-9,11%2]|PENDING\n12+1|CANCELLED by 0\n", [dict(id="12_[4-9,11%2]"), dict(ok=False)]),
        ("JobID|JobName|User\n1|None|\n", [dict(name="None", user=None, state="unknown")]),
        ("JobID|NCPUS|NNodes|ReqMem\n1|2K|2|2147486648Mn\n2|1|1|0?\n", [dict(mem_req=3000 << 31), dict(mem_req=None)]),
        ("JobID|AllocTRES|ReqTRES\n1|cpu=2,gres/gpumem=1G,gres/gpu=2|mem=2048\n", [dict(gpus=2, mem_req=2 * GIB)]),
        (
            "JobID|State|TotalCPU\n1|FAILED|00:00:00\n2|FAILED|00:00:00\n2.0|FAILED|00:00:00\n",
            [{"cpu_s": None}, {"cpu_s": 0}],
        ),
    ],
)
def test_awkward_rows(text, expected):
    assert_like(jobs_in(text, "--strict"), expected)


def test_a_row_that_splits_in_two_ways_is_reported():
    result = run("records", stdin="JobID|JobName|Comment\n1|a|b|c\n2|d|e\n")
    assert "1 line failed" in result.err and "two ways" in result.err


@pytest.mark.parametrize(
    "stray", ["sacct: error: slurmdbd is down", "9.batch|FAILED|8G", "1.0|FAILED", "x|y|z", "3|FAIL"]
)
@pytest.mark.parametrize("show", ["count", "max(mem_used)"])
def test_a_stray_line_fails_alone_whatever_is_read(stray, show):
    text = f"JobID|State|MaxRSS\n1|FAILED|\n1.batch|FAILED|1G\n{stray}\n2|COMPLETED|\n"
    result = document("top", "--show", show, stdin=text)
    assert_like(result["input"], dict(records=2, failed=1, ignored=1))
    assert result["tables"]["top"] == [{show: 2 if show == "count" else GIB}]
    assert ":4:" in result["warnings"][0]


def test_joined_dumps():
    dump = "JobID|User|Account\n1|ada|lab\n"
    assert len(jobs_in(dump * 3, "--strict")) == 3
    assert "the columns change" in run(stdin=dump + "JobID|Account|User\n2|lab|ben\n", status=2).err


def test_fixed_width_steps_whose_dot_is_cut_off():
    rows = ["37403870_10|ada|OUT_OF_MEMORY|", "37403870_10.batch||FAILED|1G", "37403870_100|ben|CANCELLED by 1|"]
    text = fixed([12, 9, 10, 8], "JobID|User|State|MaxRSS", *rows, "37403870_100.0||FAILED|2G")
    expected = [dict(id="37403870_10", state="oom", mem_used=GIB), dict(state="cancelled", mem_used=2 * GIB)]
    assert_like(jobs_in(text, "--strict"), expected)
    assert_like(jobs_in(text.replace(" \n", "\n") * 2, "--strict"), expected * 2)
    assert_like(document(stdin=text + "sacct: error: the database is down\n")["input"], dict(records=2, failed=1))


def test_fixed_width_with_no_break_spaces():
    text = fixed([8, 10, 10], "JobID|JobName|State", "7|fit one|FAILED")
    assert_like(records(stdin=text.replace(" ", "\u00a0")), [dict(id="7", name="fit one", state="failed")])


def test_cut_ids_that_could_be_steps_are_not_counted_as_jobs():
    result = document(stdin=fixed([12, 10], "JobID|State", "37403870_10|FAILED", "37403870_10.0|FAILED"))
    assert result["facts"]["jobs"] == 1 and "sacct -P" in result["warnings"][0]


def test_other_tables_with_a_job_id_are_left_alone():
    assert document(stdin="JobID,Cost,State\n1,2,open\n2,3,shut\n")["format"] == "csv"


def test_every_column_can_be_asked_for():
    result = document("top", "--by", "_wckey, qos", stdin="JobID|WCKey|QOS\n1|k|high\n")
    assert result["tables"]["top"] == [{"_wckey": "k", "qos": "high", "count": 1}]
