"""Typical mistakes in a first rule. Each message must give the rule's line and lead straight to the fix."""

import pytest
from conftest import run

LOG = "2026-03-01T10:00:00Z oss1 slow write for c1 took 1m30s\n2026-03-01T10:00:01Z oss1 slow read for c2 took 2s\n"
FORMAT = """return format {
  about = "Slow requests",
  line { "slow", "{time:time} {host} slow {op} for {client} took {took:duration}" },
  line { "evicted", regex [[evicting (?<client>\\S+)]], types = { client = "text" } },
  fields = { twice = function(client) return client .. client end },
  main = "slow",
  options = { site = { about = "the site", type = "text" } },
  top = {
    by = "client",
    show = "count, sum(took), last(twice)",
    where = "op ~= 'stat'",
  },
}
"""
REPORT = """return report {
  about = "Who waits",
  tables = { clients = { from = "slow", by = "client", show = "sum(took) as waited" } },
  build = function(tables)
    local worst = fact { "worst", tables.clients[1].waited }
    return { worst, rows { "waits", tables.clients, columns = "client, waited" } }
  end,
}
"""

FORMAT_MISTAKES = [
    ("  top = {", "  tpo = {", "8: format has no key `tpo`; did you mean `top`?"),
    ('about = "Slow', 'description = "Slow', "2: format has no key `description`; did you mean `about`?"),
    ("took:duration", "took:durration", "3: there is no type `durration`; did you mean `duration`?"),
    ("took:duration", "took:float", "3: there is no type `float`; did you mean `number`?"),
    ('by = "client"', 'by = "clinet"', "9: there is no field `clinet`; did you mean `client`?"),
    ('by = "client"', 'group = "client"', "8: `top` has no key `group`; did you mean `by`?"),
    ('by = "client"', 'from = "slwo"', "9: the format `lustre` has no `slwo` records; did you mean `slow`?"),
    ("sum(took)", "summ(took)", "10: there is no function `summ`; did you mean `sum`?"),
    ("sum(took)", "took", "10: `took` differs from record to record: group by it, or show sum(took)"),
    ("op ~= 'stat'", "op != 'stat'", "11: write ~=, not !="),
    ('duration}" },', 'duration}" }', "4: '}' expected (to close '{' at line 1) near 'line'; a comma may be missing"),
    ("[[evicting (?<client>\\S+)]]", '"evicting (?<client>\\S+)"', "a regex goes in long brackets"),
    ("(?<client>\\S+)]]", "(?<client>\\S+) [0-9]]]", "is written [=[...]=]"),
    ("(?<client>\\S+)", "(?<client>\\S+", "4: in the regex, missing closing parenthesis"),
    ("regex [[", "[[", "4: this is a template, but looks like a regex; write regex [[...]]"),
    ("\\S+", "%d+", "4: %d is for Lua's patterns; a regex has \\d"),
    ("{time:time}", "{time:time", "3: this { is never closed"),
    ('line { "slow", ', "line { ", "3: this line has fields but no kind; name it first"),
    ("{ client = ", "{ clent = ", "4: `types` names `clent`, which is not a field; did you mean `client`?"),
    ("function(client) return client .. client", "function(clent) return clent", "5: there is no field `clent` here"),
    ('main = "slow"', 'main = "slw"', "6: the format has no `slw` records; did you mean `slow`?"),
    ('type = "text" }', 'type = "string" }', "7: an option cannot have the type `string`; did you mean `text`?"),
    ('line { "evicted"', 'lines { "evicted"', "4: `lines` is not defined; did you mean `line`?"),
    ("return format", "format", " a rule must end by returning format { }"),
]
REPORT_MISTAKES = [
    ('by = "client"', 'by = "clent"', "3: there is no field `clent`; did you mean `client`?"),
    ("tables.clients[1]", "tables.client[1]", "5: the report has no table `client`; did you mean `clients`?"),
    ("[1].waited", "[1].wated", "5: the row has no column `wated`; did you mean `waited`?"),
    ('"client, waited"', '"client, wated"', "6: the rows have no column `wated`; did you mean `waited`?"),
]


def test_the_rules_are_right_to_begin_with(write):
    write("lustre.lua", FORMAT)
    assert "c1" in run("waits", "--rules", write("waits.lua", REPORT).parent, stdin=LOG).out


@pytest.mark.parametrize(("right", "wrong", "said"), FORMAT_MISTAKES)
def test_mistake_in_a_format(write, right, wrong, said):
    assert right in FORMAT
    rule = write("lustre.lua", FORMAT.replace(right, wrong, 1))
    error = run("--rules", rule, stdin=LOG, status=2).err
    assert f"{rule}:" in error
    assert (f"{rule}:{said}" if said[0].isdigit() else said) in error


@pytest.mark.parametrize(("right", "wrong", "said"), REPORT_MISTAKES)
def test_mistake_in_a_report(write, right, wrong, said):
    assert right in REPORT
    write("lustre.lua", FORMAT)
    rule = write("waits.lua", REPORT.replace(right, wrong, 1))
    assert f"{rule}:{said}" in run("waits", "--rules", rule.parent, stdin=LOG, status=2).err


def test_a_failing_function_gives_both_places(write):
    rule = write("lustre.lua", FORMAT.replace("client .. client", "client + 1"))
    log = write("a.log", LOG)
    error = run("--rules", rule, log, status=2).err
    assert "lustre.lua:5: attempt to add" in error and f"while reading {log}:1" in error


def test_a_wrong_type_gives_the_input_line_and_the_value(write):
    rule, log = write("lustre.lua", FORMAT.replace("took:duration", "took:size")), write("a.log", LOG)
    assert f"{log}:1: 1m30s" in run("--rules", rule, log).err


@pytest.mark.parametrize(
    ("template", "caret"),
    [
        ("{time:time} {host} slwo {op}", " " * 28 + '^ expected "slwo "'),
        ("slow {op} for", " " * 28 + "^ a template matches from the start of the line; begin it with {}"),
    ],
)
def test_a_pattern_that_matches_nothing_leads_to_the_place(write, template, caret):
    rule = write("lustre.lua", f'return format {{ line {{ "slow", "{template}" }} }}')
    assert "put `explain` after moonsift" in run("--rules", rule, stdin=LOG).out
    assert f"\n  {LOG.splitlines()[0]}\n{caret}" in run("explain", "--rules", rule, "-", stdin=LOG).out
