"""Times each case as whole processes with a warm cache: medians of alternating runs."""

import argparse
import importlib
import os
import pkgutil
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Optional

from benchmarks import BUILD, ROOT, Bench, Case, cases

SECONDS_PER_CASE = 3.0
MOST_RUNS = 200
OUTPUT = open(os.memfd_create("output"), "r+b", buffering=0)


def words_of(command: str) -> list[str]:
    """A plain command runs with no shell, whose start would blur the short ones."""
    lexer = shlex.shlex(re.sub(r"'[^']*'|\"[^\"]*\"", "word", command), punctuation_chars="|&;<>*$")
    needs_shell = any(token[0] in "|&;<>*$" for token in lexer)
    return ["sh", "-c", command] if needs_shell else shlex.split(command)


def run(case: Case, words: list[str]) -> float:
    """Output goes to a file in memory: some peers skip their work when it is thrown away, and a pipe needs a reader."""
    if case.before:
        subprocess.run(case.before, shell=True, check=True)
    OUTPUT.seek(0)
    OUTPUT.truncate()
    program, environment = shutil.which(words[0]) or words[0], dict(os.environ)
    with open(os.devnull) as nothing, tempfile.TemporaryFile() as errors:
        descriptors = nothing.fileno(), OUTPUT.fileno(), errors.fileno()
        streams = [(os.POSIX_SPAWN_DUP2, descriptor, i) for i, descriptor in enumerate(descriptors)]
        start = time.perf_counter()  # subprocess would add a third of a millisecond of its own
        _, status = os.waitpid(os.posix_spawn(program, words, environment, file_actions=streams), 0)
        seconds = time.perf_counter() - start
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            errors.seek(0)
            sys.exit(f"{shlex.join(words)} failed:\n{errors.read().decode(errors='replace')}")
    return seconds


def answer_and_memory(case: Case, command: str) -> tuple[str, float]:
    run(case, ["time", "-q", "-f", "%M", "-o", "peak.txt", *words_of(command)])
    OUTPUT.seek(0)
    return OUTPUT.read().decode(errors="replace"), int(Path("peak.txt").read_text()) / 1024


def median_seconds(case: Case, least_runs: int) -> tuple[float, float]:
    ours: list[float] = []
    theirs: list[float] = []
    while len(ours) < least_runs or (sum(ours + theirs) < SECONDS_PER_CASE and len(ours) < MOST_RUNS):
        ours.append(run(case, words_of(case.ours)))
        theirs.append(run(case, words_of(case.peer_command)))
    return statistics.median(ours), statistics.median(theirs)


def shown(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds:.2f} s"


def brief(command: str) -> str:
    """Our command for a table's cell; --list gives it whole."""
    command = re.sub(r"'[^']{60}[^']*'(?= |$)", "'...'", re.sub(r"(?<= )/\S+/", "", " " + command))
    return "`" + command.split(" moonsift ", 1)[-1].strip().replace("|", "\\|") + "`"


def verdict(case: Case, agrees: Optional[bool], ratio: float, memory: float) -> str:
    misses = [
        "WRONG ANSWER" if agrees is False else "",
        "missed" if case.target and ratio < case.target else "",
        f"over {case.memory_mb} MB" if case.memory_mb and memory > case.memory_mb else "",
    ]
    return ", ".join(filter(None, misses)) or ("met" if case.target else "")


def measure(case: Case, least_runs: int) -> bool:
    """Prints the case's row, and returns whether the answers agree."""
    size = 0
    for path in (make() for make in case.inputs):
        size += sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))
    ours, memory = answer_and_memory(case, case.ours)
    theirs, peer_memory = answer_and_memory(case, case.peer_command)
    agrees = case.agree(ours, theirs) if case.agree else None
    seconds, peer_seconds = median_seconds(case, least_runs)
    ratio = peer_seconds / seconds
    cells = [
        str(case.row or ""),
        case.work,
        brief(case.ours),
        f"{size / 1e6:.0f} MB" if size > 1e6 else "",
        shown(seconds),
        f"{memory:.0f} MB",
        case.peer,
        shown(peer_seconds),
        f"{peer_memory:.0f} MB",
        f"**{ratio:.2f}**",
        f"{case.target:g}" if case.target else "",
        verdict(case, agrees, ratio, memory),
    ]
    print("| " + " | ".join(cells) + " |", flush=True)
    return agrees is not False


def all_cases(bench: Bench) -> list[Case]:
    modules = (importlib.import_module(f"benchmarks.cases.{m.name}") for m in pkgutil.iter_modules(cases.__path__))
    return sorted((case for module in modules for case in module.cases(bench)), key=lambda case: case.row or 99)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("which", nargs="*", help="row numbers, `rows` for all fifteen, or words in a case's name")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="of the inputs' sizes")
    parser.add_argument("--runs", type=int, default=5, help="the fewest runs of each command")
    parser.add_argument("--inputs", type=Path, help="where inputs are kept (default: under build/bench)")
    parser.add_argument("--list", action="store_true", help="print the commands and run nothing")
    given = parser.parse_args()
    folder = (given.inputs or ROOT / "build" / "bench" / f"seed-{given.seed}-scale-{given.scale:g}").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    os.environ.update(PATH=f"{BUILD}:{os.environ['PATH']}", LC_ALL="C")

    def wanted(case: Case, word: str) -> bool:
        return str(case.row) == word if word.isdigit() else bool(case.row) if word == "rows" else word in case.work

    chosen = all_cases(Bench(folder, given.seed, given.scale))
    chosen = [case for case in chosen if not given.which or any(wanted(case, word) for word in given.which)]
    if given.list:
        print("\n".join(f"{case.row or '-'} {case.work}\n    {case.ours}\n    {case.peer_command}" for case in chosen))
        return 0
    print(
        "| # | Work | Command | Input | Time | Memory | Peer | Its time | Its memory | Ratio | Target | |\n"
        + "|---" * 12
        + "|"
    )
    return 0 if all([measure(case, given.runs) for case in chosen]) else 1


sys.exit(main())
