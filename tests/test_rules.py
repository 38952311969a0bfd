"""A site's own rules: the search path, templates, blocks, state and the sandbox."""

import random
import re

import pytest
from conftest import assert_like, document, records, run, top

LUSTRE = r"""return format {
  about = "Evictions and slow requests in a Lustre server's log",

  line { "slow", "{time:time} {server} kernel: slow {op} for {client} took {took:duration}" },
  line { "eviction", regex [[evicting client at (?<client>\S+) after (?<idle>\S+)]], types = { idle = "duration" } },

  top = { from = "slow", by = "client", show = "count, sum(took), p99(took)" },

  examples = {
    { "2026-03-01T10:00:00Z oss1 kernel: slow write for 10.0.0.7@o2ib took 1m30s", { op = "write", took = 90 } },
  },
}"""
SLOWEST = """return report {
  about = "Clients that wait longest",
  tables = { clients = { from = "slow", by = "client", show = "sum(took) as waited, count" } },
  build = function(tables)
    return { fact { "clients", #tables.clients }, rows { "slowest", tables.clients } }
  end,
}"""
NOISE = "2026-03-01T09:00:00Z oss1 systemd[1]: Started something.\n"
LOG = (
    NOISE * 200
    + "2026-03-01T10:00:00Z oss1 kernel: slow write for a@o2ib took 1m30s\n"
    + "Mar  1 10:00:01 oss1 kernel: slow read for b@o2ib took 250ms\n"
    + "2026-03-01T10:00:02Z oss1 kernel: evicting client at b@o2ib after 5m\n"
    + "2026-03-01T10:00:03Z\toss1  kernel: slow write for a@o2ib took 10 \n"
)


@pytest.fixture
def site(write):
    write("rules/slowest.lua", SLOWEST)
    return ["--rules", write("rules/lustre.lua", LUSTRE).parent]


def test_a_site_format_and_report(site):
    result = document(*site, stdin=LOG)
    assert result["format"] == "lustre" and result["notes"] == []
    assert_like(result["input"], {"lines": 204, "records": 4, "ignored": 200, "failed": 0})
    assert result["tables"]["top"][0] == {"client": "a@o2ib", "count": 2, "sum(took)": 100, "p99(took)": 90}
    assert document(*site, "--no-prefilter", stdin=LOG) == result
    slowest = document("slowest", *site, "--sort", "waited asc", "--limit", 1, stdin=LOG)
    assert slowest["facts"] == {"clients": 2}
    assert slowest["tables"] == {"slowest": [{"client": "b@o2ib", "waited": 0.25, "count": 1}]}
    assert records(*site, "--from", "eviction", stdin=LOG) == [{"client": "b@o2ib", "idle": 300}]
    assert top(*site, "--by", "_kind", stdin=LOG) == [{"_kind": "slow", "count": 3}, {"_kind": "eviction", "count": 1}]
    assert "add --from eviction" in run(*site, "--by", "idle", stdin=LOG, status=2).err


def test_a_file_with_no_event_near_its_start_is_still_read(site, write):
    write("logs/1.log", LOG)
    late = write("logs/2.log", NOISE * 2000 + LOG)
    assert document(*site, late.parent)["input"]["records"] == 8


def test_the_search_path(site, write, tmp_path):
    write("config/moonsift/rules/lustre.lua", LUSTRE)
    for env in ({"MOONSIFT_PATH": f":{site[1]}"}, {"XDG_CONFIG_HOME": str(tmp_path / "config")}):
        assert document(stdin=LOG, env=env)["format"] == "lustre"
    assert "no format `lustre`" in run("-F", "lustre", stdin=LOG, cwd=site[1], env={"MOONSIFT_PATH": ":"}, status=2).err


def test_a_broken_rule_stops_only_runs_that_use_it(site, write):
    broken = write("rules/broken.lua", "return format {")
    result = run(*site, stdin=LOG)
    assert "a@o2ib" in result.out and f"{broken}:1:" in result.err
    assert f"{broken}:1:" in run(*site, "-F", "broken", stdin=LOG, status=2).err


def test_a_site_rule_extends_a_shipped_one(write):
    rule = write("access.lua", 'return format { extends = "access", line { "request", "PING {client}" } }')
    log = '::1 - - [02/Jan/2027:07:40:35 +0100] "GET / HTTP/1.1" 200 5\nPING ::2\n'
    assert_like(records("--rules", rule, stdin=log), [{"client": "::1", "bytes": 5}, {"client": "::2", "bytes": None}])


