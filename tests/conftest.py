"""What the tests of the command share. MOONSIFT names the program; the corpus is optional."""

import json
import math
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
SAMPLES = ROOT / "docs" / "samples"
CORPUS = Path(os.environ.get("MOONSIFT_CORPUS", ROOT.parent / "shared" / "corpus"))
PROGRAM = Path(os.environ.get("MOONSIFT", ROOT / "build" / "release" / "moonsift")).resolve()
ENVIRONMENT = {**os.environ, "TZ": "UTC", "LC_ALL": "C.UTF-8", "MOONSIFT_PATH": "", "XDG_CONFIG_HOME": "/nonexistent"}

# A job that a shell starts in the background ignores SIGINT, and so would the programs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not here")


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"{', '.join(missing)} is not installed")


def corpus_files(pattern):
    """Parameters for a test over corpus files; with no corpus, the test is skipped."""
    return [pytest.param(path, id=str(path.relative_to(CORPUS))) for path in sorted(CORPUS.glob(pattern))]


def run(*arguments, stdin=b"", status=0, cwd=None, env=None):
    """Runs the command and checks its status, unless that is None. `out` and `err` are its text."""
    result = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        cwd=cwd,
        env={**ENVIRONMENT, **(env or {})},
        timeout=120,
        check=False,
    )
    result.out, result.err = result.stdout.decode(errors="replace"), result.stderr.decode(errors="replace")
    assert result.returncode == status if status is not None else result.returncode in (0, 1, 2), result.err
    return result


def run_on_a_full_disk(*arguments, room):
    """Runs the command so that a write fails if it takes a file past `room` bytes."""

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    command = [PROGRAM, *arguments]
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, preexec_fn=limit_file_size, check=False)


def document(*arguments, **settings):
    return json.loads(run(*arguments, "-o", "json", **settings).stdout.decode())


def records(*arguments, **settings):
    lines = run("records", *arguments, "-o", "jsonl", **settings).stdout.decode().split("\n")
    return [json.loads(line) for line in lines[:-1]]


def assert_like(actual, expected, rel=1e-9, abs_tol=1e-9, where="value"):
    """Everything in `expected` is in `actual`; maps there may have more keys, unless the expected one is empty."""
    if isinstance(expected, dict) and expected:
        assert isinstance(actual, dict), f"{where}: {actual!r} is not {expected!r}"
        for key, value in expected.items():
            assert key in actual, f"{where} lacks {key}"
            assert_like(actual[key], value, rel, abs_tol, f"{where}.{key}")
    elif isinstance(expected, list):
        assert isinstance(actual, list) and len(actual) == len(expected), f"{where}: {actual!r} is not {expected!r}"
        for index, (got, wanted) in enumerate(zip(actual, expected)):
            assert_like(got, wanted, rel, abs_tol, f"{where}[{index}]")
    elif float in (type(actual), type(expected)) and {type(actual), type(expected)} <= {int, float}:
        assert math.isclose(actual, expected, rel_tol=rel, abs_tol=abs_tol), f"{where}: {actual} is not {expected}"
    else:
        assert type(actual) is type(expected) and actual == expected, f"{where}: {actual!r} is not {expected!r}"


@pytest.fixture
def write(tmp_path):
    """write(name, content) makes a file in the test's own folder and returns its path."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def in_own_folder(tmp_path, monkeypatch):
    """Makes the test's own folder the current one."""
    monkeypatch.chdir(tmp_path)


def top(*arguments, **settings):
    return document("top", *arguments, **settings)["tables"]["top"]
