"""Writing: an existing file is replaced whole or not at all."""

import json
import signal
import subprocess

import pytest
from conftest import ENVIRONMENT, PROGRAM, SAMPLES, run, run_on_a_full_disk

LOG = SAMPLES / "access.log"
TARGETS = [["records", "-o", "csv", "-w"], ["top", "--save"]]


def test_the_extension_picks_the_output(tmp_path):
    assert run(LOG, "-w", tmp_path / "a.JSON").out == ""
    assert json.loads((tmp_path / "a.JSON").read_text())["format"] == "access"
    run(LOG, "-w", tmp_path / "a.json", "-o", "csv")
    assert (tmp_path / "a.json").read_text().startswith("target,count,")


def test_an_input_is_never_overwritten(write):
    path = write("a.log", LOG.read_bytes())
    assert "is an input" in run(path, "-w", path, status=2).err
    assert path.read_bytes() == LOG.read_bytes()


def test_a_failed_run_leaves_the_old_file(write, tmp_path):
    old = write("out.csv", "old")
    run(LOG, "--by", "nothing", "-w", old, status=2)
    assert old.read_text() == "old" and list(tmp_path.iterdir()) == [old]


@pytest.mark.parametrize("options", TARGETS)
def test_a_full_disk_leaves_the_old_file(write, tmp_path, options):
    old = write("out.sift", "old")
    result = run_on_a_full_disk(*options, old, LOG, room=100)
    assert result.returncode == 2 and str(old).encode() in result.stderr
    assert old.read_text() == "old" and list(tmp_path.iterdir()) == [old]


@pytest.mark.parametrize("options", TARGETS)
def test_an_interrupt_leaves_the_old_file(write, tmp_path, options):
    old = write("out.sift", "old")
    with subprocess.Popen([PROGRAM, *options, old], stdin=subprocess.PIPE, env=ENVIRONMENT) as process:
        process.stdin.write(LOG.read_bytes() * 2000)  # more than a pipe holds, so it is reading by now
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == -signal.SIGINT
    assert old.read_text() == "old" and list(tmp_path.iterdir()) == [old]


def test_a_full_standard_output():
    with open("/dev/full", "wb") as full:
        result = subprocess.run([PROGRAM, LOG], stdout=full, stderr=subprocess.PIPE, env=ENVIRONMENT)
    assert (result.returncode, result.stderr) == (2, b"moonsift: cannot write the output: No space left on device\n")
