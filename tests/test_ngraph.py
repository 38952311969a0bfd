"""The ngraph format, and the placement reports."""

import itertools
import json
import random

import pytest
from conftest import CORPUS, SAMPLES, assert_like, corpus_files, document, needs_corpus, records, run

LOG = SAMPLES / "placement.log"
FOLDER = CORPUS / "ngraph"
COMPARISONS = json.loads((FOLDER / "compare-expected.json").read_text()) if CORPUS.is_dir() else []


def graph(nodes, clusters=0, prefix=""):
    lines = [f"Number of nodes in the graph: {nodes}", f"Number of ngraph clusters :{clusters}"]
    lines += [f"Size of nGraph Cluster[{number}]:\t1" for number in range(clusters)]
    return "".join(f"{prefix}NGTF_SUMMARY: {line}\n" for line in lines)


def baseline(*entries, **more):
    return json.dumps({"default": {"logparse": dict(enumerate(entries)), **more}})


@pytest.mark.parametrize("path", corpus_files("ngraph/*/*.log"))
def test_corpus_records(path):
    expected = json.loads((FOLDER / "expected.json").read_text())[str(path.relative_to(FOLDER))]
    assert records(path, *([] if expected else ["-F", "ngraph"])) == expected
    assert records(path, "-F", "ngraph", "--chunk-size", 100) == expected
    assert ("warnings" in document("placement", path)) == (path.name == "cut-mid-line.log")


@pytest.mark.parametrize("case", COMPARISONS)
def test_corpus_comparisons(case):
    options = ["--baseline", FOLDER / case["baseline"], "--configuration", case["configuration"], "-o", "json"]
    result = run("placement", FOLDER / case["log"], *options, status=["pass", "fail", "error"].index(case["result"]))
    if case["result"] == "error":
        assert case["baseline"] in result.err
    else:
        assert_like(json.loads(result.out)["facts"], {name: case[name] for name in ("matched", "missing", "extra")})


@needs_corpus
@pytest.mark.parametrize("name", ["cases/mlp-five-graphs.log", "cases/crlf.log", "real/ngtf-2019-lstm.log"])
def test_numbered_json_is_the_originals(name):
    original = json.loads((FOLDER / "original.json").read_text())[name]
    assert json.loads(run("placement-json", FOLDER / name).out) == original["plain"]
    verbose = json.loads(run("placement-json", FOLDER / name, "--verbose").out)
    for number, fields in original["verbose_typo_fixed"].items():
        assert verbose[number].keys() >= fields.keys()
        assert_like(verbose[number], {key: value for key, value in fields.items() if isinstance(value, (str, int))})


@pytest.mark.parametrize("prefix", ["[1,{}]<stdout>:", "12:00 [7,{}]<stdout>:", "[{}] ", "  {}: "])
@pytest.mark.parametrize("marker", ["NGTF_SUMMARY: ", ""])
def test_interleaved_ranks_keep_the_order_of_their_first_lines(prefix, marker):
    slow, quick = graph(10, 2, prefix.format(1)).splitlines(True), graph(20, 1, prefix.format(0))
    text = (slow[0] + quick + quick + "".join(slow[1:])).replace("NGTF_SUMMARY: ", marker)
    found = [
        (g["rank"], g["num_nodes_in_graph"], len(g["cluster_sizes"])) for g in records("-", "-F", "ngraph", stdin=text)
    ]
    assert found == [(1, 10, 2), (0, 20, 1), (0, 20, 1)]


def test_an_unmarked_line_counts_only_at_the_start():
    assert len(records("-", stdin=graph(5) + "My Number of nodes in the graph: 9\n")) == 1


def test_a_large_average():
    text = "OVTF_SUMMARY: Average Nodes per cluster: 1.4e+06\n"
    assert_like(records("-", stdin=text), [{"dialect": "ovtf", "nodes_per_cluster": 1.4e6}])


