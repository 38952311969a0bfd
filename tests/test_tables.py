"""Expressions and aggregates."""

import math
import random
import sqlite3
import statistics

import pytest
from conftest import assert_like, document, records, run, top

PAIRS = ["--pattern", "{k},{x},{y}"]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 ^ 2 - -1", 20),
        ("2 ^ 3 ^ 2", 512),
        ("-2 ^ 2", -4),
        ("7 // 2 + 7 % 2 + 7 / 2", 7.5),
        ("x + 1", 9),
        ("x == 8 and x ~= '8'", True),
        ("x < '10'", True),
        ("k .. x .. 1", "ab081"),
        ("1 / 0", None),
        ("x % 0", None),
        ("9223372036854775807 + 1", 2.0**63),
        ("9007199254740993 + 0", 9007199254740993),
        ("y + 1", None),
        ("int(y) == nil", True),
        ("int(y) > 1 or false", None),
        ("int(y) > 1 or true", True),
        ("int(y) > 1 and false", False),
        ("not (int(y) > 1)", None),
        ("int(y) or 5", 5),
        ("choose(x > 9, 'big', x > 1, 'middling', 'small')", "middling"),
        ("coalesce(nullif(k, 'ab'), 'other')", "other"),
        ("least(x, 3, nil) + greatest(x, 3)", 11),
        ("floor(-1.5) + ceil(1.2) + round(2.5) + abs(-x)", 11),
        ("upper(k) .. lower('C') .. sub(k, -1) .. #k", "ABcb2"),
        ("contains(k, 'b') and starts_with(k, 'a') and not ends_with(k, 'a')", True),
        (r'matches(x, "^\d+$") and capture(k, "a(.)") .. capture(k, [[\w]])', "ba"),
        ("size('1.5K') + duration('1m30s')", 1626),
        ("duration(x) > '5s' and size(x) < '1K' and time(x) < '1971-01-01'", True),
        ("time('03/02/2026', '%d/%m/%Y')", 1770076800),
        ("sum_parts('1+2+x', '+', capture(_part, '\\d'))", 3),
        ("`k`", "ab"),
    ],
)
def test_expression(expression, value):
    assert_like(records(*PAIRS, "--show", f"{expression} as v", stdin="ab,08,\n"), [{"v": value}])


@pytest.mark.parametrize("seed", range(3))
def test_aggregates_agree_with_sqlite(seed):
    rng = random.Random(seed)
    rows = [
        (
            f"k{rng.randrange(30)}",
            rng.choice([None, rng.randrange(-(10**12), 10**12), rng.randrange(9)]),
            rng.gauss(1e6, 9),
        )
        for _ in range(5000)
    ]
    text = "".join(f"{k},{'' if x is None else x},{y!r}\n" for k, x, y in rows)
    database = sqlite3.connect(":memory:")
    database.execute("create table t(k, x, y)")
    database.executemany("insert into t values (?, ?, ?)", rows)
    expected = database.execute(
        "select k, count(*), count(x), sum(x), min(x), max(x), count(distinct x), avg(y), sum(x * 1.0 / y) from t"
        " where x is null or x % 7 != 0 group by k order by 2 desc, k"
    )
    show = "count, count(x), sum(x), min(x), max(x), distinct(x), mean(y), sum(x / y)"
    options = [
        "--pattern",
        "{k},{x:int},{y}",
        "--by",
        "k",
        "--where",
        "x == nil or x % 7 ~= 0",
        "-j3",
        "--chunk-size",
        999,
    ]
    got = top(*options, "--show", show, stdin=text)
    assert_like([list(row.values()) for row in got], [list(row) for row in expected], rel=1e-11)
    for row in top(*options[:4], "-j3", "--chunk-size", 999, "--show", "stddev(y) as s, p90(y) as p", stdin=text):
        values = sorted(y for k, _, y in rows if k == row["k"])
        assert row["s"] == pytest.approx(statistics.stdev(values), rel=1e-12)
        assert row["p"] == values[math.ceil(len(values) * 90 / 100) - 1]


