"""An access log, read in each of the ways that a user might."""

import shlex
from collections.abc import Iterator

from benchmarks import Bench, Case, duckdb, same_rows

TOP = "top --by target --show 'count, sum(bytes)' --limit 10 -o csv"
COLUMNS = "{c0:text,c1:text,c2:text,c3:text,c4:text,c5:text,c6:int,c7:bigint,c8:text,c9:text}"
REGEX = (
    r'^(?<client>\S+) (?<ident>\S+) (?<user>\S+) \[(?<time>[^\]]+)\] "(?<method>\S+) (?<target>\S+) (?<protocol>[^"]+)"'
    r' (?<status>\d+) (?<bytes>\d+|-) "(?<referer>[^"]*)" "(?<agent>[^"]*)"'
)
FUNCTION_RULE = """return format {
  line { "request", '{} [{}] "{} {path} {}" {} {bytes:int} ', fields = {
    target = function(path) return path:lower() end,
  } },
}
"""
MAWK = """mawk '{n[$7]++; s[$7]+=$10} END{for (k in n) printf "%s,%d,%.0f\\n", k, n[k], s[k]}' access.log"""


def read_csv(name: str) -> str:
    return f"""read_csv('{name}', delim=' ', quote='"', header=false, auto_detect=false, columns={COLUMNS})"""


def duckdb_top(name: str) -> str:
    return duckdb(
        f"select split_part(c5,' ',2), count(*) n, sum(c7) from {read_csv(name)} group by 1 order by n desc limit 10"
    )


def cases(bench: Bench) -> Iterator[Case]:
    log = bench.generated("access.log")
    gzipped = bench.printed("access.log.gz", "gzip -c access.log", log)
    rule = bench.written("with-function.lua", lambda: [FUNCTION_RULE])
    peer = duckdb_top("access.log")
    yield Case("access log, top", f"moonsift {TOP} access.log", "DuckDB", peer, [log], same_rows, 4, 32, 1)
    ours = f"moonsift {TOP} --regex {shlex.quote(REGEX)} access.log"
    yield Case("the same by a regex with 11 captures", ours, "DuckDB", peer, [log], same_rows, 2, 32, 2)
    ours = f"moonsift {TOP} --rules with-function.lua -F with-function access.log"
    mawk = f"{MAWK} | sort -t, -k2,2nr | head"
    yield Case("the same with a Lua function on every line", ours, "mawk", mawk, [log, rule], same_rows, 2, 32, 3)
    peer = duckdb_top("access.log.gz")
    yield Case("the same, gzipped", f"moonsift {TOP} access.log.gz", "DuckDB", peer, [gzipped], same_rows, 3, 32, 4)
