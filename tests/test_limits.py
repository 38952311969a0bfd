"""The limits of docs/limits.md: past each, the refusal is clear, and comes within a cap on CPU time and on memory."""

import bz2
import gzip
import json
import lzma
import random
import re
import resource
import struct
import subprocess
import zlib

import pytest
from conftest import ENVIRONMENT, PROGRAM, SAMPLES
from format_samples import FORMATS
from hosting import SANITIZE
from input_support import access_line, zstd

MIB = 1 << 20
LINE = access_line(1).encode()
COUNT = ["top", "--show", "count", "-o", "json"]
needs_the_cap = pytest.mark.skipif(bool(SANITIZE), reason="sanitizers need a huge address space")


def capped(*arguments, status=0, memory=700 * MIB):
    """The caps are far above what a sound run takes, and far below what a runaway one would."""

    def set_caps():
        resource.setrlimit(resource.RLIMIT_CPU, (200 if SANITIZE else 15,) * 2)
        if not SANITIZE:
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

    command = [PROGRAM, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, env=ENVIRONMENT, preexec_fn=set_caps, timeout=300)
    result.err = result.stderr.decode(errors="replace")
    assert result.returncode in ((0, 2) if status is None else (status,)), result.err
    return result


def count(result):
    return json.loads(result.stdout)["tables"]["top"][0]["count"]


@pytest.mark.parametrize(
    ("compress", "mebibytes"), [(gzip.compress, 800), (zstd, 800), (lzma.compress, 200), (bz2.compress, 80)]
)
def test_a_bomb_is_never_held_whole(write, compress, mebibytes):
    result = capped(*COUNT, write("bomb", compress(LINE) + compress(b"x" * MIB) * mebibytes + compress(b"\n" + LINE)))
    assert count(result) == 2 and "1 line failed: the line or block is longer than 64 MiB" in result.err


def test_a_file_with_no_newline(write):
    path = write("a.gz", gzip.compress(b"x" * MIB) * 800)
    assert "longer than 64 MiB" in capped(*COUNT, "-F", "access", path, status=2).err


def test_a_block_with_no_end(write):
    stamped = gzip.compress(b"Jan  2 07:40:35 host app: text\n")
    result = capped(*COUNT, write("a.gz", stamped * 3 + gzip.compress((b"x" * 1023 + b"\n") * 1024) * 70 + stamped))
    assert count(result) == 3 and "longer than 64 MiB" in result.err


def zstd_claiming(window_log):
    return b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3]) + struct.pack("<I", len(LINE) << 3 | 1)[:3] + LINE


@needs_the_cap
def test_a_window_may_take_half_the_memory(write):
    assert count(capped(*COUNT, write("a.zst", zstd_claiming(28)))) == 1
    assert "zstd data needs more memory than is allowed" in capped(write("b.zst", zstd_claiming(31)), status=2).err
    archive = bytearray(lzma.compress(LINE))
    archive[16] = 38  # the block's dictionary: 2 GiB
    archive[20:24] = struct.pack("<I", zlib.crc32(archive[12:20]))
    assert "xz data needs more memory than is allowed" in capped(write("c.xz", bytes(archive)), status=2).err


@needs_the_cap
def test_threads_fit_a_small_address_space(write):
    assert count(capped(*COUNT, write("a.log", LINE * 200_000), memory=80 * MIB)) == 200_000


@pytest.mark.parametrize(("mebibytes", "why"), [(1, "no closing quote"), (70, "a quote is still open after 64 MiB")])
def test_a_quote_that_is_never_closed(write, mebibytes, why):
    rows = gzip.compress((b"4," + b"5" * 1021 + b"\n") * 1024) * mebibytes
    result = capped(*COUNT, write("a.csv.gz", gzip.compress(b'a,b\n1,2\n3,"x\n') + rows))
    tally = json.loads(result.stdout)["input"]
    assert why in result.err and "a.csv.gz:3" in result.err
    assert tally["records"] + tally["failed"] == 2 + 1024 * mebibytes


