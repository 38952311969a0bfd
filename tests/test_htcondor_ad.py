"""HTCondor daemon ads: top, notable and the condor-top drop-in."""

import json
import os
import subprocess

import pytest
from conftest import CORPUS, PROGRAM, SAMPLES, assert_like, corpus_files, document, needs_corpus, records, run

PAIRS = corpus_files("htcondor/pairs/*")
OLD, NEW = SAMPLES / "schedd-old.ad", SAMPLES / "schedd-new.ad"


def pair(folder):
    return next(folder.glob("old.*")), next(folder.glob("new.*")), json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("folder", PAIRS)
def test_top_and_notable(folder):
    old, new, expected = pair(folder)
    if expected["result"] == "error":
        for report in ("top", "notable", "condor-top"):
            result = run(report, old, new, status=2)
            assert expected["error"] in result.err and result.out == ""
        return
    top = document(old, new)
    assert top["format"] == "htcondor-ad"
    about = {
        key: expected[key] for key in ("type", "name", "swapped", "restarted", "clock", "t_old", "t_new", "seconds")
    }
    assert_like(top["facts"], {**expected["health"], **about}, rel=1e-6)
    loop = {part: top["facts"]["loop_seconds"].get(part) for part in expected["loop_seconds"]}
    assert_like(loop, expected["loop_seconds"], rel=1e-6)
    assert_like(top["tables"]["top"], expected["items"], rel=1e-6)
    assert sorted(row["Item"] for row in document("notable", old, new)["tables"]["notable"]) == expected["notable"]


@pytest.mark.parametrize("folder", PAIRS)
def test_drop_in_rows(folder):
    old, new, expected = pair(folder)
    if expected["result"] == "error":
        assert run("condor-top", "-n", old, new, status=2).out == ""
        return
    rows = [line.split(None, 6) for line in run("condor-top", old, new).out.split("Item\n\n")[1].splitlines()]
    wanted = sorted(expected["items"], key=lambda item: (-item["TotalRt"], item["Item"]))
    assert [row[6] for row in rows] == [item["Item"] for item in wanted]
    for row, item in zip(rows, wanted):
        assert float(row[3]) == pytest.approx(60 * item["InstRate"], abs=0.0051)
    notable = run("condor-top", "-n", old, new).out.split("Item\n\n")[1].splitlines()
    assert sorted(line.split(None, 6)[6] for line in notable) == expected["notable"]


@needs_corpus
@pytest.mark.parametrize("columns", ["all", "count", "runtime"])
@pytest.mark.parametrize("name", ["v25-schedd", "v8-schedd"])
def test_later_layout_is_the_originals(name, columns):
    folder = CORPUS / "htcondor/pairs" / name
    original = (folder / f"condor_top-c-{columns}.txt").read_text().splitlines()
    ours = run("condor-top", "-c", columns, folder / "old.ad", folder / "new.ad").out.splitlines()
    assert ours[:10] == original[:10]


@needs_corpus
def test_series_and_mixed_ads():
    folder = CORPUS / "htcondor/multi"
    series = folder / "v25-schedd-series.ad"
    expected = json.loads((folder / "v25-schedd-series.ad.expected.json").read_text())["intervals"]
    probes = records(series)
    assert_like(
        records(series, "--from", "health"), [{k: v for k, v in e.items() if k != "top3"} for e in expected], 1e-6
    )
    for interval in expected:
        own = sorted((p for p in probes if p["t_new"] == interval["t_new"]), key=lambda p: -p["InstRt"])
        assert_like([[p["Item"], p["InstRt"]] for p in own[:3]], interval["top3"], 1e-6)
    assert document(series)["facts"]["t_new"] == expected[-1]["t_new"]
    ads = json.loads((folder / "v25-any.ad.expected.json").read_text())["ads"]
    assert document(folder / "v25-any.ad")["tables"]["ads"] == ads
    for syntax, word in (("xml", "XML"), ("new", "-long:new")):
        assert word in run(folder / f"v25-schedd.{syntax}", status=2).err


def test_sample_from_files_and_from_a_pipe():
    top = document(OLD, NEW)
    assert top["facts"]["duty_cycle_pct"] == pytest.approx(15.3895459)
    assert top["tables"]["top"][1]["Item"] == "fsync"
    assert document(stdin=OLD.read_bytes() + b"\n" + NEW.read_bytes())["tables"] == top["tables"]
    assert document(NEW, OLD)["tables"] == top["tables"]


def test_drop_in_arguments(tmp_path):
    assert run("condor-top", "-h").out.startswith("Usage")
    assert run("condor-top", OLD).out.startswith("Usage")
    assert "-c takes" in run("condor-top", "-c", "7", OLD, NEW, status=2).err
    names = [
        line.split(None, 6)[6] for line in run("condor-top", "-c6", OLD, NEW).out.split("Item\n\n")[1].splitlines()
    ]
    assert names == sorted(names, reverse=True)
    added = run("condor-top", "--attrs=JobsStarted", "-s", "instavg", OLD, NEW).out
    assert [line.split()[0] for line in added.splitlines() if line.endswith(" JobsStarted")] == ["n/a"]
    tied = run("condor-top", "--attrs=JobsSubmitted,JobsStarted", OLD, NEW).out
    assert [line.split()[-1] for line in tied.splitlines()[-2:]] == ["JobsStarted", "JobsSubmitted"]
    os.symlink(PROGRAM, tmp_path / "condor_top.pl")
    assert subprocess.check_output([tmp_path / "condor_top.pl", OLD, NEW]) == run("condor-top", OLD, NEW).stdout
