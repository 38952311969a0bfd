"""A folder of job logs."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks import Bench, Case

LOG_SIZE = 50_000
RULE = "*" * 70 + "\n"
MESSAGES = ["segmentation violation", "Cputime limit exceeded", "Filesize limit exceeded", "received XCPU signal"]
ENDINGS = [
    " *** Break *** segmentation violation\n",
    "Cputime limit exceeded\n",
    "Filesize limit exceeded\n",
    "Process received XCPU signal -- analysis will be aborted...\n",
]


def box(*lines: str) -> str:
    pairs = (line.partition(": ") for line in lines)
    return "".join(f"* {key + colon:<32}{value:<35}*\n" for key, colon, value in pairs) + RULE


def clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02} ({seconds} seconds)"


def chatter(rng: random.Random) -> str:
    detector = f"{rng.choice(('SI', 'CSI', 'CI', 'SILI'))}_{rng.randrange(100, 1800):04}"
    return rng.choice(
        [
            f"Info in <KVDetector::ReadCalibrationFile>: read {rng.randrange(900)} parameters for {detector}\n",
            f"Warning in <KVIDTelescope::Identify>: no grid for {detector}, particle {rng.randrange(10**6)} left\n",
            f" event {rng.randrange(10**7):8}  mult = {rng.randrange(40):2}  Etot = {rng.uniform(0, 6000):9.3f} MeV\n",
            f"Opening file /sps/indra/data/run{rng.randrange(9000)}.root, {rng.randrange(10**6)} entries\n",
        ]
    )


def output(rng: random.Random, lines: list[str]) -> Iterator[str]:
    """What a program prints, with a progress report about every 2 KB."""
    size = step = 0
    while size < LOG_SIZE - 3500:
        step += 1
        text = "".join(rng.choices(lines, k=25)) + (
            f" +++ {step}0000 events processed +++ \n     ------------- Process infos -------------\n"
            f" CpuSys = {step * 0.7:f}  s.    CpuUser = {step * rng.uniform(60, 61):f} s.    ResMem = 337.250000 MB"
            f"     VirtMem = {rng.uniform(900, 1900):f} MB      DiskUsed = {step * 2}M\n"
        )
        size += len(text)
        yield text


def job_log(rng: random.Random, name: str, job: int, lines: list[str]) -> str:
    dates = ["Submitted on: Sun May 10 01:10:19 CEST 2020", "Started on: Sun May 10 01:10:59 CEST 2020"]
    cpu, memory = rng.randrange(1500, 3000), f"{rng.uniform(1, 2):.3f} GB (2)"
    return "".join(
        [
            RULE,
            f"*{'Grid Engine Batch System':^68}*\n*{'IN2P3 Computing Centre, Villeurbanne FR':^68}*\n{RULE}",
            box("User: user01", "Group: indra", f"Jobname: {name}", f"JobID: {job}", "Queue: long"),
            box(f"Worker: worker{rng.randrange(900):04}", "Operating system: Linux 3.10.0", "Project: P_indra"),
            box(*dates),
            box("DISK_REQ: 80M", "MEM_REQ: 2G"),
            *output(rng, lines),
            rng.choice(ENDINGS) if rng.random() < 0.1 else "",
            RULE,
            box(*dates, "Ended on: Sun May 10 02:08:13 CEST 2020", "Exit status: 0"),
            box("Requested", "  CPU cores: 1 core(s)", f"  CPU time: {clock(3000)}"),
            box("Consumed", f"  wallclock: {clock(3434)}", f"  CPU time: {clock(cpu)}"),
            box("  CPU scaling factor: 10.430000", "  normalized CPU time: 04:20:45 (15645 HS06 seconds)"),
            box("  CPU efficiency: 91 % (1)", f"  vmem: {memory}", f"  maxvmem: {memory}", "  maxrss: 402.500 MB (2)"),
        ]
    )


def same_failures(ours: str, theirs: str) -> bool:
    counts = [int(line.rpartition(":")[2]) for line in theirs.splitlines()]
    facts = json.loads(ours)["facts"]
    return bool(facts["jobs"] == len(counts) and facts["failed"] == sum(counts))


def cases(bench: Bench) -> Iterator[Case]:
    def make(folder: Path) -> None:
        rng = random.Random(bench.seed)
        lines = [chatter(rng) for _ in range(50_000)]
        folder.mkdir(exist_ok=True)
        for run in range(bench.count(20_000)):
            name, job = f"PbAu29_R{1000 + run}", 31_000_000 + 3 * run
            (folder / f"{name}.o{job}").write_text(job_log(rng, name, job, lines))

    logs, grep = bench.made("job-logs", make), f"grep -rcE '{'|'.join(MESSAGES)}' job-logs"
    yield Case("20,000 job logs", "moonsift jobs job-logs -o json", "grep", grep, [logs], same_failures, 3, row=11)
