"""Each scheduler's accounting, read as job records."""

import random
import shlex
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmarks import Bench, Case, same_rows

TOP = "moonsift top --by user --show 'sum(cpus*wall_s)' -o csv"
TOTALS = 'END{for (u in s) printf "%s,%.0f\\n", u, s[u]}'


@dataclass
class Job:
    id: int
    user: str
    name: str
    start: int
    wall: int
    cpus: int
    cpu: int
    used_kib: int
    asked_gib: int
    code: int

    @property
    def end(self) -> int:
        return self.start + self.wall


def jobs(count: int, seed: int) -> Iterator[Job]:
    rng = random.Random(seed)
    for number in range(count):
        wall, cpus, asked = 1 + int(rng.lognormvariate(7, 1.5)), 2 ** rng.randrange(7), 2 ** rng.randrange(8)
        user, name = f"user{int(rng.paretovariate(0.7)) % 500}", f"run-{rng.randrange(5000)}"
        cpu, used = int(wall * cpus * rng.random()), int(asked * 2**20 * rng.random())
        code = int(rng.random() < 0.1)
        yield Job(1_000_000 + number, user, name, 1_767_225_600 + number * 2, wall, cpus, cpu, used, asked, code)


def stamp(seconds: int, layout: str = "%Y-%m-%dT%H:%M:%S") -> str:
    return time.strftime(layout, time.gmtime(seconds))


def ctime(seconds: int) -> str:
    return time.asctime(time.gmtime(seconds))


def clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


SACCT_HEADER = (
    "JobID|JobName|User|Account|Partition|State|ExitCode|Submit|Start|End|ElapsedRaw|Timelimit|AllocCPUS|NNodes"
    "|NTasks|TotalCPU|ReqMem|MaxRSS|AllocTRES|TRESUsageInTot\n"
)


def sacct(job: Job) -> str:
    times = f"{stamp(job.start - 60)}|{stamp(job.start)}|{stamp(job.end)}|{job.wall}"
    outcome, tres = (
        f"{'FAILED' if job.code else 'COMPLETED'}|{job.code}:0",
        f"cpu={job.cpus},mem={job.asked_gib}G,node=1",
    )
    rows = [
        f"{job.id}|{job.name}|{job.user}|lab|cpu|{outcome}|{times}|1-00:00:00|{job.cpus}|1||{clock(job.cpu)}"
        f"|{job.asked_gib}G||billing={job.cpus},{tres}|\n"
    ]
    for step, used in (("batch", job.used_kib), ("extern", 1024)):
        rows.append(
            f"{job.id}.{step}|{step}||lab||{outcome}|{times}||{job.cpus}|1|1|{clock(job.cpu)}||{used}K|{tres}"
            f"|cpu={clock(job.cpu)},energy=0,fs/disk=8101,mem={used}K,pages=0,vmem={used}K\n"
        )
    return "".join(rows)


def jobcomp(job: Job) -> str:
    return (
        f"JobId={job.id} UserId={job.user}(2001) GroupId=lab(50) Name={job.name}"
        f" JobState={'FAILED' if job.code else 'COMPLETED'} Partition=cpu TimeLimit=1440 StartTime={stamp(job.start)}"
        f" EndTime={stamp(job.end)} NodeList=node01 NodeCnt=1 ProcCnt={job.cpus} WorkDir=/home/{job.user}"
        f" ReservationName= Tres=cpu={job.cpus},mem={job.asked_gib}G,node=1 Account=lab QOS=normal WcKey= Cluster=demo"
        f" SubmitTime={stamp(job.start - 60)} EligibleTime={stamp(job.start - 60)} DerivedExitCode=0:0"
        f" ExitCode={job.code}:0 \n"
    )


def gridengine(job: Job) -> str:
    return (
        f"all.q:node01:lab:{job.user}:{job.name}:{job.id}:sge:0:{job.start - 60}:{job.start}:{job.end}:0:{job.code}"
        f":{job.wall}:{job.cpu}.000000:0.746872:{job.used_kib}.000000:0:0:0:0:31254:0:0:0.000000:0:0:0:0:7:591:NONE"
        f":defaultdepartment:{'smp' if job.cpus > 1 else 'NONE'}:{job.cpus}:0:{job.cpu}.746872:0.053676:0.000024"
        f":-l h_rt=86400,h_vmem={job.asked_gib}G:0.000000:NONE:{job.used_kib * 1100}.000000:0:0\n"
    )


def qacct(job: Job) -> str:
    values: dict[str, object] = {
        **dict(qname="all.q", hostname="node01", group="lab", owner=job.user, project="NONE", jobname=job.name),
        **dict(jobnumber=job.id, taskid="undefined", account="sge", priority=0, qsub_time=ctime(job.start - 60)),
        **dict(start_time=ctime(job.start), end_time=ctime(job.end), granted_pe="smp", slots=job.cpus, failed=0),
        **dict(exit_status=job.code, ru_wallclock=job.wall, ru_utime=job.cpu, ru_stime=0, ru_maxrss=job.used_kib),
        **{f"ru_{name}": 0 for name in "ixrss ismrss idrss isrss minflt majflt nswap inblock oublock nvcsw".split()},
        **dict(cpu=job.cpu, mem=0.05, io=0.1, iow=0, maxvmem=f"{job.used_kib / 1000:.3f}M", arid="undefined"),
        "category": f"-l h_rt=86400,h_vmem={job.asked_gib}G",
    }
    return "=" * 62 + "\n" + "".join(f"{key:13}{value!s:20}\n" for key, value in values.items())


