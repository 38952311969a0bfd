"""moonsift test, and every shipped rule's examples."""

import pytest
from conftest import ROOT, run
from rule_samples import SLOW

SHIPPED = sorted(path for sort in ("formats", "reports") for path in (ROOT / "rules" / sort).glob("*.lua"))

WAITS = """return report {
  tables = { ops = { from = "slow", by = "op", show = "sum(took) as waited" } },
  build = function(tables) return { fact { "ops", #tables.ops }, rows { "waits", tables.ops } } end,
  examples = { { "slow a took 1s code 0\\nslow b took 2s code 0", format = "slow", %s } },
}"""


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_shipped_rule_has_examples_that_pass(path):
    result = run("test", path.stem, status=None)
    assert result.returncode == 0 and result.out.startswith("ok"), result.out + result.err


@pytest.mark.parametrize(
    "example",
    [
        '{ "slow read took 1m30s code 7", { op = "read", took = 90, code = "7" } }',
        '{ "evicted a", { client = "a", site = "here" } }',
        '{ "evicted a", { site = "there" }, options = { site = "there" } }',
        '{ "slow a took 1s code 0\\nevicted b", { client = "b", _line = 2 }, from = "evicted" }',
        '{ "slow a took 1s code 0\\nslow b took ? code 0", { { op = "a" }, { op = "b", took = null } } }',
        '{ "evicted a", { _file = "x.log" }, name = "x.log" }',
        '{ "nothing here", {} }',
    ],
)
def test_good_example_passes(write, example):
    assert run("test", write("slow.lua", SLOW % example)).out == "ok    slow: 1 example\n"


@pytest.mark.parametrize(
    ("example", "said"),
    [
        ('{ "slow a took 1m code 7", { took = 1 } }', "took: expected 1, got 60"),
        ('{ "slow a took 1m code 7", { took = null } }', "took: expected null, got 60"),
        ('{ "slow a took 1m code 7", { code = 7 } }', 'got "7", which is text: give the field a type'),
        ('{ "slow a took 1m code 7", { tok = null } }', "there is no `tok`; did you mean `took`?"),
        ('{ "slow a took 1m code 7", { { op = "a" }, { op = "b" } } }', "expected 2 records, got 1"),
        ('{ "slow a took 1m code 7", {} }', "expected 0 records, got 1"),
        ('{ "slow a took 1m cde 7", { op = "a" } }', '^ expected "code "'),
        ('{ "slow a took soon code 7", { took = 1 } }', "`took` is not a duration"),
        ('{ "evicted a", { client = "a" }, form = "evicted" }', "did you mean `from`?"),
        ("", "it has no `examples`"),
    ],
)
def test_bad_example_fails_and_says_why(write, example, said):
    assert said in run("test", write("slow.lua", SLOW % example), status=1).out


def test_a_time_must_be_right_to_the_microsecond(write):
    rule = 'return format { line { "a", "{t:time}" }, examples = { { "1800000000.5", { t = %s } } } }'
    run("test", write("a.lua", rule % "1800000000.5"))
    run("test", write("a.lua", rule % "1800000000.50001"), status=1)


@pytest.mark.parametrize(
    ("expected", "said"),
    [
        ('facts = { ops = 2 }, tables = { waits = { { op = "b", waited = 2 } } }, text = "waited"', None),
        ("facts = { ops = 3 }", "facts: ops: expected 3, got 2"),
        ('tables = { waits = { { op = "a" } } }', '`waits` row 1: op: expected "a", got "b"'),
        ("tables = { wait = {} }", "there is no table `wait`; did you mean `waits`?"),
        ('text = "nothing like it"', "expected the output to hold"),
        ("", "an example must expect something"),
    ],
)
def test_report_examples(write, expected, said):
    rules = write("slow.lua", SLOW % "").parent
    result = run("test", write("waits.lua", WAITS % expected), "--rules", rules, status=1 if said else 0)
    assert (said or "ok    waits") in result.out