@pytest.mark.parametrize(
    "damaged", ["Op_deassigned:  Add -> 1, Mu", "Nodes per cluster: ", "Nodes per cluster: 1x", "No"]
)
def test_a_damaged_line_is_reported_and_the_rest_kept(damaged):
    result = document("-", stdin=graph(10) + f"NGTF_SUMMARY: {damaged}\n" + graph(20))
    assert result["input"]["failed"] == 1 and "standard input:3" in result["warnings"][0]
    rows = [{"num_nodes_in_graph": nodes, "op_deassigned": None, "nodes_per_cluster": None} for nodes in (10, 20)]
    assert_like(result["tables"]["placement"], rows)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("Types of edges", None, "last lines are missing"),
        ("Size of nGraph", None, "a size for each cluster"),
        ("assigned a cluster: 51", "assigned a cluster: 47", "sizes do not add up"),
        ("for clustering: 59", "for clustering: 58", "deassigned ops do not add up"),
        ("NOTANOP: 3,", "NOTANOP: 4,", "reasons do not add up"),
    ],
)
def test_sums_that_do_not_hold_are_reported(old, new, problem):
    text = LOG.read_text()
    text = text.replace(old, new) if new else "".join(line for line in text.splitlines(True) if old not in line)
    result = document("-", stdin=text)
    assert result["facts"]["graphs"] == 2 and problem in result["warnings"][0]


def test_a_log_without_graphs_suggests_the_variable():
    assert "NGRAPH_TF_LOG_PLACEMENT=1" in run("placement", "-", stdin="step 1\n").out


def test_graphs_are_found_far_into_a_log_and_inside_a_job_log(write):
    chatter = "step 1 of the training went well\n" * 5000
    late = write("logs/late.log", chatter + graph(5) + chatter)
    write("logs/a.o1", "*  Grid Engine Batch System  *\n" + chatter[:9900] + graph(7))
    assert document("placement", late.parent)["facts"]["num_nodes_in_graph"] == 12
    assert document(write("last.log", chatter + graph(5)))["report"] == "placement"


def test_the_summary():
    result, graphs = document(LOG), records(LOG)
    reasons = graphs[1]["why_edge_connected_clusters_did_not_merge"]
    facts = {"graphs": 2, "num_ng_clusters": 5, "percent_marked": 6200 / 135, "percent_assigned": 5100 / 135}
    assert_like(result["facts"], {**facts, "has_deadness_issues": True, "has_static_input_issues": True})
    assert_like(result["facts"], {"deadness_edges": reasons["DEADNESS"], "static_input_edges": reasons["STATICINPUT"]})
    assert_like(result["tables"]["placement"], graphs)
    counts = [row["nodes"] for row in result["tables"]["blockers"]]
    assert counts == sorted(counts, reverse=True)
    assert not {"_Arg", "_Retval"} & {row["op"] for row in result["tables"]["blockers"]}
    assert "control flow" in result["notes"][0] and "backend" not in result["notes"][0]


def test_a_filter_applies_to_the_ops_too():
    result = document(LOG, "--where", "num_nodes_in_graph < 10")
    assert {row["op"] for row in result["tables"]["blockers"]} == {"RandomUniform", "Merge", "MatMul", "Sub", "Sum"}
    assert result["facts"]["has_deadness_issues"] is False and "control flow" not in result["notes"][0]


def test_what_a_log_does_not_say_is_null_and_left_out_of_shares():
    brief = "t: OVTF Summary -> 5 out of 100 nodes in the graph (5%) are now running\n"
    facts = document("-", stdin=graph(900) + brief)["facts"]
    assert_like(facts, {"percent_assigned": 5.0, "percent_marked": None, "has_deadness_issues": None})


def test_verbose_shows_every_field():
    text = run(LOG, "--verbose").out
    assert all(name in text for name in records(LOG)[0])


