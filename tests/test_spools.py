"""Spools, as a site's rule uses them."""

import json
import random
import struct

import pytest
from conftest import ROOT, SAMPLES, assert_like, records, run

WTMP = ROOT / "docs" / "examples" / "wtmp.lua"
RULE = """return format {
  binary = true,
  kind { "row", "a, b, c, d, note" },
  read = function(_, input) %s end,
}"""


@pytest.fixture
def rows(write):
    def run_rule(code, content=b"x", *more, status=0):
        rule = write("packed.lua", RULE % code)
        result = run(
            "records", "--rules", rule, "-F", "packed", "-o", "jsonl", write("in", content), *more, status=status
        )
        lines = map(json.loads, result.out.splitlines())
        return result.err if status else [tuple(v for v in line.values() if v is not None) for line in lines]

    return run_rule


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("layout", "packing", "values"),
    [
        ("a:i1, b:i2, c:i4, d:i8", "bhiq", (-128, -2, -70000, -(2**63))),
        ("a:u1, x3, b:u2, c:u4, d:u8", "B3xHIQ", (255, 65000, 2**32 - 2, 2**63 - 1)),
        ("a:f4, b:f8, c:c4, d:u8", "fd4sQ", (1.5, -0.1, "full", 2**63)),
    ],
)
def test_types_in_both_orders(rows, order, layout, packing, values):
    content = struct.pack(order + packing, *(v.encode() if isinstance(v, str) else v for v in values))
    code = f'local s = spools.new "{layout}" spools.read(input, s, "{order}") emit("row", s)'
    assert [pytest.approx(row) for row in rows(code, content)] == [values]


def test_tagged_records_resume_after_one_that_lua_reads(rows):
    code = """local short, long = spools.new "a:u1", spools.new "a:u4, b:c3"
      local cases = { s = short, l = long }
      local rest = spools.read_tagged(input, cases)
      rest = spools.read_tagged(input, cases, "<", rest:sub(3))
      emit("row", { a = #short, b = #long, c = long:get(#long).a, note = rest })"""
    block = b"".join(b"s\1l" + struct.pack("<I3s", i, b"abc") for i in range(30000))
    assert rows(code, block + b"??" + block + b"l12") == [(60000, 60000, 29999, "l12")]


def test_two_tags_can_fill_one_spool(rows):
    code = """local both, other = spools.new "a:i8, b:i8", spools.new "a:i8, x8"
      spools.read_tagged(input, { p = both, q = both, r = other }) emit("row", both) emit("row", other)"""
    tags = random.Random(1).choices(b"pqr", k=30000)
    content = b"".join(struct.pack("<Bqq", tag, i, -i) for i, tag in enumerate(tags))
    both = [(i, -i) for i, tag in enumerate(tags) if tag != ord("r")]
    assert rows(code, content) == both + [(i,) for i, tag in enumerate(tags) if tag == ord("r")]


def test_aggregates_of_a_spool_leave_out_its_nulls(write):
    rng, odd = random.Random(2), [float("nan"), float("inf"), -float("inf")]
    given = [
        (rng.randrange(3), rng.choice([*odd, *(rng.randint(-999, 999) / 8 for _ in range(9))]), i) for i in range(2000)
    ]
    rule = write("p.lua", RULE % 'local s = spools.new "a:i4, b:f8, c:i2" spools.read(input, s) emit("row", s, "a")')
    show = "count, count(b) as n, sum(b) as s, min(b) as low, max(b) as high, sum(c) as whole, max(b + c) as both"
    content = write("in", b"".join(struct.pack("<idh", *row) for row in given))
    found = run("top", "--rules", rule, "-F", "p", "--by", "a", "--show", show, "-o", "jsonl", content).out.splitlines()
    assert len(found) == 3
    for row in map(json.loads, found):
        own = [(b, c) for a, b, c in given if a == row["a"]]
        reals = [b for b, _ in own if abs(b) < 1000]
        expected = dict(count=len(own), n=len(reals), s=sum(reals), low=min(reals), high=max(reals))
        both = max(b + c for b, c in own if abs(b) < 1000)
        assert row == dict(a=row["a"], **expected, whole=sum(c for _, c in own), both=both)


