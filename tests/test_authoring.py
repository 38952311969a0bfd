"""patterns, new, explain and run, as a site admin uses them."""

import gzip
import json
import random
import re

import pytest
import sample_logs
from conftest import CORPUS, ROOT, SAMPLES, document, needs_corpus, records, run

EXAMPLES = ROOT / "docs" / "examples"


def patterns(*arguments, **settings):
    return {row["pattern"]: row["count"] for row in document("patterns", *arguments, **settings)["tables"]["patterns"]}


def word(chance):
    return "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=6))


@pytest.mark.parametrize(
    ("line", "shape"),
    [
        ("Jan  2 07:40:35 n01 sshd[12]: session opened", "* * * * sshd[*]: session opened"),
        ("user=ada, path /tmp/x; took 1.5 ms, used 3 GiB.", "user=*, path *; took *, used *."),
        ('said "a \\" b" and \'c\' but didn\'t "stop', "said \"*\" and '*' but didn't \"stop"),
        ('{"a":12,"b":"c"}', '{"a":*,"b":"*"}'),
        ("x" * 41 + " é\t\tend ", "* é end"),
        ("word " * 100, "word " * 42 + "word..."),
    ],
)
def test_shapes(line, shape):
    assert (
        records("-F", "text", "--show", "shape(text) as shape", stdin=line)[0]["shape"].replace(" ...", "...") == shape
    )


def test_many_alternatives_are_a_variable_and_few_are_not():
    lines = [f"login by {user} {state}\n" for user in sample_logs.USERS for state in ["accepted"] * 3 + ["refused"]]
    assert patterns(stdin="".join(lines)) == {"login by * accepted": 18, "login by * refused": 6}


def test_unknown_text_shows_its_patterns_and_how_to_draft_a_rule(write):
    log = write("a b.log", sample_logs.kernel() + "[ 9.1] a line like no other in the log\n")
    text = run(log).out
    assert "nfs: server * not responding" in text.replace("fs01", "*") and "Rarest" in text
    assert text.endswith(f"moonsift new NAME '{log}'\n")
    counts = patterns(log)
    assert sum(counts.values()) == 1501 and counts["[*] a line like no other in the log"] == 1


def test_patterns_reads_any_format_and_whole_folders(write):
    write("logs/a.gz", gzip.compress((SAMPLES / "access.log").read_bytes()))
    write("logs/binary", b"\1\0\2\0" * 100)
    folder = write("logs/b.jsonl", '{"a":1}\n{"a":2}\n').parent
    counts = patterns(folder)
    assert counts['{"a":*}'] == 2 and sum(counts.values()) == 2 + len((SAMPLES / "access.log").read_text().splitlines())
    assert patterns(stdin="") == {}


@pytest.mark.parametrize("noise", [300, 25000])
def test_patterns_do_not_depend_on_threads_and_survive_any_variety(write, noise):
    chance = random.Random(1)
    lines = [f"{word(chance)} {word(chance)}\n" for _ in range(noise)] + ["disk 3 is full\n"] * noise
    chance.shuffle(lines)
    log = write("a.log", "".join(lines))
    result = document("patterns", log, "-j1")
    assert result == document("patterns", log, "-j4", "--chunk-size", 3000)
    first = result["tables"]["patterns"][0]
    assert first["pattern"] == "disk * is full" and first["count"] == pytest.approx(noise, rel=0.04 * (noise > 300))
    assert ("estimated" in result) == (noise > 300)


def drafted(tmp_path, log):
    run("new", "site", log, cwd=tmp_path)
    run("test", tmp_path / "site.lua")
    return tmp_path / "site.lua"


def check_draft(tmp_path, log):
    result = document("--rules", drafted(tmp_path, log), log)
    assert result["format"] == "site" and "warnings" not in result
    assert result["input"]["ignored"] <= 0.05 * result["input"]["lines"]


@pytest.mark.parametrize("name", ["job_lines", "job_blocks", "packages", "postgresql", "kernel", "backups"])
def test_a_draft_is_detected_and_takes_nearly_every_line(write, tmp_path, name):
    check_draft(tmp_path, write("a.log", getattr(sample_logs, name)()))


@needs_corpus
def test_a_draft_of_a_real_log(tmp_path):
    check_draft(tmp_path, CORPUS / "accounting/slurm/reference/slurmctld.log")


@pytest.mark.parametrize("name", ["job_lines", "job_blocks"])
def test_a_draft_ranks_users_by_time(write, tmp_path, name):
    text = getattr(sample_logs, name)()
    totals = dict.fromkeys(sample_logs.USERS, 0)
    for user, hours, minutes, seconds in re.findall(r"user[=:] ?(\w+)\s+wall[=:] ?(\d+):(\d+):(\d+)", text):
        totals[user] += int(hours) * 3600 + int(minutes) * 60 + int(seconds)
    log = write("a.log", text)
    rows = document("--rules", drafted(tmp_path, log), log)["tables"]["top"]
    assert [(row["user"], row["sum(wall)"]) for row in rows] == sorted(totals.items(), key=lambda item: -item[1])


