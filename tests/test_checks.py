"""--fail-if."""

import pytest
from conftest import SAMPLES, document, run

ACCESS = SAMPLES / "access.log"
PATTERN = ("--pattern", "{user} {ms:int}")


def test_a_check_sees_the_rows_past_the_limit(write):
    log = write("a.log", "".join(f"u{i} 1\n" * 2 for i in range(50)) + "last 900\n")
    table = (log, *PATTERN, "--by", "user", "--show", "count, max(ms)", "--limit", "3")
    found = document(*table, "--fail-if", "max( ms ) > 100", status=1)
    assert found["tables"]["failing"] == [{"user": "last", "count": 1, "max(ms)": 900}]
    assert len(found["tables"]["top"]) == 3
    assert "user=last max(ms)=900" in run(*table, "--fail-if", "max(ms) > 100", status=1).out.splitlines()[0]
    assert "user=last" in run(*table, "--fail-if", "max(ms) > 100", "-o", "csv", status=1).err
    assert document(*table, "--fail-if", "max(ms) > 900")["tables"]["failing"] == []


@pytest.mark.parametrize("output", ["text", "json", "jsonl", "csv"])
def test_a_check_on_records(output):
    run("records", ACCESS, "--limit", "1", "-o", output, "--fail-if", 'bytes > "60K"', status=1)
    run("records", ACCESS, "-o", output, "--fail-if", 'bytes > "70K"')


def test_a_check_on_facts_and_counts():
    ads = (SAMPLES / "schedd-old.ad", SAMPLES / "schedd-new.ad")
    assert "duty_cycle_pct=15." in run(*ads, "--fail-if", "duty_cycle_pct > 15", status=1).out
    run(*ads, "--fail-if", "duty_cycle_pct > 16")
    run("-", "--fail-if", "input.records == 0", status=1)


@pytest.mark.parametrize(
    ("condition", "message"),
    [("erors > 1", "did you mean `errors`"), ("p99(bytes) > 1", "add it to --show"), ("count + 1", "a condition")],
)
def test_a_check_that_makes_no_sense(condition, message):
    assert message in run(ACCESS, "--fail-if", condition, status=2).err
