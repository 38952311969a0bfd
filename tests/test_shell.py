"""The command in a shell: completion, the progress bar, signals and closed pipes."""

import os
import pty
import re
import select
import shlex
import signal
import subprocess

import pytest
from conftest import ENVIRONMENT, PROGRAM, ROOT, SAMPLES, needs, run
from hosting import call

PACKAGING = ROOT / "scripts" / "packaging"
ACCESS = (SAMPLES / "access.log").read_bytes()
CLEAR = b"\r\x1b[K"
SITE_REPORT = """return report { about = "x", tables = {}, build = function() return {} end,
  options = { flavour = { about = "which", choices = { "sweet", "salt" } } } }"""


class Terminal:
    """A program with its standard error, or all three streams, on a terminal."""

    def __init__(self, words, env=None, **streams):
        self.master, slave = pty.openpty()
        streams = {"stdin": slave, "stdout": slave, "stderr": slave, **streams}
        environment = {**ENVIRONMENT, "TERM": "xterm", **(env or {})}
        self.process = subprocess.Popen(list(map(str, words)), env=environment, start_new_session=True, **streams)
        os.close(slave)
        self.seen = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        os.close(self.master)

    def read(self, seconds):
        """Whether there may be more."""
        try:
            self.seen += os.read(self.master, 65536) if select.select([self.master], [], [], seconds)[0] else b""
        except OSError:
            return False
        return True

    def expect(self, pattern, meanwhile=lambda: None):
        for _ in range(3000):
            if re.search(pattern, self.seen):
                return
            meanwhile()
            if not self.read(0.01):
                break
        assert re.search(pattern, self.seen)

    def rest(self):
        while self.read(60):
            pass
        return self.seen


def complete_in_bash(*words, env=None, cwd=None):
    script = f"""source {shlex.quote(str(PACKAGING / "moonsift.bash"))}
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _moonsift; printf '%s\\n' "${{COMPREPLY[@]}}" """
    return call("bash", "-c", script, "bash", PROGRAM, *words, env=env, cwd=cwd).stdout.splitlines()


@pytest.mark.parametrize(
    "words, expected",
    [
        (["rec"], ["records"]),
        (["-F", "htcondor-a"], ["htcondor-ad"]),
        (["--output", "=", "js"], ["json", "jsonl"]),
        (["top", "--whe"], ["--where"]),
        (["--by", "rec"], [""]),
        (["--strict", "rec"], ["records"]),
        (["help", "acc"], ["access"]),
        (["top", "a "], ["a file.log"]),
        (["top", "-w", "a"], ["a file.log"]),
    ],
)
def test_completion_in_bash(words, expected, write):
    assert complete_in_bash(*words, cwd=write("a file.log", "").parent) == expected


def test_completion_knows_a_sites_rules(write):
    rule = write("tasting.lua", SITE_REPORT)
    assert complete_in_bash("tast", env={"MOONSIFT_PATH": str(rule)}) == ["tasting"]
    assert complete_in_bash("--rules", rule, "tasting", "--flavour", "s") == ["salt", "sweet"]
    assert "--flavour" not in complete_in_bash("--rules", rule, "top", "--f")


@needs("zsh")
def test_completion_in_zsh(write):
    folder = write("_moonsift", (PACKAGING / "moonsift.zsh").read_text()).parent
    write("only.log", "")
    setup = f'cd {folder}; fpath=({folder} $fpath); autoload compinit; compinit -uD; moonsift() {{ {PROGRAM} "$@"; }}'
    with Terminal(["zsh", "-f", "-i"]) as shell:
        os.write(shell.master, f"{setup}; echo $((6 * 7))ready\n".encode())
        shell.expect(b"42ready")
        os.write(shell.master, b"moonsift rec\t--whe\tx --output=cs\t-F htcondor-a\tonl\t\x01echo got \n")
        shell.expect(b"got moonsift records --where x --output=csv -F htcondor-ad only.log\r\n")


def test_a_long_read_shows_progress_and_clears_it():
    with Terminal([PROGRAM, "-F", "access", "-"], stdin=subprocess.PIPE) as terminal:
        terminal.expect(
            rb"\r[\d.]+ [KMG]iB read, [\d.]+ [KMG]iB/s\x1b\[K", lambda: terminal.process.stdin.write(ACCESS * 50)
        )
        terminal.process.stdin.close()
        terminal.process.stdin = None
        bars, report = terminal.rest().rsplit(CLEAR, 1)
        assert b"\n" not in bars and b"count" in report and b"iB/s" not in report


def test_a_file_has_a_bar_and_a_time_left(write):
    slow = 'return format { line { "x", "{n:int}", function() for _ = 1, 1e4 do end end }, top = { by = "n" } }'
    words = [PROGRAM, "--rules", write("slow.lua", slow), "-F", "slow", "--chunk-size=500", write("log", "1\n" * 10**6)]
    with Terminal(words, env={"LC_ALL": "C"}) as terminal:
        terminal.expect(rb"\r[#.]{20,30} +\d+%  .* of 1\.9 MiB, .*/s, \d+ (s|min) left\x1b\[K")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.rest().endswith(CLEAR) and terminal.process.wait() == -signal.SIGINT


def test_a_closed_pipe_ends_the_command_quietly(write):
    words = [PROGRAM, "records", "-o", "csv", write("log", ACCESS * 2000)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT) as process:
        assert process.stdout.readline().decode() == run("records", "-o", "csv", stdin=ACCESS).out.splitlines(True)[0]
        process.stdout.close()
        assert process.stderr.read() == b"" and process.wait() == -signal.SIGPIPE