@pytest.mark.parametrize("seed", range(12))
def test_templates_agree_with_regexes(seed):
    rng = random.Random(seed)
    literals = [rng.choice([" ", ":", ": ", " [", "] x", " ab ", "aab", " a long literal "]) for _ in range(3)]
    template = rng.choice(["", "a"]) + "".join(f"{{f{i}}}{literal}" for i, literal in enumerate(literals))
    regex = re.sub(r"\\{(f\d)\\}([^{]*?)(?=\\{|$)", r"(?>(?<\1>.*?)\2)", re.escape(template)).replace("\\ ", "[ \\t]++")
    pieces = ["a", "b", " ", "  ", "\t", ":", "[", "]", "x", "y" * 70, *literals, *literals]
    text = "".join("".join(rng.choices(pieces, k=rng.randrange(14))) + "\n" for _ in range(1500))
    expected = records("--regex", f"^{regex}", "--no-prefilter", stdin=text)
    assert len(expected) > 2
    for options in ([], ["--portable"], ["--no-prefilter"]):
        assert records("--pattern", template, *options, stdin=text) == expected
    assert records("--regex", f"^{regex}", stdin=text) == expected


@pytest.mark.parametrize(
    "regex",
    ["abc?d", "ab*cde", "abc|xyz", "(?i)ABD", "a{0}bde", r"\x61bd", "[x]]yz|abd", "(xyz)?abd", r"xyz\.?", "abd{2}"]
    + ["(?si)ABD", "(?i:A)bdd", "(?x)a bd", "(?x:a b)d", "(?s)a.de", "(?m)^abd$"],
)
def test_the_prefilter_never_hides_a_match(regex):
    text = "abd\nacde\nbde\nxyz\nabdd\n" + "other\n" * 50
    found = document("--regex", regex, stdin=text)["input"]["records"]
    assert found == sum(bool(re.search(regex, line)) for line in text.splitlines()) > 0


@pytest.mark.parametrize("seed", range(6))
def test_the_first_pattern_wins_when_only_some_have_a_literal(write, seed):
    rng, words = random.Random(seed), ["alpha", "beta", "gamma", "delta", "omega", "OMEGA", "psi", "42"]
    regexes = rng.sample([*words[:5], "(?i)omega", "psi|alpha", r"\d$"], 8)
    rule = "".join(f'line {{ "k{i}", regex [[{regex}]] }},' for i, regex in enumerate(regexes))
    lines = [" ".join(rng.choices([*words, "other"], [1] * 8 + [20], k=rng.randrange(4))) for _ in range(2000)]
    expected = {}
    for number, line in enumerate(lines, 1):
        for i in [i for i, regex in enumerate(regexes) if re.search(regex, line)][:1]:
            expected[f"k{i}"] = expected.get(f"k{i}", 0) + number
    table = ["--from", "*", "--by", "_kind", "--show", "sum(_line) as n", "--chunk-size", 500]
    result = document(
        "--rules", write("p.lua", f"return format {{ {rule} }}"), "-F", "p", *table, stdin="\n".join(lines)
    )
    assert {row["_kind"]: row["n"] for row in result["tables"]["top"]} == expected


@pytest.mark.parametrize(
    ("template", "text", "fields"),
    [
        ("{t:time} {m:size} {rest}", "Jan  2 07:40:35 1.5 GiB x y ", {"m": 1610612736, "rest": "x y"}),
        ("{n:int}{unit}", "12kg", {"n": 12, "unit": "kg"}),
        ("{{{a}}} {}", "{x} y", {"a": "x"}),
        ("{a:[a-z]}{:[ ]*}={b:[%d]*}{$}", "key= ", {"a": "key", "b": ""}),
        ("{a:[^,]},{b:[^,]}", "é" * 20 + ",x,y", {"a": "é" * 20, "b": "x"}),
        ("{a:escaped} {b}", r"x\ y z", {"a": r"x\ y", "b": "z"}),
        ("{t:time %d/%m/%Y %H:%M} {a}", "03/02/2026 00:01 x", {"t": 1770076860}),
    ],
)
def test_template_syntax(template, text, fields):
    assert_like(records("--pattern", template, stdin=text), [fields])


