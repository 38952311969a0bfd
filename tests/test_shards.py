"""Any split into shards, saved and merged in any order, equals one pass."""

import gzip
import subprocess
from random import Random

import pytest
from conftest import CORPUS, ENVIRONMENT, PROGRAM, SAMPLES, document, needs, needs_corpus, run
from store_support import BLOCKS, EVERYTHING, JOBS, PATTERN, append, assert_same, log_lines

ACCESS = (SAMPLES / "access.log").read_text().splitlines(keepends=True)
pytestmark = pytest.mark.usefixtures("in_own_folder")


def plain_lines(random, count):
    return "".join(log_lines(random, count))


def access_lines(random, count):
    return "".join(ACCESS) + "".join(random.choices([*ACCESS, "junk\n", "\n", "x" * 700 + "\n"], k=count))


def blocks(random, count):
    def block(i):
        return (
            f"Job {i}\n user: u{random.randrange(4)}\n" + " more\n" * random.choice([0, 1, 90]) + f" wall: {i}\ndone\n"
        )

    return "".join(block(i) for i in range(count // 5))


def jobs(random, count):
    return "".join(f"{random.choice(['begin', 'step', 'end'])} {random.randrange(9)}\n" for _ in range(count))


def quoted_rows(random, count):
    return "name,n\n" + "".join(f'"a\nb,{random.randrange(3)}\n",{i}\n' for i in range(count))


def columns(random, count):
    return "name\tn\n" + "".join(f"u{random.randrange(3)}\t{i}\n" for i in range(count))


def yearless(_, count):
    return "".join(f"{['Jan', 'May', 'Sep'][i * 9 // count % 3]}  2 07:40:35 h sshd[1]: {i}\n" for i in range(count))


def rare_field(_, count):
    return '{"a": 1}\n' * count + '{"a": 2, "rare": 5}\n'


SHAPES = {
    "lines": (plain_lines, None, (*PATTERN, "--by", "user", "--show", EVERYTHING)),
    "failed lines": (access_lines, None, ()),
    "kept records": (access_lines, None, ("records", "--show", "target, _file")),
    "line numbers": (access_lines, None, ("records", "--show", "_line, bytes", "--sort", "bytes")),
    "starts": (blocks, BLOCKS % 'starts = "Job {id}"', ()),
    "ends": (blocks, BLOCKS % 'ends = "done"', ()),
    "file state": (jobs, JOBS, ()),
    "quotes": (quoted_rows, None, ("-F", "csv", "--by", "name", "--show", "sum(n)")),
    "header": (columns, None, ("-F", "tsv", "--by", "name", "--show", "sum(n), last(n)")),
    "years": (yearless, None, ("-F", "syslog", "--year", "2020", "--show", "count, max(time), mean(time)")),
    "rare field": (rare_field, None, ("--by", "a", "--show", "sum(rare)")),
}


def save_shards(count, *arguments):
    inputs = [
        document(*arguments, "--shard", f"{k}/{count}", "--save", f"{k}.sift", status=None) for k in range(1, count + 1)
    ]
    return [f"{k}.sift" for k in range(1, count + 1)], [each["input"] for each in inputs]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
def test_any_split_merges_to_one_pass(write, shape, seed):
    random, (make, rule, arguments) = Random(f"{shape} {seed}"), SHAPES[shape]
    for i in range(random.randint(1, 5)):
        text = make(random, random.choice([10, 300, 4000]))[: random.choice([None, -1])].encode()
        write(f"logs/{i}.log", gzip.compress(text) if random.random() < 0.2 else text)
    arguments += ("logs", "--rules", write("mine.lua", rule), "-F", "mine") if rule else ("logs",)
    stores, _ = save_shards(random.randint(1, 9), *arguments, "--chunk-size", random.choice([50, 999, 20000]))
    random.shuffle(stores)
    some = random.randint(1, len(stores))
    run(*stores[:some], "--partial", "--save", "some.sift", status=None)
    assert_same(document(*stores[some:], "some.sift"), document(*arguments))


@needs_corpus
@pytest.mark.parametrize("name", ["gridengine-job/campaign", "accounting/pbs", "general/access"])
def test_the_corpus(name):
    stores, _ = save_shards(3, CORPUS / name, "--chunk-size", "100")
    whole = document(CORPUS / name, status=None)
    warnings = [text for text in whole.get("warnings", []) if "more than once" not in text]  # no shard can tell
    assert_same(document(*reversed(stores), status=None), whole | {"warnings": warnings or None})


def test_a_large_file_is_divided_by_bytes(write):
    log = write("a.log", "".join(ACCESS) * 1000)
    _, inputs = save_shards(4, log)
    assert all(0.2 < each["bytes"] / log.stat().st_size < 0.35 for each in inputs)


def test_a_log_that_grows_a_little_between_shards(write):
    log = write("a.log", "".join(ACCESS) * 1000)
    run(log, "--shard", "1/2", "--save", "1.sift")
    append(log, "".join(ACCESS))
    run(log, "--shard", "2/2", "--save", "2.sift")
    assert_same(document("1.sift", "2.sift"), document(log))
    append(log, "".join(ACCESS) * 500)
    run(log, "--shard", "2/2", "--save", "2.sift")
    assert "same files, sizes" in run("1.sift", "2.sift", status=2).err


def test_a_missing_or_repeated_shard_is_refused(write):
    log = write("a.log", "".join(ACCESS) * 1000)
    save_shards(3, log)
    assert "shard 2 of 3 is missing" in run("1.sift", "3.sift", status=2).err
    assert "shard 2 of 3 is missing" in run("1.sift", "3.sift", "--partial").err
    run(log, "--shard", "2/3", "--save", "again.sift")
    for repeated in ("again.sift", "2.sift"):
        assert "shard 2 of 3 is repeated" in run("1.sift", "2.sift", "3.sift", repeated, status=2).err
    assert_same(document("1.sift", "again.sift", "3.sift"), document(log))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--shard", "0/2", SAMPLES / "access.log"), "K/N"),
        (("--shard", "3/2", SAMPLES / "access.log"), "K/N"),
        (("--shard", "1/2", "-"), "standard input"),
        (("--shard", "1/2", SAMPLES / "schedd-old.ad"), "cannot divide"),
    ],
)
def test_what_cannot_be_divided(arguments, message):
    assert message in run(*arguments, status=2).err


@needs("parallel")
def test_with_gnu_parallel(write, tmp_path):
    log = write("a.log", "".join(ACCESS) * 1000)
    command = ["parallel", "-q", PROGRAM, log, "--shard", "{}/4", "--save", "shard-{}.sift", ":::", *"1234"]
    subprocess.run(command, env={**ENVIRONMENT, "HOME": str(tmp_path)}, capture_output=True, check=True)
    assert_same(document(*tmp_path.glob("shard-*.sift")), document(log))