def test_estimates_are_marked_and_within_their_bounds():
    text = "".join(f"big,{n},\n" for n in range(1, 50_001)) + "small,7,\n"
    options = [*PAIRS, "--by", "k", "--show", "p50(x), p999(x), distinct(x)"]
    result = document(*options, stdin=text)
    big, small = result["tables"]["top"]
    assert_like(big, {"p50(x)": 25_000.0, "p999(x)": 49_950.0, "distinct(x)": 50_000.0}, rel=0.01)
    assert small == {"k": "small", "p50(x)": 7, "p999(x)": 7, "distinct(x)": 1}
    assert result["estimated"] == {"top": ["distinct(x)", "p50(x)", "p999(x)"]}
    assert [line.count("~") for line in run(*options, stdin=text).out.splitlines()[1:3]] == [3, 0]
    assert "estimates" in run(*options, "-o", "csv", stdin=text).err


def as_ranges(numbers):
    firsts, lasts = (sorted(n for n in numbers if n + step not in numbers) for step in (-1, 1))
    return " ".join(f"{first}-{last}" if last > first else str(first) for first, last in zip(firsts, lasts))


@pytest.mark.parametrize("spread", [40, 4000, 400_000])
def test_ranges_are_the_same_however_the_work_is_shared(write, spread):
    rng = random.Random(spread)
    rows = [(rng.choice("ab"), x := rng.randrange(-spread, spread), x + rng.randrange(-3, 4)) for _ in range(3000)]
    expected = [
        {
            "k": key,
            "single": as_ranges({x for k, x, _ in rows if k == key}),
            "wide": as_ranges({n for k, *ends in rows if k == key for n in range(min(ends), max(ends) + 1)}),
        }
        for key in "ab"
    ]
    table = [*PAIRS, "--by", "k", "--sort", "k asc", "--show", "ranges(x) as single, ranges(x, y) as wide"]
    parts = [write(f"{i}.log", "".join(f"{k},{x},{y}\n" for k, x, y in rows[i::2])) for i in range(2)]
    assert top(*table, *parts, "-j3", "--chunk-size", 999) == expected
    stores = [part.with_suffix(".sift") for part in parts]
    for part, store in zip(parts, stores):
        run(*table, part, "--save", store)
    assert top(*stores) == expected


def test_ranges_at_the_edges():
    most = 2**63 - 1
    text = f"all,{-most - 1},{most}\ntop,{most},\ntop,{most},{most - 1}\ntop,,5\nnone,,\nodd,1.5,\nodd,2,\n"
    result = document(*PAIRS, "--by", "k", "--show", "ranges(x, y) as r", stdin=text)
    got = {row["k"]: row["r"] for row in result["tables"]["top"]}
    assert got == {"all": f"{-most - 1}-{most}", "top": f"5 {most - 1}-{most}", "none": None, "odd": "2"}
    assert "`x` is not a whole number" in result["warnings"][0]
    for call in ("ranges()", "ranges(x, y, x)"):
        assert "`ranges` takes a whole number or two ends" in run(*PAIRS, "--show", call, stdin=text, status=2).err


def test_integers_never_wrap():
    most = 2**63 - 1
    assert top(*PAIRS, "--show", "sum(x)", stdin=f"a,{most},\na,5,\na,-6,\n") == [{"sum(x)": most - 1}]
    result = document(*PAIRS, "--show", "sum(x)", stdin=f"a,{most},\n" * 2)
    assert result["tables"]["top"][0]["sum(x)"] == pytest.approx(2.0**64) and result["estimated"]


def test_null_is_a_key_and_never_zero():
    rows = top("--pattern", "{k:int},{x:int}", "--by", "k", "--show", "count, mean(x), min(x)", stdin=",4\n,\n1,\n")
    assert rows == [
        {"k": None, "count": 2, "mean(x)": 4, "min(x)": 4},
        {"k": 1, "count": 1, "mean(x)": None, "min(x)": None},
    ]


def test_a_value_that_will_not_convert_is_counted():
    result = run(*PAIRS, "--show", "sum(x)", "-o", "csv", stdin="a,1,\na,n/a,\na,2,\na,?,\n")
    assert result.out == "sum(x)\n3\n" and "`x` is not a number" in result.err and "standard input:2: n/a" in result.err


