"""--state: each line counts once, whatever happens to the log between runs."""

import fcntl
import gzip
import itertools
import json
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest
from conftest import ENVIRONMENT, PROGRAM, SAMPLES, document, records, run, run_on_a_full_disk
from store_support import BLOCKS, JOBS, ROTATION_STYLES, age, append, assert_same, await_asleep, counts

TABLE = ("--pattern", "line {n:int}", "--by", "n")
STATE = ("--state", "state.sift")
LOG = Path("logs/app.log")


@pytest.fixture(autouse=True)
def log_folder(in_own_folder):
    LOG.parent.mkdir()


def lines(first, last):
    return "".join(f"line {n}\n" for n in range(first, last + 1))


def assert_counted(last, *inputs, first=1):
    assert counts(document(*(inputs or [LOG]), *TABLE, *STATE)) == dict.fromkeys(range(first, last + 1), 1)


def compress(path, keep=False):
    Path(f"{path}.gz").write_bytes(gzip.compress(Path(path).read_bytes()))
    if not keep:
        Path(path).unlink()


def rotate(style, name):
    if "copy" in style:
        shutil.copy(LOG, name)
    else:
        LOG.rename(name)
    LOG.write_text("")
    if "compress" in style:
        compress(name)


@pytest.mark.parametrize("given", ["file", "folder", "glob"])
@pytest.mark.parametrize("names", ["app.log.{}", "app.log-2027010{}", "app.{}.log"])
@pytest.mark.parametrize("style", ROTATION_STYLES)
def test_rotation(style, names, given):
    def check(last):
        assert_counted(last, *{"file": [LOG], "folder": ["logs"], "glob": sorted(Path("logs").iterdir())}[given])

    LOG.write_text("banner\n" * 1000 + lines(1, 3))
    check(3)
    for number, first in enumerate((4, 10, 16), 1):
        append(LOG, lines(first, first + 2))
        rotate(style, LOG.with_name(names.format(number)))
        append(LOG, "banner\n" * 1000 + lines(first + 3, first + 5))
        if number != 2:  # one whole file comes and goes unseen
            check(first + 5)
    check(21)


def test_a_short_rotation_is_known_again_when_it_is_shifted_and_compressed():
    Path("logs/app.log.1").write_text(lines(1, 3))
    assert_counted(3, "logs")
    Path("logs/app.log.1").rename("logs/app.log.2")
    compress("logs/app.log.2")
    Path("logs/app.log.1").write_text(lines(4, 5))
    assert_counted(5, "logs")


def test_a_new_job_is_not_the_rotation_of_one_that_said_the_same():
    for count in (1, 2):
        Path(f"logs/job-{count}.out").write_text(lines(1, 1))
        Path(f"logs/job-{count - 1}.out").unlink(missing_ok=True)
        assert counts(document("logs", *TABLE, *STATE)) == {1: count}


def test_rotations_from_before_the_first_run_are_left_alone():
    Path("logs/app.log.1").write_text(lines(1, 3))
    LOG.write_text(lines(4, 5))
    assert_counted(5, first=4)
    Path("logs/app.log.1").rename("logs/app.log.2")
    compress("logs/app.log.2")
    append(LOG, lines(6, 6))
    rotate("rename", "logs/app.log.1")
    assert_counted(6, first=4)
    assert_counted(6, "logs")


def test_a_copy_is_not_counted_while_its_original_is_there():
    LOG.write_text(lines(1, 2000))
    Path("logs/app.log.1").write_text(lines(1, 1000))
    assert_counted(2000, "logs")
    append(LOG, lines(2001, 2002))
    shutil.copy(LOG, "logs/app.log.1")
    LOG.write_text(lines(2003, 2004))
    Path("logs/app.log.1.gz").write_bytes(gzip.compress(lines(1, 2002).encode())[:900])
    assert_counted(2004, "logs")
    compress("logs/app.log.1", keep=True)
    age("logs/app.log.1.gz")
    assert_counted(2004, "logs")
    Path("logs/app.log.1").unlink()
    assert_counted(2004, "logs")


def test_lines_read_between_the_copy_and_the_truncation():
    LOG.write_text(lines(1, 5))
    assert_counted(5)
    shutil.copy(LOG, "logs/app.log.1")
    append(LOG, lines(6, 7))
    assert_counted(7)
    LOG.write_text(lines(8, 8))
    assert_counted(8)
    assert_counted(8)