def test_many_columns(write):
    def total(name, text, column, status=0):
        return capped("top", "--show", f"sum({column})", "-o", "csv", write(name, text), status=status)

    names = [f"c{n}" for n in range(100_000)]
    assert total("a.jsonl", (json.dumps(dict.fromkeys(names, 2)) + "\n") * 3, "c99999").stdout.split()[1] == b"6"
    assert total("a.log", ("=2 ".join(names) + "=2\n") * 3, "c99999").stdout.split()[1] == b"6"
    assert total("a.csv", "c," * 20_000 + "c\n" + "2," * 20_000 + "7\n", "c_20001").stdout.split()[1] == b"7"
    assert "too many columns" in total("b.csv", ",".join(names) + "\n", "c1", status=2).err


def test_deep_json(write):
    lines = ['{"a":' + "[" * depth + "]" * depth + "}\n" for depth in (1, 199, 200, 1_000_000)]
    result = capped("records", "-o", "jsonl", write("a.jsonl", "".join(lines)))
    assert result.stdout.decode() == "".join(lines[:2])
    assert "2 lines failed: lists and maps are nested too deeply" in result.err


def test_more_keys_than_memory(write):
    path = write("a.csv", "a,b\n" + "".join(f"{n},{n}\n" for n in range(1_000_000)))
    limit = ["--memory", "75M"] if SANITIZE else []
    result = capped(path, "--by", "a", "--show", "p99(b), distinct(b), max(a)", *limit, status=2, memory=150 * MIB)
    assert "the tables need more than 75 MB" in result.err


def test_keys_that_collide_without_a_seed(write):
    """XXH3 mixes its secret into 16 bytes and multiplies their halves, so a half that is the secret hides the other."""
    secret = 0xBE4BA423396CFEB8
    shapes = [(secret + 48, 32), (secret, 48)]  # the length of a short key is added to the seed
    keys = [struct.pack("<Q", word) + b"%08d" % n + b"x" * tail for n in range(200_000) for word, tail in shapes]
    path = write("a", b"".join(key + b"\n" for key in keys))
    for by in ("k", "len(k), k, sub(k, 1, 8)", "int(sub(k, 9, 16)) * 4294967296, len(k)"):
        assert b"and 399,999 more rows" in capped("--pattern", "{k}", "--by", by, "--limit", 1, path).stdout


@pytest.mark.parametrize(
    ("regex", "line"),
    [(r"^(?<a>a+)+ took", "a" * 100 + "b took"), (r"(?<a>(?:k=ab )+)took \d", "k=ab " * 400_000 + "took x")],
    ids=["exponential", "quadratic"],
)
def test_a_regex_that_takes_too_long(write, regex, line):
    path = write("a", "first\n" + line)
    assert f"backtracks too much\n  while reading {path}:2" in capped("--regex", regex, path, status=2).err


@pytest.mark.parametrize("key", ["starts", "ends"])
def test_a_regex_that_takes_too_long_to_bound_a_block(write, key):
    bounds = {"starts": '"begin {id}"', "ends": '"end"', key: 'regex "^(a+)+ took"'}
    rule = write(
        "rules/slow.lua", 'return format {{ block {{ "b", starts = {starts}, ends = {ends} }} }}'.format(**bounds)
    )
    path = write("a", "begin 1\n" + "a" * 100 + "b took\nend\n")
    assert "backtracks too much" in capped("records", "--rules", rule.parent, "-F", "slow", path, status=2).err


def test_a_long_line_matches_as_a_short_one_does(write):
    lines = ["x" * offset + "<ab12>" + "y" * (40_000 - offset) for offset in [*range(60), 32_750, 40_000]]
    path = write("a", "\n".join(lines))
    for regex, expected in [("(?<=<)(?<v>[ab]+)", "ab"), (r"(?<v>\d+)", "12"), ("(?<v>)$", ""), ("^z|(?<v>b.)", "b1")]:
        rows = json.loads(capped(*COUNT, "--regex", regex, "--by", "v", path).stdout)["tables"]["top"]
        assert rows == [{"v": expected, "count": len(lines)}]


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("while true do end", "ran for over 0.2 s"),
        ("while true do pcall(function() while true do end end) end", "ran for over 0.2 s"),
        ("local _ = ('x'):rep(1 << 30)", "more than its 256 MB"),
        ("while true do pcall(string.rep, 'x', 1 << 30) end", "more than its 256 MB"),
        ("local function f() return 1 + f() end f()", "stack overflow"),
        ("table.move({}, 1, 1 << 50, 2)", "too many elements"),
        ("local t = {} t[1] = t json.encode(t)", "holds itself"),
    ],
)
def test_a_rule_that_runs_away(write, code, why):
    rule = write("r.lua", f"return format {{ line {{ 'a', 'the word {{b}}', function() {code} end }} }}")
    seconds = 0.2 if "ran for" in why else 100
    result = capped("--rules", rule, "--rule-time", seconds, write("a", "the word x\n"), status=2)
    assert why in result.err and "r.lua" in result.err


