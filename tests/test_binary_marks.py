"""A binary file may start with the bytes of a byte-order mark by chance. It is read as it is."""

import gzip
from random import Random

import pytest
from conftest import document, top
from store_support import age

RULE = """return format {
  kind { "file", "size:int, sum:int, first:int" },
  detect = function(head) return head:sub(5, 8) == "MINE" end,
  binary = true,
  read = function(_, input)
    local bytes, sum = input:read(), 0
    for i = 1, #bytes do sum = sum + i * bytes:byte(i) end
    emit("file", { size = #bytes, sum = sum, first = bytes:byte(1) })
  end,
  top = { show = "count, sum(size) as size, sum(sum) as sum" },
}"""


def expected(content):
    return [{"count": 1, "size": len(content), "sum": sum(i * byte for i, byte in enumerate(content, 1))}]


@pytest.mark.parametrize("mark", [b"\xff\xfe\0\0", b"\xfe\xff\0\0", b"\xef\xbb\xbf\0", b"\xff\xfe\xff\xfe"])
@pytest.mark.parametrize(
    "rest",
    [b"", b"odd", b"\xd8\xd8", b"\0" * 700_001, Random(1).randbytes(700_000)],
    ids=["short", "odd", "half a pair", "zeros", "random"],
)
def test_it_is_detected_and_read_whole(write, tmp_path, mark, rest):
    content, rules = mark + b"MINE" + rest, ("--rules", write("mine.lua", RULE))
    path = write("logs/a", content)
    for arguments in ([path], [path, "-F", "mine"], [path.parent], [write("a.gz", gzip.compress(content))]):
        assert top(*arguments, *rules) == expected(content)
    assert top(*rules, stdin=content) == expected(content)
    assert document("explain", path, *rules)["facts"]["format"] == "mine"
    age(path)
    for seconds in (3000, 2000):  # a new time makes a run check that it is still the same file
        assert top(path, *rules, "--state", tmp_path / "state.sift") == expected(content)
        age(path, seconds)
