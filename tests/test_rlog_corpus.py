"""The RLOG corpus: real runs, with their right merges and figures."""

import json

import pytest
from conftest import assert_like, corpus_files, document, records, run


def keyed(rows, *names):
    return {tuple(row[name] for name in names): row for row in rows}


def assert_rows(actual, expected, *names):
    assert keyed(actual, *names).keys() == keyed(expected, *names).keys()
    assert_like(keyed(actual, *names), keyed(expected, *names))


def check_profile(inputs, expected, status):
    profile = document("profile", *inputs, status=status)
    assert_like(profile["facts"], {name: expected[name] for name in ("min_rank", "max_rank")})
    assert profile["facts"]["events"] == expected["events"]["total"]
    assert_rows(profile["tables"]["profile"], expected["profile"], "id")
    ranks = [{name: rank[name] for name in ("rank", "span", "mpi_time")} for rank in expected["ranks"]]
    assert_rows(profile["tables"]["ranks"], ranks, "rank")


def check_arrows(report, expected):
    arrows, late = expected["arrows"], expected["late_sender"]
    assert_like(report["facts"], {"arrows": arrows["count"], "left": arrows["left"], "length": arrows["length"]})
    assert_rows(report["tables"]["arrows"], arrows["matrix"], "src", "dest")
    counts = {name: late[name] for name in ("instances", "not_measurable", "measurable_left")}
    assert_like(report["facts"], {"late_sender": late["total"], **counts})
    for table, key in ("by_sender", "src"), ("by_receiver", "dest"):
        assert_rows(report["tables"][table], [{key: int(r), "wait": wait} for r, wait in late[table].items()], key)


@pytest.mark.parametrize("path", corpus_files("rlog/*/expected.json"))
def test_set(path, tmp_path):
    expected, logs = json.loads(path.read_text()), sorted(path.parent.glob("*.irlog"))
    files = expected.get("files", []) if logs else []
    status = 0 if all(file["complete"] for file in files) else 2
    if "error" in expected:
        assert expected["error"] in run("irlog2rlog", tmp_path / "out", *logs, status=2).err
        assert not list(tmp_path.iterdir()) and "is empty" in run("profile", *logs, status=2).err
        return
    for merged in path.parent.glob("[be]*.rlog"):
        check_profile([merged], expected, 0)
        check_arrows(document("messages", merged), expected)
        assert records("--from", "state", merged) == expected["states"]
    if not logs:
        return
    run("irlog2rlog", tmp_path / "out", *logs, status=status)
    assert (tmp_path / "out").read_bytes() == path.with_name("expected.rlog").read_bytes()
    assert_like(records("--from", "file", *logs, status=status), [{k: f[k] for k in f if k != "name"} for f in files])
    check_profile(logs, expected, status)
    report, messages = document("messages", *logs, status=status), expected["messages"]
    check_arrows(report, expected)
    assert_rows(report["tables"]["messages"], messages.pop("sent_matrix"), "src", "dest")
    assert_rows(report["tables"]["unpaired"], messages.pop("unpaired"), "class", "src", "dest", "tag")
    assert_like(report["facts"], {**messages, "wildcard_inferred": 0})
    assert_like(document("messages", "--infer-wildcards", *logs, status=status)["facts"], messages)