def test_sorting_is_stable_and_grouping_keeps_order(rows):
    rng = random.Random(1)
    given = [(rng.choice(["x", "xy", "y"]), rng.choice([-1.5, 0.0, 2.5]), rng.randint(-2, 300), i) for i in range(3000)]
    content = b"".join(struct.pack("<3sfhI", row[0].encode(), *row[1:]) for row in given)
    read = 'local s = spools.new "a:c3, b:f4, c:i2, d:u4" spools.read(input, s) '
    assert rows(read + 'emit("row", s:sort "b desc, a")', content) == sorted(given, key=lambda row: (-row[1], row[0]))
    assert rows(read + 'emit("row", s:sort "a desc")', content) == sorted(given, key=lambda row: row[0], reverse=True)
    for name, index in ("a", 0), ("c", 2):
        keys = list(dict.fromkeys(row[index] for row in given))
        grouped = rows(read + f'for _, g in ipairs(s:group "{name}") do emit("row", g) end', content)
        assert grouped == sorted(given, key=lambda row: keys.index(row[index]))


def test_describe_runs_once_for_each_key(rows):
    code = """local s, calls = spools.new "a:u1", 0
      spools.read(input, s)
      emit("row", s, "a", function(a) calls = calls + 1 return { b = calls, note = ("n"):rep(a) } end)
      emit("row", { a = #s })"""
    assert rows(code, b"\2\1\2" * 600) == [(2, 1, "nn"), (1, 2, "n"), (2, 1, "nn")] * 600 + [(1800,)]


def test_pairs_start_and_end_lines_of_a_text_log(write):
    page = (ROOT / "docs" / "binary-formats.md").read_text()
    rule = write("jobs.lua", page.split("## Pairing lines")[1].split("```lua")[1].split("```")[0])
    log = "1800000001 end a\n1800000002 start a\n1800000003 start a\n1800000005 end a\n1800000009 end a\n"
    assert [row["took"] for row in records("--rules", rule, "-F", "jobs", write("log", log))] == [3, 6]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ('spools.new "a:i3"', "`a:i3` is not a field"),
        ('spools.new "a:i4, a:i4"', "two fields named `a`"),
        ('spools.new "a:c65536, b:c1"', "at most"),
        ('spools.new "a:i4":sort "b"', "no field `b`"),
        ('spools.new "a:i1":add { a = 128 }', "does not fit"),
        ('spools.new "a:u8":add { a = -1 }', "does not fit"),
        ('spools.new "a:c2":add { a = "abc" }', "does not fit"),
        ('spools.new "a:i4":take(spools.new "a:i8")', "differ in layout"),
        ('spools.new "a:i4":repack("b:i4", { c = "a" })', "no field `c`"),
        ('spools.merge({}, "a")', "spool expected"),
        ('spools.read_tagged(input, { a = spools.new "a:i4", bb = spools.new "a:i4" })', "of one length"),
        ('local s = spools.new "a:u1" s:add {} emit("row", s, "a", function() emit("row", {}) end)', "cannot be used"),
        ('local s = spools.new "a:c60000" while true do s:add {} end', "more than"),
    ],
)
def test_mistakes(rows, code, said):
    assert said in rows(code, b"x", "--rule-memory", "8M", status=2)


def test_wtmp_example(write):
    run("test", WTMP)
    sessions = records("--rules", WTMP, SAMPLES / "wtmp")
    assert [(s["user"], s["seconds"]) for s in sessions] == [
        ("ada", 3600),
        ("grace", 7200),
        ("ada", 3600),
        ("alan", None),
    ]
    content = (SAMPLES / "wtmp").read_bytes()
    lost_logout = records("--rules", WTMP, write("wtmp.1", content[: 3 * 384] + content[4 * 384 : -1]), status=2)
    assert_like(lost_logout, [{"seconds": 7200}, {"seconds": 3600}, {"start": 1800000060, "end": None}])
