"""A format with state gives the same whether or not a second thread reads ahead of it."""

import gzip

import pytest
from conftest import document, records, run

RULE = """return format {
  kind { "session", "user, opened:int" },
  state = "file",
  line { "login {user}", function(self, user, _line) self[user] = _line end },
  line { "logout {user}", function(self, user) emit("session", { user = user, opened = self[user] }) end },
  line { "garbled", function() fail("it is garbled") end },
  line { "panic", function() error("it panicked") end },
}"""


def log(sessions, noise=40):
    return "".join(f"login u{n}\n" + "noise\n" * (n * 7 % noise) + f"logout u{n}\r\n" for n in range(sessions))


@pytest.fixture
def options(write):
    return ["--rules", write("sessions.lua", RULE), "-F", "sessions"]


@pytest.mark.parametrize("chunk_size", [7, 1000, 65536])
@pytest.mark.parametrize("noise", [1, 40])
def test_lines_keep_their_numbers_and_are_all_counted(write, options, chunk_size, noise):
    text = log(4000, noise) + "garbled\n" + "noise\n" * 50000 + "logout u5"
    lines = text.replace("\r", "").split("\n")
    numbers = {line: number for number, line in reversed(list(enumerate(lines, 1)))}
    expected = [(f"u{n}", numbers[f"login u{n}"], numbers[f"logout u{n}"]) for n in range(4000)]
    expected.append(("u5", numbers["login u5"], len(lines)))
    arguments = [*options, write("a.log", text), "--chunk-size", chunk_size]
    found = records(*arguments, "-j", 2, "--show", "user, opened, _line")
    assert [tuple(record.values()) for record in found] == expected
    report = document(*arguments, "-j", 2)
    assert report == document(*arguments, "-j", 1)
    assert (report["input"]["bytes"], report["input"]["lines"]) == (len(text), len(lines))
    assert f"a.log:{numbers['garbled']}:" in report["warnings"][0]


def test_a_cut_file_and_a_pipe(write, options):
    packed = gzip.compress(log(20000).encode())
    path = write("a.log.gz", packed[: len(packed) // 2])
    assert document(*options, path, "-j", 2, status=2) == document(*options, path, "-j", 1, status=2)
    assert document(*options, "-j", 2, stdin=packed)["input"]["records"] == 20000


def test_a_rule_that_fails_stops_the_reading(write, options):
    path = write("a.log", log(3) + "panic\n" + log(50000))
    message = run(*options, path, "-j", 2, "--chunk-size", 1000, status=2).err
    assert "it panicked" in message and "a.log:28" in message
