"""--follow, watched through the file that -w rewrites, a pipe or a terminal."""

import json
import os
import pty
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import ENVIRONMENT, PROGRAM, SAMPLES, document
from store_support import BLOCKS, append, assert_same, await_asleep, counts

TABLE = ("--pattern", "line {n:int}", "--by", "n")
LOG, PATIENCE = Path("logs/app.log"), 30


@pytest.fixture
def follow(in_own_folder):
    LOG.parent.mkdir()
    started = []

    def start(*arguments, stdout=subprocess.PIPE):
        command = [PROGRAM, "--follow", *arguments]
        started.append(subprocess.Popen(command, env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=stdout, bufsize=0))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


WATCHED = ("-w", "out.json", "--interval", "0.01")


def await_written(accepts):
    deadline, found = time.monotonic() + PATIENCE, None
    while time.monotonic() < deadline:
        found = json.loads(Path("out.json").read_text()) if Path("out.json").exists() else None
        if found and accepts(found):
            return found
        time.sleep(0.02)
    pytest.fail(f"the last report was {found}")


def await_counted(last):
    await_written(lambda found: counts(found) == dict.fromkeys(range(1, last + 1), 1))


def await_output(descriptor, wanted):
    output = b""
    while wanted not in output:
        assert select.select([descriptor], [], [], PATIENCE)[0], output
        output += os.read(descriptor, 65536) or pytest.fail(f"the output ended at {output}")
    return output


def stop(process, number=signal.SIGINT):
    process.send_signal(number)
    assert process.wait(PATIENCE) == 0


@pytest.mark.parametrize("reopens", [True, False])
@pytest.mark.parametrize("style", ["rename", "copy", "move away", "remove"])
def test_rotation(follow, style, reopens):
    LOG.write_text("line 1\nline ")
    process = follow(LOG, *TABLE, *WATCHED)
    await_counted(1)
    with LOG.open("a", buffering=1) as writer:
        writer.write("2\n")
        if style == "copy":
            shutil.copy(LOG, "logs/app.log.1")
        elif style == "remove":
            LOG.unlink()
        else:
            LOG.rename("logs/app.log.1" if style == "rename" else "elsewhere")
        LOG.write_text("line 3\n")
        await_counted(3)
        append(LOG, "line 4\n") if reopens else writer.write("line 4\n")
    await_counted(4)
    append(LOG, "line 5\nline 6")
    stop(process)
    await_counted(5)


def test_files_that_appear_later_set_the_format(follow):
    process = follow("logs", *WATCHED)
    await_asleep(process)
    for count in (1, 2):
        shutil.copy(SAMPLES / "access.log", f"logs/{count}.log")
        await_written(lambda found, count=count: found["input"]["records"] == 19 * count)
    stop(process, signal.SIGTERM)
    assert_same(json.loads(Path("out.json").read_text()), document("logs"))


def test_a_loop_of_snapshots_on_a_pipe(follow):
    ads = [(SAMPLES / name).read_bytes() + b"\n" for name in ("schedd-old.ad", "schedd-new.ad")]
    process = follow(*WATCHED)
    process.stdin.write(ads[0])
    await_written(lambda found: "ads" in found["tables"])
    process.stdin.write(ads[1])
    shown = await_written(lambda found: found["facts"])
    assert shown["tables"] == document(stdin=b"".join(ads))["tables"]
    stop(process)


def test_the_end_of_a_pipe_is_the_end(follow):
    process = follow(*TABLE, "-o", "json")
    assert counts(json.loads(process.communicate(b"line 1\nline 2", PATIENCE)[0])) == {1: 1, 2: 1}
    assert process.returncode == 0


def test_records_stream_and_the_last_block_comes_at_the_end(follow, write):
    LOG.write_text("Job 1\n user: ada\nJob 2\n user: bob\n")
    rule = write("mine.lua", BLOCKS % 'starts = "Job {id}"')
    process = follow("records", LOG, "--rules", rule, "-F", "mine", "-o", "jsonl")
    assert b"bob" not in await_output(process.stdout.fileno(), b"ada")
    stop(process)
    assert json.loads(process.stdout.read())["user"] == "bob"


def test_a_terminal_is_redrawn(follow):
    LOG.write_text("line 111\n")
    screen, terminal = pty.openpty()
    process = follow(LOG, *TABLE, "--interval", "0.01", stdout=terminal)
    await_output(screen, b"111")
    append(LOG, "line 222\n")
    assert b"111" in await_output(screen, b"222").rpartition(b"\x1b[H")[2]
    stop(process)
    os.close(screen)
    os.close(terminal)


def test_following_with_a_state_file_goes_on_after_a_kill(follow):
    for n in (1, 2):
        append(LOG, f"line {n}\n")
        process = follow(LOG, *TABLE, *WATCHED, "--state", "state.sift", "--save", "saved.sift")
        await_written(lambda _, n=n: Path("state.sift").exists() and n in counts(document("state.sift")))
        process.kill()
        process.wait()
    append(LOG, "line 3\n")
    process = follow(LOG, *WATCHED, "--state", "state.sift", "--save", "saved.sift")
    await_counted(3)
    stop(process)
    assert counts(document("state.sift")) == counts(document("saved.sift")) == {1: 1, 2: 1, 3: 1}
