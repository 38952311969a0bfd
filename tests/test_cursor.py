import gzip
import zlib

import pytest
from conftest import document, run


@pytest.fixture
def read(write):
    """Runs the body of a function of `input`, and gives what it returns, or the error."""

    def with_rule(body, content, status=0):
        rule = write(
            "probe.lua",
            f"""local function probe(input) {body} end
            return format {{ kind {{ "found", "values:any" }}, binary = true,
              read = function(_, input) emit("found", {{ values = list {{ probe(input) }} }}) end }}""",
        )
        arguments = "records", "--rules", rule, "-F", "probe", write("input", content)
        if status:
            return run(*arguments, status=status).err
        return document(*arguments)["tables"]["records"][0]["values"]

    return with_rule


def test_each_way_to_move_on(read):
    body = """return input:peek(2), input:take(3), input:read_until("\\0", 9), input:position(),
      input:skip(2) or input:unpack(">I2"), input:read(99), input:peek(1)"""
    assert read(body, b"abcname\0--\1\2end") == ["ab", "abc", "name", 8, 258, "end", ""]


def test_unpack_gives_just_the_values(read):
    assert read('return input:unpack("<i2 x c2 f")', b"\xfd\xff.ab\0\0\xc0\x3f") == [-3, "ab", 1.5]


@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
def test_small_and_large_reads_mix(read, wrap):
    content = b"".join(b"%07d," % number for number in range(200_000))
    body = """local wrong = 0
      for step = 1, 150 do
        input:skip(8 * step)
        local at = input:position() // 8
        wrong = wrong + math.abs(tonumber(input:peek(7)) - at) + math.abs(tonumber(input:read_until(",", 8)) - at)
        wrong = wrong + math.abs(tonumber(input:take(8 * step * 15):sub(-8, -2)) - at - step * 15)
      end
      return wrong, input:position() + #input:read()"""
    assert read(body, wrap(content)) == [0, len(content)]


def test_read_until_stops_at_its_limit(read):
    body = 'return #input:read_until(";", 20001), input:read_until(";", 3) == nil, input:read()'
    assert read(body, b"x" * 20000 + b";abc;") == [20000, True, ";"]


@pytest.mark.parametrize("call", ["take(1 << 60)", "skip(1 << 60)", 'unpack("i8")', 'read_until("!", 1 << 60)'])
def test_running_out_says_where(read, call):
    assert "input: truncated: the input ends early at byte 5" in read(f"input:{call}", b"12345", status=2)


def test_the_file_goes_on_after_a_member_however_much_was_read(read):
    member = zlib.compress(b"front" + bytes(3_000_000) + b"back") + b"padding"
    body = f"""local first = input:inflate({len(member)}):take(5)
      local second <close> = input:inflate({len(member)})
      second:skip(3000005)
      return first, second:read(), second:position(), input:read()"""
    assert read(body, member + member + b"rest") == ["front", "back", 3000009, "rest"]


MEMBER = zlib.compress(b"some text")


@pytest.mark.parametrize(
    ("body", "content", "message"),
    [
        ("input:inflate(17):take(10)", MEMBER, "corrupt: from byte 0, zlib data inflates to only 9 bytes"),
        ("input:inflate(9):read()", MEMBER, "corrupt: from byte 0, zlib data ends early"),
        ("input:inflate(17):read()", MEMBER[:9], "truncated: the input ends early at byte 9"),
        ("input:inflate(17):read()", MEMBER[:-1] + b"?", "zlib data does not match its checksum"),
        ("local member = input:inflate(17) input:read(1) member:read()", MEMBER, "the cursor is closed"),
        ("input:inflate(17):inflate(1)", MEMBER, "inflated already"),
        ("input:skip(-1)", MEMBER, "the count is negative"),
        ("input:peek(9000)", MEMBER, "only 8 KiB ahead"),
        ('input:unpack("z")', MEMBER, "variable-length"),
    ],
)
def test_damage_and_mistakes(read, body, content, message):
    assert message in read(body, content, status=2)
