"""moonsift help, formats and reports."""

import re

from conftest import ROOT, document, run
from rule_samples import SLOW


def test_lists_say_where_each_rule_came_from(write):
    slow = write("slow.lua", SLOW % "")
    access = write("access.lua", 'return format { extends = "access", line { "note", "# {text}" } }')
    top = write("top.lua", 'return report { about = "Mine", tables = {}, build = function() return {} end }')
    formats = {row["name"]: row for row in document("formats", "--rules", slow.parent)["tables"]["formats"]}
    assert formats["slow"] == {"name": "slow", "from": str(slow), "about": "Slow calls", "file": str(slow)}
    assert formats["access"]["from"] == f"{access} (extends access)"
    assert formats["text"]["from"] == "shipped"
    assert f"{top} (overrides the shipped one)" in run("reports", "--rules", slow.parent).out


def test_help_on_a_site_format(write):
    rule = write("slow.lua", SLOW % '{ "evicted a", { client = "a" } }')
    text = run("help", "slow", "--rules", rule).out
    for part in ("Slow calls", str(rule), "op, took:duration, code", "--site NAME", "(default: here)", "  evicted a"):
        assert part in text


def listed(overview, heading):
    """The names in a section of the overview."""
    section = overview.split(f"\n{heading}:\n")[1].split("\n\n")[0]
    if heading == "Formats":
        return {name.strip() for name in section.split(",")}
    return set(re.findall(r"^  (\S+)", section, re.M))


def test_help_covers_every_rule_and_command():
    overview = run("--help").out
    folders = {"Reports": "rules/reports", "Formats": "rules/formats", "Commands": "core/engine/commands"}
    for heading, folder in folders.items():
        names = {path.stem for path in (ROOT / folder).glob("*.lua")}
        assert listed(overview, heading) == names
        for name in names:
            assert name in run("help", name).out
    assert "did you mean `access`?" in run("help", "acess", status=2).err