def test_a_file_that_an_option_names(write):
    baseline = write("baseline.json.gz", gzip.compress(b" " * MIB) * 800)
    result = capped("placement", SAMPLES / "placement.log", "--baseline", baseline, status=2)
    assert "larger than 64 MiB" in result.err


def test_any_number_of_threads(write):
    path = write("a.log", LINE * 200_000)
    assert count(capped(*COUNT, path, "-j", 1_000_000, "--chunk-size", 4096, memory=1 << 40)) == 200_000


def test_a_regex_that_takes_too_much_memory(write):
    path = write("a.gz", gzip.compress(b"ab" * 10 * MIB + b"!"))
    assert "backtracks too much" in capped("--regex", "^(?<v>(a)|(b))*$", path, status=2).err


@needs_the_cap
def test_a_value_that_outgrows_the_memory(write):
    path = write("a.gz", gzip.compress(b"x" * 60 * MIB))
    result = capped("--pattern", "{v}", "--show", "max(len(" + " .. ".join(["v"] * 30) + "))", path, status=2)
    assert "out of memory" in result.err


def test_the_size_of_a_query(write):
    path = write("a.log", LINE)
    sums = [f"sum(bytes + {n})" for n in range(129)]
    capped(path, "--show", ", ".join(sums[:128]))
    assert "at most 128 aggregates" in capped(path, "--show", ", ".join(sums), status=2).err
    for deep in ("(" * 5000 + "1" + ")" * 5000, "1" + " + 1" * 5000):
        assert "the expression is too long" in capped(path, "--where", deep, status=2).err


def test_a_flood_of_warnings_is_counted_and_not_listed(write):
    rule = write("r.lua", "return format { line { 'a', 'the word {b}', function(b) warn(b) end } }")
    result = capped("--rules", rule, "-j", 1, write("a", "".join(f"the word {n}\n" for n in range(100_000))))
    assert "other problems (99800 times)" in result.err and result.err.count("\n") < 210


FILLERS = [" ", '"', "1", "a ", "|", ",", ":", "a="]


@pytest.mark.parametrize("name", FORMATS)
def test_long_lines_take_linear_time(write, name):
    """A pattern that is quadratic would need minutes for any one of these lines."""
    text, chance = FORMATS[name].text, random.Random(name)
    gaps = [gap.end() for gap in re.finditer(r"^|[ :=|;,\t]+", text, re.M)]
    copies = [text]
    for filler in [*FILLERS, None] * 2:
        at = chance.choice(gaps)
        filler = filler or text[text.rfind("\n", 0, at) + 1 : at] or "x"
        copies.append(text[:at] + filler * (MIB // 2 // len(filler)) + "x" + text[at:])
    result = capped("records", "-o", "jsonl", "-F", name, write("a", "\n".join(copies)), status=None)
    assert "--rule-" not in result.err and "backtracks" not in result.err


@pytest.mark.parametrize("filler", [*FILLERS, "\t", "[", "{", "\\", "\r", "\0", "<1"])
def test_detection_of_a_long_line(write, filler):
    assert "--rule-" not in capped(write("a", filler * 10 * MIB + "x\n"), status=None).err


def test_a_function_that_loops_on_a_finished_row_is_stopped(write):
    rule = write(
        "r.lua", 'return format { line { "x", "word {x}" }, functions = { spin = function() while true do end end } }'
    )
    result = capped(
        "--rules", rule, "-F", "r", "--show", "spin(count)", "--rule-time", 0.2, write("a", "word x\n"), status=2
    )
    assert "r.lua:1: the rule ran for over 0.2 s" in result.err
