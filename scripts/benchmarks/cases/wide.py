"""Every way in and out: pipes, compression, exports, outputs, odd shapes of input, and growth."""

import random
import shlex
import string
from collections.abc import Iterator
from pathlib import Path

from benchmarks import ROOT, Bench, Case, csv_rows, duckdb, same_rows
from benchmarks.cases.access import TOP, duckdb_top, read_csv

LINE = '192.0.2.1 - - [02/Jan/2027:07:40:35 +0100] "GET /{} HTTP/1.1" 200 {} "-" "{}"\n'
SUM = "--show 'sum(bytes)' -o csv"
MAWK_SUM = "mawk '{s += $10} END {printf \"%.0f\\n\", s}'"


def same_line_count(ours: str, theirs: str) -> bool:
    return ours.count("\n") > 1 and abs(ours.count("\n") - theirs.count("\n")) <= 1


def same_totals(ours: str, theirs: str) -> bool:
    """The last column adds up to the same."""
    return sum(int(row[-1]) for row in csv_rows(ours, header=True)) == sum(int(row[-1]) for row in csv_rows(theirs))


def carriers(bench: Bench) -> Iterator[Case]:
    log = bench.generated("access.log")
    peer = f"cat access.log | {duckdb_top('/dev/stdin')}"
    yield Case("access log in a pipe", f"cat access.log | moonsift {TOP}", "DuckDB", peer, [log], same_rows)
    packed = bench.printed("access.log.zst", "zstd -c access.log", log)
    yield Case(
        "access log, zstd",
        f"moonsift {TOP} access.log.zst",
        "DuckDB",
        duckdb_top("access.log.zst"),
        [packed],
        same_rows,
    )
    for program, name in (("xz", "part.log.xz"), ("bzip2", "part.log.bz2")):
        packed = bench.printed(name, f"head -n {bench.count(300_000)} access.log | {program} -1", log)
        peer = f"{program} -dc {name} | {MAWK_SUM}"
        yield Case(f"access log, {program}", f"moonsift {SUM} {name}", f"{program}, mawk", peer, [packed], same_rows)


def exports(bench: Bench) -> Iterator[Case]:
    log = bench.generated("access.log")
    jsonl = bench.generated("app.jsonl")
    sacct = bench.generated("sacct.txt")
    to_csv = "to '/dev/stdout' (format csv, use_tmp_file false)"
    columns = "c0, c2, c3, c5, split_part(c5,' ',1), split_part(c5,' ',2), split_part(c5,' ',3), c6, c7, c8, c9"
    peer = duckdb(f"copy (select {columns} from {read_csv('access.log')}) {to_csv}")
    yield Case(
        "records: access log to CSV", "moonsift records access.log -o csv", "DuckDB", peer, [log], same_line_count
    )
    ours = "moonsift records -F csv --delimiter '|' sacct.txt -o csv"
    peer = duckdb(f"copy (from read_csv('sacct.txt', delim='|', all_varchar=true)) {to_csv}")
    yield Case("records: sacct to CSV", ours, "DuckDB", peer, [sacct], same_line_count)
    yield Case("records: the same", ours, "Miller", "mlr --csv --ifs '|' cat sacct.txt", [sacct], same_line_count)
    peer = duckdb(f"copy (from read_ndjson('app.jsonl')) {to_csv}")
    yield Case(
        "records: JSON Lines to CSV", "moonsift records app.jsonl -o csv", "DuckDB", peer, [jsonl], same_line_count
    )
    peer = duckdb(
        f"copy (select {columns} from {read_csv('access.log')}) to '/dev/stdout' (format json, use_tmp_file false)"
    )
    yield Case(
        "records: access log to JSON Lines",
        "moonsift records access.log -o jsonl",
        "DuckDB",
        peer,
        [log],
        same_line_count,
    )