def test_first_and_last_go_by_time():
    text = "2026-01-02 b\n2026-01-03 c\n2026-01-01 a\n2026-01-03 d\n"
    assert top("--pattern", "{time:time} {v}", "--show", "first(v) as f, last(v) as l", stdin=text) == [
        {"f": "a", "l": "d"}
    ]


def test_time_filters():
    options = ["--pattern", "{t:time} {v}", "--since", "2026-01-02", "--until", "2026-01-03", "--by", "v"]
    result = document(*options, stdin="2026-01-01 a\n2026-01-02 b\n2026-01-03 c\nnever d\n")
    assert (
        result["tables"]["top"] == [{"v": "b", "count": 1}] and "left out 1 record with no time" in result["warnings"]
    )
    assert (
        top("--pattern", "{t:time} {v}", "--since", "2h", "--by", "v", stdin="2020-01-01 a\n2999-01-01 b\n")[0]["v"]
        == "b"
    )


@pytest.mark.parametrize(
    ("machine", "stamp", "options", "warned"),
    [
        ("JST-9", "2999-01-01T10:00:00", ["--since", "2h"], True),
        ("JST-9", "2020-01-01T10:00:00", ["--until", "1d ago"], True),
        ("JST-9", "2999-01-01T10:00:00", ["--since", "2h", "--zone", "local"], False),
        ("JST-9", "2999-01-01T10:00:00", ["--since", "2h", "--zone", "UTC"], False),
        ("JST-9", "2999-01-01T10:00:00", ["--since", "2026-01-01"], False),
        ("JST-9", "2999-01-01T10:00:00Z", ["--since", "2h", "--until", "3000-01-01"], False),
        ("UTC0", "2999-01-01T10:00:00", ["--since", "2h"], False),
    ],
)
def test_counting_back_over_stamps_with_no_zone(machine, stamp, options, warned):
    result = document("--pattern", "{t:time} {v}", *options, "--by", "v", stdin=f"{stamp} a\n", env={"TZ": machine})
    assert result["tables"]["top"] == [{"v": "a", "count": 1}]
    assert any("this machine is at +0900" in warning for warning in result.get("warnings", [])) == warned


def test_sort_and_limit():
    text = "".join(f"k{n % 500:03},{n % 7},\n" for n in range(2000))
    assert [row["k"] for row in top(*PAIRS, "--by", "k", "--limit", 2, stdin=text)] == ["k000", "k001"]
    assert top(*PAIRS, "--by", "k", "--sort", "k", "--limit", 1, stdin=text)[0]["k"] == "k499"
    assert top(*PAIRS, "--by", "x", "--sort", "sum(x) asc", stdin=text)[1]["x"] == "1"
    assert "480 more rows" in run(*PAIRS, "--by", "k", stdin=text).out
    kept = records(*PAIRS, "--show", "_line", "--sort", "_line", "--limit", 3, "-j3", "--chunk-size", 500, stdin=text)
    assert [row["_line"] for row in kept] == [2000, 1999, 1998]
    assert [row["k"] for row in records(*PAIRS, "--limit", 2, "-j3", "--chunk-size", 500, stdin=text)] == [
        "k000",
        "k001",
    ]


def test_notable_names_the_columns():
    text = "".join(f"k{n},{n},{10 - n}\n" for n in range(11))
    rows = document("notable", *PAIRS, "--by", "k", "--show", "sum(x) as x, sum(y) as y", stdin=text)["tables"][
        "notable"
    ]
    assert [(row["k"], row["notable_in"]) for row in rows[4:6]] == [("k6", ["x"]), ("k4", ["y"])] and len(rows) == 10


def test_too_many_keys_are_refused():
    text = "".join(f"{n},,\n" for n in range(200_000))
    result = run(*PAIRS, "--by", "k", "--memory", "2M", stdin=text, status=2)
    assert "--memory" in result.err and result.out == ""


def test_an_unknown_field_is_refused():
    result = run("--pattern", "{client} {took}", "--by", "clinet", stdin="a 1\n", status=2)
    assert "there is no field `clinet`; did you mean `client`?" in result.err and result.out == ""
