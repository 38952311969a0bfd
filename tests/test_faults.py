"""Faults at exact points of a run: each is reported, and an existing output is whole afterwards."""

import gzip
import itertools
import os
import signal

import pytest
from conftest import SAMPLES, document, run

pytest_plugins = ["stepping"]
LINES = "".join(f"line {n}\n" for n in range(100_000))
READER = """return format { kind { "file", "size:int" }, top = { show = "sum(size)" },
  read = function(_, input) emit("file", { size = #input:read() }) end }"""
STATEFUL = 'return format { state = "file", line { "line", "line {n:int}" }, top = { show = "count" } }'
PLAIN = STATEFUL.replace('state = "file", ', "")
STORED = gzip.compress(LINES.encode(), 0)
SHAPES = {
    "in chunks": (PLAIN, LINES.encode(), 400_000),
    "with a state": (STATEFUL, LINES.encode(), 400_000),
    "through a cursor": (READER, LINES.encode(), 400_000),
    "UTF-16": (PLAIN, LINES.encode("utf-16"), 800_000),
    "between members": (PLAIN, STORED * 2, len(STORED)),
}


def at_read(number, act):
    reads = itertools.count(1)
    return lambda look, _: look.startswith("read") and next(reads) == number and act()


@pytest.mark.parametrize("shape", SHAPES)
def test_a_file_that_is_truncated_or_removed_while_it_is_read(stepped, write, shape):
    rule, content, left = SHAPES[shape]
    path = write("logs/a", content)
    arguments = [path, "--rules", write("mine.lua", rule), "-F", "mine", "-j", "1"]
    whole = run(*arguments).out
    result = stepped(arguments, at_read(3, lambda: os.truncate(path, left)))
    assert result.returncode == 2 and "the file shrank while it was being read" in result.err
    path.write_bytes(content)
    result = stepped(arguments, at_read(3, path.unlink))
    assert (result.returncode, result.out) == (0, whole)


def test_a_file_that_goes_after_its_folder_is_listed(stepped, write):
    gone, _ = (write(f"logs/{name}", (SAMPLES / "access.log").read_bytes()) for name in "ab")
    result = stepped([gone.parent], lambda look, _: look == f"stat {gone}" and gone.unlink(missing_ok=True))
    assert result.returncode == 2 and f"{gone}: No such file" in result.err and "/private/" in result.out


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["interrupt", "kill"])
@pytest.mark.parametrize(("option", "name"), [("-w", "out.csv"), ("--save", "out.sift")])
def test_a_signal_at_each_point_of_writing(stepped, write, tmp_path, option, name, number):
    def content():
        return target.read_bytes() if option == "-w" else document(target)["tables"]

    target, arguments = write(f"logs/{name}", ""), [write("a", LINES), "--pattern", "line {n:int}", option]
    run(*arguments, target, "--by", "n % 1000")
    new = content()
    for point in itertools.count():
        run(*arguments, target, "--by", "n % 2")
        old, looks = content(), itertools.count()

        def send(_, process, looks=looks, point=point):
            if next(looks) == point:
                process.send_signal(number)

        result = stepped([*arguments, target, "--by", "n % 1000"], send)
        assert content() in ([new] if result.returncode == 0 else [old, new])
        assert number == signal.SIGKILL or list(target.parent.iterdir()) == [target]
        if next(looks) <= point:
            break
    assert point >= 3