SHORT_RULES = {
    "job_lines": """return format {
  line { "job", "{time:time} job {id} user={user} wall={wall:duration} mem={mem:size}" },
  top = { by = "user", show = "sum(wall), p50(wall), p95(wall), max(mem)" },
}""",
    "job_blocks": """return format {
  block { "job", starts = "Job {id} finished", " user: {user}", " wall: {wall:duration}", " vmem: {mem:size}" },
  top = { by = "user", show = "sum(wall), p50(wall), p95(wall), max(mem)" },
}""",
}


@pytest.mark.parametrize("name", SHORT_RULES)
def test_four_lines_give_percentiles_and_memory_with_no_arithmetic(write, name):
    text = getattr(sample_logs, name)(2000)
    jobs = re.findall(r"user[=:] ?ada\s+wall[=:] ?(\d+):(\d+):(\d+)(?:\s+v?mem[=:] ?([\d.]+) (.)B)?", text)
    walls = sorted(int(hours) * 3600 + int(minutes) * 60 + int(seconds) for hours, minutes, seconds, _, _ in jobs)
    most = max(round(float(size) * {"M": 2**20, "G": 2**30}[unit]) for *_, size, unit in jobs if size)
    p50, p95 = (walls[-(-len(walls) * percent // 100) - 1] for percent in (50, 95))
    expected = {"user": "ada", "sum(wall)": sum(walls), "p50(wall)": p50, "p95(wall)": p95, "max(mem)": most}
    assert expected in document("--rules", write("site.lua", SHORT_RULES[name]), stdin=text)["tables"]["top"]


@pytest.mark.parametrize(
    ("lines", "first"),
    [
        (["25/03/2026 10:00:00 sent 5 files", "01/04/2026 10:00:00 sent 7 files"], {"time": 1774432800, "files": 5}),
        (["rpc usec=250 rss_kb=2", "rpc usec=9 rss_kb=4"], {"usec": 0.00025, "rss_kb": 2048}),
        (["copy took - code 007", "copy took 3s code 010"], {"took": None, "code": "007"}),
        (['put {a1} "x \\ y" end=1', 'put {b2} "it\'s" end=2'], {"end_": 1, "name": "a1"}),
        (['{"ms":250,"user":"ada"}', '{"ms":5,"user":"bob"}'], {"user": "ada"}),
    ],
)
def test_fields_of_a_draft(write, tmp_path, lines, first):
    log = write("a.log", "\n".join(lines) + "\n")
    found = records("--rules", drafted(tmp_path, log), "-F", "site", log)
    assert len(found) == 2 and {name: found[0].get(name) for name in first} == first


def test_a_draft_of_any_bytes_loads_and_passes_its_examples(write, tmp_path):
    chance = random.Random(2)
    pieces = [
        *"{}[]()<>\"'\\%=:.,-$ \t",
        " ",
        " ",
        "a",
        "end",
        "12",
        "3 GB",
        "é",
        "\udce9",
        "\x1b",
        "10:00",
        "<none>",
        "\r",
    ]
    for index in range(40):
        shapes = ["".join(chance.choices(pieces, k=chance.randrange(1, 12))) + "x" for _ in range(3)]
        log = write(f"{index}/a.log", "\n".join(chance.choices(shapes, k=8)).encode(errors="surrogateescape"))
        drafted(log.parent, log)


def test_a_draft_does_not_claim_other_logs(write, tmp_path):
    rule = drafted(tmp_path, write("a.log", sample_logs.packages() + "2026-03-02 10:00:00 something else\n"))
    assert '"other"' in rule.read_text()
    assert document("--rules", tmp_path, write("b.log", sample_logs.job_lines()))["format"] == "text"


def test_new_never_overwrites_and_leaves_nothing_behind(write, tmp_path):
    mine = write("site.lua", "-- mine")
    assert "exists already" in run("new", "site", "-", stdin="a 1\n", cwd=tmp_path, status=2).err
    assert "no lines" in run("new", "other", "-", cwd=tmp_path, status=2).err
    assert "absent.log" in run("new", "other", "absent.log", cwd=tmp_path, status=2).err
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "-- mine"


RULE = """return format {
  line { "slow", "slow {op} took {took:duration}", fields = { loud = function(op) return op:upper() end } },
  line { "evicted", regex [[evicting (?<client>\\w+) after (?<idle>\\d+)]], when = "idle > 0" },
  top = { by = "loud" },
}"""


def test_explain(write):
    log = write("a.log", "slow read took 2s\nslow write took ?\nevicting c1 before 3\nevicting c2 after 0\n")
    rule = write("site.lua", RULE)
    result = document("explain", "--rules", rule, log)
    tables = result["tables"]
    assert result["facts"]["format"] == "site" and tables["formats"][0]["outcome"] == "chosen"
    assert [(row["kind"], row["lines"]) for row in tables["patterns"]] == [("slow", 2), ("evicted", 0), (None, 2)]
    assert {"kind": "slow", "field": "took", "type": "duration", "filled": 0.5, "values": "2"} in tables["fields"]
    assert [(row["function"], row["calls"]) for row in tables["functions"]] == [(f"{rule}:2", 2)]
    assert "\n  evicting c1 before 3\n              ^ expected after (?<idle>" in result["notes"][0]
    assert "its `when`" in result["notes"][1] and f"{log}:2" in result["warnings"][0]


def test_explain_says_when_it_read_only_a_part():
    line = (SAMPLES / "access.log").read_text().splitlines(keepends=True)[0]
    facts = document("explain", "-", stdin=line * (5_000_000 // len(line)))["facts"]
    assert facts["read"] == "only the first 4 MiB" and facts["format"] == "access" and facts["failed"] == 0


# No shipped format gives records from these.
UNDETECTED = {"backup.log", "batch.log", "power.bin", "site-job.lua", "wtmp"}


@pytest.mark.parametrize("sample", sorted({path.name for path in SAMPLES.iterdir() if path.is_file()} - UNDETECTED))
def test_explain_agrees_with_a_plain_run(sample):
    assert document("explain", SAMPLES / sample)["format"] == document("records", SAMPLES / sample)["format"]


def test_explain_detects_by_what_a_run_sees(write):
    late = "the job's own output\n" * 5000 + (SAMPLES / "placement.log").read_text()[-3000:]
    marked = b"\xef\xbb\xbf" + (SAMPLES / "nginx.jsonl").read_bytes().splitlines(keepends=True)[0]
    for content, name in [(late, "ngraph"), (marked, "jsonl")]:
        assert document("explain", write("a", content))["format"] == name
    cut = write("a.gz", gzip.compress((SAMPLES / "access.log").read_bytes())[:-4])
    assert "gzip data ends early" in document("explain", cut)["warnings"][0]


def test_a_script_with_its_own_format_and_records(write):
    script = """
    local own = format { line { "pair", "{key} {size:size}" } }
    local result = analyze { { text = "a 1K\\nb 2K\\na 4K" }, format = own, by = "key", show = "sum(size) as bytes" }
    print(arg[1], select("#", ...), result.rows[1].key, result.rows[1].bytes, regex("(?<n>\\\\d+)"):match("x12").n)
    local n = 0
    local function numbers() n = n + 1 return n <= 100 and { n = n } or nil end
    print(aggregate(numbers, { show = "p95(n) as high" })[1].high, #aggregate({}, { by = "n" }))
    return { failure "too big" }
    """
    assert run("run", write("a.lua", script), "-x", "y", status=1).out == "-x\t2\ta\t5120\t12\n95\t0\ntoo big\n"


def test_a_script_shows_an_analysis_and_owns_its_mistakes(write):
    script = write("a.lua", "\nreturn analyze { arg[1], by = arg[2] }")
    shown = json.loads(run("run", "-o", "json", script, SAMPLES / "access.log", "status", status=None).out)
    assert shown["tables"] == document(SAMPLES / "access.log", "--by", "status")["tables"]
    error = run("run", script, SAMPLES / "access.log", "stauts", status=2).err
    assert f"{script}:2: there is no field `stauts`; did you mean `status`?" in error


def test_the_tutorials_lua_is_that_of_the_examples():
    shown = re.findall(r"^```lua\n(.*?)^```", (ROOT / "docs" / "tutorial.md").read_text(), re.S | re.M)
    files = [*(EXAMPLES / "rules").glob("*.lua"), *(EXAMPLES / "scripts").glob("*.lua")]
    assert sorted(shown) == sorted(path.read_text() for path in files)


def test_the_definitions_for_editors_name_every_key():
    definitions = (ROOT / "rules" / "moonsift.d.lua").read_text()
    for rule in ("format { x0 = 1 }", "report { x0 = 1 }", "output { x0 = 1 }", "block { x0 = 1 }", "rows { x0 = 1 }"):
        keys = run("run", "-", stdin=rule, status=2).err.split("there are: ")[1].strip().split(", ")
        assert [key for key in keys if not re.search(rf"^---@field {key}\b", definitions, re.M)] == []


def test_a_draft_of_lines_that_no_template_fits(write, tmp_path):
    drafted(tmp_path, write("a.log", sample_logs.backups(3).replace("\n", "\r")))