@pytest.mark.parametrize("options", [[], ["-j3", "--chunk-size", 50]], ids=str)
def test_blocks(write, options):
    rule = 'return format { block { "job", starts = "Job {id:int}", ends = "done {code:int}", " mem {mem:size}" } }'
    text = "".join(f"noise\nJob {n}\r\n{' mem 2K' * (n % 2)}\r\ndone {n % 3}\n" for n in range(200)) + "Job 200\n"
    result = document("records", "--rules", write("b.lua", rule), *options, stdin=text)
    expected = [{"id": n, "mem": 2048 if n % 2 else None, "code": n % 3} for n in range(200)]
    assert result["tables"]["records"] == [*expected, {"id": 200, "mem": None, "code": None}]
    assert result["input"]["ignored"] == 200 and "input:801: the block has no end" in result["warnings"][0]


@pytest.mark.parametrize("options", [[], ["--no-prefilter"], ["--chunk-size", 300]], ids=str)
@pytest.mark.parametrize(("done", "takes_all"), [(r" (?<done>\d+)", False), (r"(?: (?<done>\d+))?", True)])
def test_latest_skips_only_calls_that_a_later_one_makes_needless(write, options, done, takes_all):
    rule = r"""return format { kind { "step", "done:int, left:int" }, state = "file",
      line { "stop here", function(self) emit("step", self) end },
      line { regex [[progressDONE(?: of (?<left>\d+))?]], latest = true, function(self, done, left)
        self.done, self.left = done or self.done, left or self.left end } }""".replace("DONE", done)
    rng, lines, expected, state, used = random.Random(1), [], [], {"done": None, "left": None}, 0
    for n in range(3000):
        form = rng.choices([f"progress {n} of {n + 1}", f"progress {n}", "progress ?", "stop here"], [6, 1, 1, 1])[0]
        lines += [form, *["noise"] * 9]
        used += takes_all or form != "progress ?"
        state |= dict(zip(state, map(int, re.findall(r"\d+", form))))
        expected += [dict(state)] * (form == "stop here")
    log = write("log", "\n".join(lines) + "\n")
    result = document("records", "--rules", write("p.lua", rule), "-F", "p", "-j1", log, *options)
    assert result["tables"]["records"] == expected and result["input"]["ignored"] == len(lines) - used


def test_into_keeps_the_fields_that_are_not_null(write):
    rule = r"""return format { kind { "job", "name, mem:size, sized:bool, saw, _hidden" }, state = "file",
      line { "name {name} {_hidden}", into = "job", null = "-" },
      line { regex "^mem(?: (?<mem>.+))?", into = "job", types = { mem = "size" }, fields = { sized = "true" },
        function(self) self.job.saw = self.job.mem end },
      block { starts = "begin {name}", ends = "end", " mem {mem:size}", into = "job" },
      line { "done", function(self) emit("job", self.job) self.job = nil end } }"""
    text = "name a x\nmem 1K\nname - x\nmem\nmem lots\ndone\nname b x\ndone\nbegin c\n mem 2K\nend\ndone\nbegin d\n"
    result = document("records", "--rules", write("p.lua", rule), "-F", "p", stdin=text)
    assert result["tables"]["records"] == [
        {"name": "a", "mem": 1024, "sized": True, "saw": 1024, "_hidden": None},
        {"name": "b", "mem": None, "sized": None, "saw": None, "_hidden": None},
        {"name": "c", "mem": 2048, "sized": None, "saw": None, "_hidden": None},
    ]
    assert result["input"]["ignored"] == 0 and "input:5: `mem` is not a size" in result["warnings"][0]
    assert "input:13: the block has no end" in result["warnings"][1]


def test_a_unit_counts_once_on_the_way_through_the_state(write):
    rule = """return format { kind { "job", "kept, passed, as_text, as_number" }, state = "file",
      types = { kept = KB, passed = KB, as_text = KB, as_number = KB },
      line { "a {kept}", into = "job" },
      line { "b {passed} {n}", function(self, passed, n)
        self.job.passed, self.job.as_text, self.job.as_number = passed, n, tonumber(n) end },
      line { "c {as_text}", into = "job" },
      finish = function(self) emit("job", self.job) end }""".replace("KB", '{ "size", unit = "1K" }')
    assert records("--rules", write("p.lua", rule), "-F", "p", stdin="a 1\nb 2 3\n") == [
        {"kept": 1024, "passed": 2048, "as_text": 3072, "as_number": 3072}
    ]