def pbs(job: Job) -> str:
    when = stamp(job.end, "%m/%d/%Y %H:%M:%S")
    queued = f"user={job.user} group=lab jobname={job.name} queue=cpu ctime={job.start - 60} qtime={job.start - 60}"
    started = (
        f"{queued} start={job.start} exec_host=n{job.id % 900}/0*{job.cpus} exec_vnode=(n1:ncpus={job.cpus})"
        f" Resource_List.mem={job.asked_gib}gb Resource_List.ncpus={job.cpus} Resource_List.nodect=1"
        " Resource_List.place=scatter Resource_List.walltime=24:00:00"
    )
    ended = (
        f"{started} session=17927 end={job.end} Exit_status={job.code} resources_used.cput={clock(job.cpu)}"
        f" resources_used.mem={job.used_kib}kb resources_used.walltime={clock(job.wall)} run_count=1"
    )
    return "".join(f"{when};{kind};{job.id}.srv;{text}\n" for kind, text in zip("QSE", (queued, started, ended)))


def lsf(job: Job) -> str:
    rule, output = "-" * 60, "".join(f"step {step}: residual {job.cpu % (step + 7)}e-6\n" for step in range(40))
    return f"""{output}
{rule}
Sender: LSF System <lsfadmin@node07>
Subject: Job {job.id}: <{job.name}> in cluster <demo> {"Exited" if job.code else "Done"}

Job <{job.name}> was submitted from host <login01> by user <{job.user}> in cluster <demo> at {ctime(job.start - 60)}
Job was executed on host(s) <{job.cpus}*node07>, in queue <normal>, as user <{job.user}> in cluster <demo>
</home/{job.user}> was used as the working directory.
Started at {ctime(job.start)}
Terminated at {ctime(job.end)}
Results reported at {ctime(job.end)}

Your job looked like:

{rule}
# LSBATCH: User input
./solver {job.name}
{rule}

{"Exited with exit code 1." if job.code else "Successfully completed."}

Resource usage summary:

    CPU time :                                   {job.cpu}.50 sec.
    Max Memory :                                 {job.used_kib // 1024} MB
    Total Requested Memory :                     {job.asked_gib * 1024}.00 MB
    Run time :                                   {job.wall} sec.

The output (if any) is above this job summary.
"""


JOBCOMP_AWK = (
    'function at(text) {gsub(/[-T:]/, " ", text); return mktime(text)}'
    ' {s[substr($4, 1, index($4, "(") - 1)] += $24 * (at($18) - at($16))}'
)
PBS_AWK = (
    '/;E;/ {split($2, w, "user="); for (i = 3; i <= NF; i++) if ($i ~ /^Resource_List.ncpus=/) n = substr($i, 21);'
    ' else if ($i ~ /^resources_used.walltime=/) split(substr($i, 25), t, ":");'
    " s[w[2]] += n * (t[1] * 3600 + t[2] * 60 + t[3])}"
)
LSF_AWK = '/^Job was executed/ {n = $2 + 0; u = $6} /^    Run time/ {sub(/.*: */, ""); s[u] += n * $0}'

# The file, how many jobs it has, its header, a job's text, and mawk's separator and program.
INPUTS: list[tuple[str, int, str, Callable[[Job], str], str, str]] = [
    ("sacct-steps.txt", 400_000, SACCT_HEADER, sacct, "|", 'NR > 1 && $3 != "" {s[$3] += $11 * $13}'),
    ("jobcomp.log", 400_000, "", jobcomp, "[ =]", JOBCOMP_AWK),
    ("gridengine-accounting", 800_000, "", gridengine, ":", "{s[$4] += $35 * $14}"),
    ("qacct.txt", 150_000, "", qacct, " ", "/^owner/ {u = $2} /^slots/ {n = $2} /^ru_wallclock/ {s[u] += n * $2}"),
    ("pbs-accounting.log", 200_000, "", pbs, " ", PBS_AWK),
    ("lsf-jobs.out", 50_000, "", lsf, "[<>]", LSF_AWK),
]


def mawk(separator: str, program: str, name: str) -> str:
    return shlex.join(["env", "TZ=UTC", "mawk", "-F", separator, f"{program} {TOTALS}", name])


def cases(bench: Bench) -> Iterator[Case]:
    dump = bench.generated("sacct.txt")
    peer = mawk("|", "NR > 1 {s[$3] += $9 * $10}", "sacct.txt")
    yield Case("sacct as job records", f"{TOP} sacct.txt", "mawk", peer, [dump], same_rows, 1, 32, 8)
    for report in ("jobs", "efficiency"):
        yield Case(f"sacct, {report}", f"moonsift {report} sacct.txt", "mawk's one sum", peer, [dump])

    for name, count, header, text_of, separator, program in INPUTS:

        def texts(count: int = count, header: str = header, text_of: Callable[[Job], str] = text_of) -> Iterator[str]:
            yield header
            yield from map(text_of, jobs(bench.count(count), bench.seed))

        peer = mawk(separator, program, name)
        yield Case(f"{name}, core time by user", f"{TOP} {name}", "mawk", peer, [bench.written(name, texts)], same_rows)
