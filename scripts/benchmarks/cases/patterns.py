"""The patterns of a log, beside awk counting its lines with the digits masked."""

import shlex
from collections.abc import Iterator

from benchmarks import Bench, Case

AWK = '{ gsub(/"[^"]*"/, "\\"*\\""); gsub(/[^ ]*[0-9][^ ]*/, "*"); n[$0]++ } END { for (s in n) t += n[s]; print t }'


def same_lines(ours: str, theirs: str) -> bool:
    return f'"lines":{int(theirs)},"patterns"' in ours


def cases(bench: Bench) -> Iterator[Case]:
    # The daemon log's lines are random words, which is the worst case: too many shapes to count.
    for name in ("access.log", "daemon.log"):
        ours, awk = f"moonsift patterns {name} -o json", f"mawk {shlex.quote(AWK)} {name}"
        yield Case(f"patterns of {name}", ours, "mawk", awk, [bench.generated(name)], same_lines)
