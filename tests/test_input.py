"""Getting bytes in: every line is counted, whatever carries it, and trouble is never silent."""

import bz2
import gzip
import lzma
import os
import random
import subprocess
import threading

import pytest
from conftest import ENVIRONMENT, PROGRAM, assert_like, document, records, run, top
from input_support import access_line, zstd

SHOW = ["--by", "target", "--show", "count, sum(bytes), p50(bytes), distinct(client), first(bytes), last(client)"]


def access_log(count):
    rng = random.Random(count)
    return "".join(access_line(n, f"/{'x' * rng.randrange(40)}") for n in range(count)).encode()


LOG = access_log(3000)
HUNDRED = [access_line(n).encode() for n in range(100)]
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd]


@pytest.mark.parametrize(
    "options",
    [
        ["-j1"],
        ["-j2", "--chunk-size", 1000],
        ["-j7", "--chunk-size", 4096],
        ["-j3", "--chunk-size", 37],
        ["--portable"],
    ],
    ids=str,
)
def test_threads_chunks_and_pipes_agree(write, options):
    path = write("a.log", LOG + b"junk\n" + LOG)
    expected = document(path, *SHOW)
    assert_like(expected["input"], {"lines": 6001, "records": 6000, "failed": 1, "bytes": 2 * len(LOG) + 5})
    assert document(path, *SHOW, *options) == expected
    piped = document(*SHOW, *options, stdin=path.read_bytes())
    assert (piped["tables"], piped["input"]) == (expected["tables"], expected["input"])
    assert "standard input:3001: junk" in piped["warnings"][0]
    assert [row["_line"] for row in records(path, "--show", "_line", *options)] == [
        n for n in range(1, 6002) if n != 3001
    ]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_every_member_of_an_archive_is_read(write, compress):
    assert top(write("a", compress(LOG) + compress(LOG)), "--show", "count") == [{"count": 6000}]
    assert document(write("empty", compress(b"")))["notes"] == ["The input is empty."]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_cut_archive_is_reported_as_incomplete(write, compress):
    path = write("cut", compress(LOG) + compress(LOG)[:-200])
    result = document(path, "--show", "count, max(bytes)", status=2)
    assert not result["input"]["complete"] and 3000 <= result["input"]["records"] < 6000
    assert any(f"{path}: " in warning and "ends early" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(b"".join(HUNDRED)[:-1], id="no last newline"),
        pytest.param(b"".join(HUNDRED).replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(b"\xef\xbb\xbf" + b"".join(HUNDRED), id="byte-order mark"),
        pytest.param(b"".join(HUNDRED).decode().encode("utf-16"), id="UTF-16"),
        pytest.param(b"\n \n".join(HUNDRED), id="blank lines"),
        pytest.param(b"".join(HUNDRED).replace(b' 50 "-" "curl', b' 50 "-" "caf\xe9'), id="Latin-1"),
        pytest.param(b"".join(HUNDRED).replace(b' 50 "-" "curl', b' 50 "-" "' + b"x" * 5_000_000), id="5 MB line"),
        pytest.param(b"".join([*HUNDRED[:50], bytes(4096), *HUNDRED[50:]]), id="NULs"),
    ],
)
def test_awkward_input_gives_the_clean_result(write, content):
    show = ["--show", "count, sum(bytes), count(user_agent) as agents, distinct(client) as clients"]
    for source in ({"stdin": content}, {}):
        result = run("top", *show, "-o", "csv", "--strict", "-" if source else write("a.log", content), **source)
        assert result.out.splitlines()[1] == "100,4950,100,100" and result.err == ""


def test_a_line_past_the_limit_is_counted_and_reading_goes_on(write):
    result = document(write("a.log", b"".join(HUNDRED) + b"x" * (65 << 20) + b"\n" + b"".join(HUNDRED)))
    assert_like(result["input"], {"lines": 201, "records": 200, "failed": 1})
    assert "longer than 64 MiB" in result["warnings"][0] and "a.log:101" in result["warnings"][0]


