"""An nGraph placement log."""

import json
import random
from collections.abc import Iterator

from benchmarks import Bench, Case

OPS = ["Add", "Cast", "Const", "Conv2D", "Identity", "MatMul", "Mul", "Relu", "Reshape", "Shape", "Sum"]
HOST_OPS = ["Assert", "Enter", "Exit", "Merge", "NextIteration", "Switch", "_Arg", "_Retval"]
SUMMARY_LINES_PER_GRAPH = 14  # and one for each cluster


def summary(*lines: str) -> str:
    return "".join(f"NGTF_SUMMARY: {line}\n" for line in lines)


def graph(rng: random.Random, first_cluster: int, placements: list[str]) -> str:
    """Most of a run's graphs are small, and most of its bytes are in the large ones."""
    scale = rng.choice((10, 10, 100, 2000))
    sizes = [rng.randint(6, scale) for _ in range(rng.randint(1, 30 if scale > 100 else 3))]
    unsupported = {op: rng.randint(1, scale // 10) for op in rng.sample(HOST_OPS, 5)}
    assigned, deadness, static = sum(sizes), rng.randrange(scale), rng.randrange(scale // 5)
    marked = assigned + 5
    nodes = marked + sum(unsupported.values()) + 2
    edges = 9 + 40 + deadness + assigned + static + 3
    return "".join(
        [
            "\n=============New sub-graph logs=============\n",
            summary(
                "Op_not_supported:  " + ", ".join(f"{op} -> {count}" for op, count in unsupported.items()) + " ",
                "Op_failed_confirmation: None",
                "Op_failed_type_constraint: None",
                "Summary of reasons why a pair of edge connected encapsulates did not merge",
                f"DEADNESS: {deadness}, BACKEND: 0, STATICINPUT: {static}, PATHEXISTS: 3",
                "Summary of reasons why a pair of edge connected clusters did not merge",
                f"NOTANOP: 9, UNSUPPORTED: 40, DEADNESS: {deadness}, BACKEND: 0, SAMECLUSTER: {assigned}, "
                f"STATICINPUT: {static}, PATHEXISTS: 3",
                f"Number of nodes in the graph: {nodes}",
                f"Number of nodes marked for clustering: {marked} ({100 * marked // nodes}% of total nodes)",
                f"Number of nodes assigned a cluster: {assigned} ({100 * assigned // nodes}% of total nodes) \t "
                f"({100 * assigned // marked}% of nodes marked for clustering) \t",
                f"Number of ngraph clusters :{len(sizes)}",
                f"Nodes per cluster: {assigned / len(sizes):g}",
                *(f"Size of nGraph Cluster[{number}]:\t{size}" for number, size in enumerate(sizes, first_cluster)),
                "Op_deassigned:  Const -> 3, Shape -> 2 ",
            ),
            *rng.choices(placements, k=nodes),
            summary(
                f"Types of edges:: args: 4, retvals: 2, both arg and retval: 0, free: 9, encapsulated: {edges - 15}, "
                f"total: {edges}, computed total: {edges}"
            ),
            "\n=============Ending sub-graph logs=============\n",
        ]
    )


def placement_line(rng: random.Random) -> str:
    op, place = rng.choice(OPS), "Host" if rng.random() < 0.1 else f"nGraph[{rng.randrange(500)}]"
    name = f"model/block_{rng.randrange(50)}/layer_{rng.randrange(9)}/{op}_{rng.randrange(999)}"
    return f"OP_placement:\t{place}\t{name} ({op})\n"


def same_lines(ours: str, theirs: str) -> bool:
    facts = json.loads(ours)["facts"]
    return bool(facts["graphs"] * SUMMARY_LINES_PER_GRAPH + facts["num_ng_clusters"] == int(theirs))


def cases(bench: Bench) -> Iterator[Case]:
    def graphs() -> Iterator[str]:
        rng, size, cluster = random.Random(bench.seed), 0, 0
        placements = [placement_line(rng) for _ in range(50_000)]
        while size < bench.count(215_000_000):
            text = graph(rng, cluster, placements)
            size, cluster = size + len(text), cluster + 30
            yield text

    log, ours = bench.written("placement.log", graphs), "moonsift placement placement.log -o json --limit 20"
    yield Case("nGraph log", ours, "grep", "grep -c NGTF_SUMMARY placement.log", [log], same_lines, 0.3, 32, 10)
