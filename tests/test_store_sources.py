"""A log that would be counted twice by way of a store."""

import gzip

import pytest
from conftest import SAMPLES, document, run
from store_support import age, append, counts

ACCESS = SAMPLES / "access.log"
pytestmark = pytest.mark.usefixtures("in_own_folder")


def test_a_log_that_two_stores_hold(write):
    log = write("a.log", ACCESS.read_text() * 100)
    for store in ("a.sift", "b.sift"):
        run(log, "--save", store)
    assert "a.sift and b.sift both hold" in run("a.sift", "b.sift", status=2).err
    append(log, ACCESS.read_text())
    run(log, "--save", "c.sift")
    assert "if it only grew" in run("a.sift", "c.sift", "--save", "merged.sift").err
    run(log, "--until", "2027-01-02 06:44:44", "--save", "early.sift")
    run(log, "--since", "2027-01-02 06:44:44", "--save", "late.sift")
    assert run("early.sift", "late.sift").err == ""
    assert counts(document("early.sift", "late.sift")) == counts(document(log))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_log_is_not_added_to_a_store_again(write, pack):
    log, content = write("logs/a.log", pack(ACCESS.read_bytes())), pack(ACCESS.read_bytes())
    run(write("first.log", content), "--save", "month.sift")
    adding = ("month.sift", "logs", "--save", "month.sift")
    run(*adding)
    assert "month.sift already holds logs/a.log" in run(*adding, status=2).err
    append(log, content)
    log = log.rename("logs/a.log.1")
    assert "month.sift already holds logs/a.log.1" in run(*adding, status=2).err
    log.write_bytes(content)  # another day's, that says the same
    age(log)
    assert document(*adding)["input"]["records"] == 3 * 19