def reports(bench: Bench) -> Iterator[Case]:
    log, source = bench.generated("access.log"), read_csv("access.log")
    shown = "count(*) n, sum(c7), count(distinct c0), count_if(c6 >= 400)"
    default = f"select split_part(c5,' ',2), {shown} from {source} group by 1"
    peer = duckdb(f"{default} order by n desc limit 20")
    yield Case("report: access log's own table", "moonsift access.log", "DuckDB", peer, [log])
    yield Case("report: notable", "moonsift notable access.log", "DuckDB", peer, [log])
    peer = duckdb(f"select date_trunc('hour', strptime(c3, '[%d/%b/%Y:%H:%M:%S')), count(*) from {source} group by 1")
    yield Case("report: timeline", "moonsift timeline access.log -o csv", "DuckDB", peer, [log], same_totals)
    peer = duckdb(f"select * from ({default}) a(k) full join ({default}) b(k) using (k) limit 20")
    twin = bench.printed("access-2.log", "tail -n +1000 access.log", log)
    yield Case("report: diff", "moonsift diff access.log access-2.log", "DuckDB", peer, [log, twin])


def outputs(bench: Bench) -> Iterator[Case]:
    log = bench.generated("access.log")
    table = "top --by client,method,status --show 'count, sum(bytes)' --limit 0 access.log"
    query = f"select c0, split_part(c5,' ',1), c6, count(*) n, sum(c7) from {read_csv('access.log')}"
    query += " group by all order by n desc"
    modes = {
        "csv": "csv",
        "json": "json",
        "text": "column",
        "markdown": "markdown",
        "html": "html",
        "prometheus": "json",
    }
    for output, mode in modes.items():
        peer = f"duckdb -{mode} -c {shlex.quote(query)}"
        yield Case(f"output: a large table as {output}", f"moonsift {table} -o {output}", "DuckDB", peer, [log])


def shapes(bench: Bench) -> Iterator[Case]:
    def make_tiny(folder: Path) -> None:
        folder.mkdir()
        for n in range(bench.count(100_000)):
            (folder / f"{n}.log").write_text(LINE.format(n % 100, n, "curl") * 3)

    peer = f"find tiny -type f -exec cat {{}} + | {MAWK_SUM}"
    yield Case(
        "100,000 tiny files", f"moonsift {SUM} tiny", "cat, mawk", peer, [bench.made("tiny", make_tiny)], same_rows
    )
    long = bench.written("long.log", lambda: (LINE.format(n, n, "x" * 2_000_000) for n in range(bench.count(150))))
    yield Case("lines of 2 MB", f"moonsift {SUM} long.log", "mawk", f"{MAWK_SUM} long.log", [long], same_rows)

    rng = random.Random(bench.seed)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(6, 12))) for _ in range(192)]
    words += ["memory", "password", "EDAC", "NVRM", "responding", "segfault", "prolog", "LustreError"]
    lines = "".join(f'  line {{ "event", regex [[{word}]] }},\n' for word in words)
    rule = bench.written("many.lua", lambda: [f"return format {{\n{lines}}}\n"])
    inputs = [bench.generated("daemon.log"), rule]
    ours, peer = (
        "moonsift --rules many.lua -F many --show count -o csv daemon.log",
        f"rg -c '{'|'.join(words)}' daemon.log",
    )
    yield Case("a rule with 200 patterns", ours, "ripgrep", peer, inputs, same_rows)

    for name in ("access.log", "syslog", "sacct.txt", "job-logs"):
        sample = ROOT / "docs" / "samples" / name
        yield Case(f"a small run, detected: {name}", f"moonsift {sample}", "DuckDB, idle", duckdb("select 1"))


def growth(bench: Bench) -> Iterator[Case]:
    log = bench.generated("access.log")
    ours = f"moonsift {TOP} access.log"
    yield Case("growth: two threads", f"{ours} -j2", "one thread", f"{ours} -j1", [log], str.__eq__, 1.8)
    tenth = bench.printed("tenth.log", f"head -n {bench.count(200_000)} access.log", log)
    yield Case("growth: ten times the input", ours, "a tenth", f"moonsift {TOP} tenth.log", [log, tenth], target=0.091)


def cases(bench: Bench) -> Iterator[Case]:
    for family in (carriers, exports, reports, outputs, shapes, growth):
        yield from family(bench)
