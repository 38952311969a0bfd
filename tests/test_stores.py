"""--save, and stores as inputs."""

import gzip
import shutil
import sqlite3
from contextlib import closing
from random import Random

import pytest
from conftest import DATA, SAMPLES, document, run
from store_support import EVERYTHING, JOBS, PATTERN, assert_same, counts, log_lines

ACCESS = SAMPLES / "access.log"
pytestmark = pytest.mark.usefixtures("in_own_folder")


def change(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def query(path, sql):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql).fetchall()


@pytest.mark.parametrize("count", [30, 9000])
def test_days_merge_to_one_pass_in_any_order(write, count):
    random, table = Random(count), (*PATTERN, "--by", "user", "--show", EVERYTHING)
    logs = [write(f"day{i}.log", "".join(log_lines(random, count, 2, i * count))) for i in range(4)]
    stores = [f"day{i}.sift" for i in range(4)]
    for log, store in zip(logs, stores):
        run(log, *table, "--save", store)
    expected = document(*logs, *table)
    assert ("estimated" in expected) == (count > 30)
    assert_same(document("top", *random.sample(stores, 4)), expected)
    run(stores[2], stores[0], "--save", "month.sift")
    run("month.sift", logs[1], "--save", "month.sift")
    assert_same(document(stores[3], "month.sift"), expected)


@pytest.mark.parametrize(
    "arguments",
    [
        (ACCESS,),
        ("notable", ACCESS),
        ("records", ACCESS),
        ("records", ACCESS, "--show", "target, bytes, _line", "--sort", "bytes"),
        (ACCESS, "--by", "status", "--where", "bytes > 100", "--since", "2020-01-01"),
        (SAMPLES / "schedd-old.ad", SAMPLES / "schedd-new.ad"),
        ("records", "a.jsonl"),
        ("records", "a.csv"),
        ("a.jsonl", "--by", "a", "--show", "sum(n), last(m)"),
        ("patterns", ACCESS),
    ],
)
def test_a_store_needs_no_options_and_loses_no_rows_to_the_limit(write, arguments):
    write("a.jsonl", '{"a": [1], "n": 9223372036854775807, "m": {}}\n' * 3 + '{"a": true, "n": -0.5, "m": "\\u0000"}\n')
    write("a.csv", 'Name,name,n\n"x,y",z,1\nw,,2\n')
    assert run(*arguments, "--save", "a.sift", "--limit", "1").out == run(*arguments, "--limit", "1").out
    assert_same(document("a.sift"), document(*arguments))
    assert run("a.sift").out == run(*arguments).out


def test_a_store_answers_narrower_questions():
    run(ACCESS, "--by", "status, method", "--show", "count, p99(bytes), sum(bytes)", "--save", "a.sift")
    table = ("--by", "method", "--show", "p50(bytes), mean(bytes)")
    assert_same(document("a.sift", *table), document(ACCESS, *table))
    for other in (("--by", "client"), ("--show", "max(bytes)"), ("--where", "status == 200")):
        assert "does not have the table" in run("a.sift", *other, status=2).err
    assert "cannot filter" in run("a.sift", "--since", "1h", status=2).err
    assert "another --year" in run("a.sift", "--year", "2020", status=2).err


def test_sqlite_reads_the_finished_values():
    rows = document(ACCESS, "--save", "a.sift")["tables"]["top"]
    assert set(query("a.sift", "SELECT * FROM top")) == {tuple(row.values()) for row in rows}
    assert query("a.sift", "PRAGMA user_version") == [(1,)]
    assert query("a.sift", "PRAGMA integrity_check") == [("ok",)]


def test_accounts_travel_with_the_store(write):
    bad = write("bad.log", ACCESS.read_text() + "junk\n")
    cut = write("cut.gz", gzip.compress(ACCESS.read_bytes() * 50)[:-20])
    run(bad, "--save", "bad.sift")
    run(cut, "--save", "cut.sift", status=2)
    run(write("empty.log", ""), "--save", "empty.sift")
    merged = document("empty.sift", "bad.sift", "cut.sift", status=2)
    assert_same(merged, document("empty.log", bad, cut, status=2))
    assert "bad.log:20: junk" in run("bad.sift", "--strict", status=2).err