def test_a_missing_file_among_good_ones(write, tmp_path):
    result = document(write("a.log", LOG), tmp_path / "gone.log", write("b.log", LOG), status=2)
    assert_like(result["input"], {"files": 2, "records": 6000, "complete": False})
    assert result["warnings"] == [f"{tmp_path}/gone.log: No such file or directory"]
    assert run(tmp_path / "gone.log", status=2).out == ""


def test_a_file_that_cannot_be_read(write):
    result = document(write("a.log", LOG), "/proc/self/mem", status=2)
    assert result["input"]["records"] == 3000 and "/proc/self/mem: " in result["warnings"][0]


def test_an_unreadable_folder(write, tmp_path):
    write("logs/a.log", LOG)
    write("logs/private/b.log", LOG).parent.chmod(0)
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    result = subprocess.run([*as_user, PROGRAM, tmp_path / "logs"], capture_output=True, text=True, env=ENVIRONMENT)
    (tmp_path / "logs/private").chmod(0o700)
    assert result.returncode == 2 and "private: Permission denied" in result.stderr and "count" in result.stdout


def test_a_folder_with_loops_fifos_and_strangers(write, tmp_path):
    write("logs/a.log", LOG)
    write("logs/old/a.log.1.gz", gzip.compress(LOG))
    write("logs/README", "These are the logs.\n")
    os.symlink(tmp_path / "logs", tmp_path / "logs/old/loop")
    os.symlink("/dev/zero", tmp_path / "logs/zero")
    os.mkfifo(tmp_path / "logs/fifo")
    result = document(tmp_path / "logs")
    assert_like(result["input"], {"files": 2, "records": 6000, "skipped": 3, "complete": True, "failed": 0})
    assert document(tmp_path / "logs", tmp_path / "logs/a.log")["input"]["records"] == 6000


def test_many_files_keep_their_order(write, tmp_path):
    for n in range(300):
        write(f"logs/{n:03}.log", access_line(n) * (1 + 2000 * (n % 50 == 7)))
    got = [row["bytes"] for row in records(tmp_path / "logs", "--show", "bytes", "-j4", "--chunk-size", 8192)]
    assert got == sorted(got) and len(got) == 300 + 6 * 2000


def test_a_file_that_shrinks_while_it_is_read(write):
    path = write("a.log", LOG * 30)
    command = [PROGRAM, "records", path, "-o", "csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT) as process:
        process.stdout.read(10_000)  # it is now waiting for the pipe to empty
        os.truncate(path, 100)
        _, errors = process.communicate()
    assert process.returncode == 2 and b"shrank" in errors


def test_a_file_that_is_removed_while_it_is_read(write):
    path = write("a.log", LOG * 10)
    with subprocess.Popen(
        [PROGRAM, "records", path, "-o", "jsonl"], stdout=subprocess.PIPE, env=ENVIRONMENT
    ) as process:
        process.stdout.readline()
        path.unlink()
        assert len(process.stdout.readlines()) == 29_999
    assert process.returncode == 0


def test_a_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    writer = threading.Thread(target=(tmp_path / "fifo").write_bytes, args=[LOG])
    writer.start()
    assert document(tmp_path / "fifo")["input"]["records"] == 3000
    writer.join()


def test_statuses(write):
    good, junk = write("good.log", LOG + b"junk\n"), write("junk.log", "junk\n")
    assert "good.log:3001: junk" in run(good).err
    assert "1 line failed" in run(good, "--strict", status=2).err
    assert not document("-F", "access", junk, status=2)["input"]["complete"]
    assert run(write("empty.log", "")).out == "The input is empty.\n"
    assert "no records in 1 line" in run(junk, "--pattern", "took {s}").out


@pytest.mark.parametrize("report", ["top", "records", "timeline", "jobs"])
def test_a_file_of_blanks_is_empty_and_one_of_nuls_is_no_crash(write, report):
    assert "nil value" not in run(report, write("nuls", bytes(8)), status=None).err
    assert document(report, write("blanks", "\n \n"))["input"]["records"] == 0