def test_a_writer_that_keeps_the_renamed_file_finishes_its_line():
    LOG.write_text("line 1\nline ")
    age(LOG)
    assert_counted(1)
    LOG.rename("logs/archived")
    assert "No such file" in run(LOG, *TABLE, *STATE).err
    append("logs/archived", "2\nline 3")
    LOG.write_text(lines(4, 4))
    assert counts(document(LOG, *TABLE, *STATE)) == {1: 1, 2: 1, 4: 1}
    Path("logs/archived").unlink()
    assert_counted(4)


def test_truncation_replacement_and_links():
    Path("logs/first").write_text(lines(1, 3))
    LOG.symlink_to("first")
    assert_counted(3)
    append(LOG, lines(4, 4))
    Path("logs/second").write_text(lines(5, 5))
    LOG.unlink()
    LOG.symlink_to("second")
    assert_counted(5)
    LOG.write_text(lines(6, 6))  # to the same size, within the same second
    assert "no whole copy" in run(LOG, *TABLE, *STATE).err
    Path("longer").write_text(lines(6, 8))
    Path("longer").replace("logs/second")
    assert_counted(8)


def test_files_with_the_same_content_each_count():
    for count in (1, 2, 3):
        Path(f"logs/job.o{'1' * count}").write_text(lines(1, 1))
        assert counts(document("logs", *TABLE, *STATE)) == {1: count}


def test_nuls_that_stand_for_unwritten_data_wait():
    LOG.write_text(lines(1, 2) + "\0" * 14)
    assert_counted(2)
    with LOG.open("r+") as file:
        file.write(lines(1, 4))
    assert_counted(4)


def test_last_follows_the_rotation():
    table = (LOG, "--pattern", "line {n:int}", "--show", "first(n), last(n)", *STATE)
    LOG.write_text(lines(1, 9))
    run(*table)
    rotate("rename", "logs/app.log.1")
    append(LOG, lines(10, 10))
    assert document(*table)["tables"]["top"] == [{"first(n)": 1, "last(n)": 10}]


ADS = (SAMPLES / "schedd-old.ad").read_text() + "\n" + (SAMPLES / "schedd-new.ad").read_text()
WHOLE = 'return format { kind { "file", "size:int" }, top = { show = "count, sum(size)" },\n'
WHOLE += '  read = function(_, input) emit("file", { size = #input:read() }) end }'
GROWING = {
    "state": ("".join(f"begin {i}\nstep {i}\nstep {i - 1}\nend {i - 2}\n" for i in range(20)), JOBS, ()),
    "blocks": (
        "".join(f"Job {i}\n user: u{i % 3}\n wall: {i}\n" for i in range(20)),
        BLOCKS % 'starts = "Job {id}"',
        (),
    ),
    "whole": (lines(1, 20), WHOLE, ()),
    "failed lines": ((SAMPLES / "access.log").read_text().replace("\n", "\njunk\n", 5), None, ("-F", "access")),
    "header": ("a,b\n" + "x,1\ny,2\n" * 20, None, ("-F", "csv", "--by", "a", "--show", "sum(b), max(_line)")),
    "run state": (ADS, None, ("-F", "htcondor-ad")),
    "years": (
        "".join(f"{month}  2 07:40:35 host sshd[1]: x\n" for month in ["Jan", "May", "Sep"] * 5),
        None,
        ("-F", "syslog", "--year", "2020", "--show", "max(time)"),
    ),
}


