"""HTCondor's event logs, history and daemon logs."""

import random
import time
from collections.abc import Iterator

from benchmarks import ROOT, Bench, Case, same_rows

START = 1_767_225_600
HOST = "<192.0.2.10:9618?addrs=192.0.2.10-9618&alias=ap1.example.org&noUDP&sock=schedd_2117_8c1f>"
ENDING = """Job terminated.
\t(1) Normal termination (return value {code})
\t\tUsr 0 00:{minutes:02}:10, Sys 0 00:00:02  -  Run Remote Usage
\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  Run Local Usage
\t\tUsr 0 00:{minutes:02}:10, Sys 0 00:00:02  -  Total Remote Usage
\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  Total Local Usage
\t5120  -  Run Bytes Sent By Job
\t16456  -  Run Bytes Received By Job
\t5120  -  Total Bytes Sent By Job
\t16456  -  Total Bytes Received By Job
\tPartitionable Resources :    Usage  Request Allocated
\t   Cpus                 :     0.97        1         1
\t   Disk (KB)            :    70       10240    102400
\t   Memory (MB)          : {memory:5}        2048      2048"""


def stamp(layout: str, second: int) -> str:
    return time.strftime(layout, time.gmtime(START + second))


def event_log(jobs: int, seed: int) -> Iterator[str]:
    """Batches of a hundred jobs, whose events interleave."""
    dice = random.Random(seed)
    for cluster in range(1, jobs // 100 + 2):
        for step, code in enumerate([0, 40, 40, 1, 6, 6, 5]):
            when = stamp("%F %T", cluster * 60 + step * 600)
            for proc in range(100):
                memory = dice.randrange(50, 2000)
                text = {
                    0: f"Job submitted from host: {HOST}",
                    1: f"Job executing on host: {HOST}\n\tSlotName: slot1_{proc}@node7.example.org",
                    5: ENDING.format(code=dice.choice([0] * 9 + [1]), minutes=dice.randrange(30), memory=memory),
                    6: f"Image size of job updated: {memory * 1100}\n\t{memory}  -  MemoryUsage of job (MB)\n"
                    f"\t{memory * 1024}  -  ResidentSetSize of job (KB)",
                    40: "Finished transferring input files",
                }[code]
                yield f"{code:03} ({cluster:03}.{proc:03}.000) {when} {text}\n...\n"


def history(jobs: int, seed: int) -> Iterator[str]:
    """The sample's first ad, for many users and run times."""
    dice = random.Random(seed)
    lines = (ROOT / "docs" / "samples" / "condor-history").read_text().split("***")[0].splitlines(keepends=True)
    fixed = "".join(line for line in lines if not line.startswith(("Owner ", "ClusterId ", "RemoteWallClockTime ")))
    for cluster in range(jobs):
        yield (
            f'{fixed}ClusterId = {cluster}\nOwner = "user{dice.randrange(200)}"\n'
            f"RemoteWallClockTime = {dice.randrange(90000)}.0\n*** Offset = 0 ClusterId = {cluster} ProcId = 0\n"
        )


def sched_log(lines: int, seed: int) -> Iterator[str]:
    dice = random.Random(seed)
    for i in range(lines):
        job, pid = f"{i // 50}.{i % 50}", dice.randrange(2000, 90000)
        message = dice.choice(
            [
                f"Started shadow for job {job} on slot1_3@node7.example.org {HOST} for ada, (shadow pid = {pid})",
                f"Shadow pid {pid} for job {job} exited with status {dice.choice([100, 102, 107, 112])}",
                f"Match record (slot1_3@node7.example.org {HOST} for ada, {job}) deleted",
                "Activity on stashed negotiator socket: <192.0.2.10:34815>",
                "TransferQueueManager stats: active up=0/100 down=0/100; waiting up=0 down=0; wait time up=0s down=0s",
            ]
        )
        yield f"{stamp('%m/%d/%y %T', i // 20)} (pid:2117) {message}\n"


def cases(bench: Bench) -> Iterator[Case]:
    printed = """END{for (k in n) printf "%s,%.0f\\n", k, n[k]}"""
    events = bench.written("EventLog", lambda: event_log(bench.count(100_000), bench.seed))
    peer = f"mawk '/Normal termination/{{n[$6 + 0]++}} {printed}' EventLog"
    yield Case("HTCondor event log", "moonsift --by exit_code -o csv EventLog", "mawk", peer, [events], same_rows)
    ads = bench.written("history", lambda: history(bench.count(60_000), bench.seed))
    ours = "moonsift --by user --show 'sum(wall_s)' -o csv history"
    peer = f"""mawk -F '[ "]+' '/^Owner /{{k = $3}} /^RemoteWallClockTime /{{n[k] += $3}} {printed}' history"""
    yield Case("HTCondor history", ours, "mawk", peer, [ads], same_rows)
    log = bench.written("SchedLog", lambda: sched_log(bench.count(1_500_000), bench.seed))
    ours = "moonsift --by code --where 'code > 0' -o csv SchedLog"
    peer = f"mawk '/exited with status/{{n[$NF]++}} {printed}' SchedLog"
    yield Case("HTCondor daemon log", ours, "mawk", peer, [log], same_rows)
