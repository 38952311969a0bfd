"""JSON Lines, CSV, TSV, logfmt and syslog."""

import math
import random
from collections.abc import Iterator

from benchmarks import Bench, Case, csv_rows, duckdb, same_rows

LEVELS = ["info"] * 7 + ["debug", "warn", "error"]


def same_latencies(ours: str, theirs: str) -> bool:
    """Counts are equal, means nearly so, and the percentiles, which both sides estimate, are close."""
    mine = {row[0]: row[1:] for row in csv_rows(ours, header=True)}
    return bool(theirs) and all(
        mine[name][0] == count
        and math.isclose(float(mine[name][1]), float(mean), rel_tol=1e-9)
        and math.isclose(float(mine[name][2]), float(p99), rel_tol=0.1)
        for name, count, mean, p99 in csv_rows(theirs)
    )


def same_values(ours: str, theirs: str) -> bool:
    """The ranked values alone: among ties each side may pick other keys, and each spells an empty key its own way."""
    return bool(theirs) and [row[1] for row in csv_rows(ours, header=True)] == [row[1] for row in csv_rows(theirs)]


def logfmt_lines(count: int, seed: int) -> Iterator[str]:
    dice = random.Random(seed)
    for i in range(count):
        yield (
            f"time=2026-01-01T{i // 3600 % 24:02}:{i // 60 % 60:02}:{i % 60:02}Z level={dice.choice(LEVELS)}"
            f' service=api-{dice.randrange(40)} msg="request {dice.getrandbits(32):x} served from cache"'
            f" path=/v1/items/{dice.randrange(9000)} status={dice.choice([200, 200, 404, 500])}"
            f" ms={dice.expovariate(0.05):.2f}\n"
        )


def tally(key: str, name: str) -> str:
    return f"""mawk '{{{key}; n[k]++}} END{{for (k in n) print k "," n[k]}}' {name}"""


def cases(bench: Bench) -> Iterator[Case]:
    jsonl = bench.generated("app.jsonl")
    ours = "moonsift top --by service --show 'count, mean(ms), p99(ms)' -o csv app.jsonl"
    peer = duckdb(
        "select service, count(*) n, avg(ms), approx_quantile(ms, 0.99)"
        " from read_ndjson('app.jsonl', columns={service:text, ms:double}) group by 1 order by n desc limit 10"
    )
    yield Case("JSON Lines, count, mean and p99", ours, "DuckDB", peer, [jsonl], same_latencies, 2.5, 32, 5)
    ours = "moonsift top --by trace --limit 10 -o csv app.jsonl"
    peer = duckdb(
        "select trace, count(*) n from read_ndjson('app.jsonl', columns={trace:text})"
        " group by 1 order by n desc limit 10"
    )
    yield Case("the same, a key for every line", ours, "DuckDB", peer, [jsonl], same_values, 2, 217, 6)

    sacct = bench.generated("sacct.txt")
    sums = "--by User --show 'sum(AllocCPUS*ElapsedRaw)' --limit 10 -o csv"
    query = """select "User", sum(AllocCPUS*ElapsedRaw) s from read_csv({}) group by 1 order by s desc limit 10"""
    ours = f"moonsift top -F csv --delimiter '|' {sums} sacct.txt"
    peer = duckdb(query.format("'sacct.txt', delim='|'"))
    yield Case("sacct as CSV", ours, "DuckDB", peer, [sacct], same_values, 2, 32, 7)
    tsv = bench.printed("sacct.tsv", "tr '|' '\\t' < sacct.txt", sacct)
    peer = duckdb(query.format("'sacct.tsv', delim='\t'"))
    yield Case("sacct as TSV", f"moonsift top -F tsv {sums} sacct.tsv", "DuckDB", peer, [tsv], same_values)

    logfmt = bench.written("app.logfmt", lambda: logfmt_lines(bench.count(1_500_000), bench.seed))
    peer = tally("k = substr($2, 7)", "app.logfmt")
    yield Case("logfmt by level", "moonsift -o csv app.logfmt", "mawk", peer, [logfmt], same_rows)
    syslog = bench.generated("daemon.log")
    peer = tally('k = $5; sub(/[:[].*/, "", k)', "daemon.log")
    yield Case("syslog by app", "moonsift -F syslog --by app -o csv daemon.log", "mawk", peer, [syslog], same_rows)