@pytest.mark.parametrize(
    ("pattern", "keys", "message"),
    [
        ('"step {n}"', "", "`into` needs `state"),
        ("key_values {}", 'state = "file"', "`into` needs patterns that name their fields"),
        ('"step {n}"', 'state = "file", start = function() return { job = 1 } end', "that is not a table"),
    ],
)
def test_into_needs_a_table_and_names(write, pattern, keys, message):
    rule = write("p.lua", f'return format {{ kind {{ "job", "n" }},\nline {{ {pattern}, into = "job" }}, {keys} }}')
    error = run("--rules", rule, "-F", "p", stdin="step 1", status=2).err
    assert message in error and "p.lua:2" in error


def test_latest_cannot_skip_records(write):
    rule = write("p.lua", 'return format { line { "step", "step {n}", latest = true, function() end } }')
    assert "`latest` is for a line with a function" in run("--rules", rule, "-F", "p", stdin="step 1", status=2).err


def test_several_patterns_can_end_a_block(write):
    rule = 'return format { ends = { "{$}", regex "^-+$" }, line { "entry", "{title}", fields = { body = "_rest" } } }'
    found = records("--rules", write("e.lua", rule), "-F", "e", stdin="a\n1\n\nb\n2\n--\nc\n3\n\n")
    assert [(entry["title"], entry["body"].split()[0]) for entry in found] == [("a", "1"), ("b", "2"), ("c", "3")]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('ends = { "a", 3 }, line { "x", "{x}" }', "`ends` takes a pattern or a list of them"),
        ('starts = { name = "a" }, line { "x", "{x}" }', "`starts` takes a pattern or a list of them"),
        ('block { "x", starts = "{x}", ends = { "a", "b" } }', "a block's `ends` is one pattern"),
    ],
)
def test_a_block_edge_that_is_no_pattern_is_refused(write, body, message):
    rule = write("e.lua", f"return format {{ {body} }}")
    assert message in run("records", "--rules", rule, "-F", "e", stdin="a\n", status=2).err


@pytest.mark.parametrize(("state", "totals"), [("file", [3] * 100), ("run", [300])])
def test_state(write, tmp_path, state, totals):
    rule = f"""return format {{
      kind {{ "total", "n:int, seen" }}, state = "{state}",
      line {{ "addition of {{n:int}}", function(self, n) self.n = (self.n or 0) + n end }},
      finish = function(self) emit("total", {{ n = self.n, seen = {{}} }}) end }}"""
    for n in range(100):
        write(f"logs/{n}", "addition of 1\naddition of 2\n")
    assert records("--rules", write("s.lua", rule), tmp_path / "logs", "-j3") == [{"n": n, "seen": {}} for n in totals]


def test_a_rules_option_and_function(write):
    rule = """return format { options = { scale = { about = "a factor", type = "int", default = 1 } },
      functions = { twice = function(x) return 2 * x end },
      line { "n", "number is {end:int}", fields = { scaled = function(end_) return end_ * options.scale end } } }"""
    arguments = ["--rules", write("o.lua", rule), "--show", "twice(scaled) as v"]
    assert records(*arguments, stdin="number is 2") == [{"v": 4}]
    assert records(*arguments, "--scale=5", stdin="number is 2") == [{"v": 20}]
    assert "--scale takes a whole number" in run(*arguments, "--scale", "x", stdin="number is 2", status=2).err


@pytest.mark.parametrize(
    "code",
    ["io.open('x')", "os.exit()", "load('')", "debug.sethook()", "coroutine.wrap(print)", "string.dump(next)",
     "leak = 1", "getmetatable('').__index = {}", "setmetatable({}, { __gc = next })", "require 'native'",
     "options.limit = 1"],
)  # fmt: skip
def test_the_sandbox(write, code):
    rule = write("r.lua", f"{code}\nreturn format {{ line {{ 'a', '{{b}}' }} }}")
    assert "/r.lua:1:" in run("--rules", rule, stdin="x", status=2).err


def test_two_groups_with_one_name():
    assert "two groups are named `a`" in run("--regex", "(?J)(?<a>x)|(?<a>y)", stdin="x\n", status=2).err
    assert records("--regex", "(?|(?<a>x)|(?<a>y))", stdin="x\ny\n") == [{"a": "x"}, {"a": "y"}]