def test_a_store_opens_without_its_site_rule(write):
    rule, log = write("rule/jobs.lua", JOBS), write("a.log", "begin 1\nstep 1\nend 1\nbegin 2\n")
    expected = document(log, "--rules", rule.rename(rule.with_name("mine.lua")), "-F", "mine", "--save", "a.sift")
    assert_same(document("a.sift"), expected)
    assert "--rules" in run("a.sift", log, status=2).err


def test_stores_in_folders_and_under_other_names(write):
    log = write("logs/a.log", ACCESS.read_text())
    run(log, "--save", "logs/a.sift")
    assert document("logs")["input"]["records"] == 19
    log.unlink()
    run(ACCESS, "--save", "logs/b.sift")
    run("logs", "--save", "file:both?.db")
    assert counts(document("file:both?.db"))["/"] == 20


def test_refusals(write):
    run(ACCESS, "--save", "a.sift")
    run(ACCESS, "--by", "status", "--save", "other.sift")
    assert "different tables" in run("a.sift", "other.sift", status=2).err
    run("a.sift", "--save", "copy.sift")
    assert "counted twice" in run("a.sift", "copy.sift", status=2).err
    assert "No such file" in run("a.sift", "lost.sift", status=2).err
    query("copy.sift", "PRAGMA user_version = 2")
    assert "version 2" in run("copy.sift", status=2).err
    precious = write("precious.log", "text\n")
    assert "is not one" in run("--save", precious, ACCESS, status=2).err
    assert precious.read_text() == "text\n"


def test_damage_is_refused_or_harmless(write, tmp_path):
    table = (ACCESS, "--by", "target", "--show", "count, p50(bytes), last(client)")
    expected = document(*table, "--save", "a.sift")
    whole, random, refused = (tmp_path / "a.sift").read_bytes(), Random(1), 0
    used = [at for at, byte in enumerate(whole) if byte]
    for attempt in range(100):
        bytes_ = bytearray(whole[: random.randrange(len(whole))] if attempt % 10 == 0 else whole)
        if attempt % 10:
            bytes_[random.choice(used)] ^= 1 << random.randrange(8)
        result = run(write("b.sift", bytes(bytes_)), "-o", "json", status=None)
        if result.returncode:
            assert "b.sift" in result.err and not result.out
            refused += 1
        else:
            assert_same(document("b.sift"), expected)
    assert refused > 50


def test_a_version_1_store_still_opens_and_merges():
    """The fixture is never to be made again: it is the log below, saved by the first release."""
    shutil.copy(DATA / "version-1.sift", "old.sift")
    with open("version-1.log", "w") as log:
        log.writelines(
            f"{1700000000 + i} user{i % 100 // 99} took {i * 7919 % 10007 / 4} for item{i}\n" for i in range(6000)
        )
    table = (*PATTERN, "--by", "user", "--show", EVERYTHING)
    assert_same(document("old.sift"), document("version-1.log", *table))
    shutil.copy("version-1.log", "again.log")
    assert_same(document("old.sift", "again.log"), document("version-1.log", "again.log", *table))


def test_a_store_that_a_client_left_in_wal_mode(tmp_path):
    store = tmp_path / "50%41 #1?mode=memory.sift"
    expected = document(ACCESS, "--save", store)
    change(store, "PRAGMA journal_mode = WAL")
    assert document(store) == document(f"/{store}") == expected
    assert list(tmp_path.iterdir()) == [store]


def test_a_store_cannot_make_values_larger_than_itself(tmp_path):
    run(ACCESS, "--save", tmp_path / "a.sift")
    table = "CREATE TABLE moonsift(digest, description AS (zeroblob(900000000)))"
    change(tmp_path / "a.sift", f"DROP TABLE moonsift; {table}; INSERT INTO moonsift VALUES('')")
    assert "the store is damaged: string or blob too big" in run(tmp_path / "a.sift", status=2).err


def test_a_path_that_is_too_long_for_sqlite(tmp_path):
    deep = tmp_path.joinpath(*["d" * 200] * 3)
    deep.mkdir(parents=True)
    assert "too long for SQLite" in run(ACCESS, "--save", deep / "a.sift", status=2).err
    run(ACCESS, "--save", tmp_path / "a.sift")
    assert "too long for SQLite" in run((tmp_path / "a.sift").rename(deep / "a.sift"), status=2).err