@pytest.mark.parametrize("shape", GROWING)
def test_each_run_shows_what_one_pass_would_and_saves_no_finish_step(write, shape):
    text, rule, arguments = GROWING[shape]
    arguments += ("--rules", write("mine.lua", rule), "-F", "mine") if rule else ()
    cuts = sorted(Random(shape).sample(range(len(text) // 8, len(text)), 8))
    for start, stop in itertools.pairwise([0, *cuts, len(text), len(text)]):
        append(LOG, text[start:stop])
        resumed = document(LOG, *arguments, *STATE, status=None)
        LOG.rename("real")
        LOG.write_text(text[: stop if shape == "whole" else text.rfind("\n", 0, stop) + 1])
        assert_same(resumed, document(LOG, *arguments, status=None))
        Path("real").replace(LOG)


def test_a_file_that_is_over_is_finished_once(write):
    table = ("logs", "--rules", write("mine.lua", JOBS), "-F", "mine", *STATE)
    LOG.write_text("begin 1\n")
    assert counts(document(*table)) == {"running": 1}
    assert counts(document("state.sift")) == {}
    compress(LOG)
    for _ in range(2):
        assert counts(document(*table)) == counts(document("state.sift")) == {"running": 1}
    Path("logs/app.log.gz").unlink()
    assert counts(document(*table)) == {"running": 1}


def test_an_empty_file_is_shown_as_one_pass_would(write):
    rule = JOBS.replace("finish = function(self)", 'finish = function(self) emit("job", { state = "log" })')
    table = ("logs", "--rules", write("mine.lua", rule), "-F", "mine")
    for text in ("", "", "begin 1\n", ""):
        append(LOG, text)
        assert_same(document(*table, *STATE), document(*table))


def test_a_file_read_whole_is_saved_once_it_is_left_alone(write):
    table = (LOG, "--rules", write("mine.lua", WHOLE), "-F", "mine", *STATE)
    LOG.write_text(lines(1, 2))
    age(LOG)
    assert document(*table)["tables"] == document("state.sift")["tables"] == {"top": [{"count": 1, "sum(size)": 14}]}
    append(LOG, lines(3, 3))
    assert "grew after it was read whole" in run(*table, status=2).err


def test_records_gives_only_the_new_ones():
    for first, last in ((1, 2), (3, 5), (6, 5)):
        append(LOG, lines(first, last))
        assert [record["n"] for record in records(LOG, *TABLE[:2], *STATE)] == list(range(first, last + 1))


def test_the_format_waits_for_a_whole_line():
    text = (SAMPLES / "access.log").read_text()
    for piece in ("", text[:20], text[20:]):
        append(LOG, piece)
        resumed = document(LOG, *STATE)
    assert_same(resumed, document(LOG))


def test_a_file_with_no_line_end_counts_once_it_is_left_alone():
    LOG.write_text('{"a": 1}')
    assert document(LOG, *STATE)["input"]["records"] == 0
    age(LOG)
    for _ in range(2):
        assert document(LOG, *STATE)["input"]["records"] == 1


def test_lines_that_end_in_cr_alone():
    LOG.write_text("name,n\r")
    for count in (20000, 20003):
        append(LOG, "ada,1\r" * (count % 20000 or count))
        assert document(LOG, "-F", "csv", "--by", "name", *STATE)["tables"]["top"] == [{"name": "ada", "count": count}]


def test_changes_are_noticed(write):
    rule = write("mine.lua", JOBS)
    table = (LOG, "--rules", rule, "-F", "mine", *STATE)
    LOG.write_text("begin 1\nend 1\n")
    run(*table)
    assert "does not have the table" in run(*table, "--by", "id", status=2).err
    assert "another --zone" in run(*table, "--zone", "+01:00", status=2).err
    rule.write_text(JOBS.replace('"done"', '"over"'))
    append(LOG, "end 2\n")
    assert "`mine` has changed" in run(*table, status=2).err
    run(*table, "--accept-rules")
    assert counts(document(*table)) == {"done": 1, "over": 1}


def test_nothing_new_writes_nothing():
    LOG.write_text(lines(1, 3))
    assert_counted(3)
    before = Path("state.sift").stat()
    assert_counted(3)
    assert Path("state.sift").stat().st_mtime_ns == before.st_mtime_ns


def test_a_write_that_fails_loses_nothing():
    LOG.write_text(lines(1, 3))
    assert_counted(3)
    append(LOG, lines(4, 9000))
    result = run_on_a_full_disk(LOG, *TABLE, *STATE, room=30000)
    assert (result.returncode, result.stderr) == (2, b"moonsift: cannot write state.sift: File too large\n")
    assert_counted(9000)
    assert sorted(path.name for path in Path().iterdir()) == ["logs", "state.sift", "state.sift.lock"]


def test_runs_at_once_take_turns():
    def add_and_run(n):
        append(LOG, lines(n, n))
        return [record["n"] for record in records(LOG, *TABLE[:2], *STATE)]

    with ThreadPoolExecutor(6) as pool:
        assert Counter(itertools.chain(*pool.map(add_and_run, range(30)))) == Counter(range(30))
    with open("state.sift.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        command = [PROGRAM, "records", LOG, *TABLE[:2], *STATE, "-o", "jsonl"]
        with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE) as waiting:
            await_asleep(waiting)
            append(LOG, lines(30, 30))  # which only a run that waits can see
            fcntl.flock(lock, fcntl.LOCK_UN)
            printed, _ = waiting.communicate(timeout=30)
    assert waiting.returncode == 0 and json.loads(printed) == {"n": 30}


def test_what_cannot_be_resumed():
    LOG.write_text(lines(1, 3))
    assert "standard input" in run(*TABLE, *STATE, status=2).err
    assert "No such file" in run("nowhere.log", *TABLE, *STATE, status=2).err
    run(LOG, *TABLE, "--save", "saved.sift")
    assert "made by --save" in run(LOG, "--state", "saved.sift", status=2).err