def test_top_and_notable():
    assert_like(document("top", LOG)["tables"]["top"], [{"on_host": 75, "clusters": 5}, {"on_host": 9}])
    assert "deadness_edges" in document("notable", LOG)["tables"]["notable"][0]["notable_in"]
    assert document("top", "-", stdin=graph(5))["tables"]["top"][0]["deadness_edges"] is None


def test_a_written_baseline_passes_and_keeps_other_configurations(tmp_path):
    path = tmp_path / "expected.json"
    run(LOG, "--write-baseline", path, "--time", "7.1")
    run("-", "--baseline", path, "--write-baseline", path, "--configuration", "small", stdin=graph(5))
    written = json.loads(path.read_text())
    assert written["small"] == {"logparse": {"0": {"num_nodes_in_graph": 5, "num_ng_clusters": 0}}}
    assert written["default"] == {"logparse": json.loads(run("placement-json", LOG).out), "time": 7.1}
    assert_like(document(LOG, "--baseline", path, "--time", "7.8")["facts"], {"matched": 2, "missing": 0, "extra": 0})
    assert "10% or more" in run(LOG, "--baseline", path, "--time", "7.81", status=1).out


@pytest.mark.parametrize("text", ["", graph(5) + "NGTF_SUMMARY: Nodes per"])
def test_a_bad_log_does_not_replace_a_baseline(write, text):
    path = write("expected.json", "kept")
    run("placement", "-", "--write-baseline", path, stdin=text, status=2)
    assert path.read_text() == "kept"


def test_verbose_numbered_json_serves_as_a_baseline(write):
    entries = list(json.loads(run("placement-json", LOG, "--verbose").out).values())
    assert entries[1]["has_deadness_issues"] == "Yes" and entries[1]["percentage_nodes_clustered"] == "46%"
    assert document(LOG, "--baseline", write("b.json", baseline(*entries)))["facts"]["matched"] == 2


def test_a_missing_entry_shows_the_nearest_graph(write):
    path = write("b.json", baseline({"num_nodes_in_graph": 100, "num_ng_clusters": 1}))
    result = document("-", "--baseline", path, stdin=graph(100 + 50, 1) + graph(103, 1) + graph(99, 0), status=1)
    expected = {"entry": "0", "nearest": "-:4", "field": "num_nodes_in_graph", "expected": 100, "found": 103}
    assert result["tables"]["differences"] == [expected]


@pytest.mark.parametrize("entries", [[], [{}]])
def test_an_empty_log_fails_any_baseline(write, entries):
    assert "no graphs" in run("placement", "-", "--baseline", write("b.json", baseline(*entries)), status=1).out


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{\n"default": oops}', "b.json:2: the baseline is not JSON"),
        ("[]", "is an object"),
        ('{"defualt": {}}', "did you mean `defualt`"),
        ('{"default": {"time": 1}}', "no `logparse`"),
        (baseline(3), "`0` is not an object"),
    ],
)
def test_a_bad_baseline_is_an_error(write, text, problem):
    assert problem in run(LOG, "--baseline", write("b.json", text), status=2).err


@pytest.mark.parametrize("seed", range(25))
def test_as_many_entries_match_as_by_trying_every_assignment(write, seed):
    rng = random.Random(seed)
    graphs, full = ([(rng.randrange(3), rng.randrange(3)) for _ in range(6)] for _ in range(2))
    names = ["num_nodes_in_graph", "num_ng_clusters"]
    entries = [{name: value for name, value in zip(names, pair) if rng.random() < 0.7} for pair in full]
    best = max(
        sum(entry.items() <= set(zip(names, pair)) for entry, pair in zip(entries, order))
        for order in itertools.permutations(graphs)
    )
    path, text = write("b.json", baseline(*entries)), "".join(graph(*pair) for pair in graphs)
    facts = document("-", "--baseline", path, stdin=text, status=int(best < 6))["facts"]
    assert_like(facts, {"matched": best, "missing": 6 - best, "extra": 6 - best})
