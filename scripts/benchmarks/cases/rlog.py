"""MPI traces. The original irlog2rlog is not packaged, so the merge stands beside a copy of its inputs."""

import json
import math
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import SHARED, Bench, Case

COPY = "cat steady/*.irlog >copy.irlog"
MERGE = "moonsift irlog2rlog merged.rlog {}/*.irlog"
REMOVE_OUTPUTS = "rm -f merged.rlog copy.irlog"


def generated(bench: Bench, case: str, messages: int) -> Callable[[], Path]:
    def generate(path: Path) -> None:
        generator = SHARED / "bench" / "generate_rlog.py"
        subprocess.run([sys.executable, generator, case, path, f"--messages={bench.count(messages)}"], check=True)

    return bench.made(case, generate)


def same_profile(case: str, ours: str, _: str) -> bool:
    rows = {row["id"]: row for row in json.loads(ours)["tables"]["profile"]}
    expected = json.loads(Path(case, "expected.json").read_text())["profile"]
    figures = ("calls", "inclusive", "exclusive")
    return len(rows) == len(expected) and all(math.isclose(rows[e["id"]][f], e[f]) for e in expected for f in figures)


def same_messages(case: str, ours: str, _: str) -> bool:
    facts, expected = json.loads(ours)["facts"], json.loads(Path(case, "expected.json").read_text())
    arrows = facts["arrows"] == expected["arrows"]["count"] and facts["length"] == expected["arrows"]["length"]
    return arrows and math.isclose(facts["late_sender"], expected["late_sender"]["total"])


def merges_rightly(case: str, _ours: str, _theirs: str) -> bool:
    """The peer's turn has removed our output, so this merges again."""

    def printed(command: str) -> str:
        return subprocess.run(command, shell=True, capture_output=True, text=True, check=True).stdout

    printed(MERGE.format(case))
    profile, messages = (printed(f"moonsift {report} -o json merged.rlog") for report in ("profile", "messages"))
    return same_profile(case, profile, "") and same_messages(case, messages, "")


def cases(bench: Bench) -> Iterator[Case]:
    steady, backlog = generated(bench, "steady", 1_000_000), generated(bench, "backlog", 120_000)
    case = partial(Case, inputs=[steady], before=REMOVE_OUTPUTS)
    merge, agree = MERGE.format("steady"), partial(merges_rightly, "steady")
    yield case("RLOG merge, steady", merge, "cat", COPY, agree=agree, target=0.6, row=13)
    merge_backlog, agree = MERGE.format("backlog"), partial(merges_rightly, "backlog")
    both = [backlog, steady]
    yield case(
        "RLOG merge, backlog", merge_backlog, "cat of steady", COPY, inputs=both, agree=agree, target=1.5, row=14
    )
    ours, agree = "moonsift profile -o json steady/*.irlog", partial(same_profile, "steady")
    yield case("RLOG profile, steady", ours, "our merge", merge, agree=agree, target=1)
    ours, agree = "moonsift messages -o json steady/*.irlog", partial(same_messages, "steady")
    yield case("RLOG messages, steady", ours, "our merge", merge, agree=agree)
