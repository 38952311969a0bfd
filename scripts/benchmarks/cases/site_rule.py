"""A site's own rule that picks eight kinds of event out of a daemon log."""

import json
import shlex
from collections.abc import Iterator

from benchmarks import Bench, Case, csv_rows

# Each event as a template and as a regex.
EVENTS = {
    "oom": ("kernel: Out of memory: Killed process {pid} ", r"kernel: Out of memory: Killed process (?<pid>\d+)"),
    "login": ("sshd[{}]: Failed password for {user} from ", r"sshd\[\d+\]: Failed password for (?<user>\S+)"),
    "memory": ("kernel: EDAC MC{}: {errors:int} CE memory", r"kernel: EDAC MC\d+: (?<errors>\d+) CE memory"),
    "gpu": ("kernel: NVRM: Xid ({}): {xid:int},", r"kernel: NVRM: Xid \(\S+\): (?<xid>\d+)"),
    "nfs": ("kernel: nfs: server {server} not responding", r"kernel: nfs: server (?<server>\S+) not responding"),
    "crash": ("kernel: {program}[{}]: segfault at ", r"kernel: (?<program>\w+)\[\d+\]: segfault at "),
    "prolog": (
        "slurmd[{}]: error: prolog failed for job {job}",
        r"slurmd\[\d+\]: error: prolog failed for job (?<job>\d+)",
    ),
    "lustre": (
        "kernel: LustreError: {}: operation {op} failed",
        r"kernel: LustreError: \S+ operation (?<op>\w+) failed",
    ),
}
WORDS = "Out of memory|Failed password|EDAC MC|NVRM: Xid|not responding|segfault at|prolog failed|LustreError"
PATTERNS = {
    "templates": {kind: f'"{{time:time}} {{host}} {template}"' for kind, (template, _) in EVENTS.items()},
    "regexes": {kind: rf"regex [[^.{{15}} (?<host>\S+) {regex}]]" for kind, (_, regex) in EVENTS.items()},
}


def same_total(ours: str, theirs: str) -> bool:
    return sum(int(row[2]) for row in csv_rows(ours, header=True)) == int(theirs)


def same_records(ours: str, theirs: str) -> bool:
    return bool(json.loads(ours)["input"]["records"] == int(theirs))


def cases_of(bench: Bench, name: str) -> Iterator[Case]:
    lines = [f'  line {{ "{kind}", {pattern} }},\n' for kind, pattern in PATTERNS[name].items()]
    rule = bench.written(f"site-{name}.lua", lambda: ["return format {\n", *lines, "}\n"])
    log = bench.generated("daemon.log")
    ours = f"moonsift top --rules site-{name}.lua -F site-{name} --by host,_kind daemon.log"
    ripgrep = f"rg -c {shlex.quote(WORDS)} daemon.log"
    first_rows = f"{ours} -o json --limit 20"
    yield Case(f"daemon log, eight {name}", first_rows, "ripgrep", ripgrep, [log, rule], same_records, 0.7, 32, 9)
    if name == "templates":
        work = "the same, printing every row"
        yield Case(work, f"{ours} -o csv", "ripgrep", ripgrep, [log, rule], same_total, row=9)


def cases(bench: Bench) -> Iterator[Case]:
    return (case for name in reversed(PATTERNS) for case in cases_of(bench, name))
