"""Saving and loading a million keys, a resumed run with nothing new, and following a log that is idle."""

import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks import Bench, Case, duckdb, same_rows

TABLE = "--pattern '{key} {n:int}' --by key --show 'count, sum(n), max(n)'"
GROUPED = (
    "SELECT key, count(*) AS count, sum(n)::BIGINT, max(n) FROM read_csv('keys.log', delim=' ', "
    "columns={'key': 'VARCHAR', 'n': 'BIGINT'}) GROUP BY key"
)
BEST = "ORDER BY count DESC, key LIMIT 20"
STATUSES = "moonsift access.log --by status -o csv"
# The peer only waits, so the times say nothing here: the answer is right if ours takes under 1% of a core.
IDLE_SECONDS = 3
CPU_OF = "/usr/bin/time -q -f '%U %S' -o /dev/stdout timeout --preserve-status -s INT"


def is_idle(ours: str, _: str) -> bool:
    return sum(map(float, ours.splitlines()[-1].split())) < 0.01 * IDLE_SECONDS


def cases(bench: Bench) -> Iterator[Case]:
    def lines() -> Iterator[str]:
        chance, count = random.Random(bench.seed), bench.count(1_000_000)
        return (f"/data/run-{i * 7919 % count}/out.dat {chance.randrange(10**6)}\n" for i in range(count * 3 // 2))

    keys, log = bench.written("keys.log", lines), bench.generated("access.log")
    save = f"moonsift keys.log {TABLE} --save keys.sift --limit 20 -o csv"
    export = duckdb(f"COPY ({GROUPED}) TO 'keys.parquet'; FROM 'keys.parquet' {BEST}")
    stores = bench.printed("keys.saved", f"{save} && {export}", keys)
    yield Case("stores: read and save a million keys", save, "DuckDB", export, [keys], same_rows)
    load = "moonsift keys.sift --limit 20 -o csv"
    yield Case(
        "stores: load a million keys", load, "DuckDB", duckdb(f"FROM 'keys.parquet' {BEST}"), [stores], same_rows
    )
    resume = f"{STATUSES} --state access.sift"

    def state() -> Path:
        """Made afresh, because a state file does not outlive a change to its rule."""
        for name in ("access.sift", "access.resumed"):
            (bench.folder / name).unlink(missing_ok=True)
        return bench.printed("access.resumed", resume, log)()

    yield Case("stores: resume with nothing new", resume, "one pass", STATUSES, [state], str.__eq__)
    follow = f"{CPU_OF} {IDLE_SECONDS} {resume} --follow -w followed.csv"
    yield Case("stores: follow at under 1% of a core", follow, "sleep", f"sleep {IDLE_SECONDS}", [state], is_idle)
