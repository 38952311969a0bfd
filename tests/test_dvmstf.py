import gzip
import re
import subprocess

import pytest
from conftest import PROGRAM, SAMPLES, run
from dvm_support import Interval, Machine, saved_files, statistics_beside, working

SAMPLE = SAMPLES / "allops-4.sts.gz+"
RULE = "-" * 73 + "\n"


def without_lines(pattern):
    return lambda text: re.sub(rf"(?m)^(?:{pattern}).*\n", "", text)


def own_blocks(text):
    """Each interval's text, in any order."""
    return sorted(text.split(RULE))


def only_the_ends(text):
    parts = text.split(RULE)
    return parts[0], parts[1].splitlines()[:8], parts[-1]


# What is still comparable in the saved texts that show a fault of the original.
FAULTS = {
    "allops-2": without_lines(r"Parallelization|Productive|I/O time|Sys\. CPU|Load imb"),
    "async-3x3": lambda text: re.sub(r"(?m)EXE_COUNT=\d+|^[\w/ ]{16} *\d+ (?= +\d+\.)", "", text),
    "gpu-1-i386": lambda text: re.sub(r"\[F{8}\]|─", "", text.replace("=4294967291", "=-5")),
    "late-1-plain": own_blocks,
    "pub-npb-bt-gpu": lambda text: re.sub(r"(?s)GPU #2.*Productive time:", "", text),
    "shared-4": without_lines(r".* undefined \("),
    "v4-allops-4-be32": lambda text: text.replace("=4294967295", "=-1"),
    "v4-late-2": only_the_ends,
    "v4-tasks-4-le32": only_the_ends,
}


@pytest.fixture
def dvmstf(tmp_path):
    def report(path, *options):
        assert not run("dvmstf", path, tmp_path / "out", *options).out
        return (tmp_path / "out").read_text()

    return report


@pytest.mark.parametrize("path", saved_files("*.dvmstf.*txt"))
def test_the_originals_text(path, dvmstf):
    name, _, *tag, _ = path.name.split(".")
    options = re.sub(r"(?:^|-)([lnt])(\d)", r" -\1 \2", re.sub(r"-m-(\w)-?", r" -m \1:", "".join(tag))).rstrip(":")
    comparable = FAULTS.get(name, str)
    assert comparable(dvmstf(statistics_beside(path), *options.split())) == comparable(path.read_text())


def test_a_processor_list_is_taken_as_given(dvmstf):
    text = dvmstf(SAMPLE, "-l", 0, "-n", "1,3")
    assert f"{1:33} {3:10} \nLost time                  0.4127     0.3677 \n" in text
    assert "execution characteristics" not in dvmstf(SAMPLE, "-n", 0)


@pytest.mark.parametrize(
    ("options", "present"),
    [
        ([], {"comparative", "execution", "Threads", "GPU"}),
        (["-v", "cpu"], {"comparative", "execution", "Threads"}),
        (["-v", "gpu"], {"GPU"}),
        (["-v", "none"], set()),
        (["-n", "0"], {"comparative"}),
    ],
)
def test_which_tables_are_shown(options, present, dvmstf, write):
    interval = working(1, threads=((1, 2), (3, 4)), metrics={(1, 2): (2, 0.5, -1, 512, 1280, 2048, 2560)})
    text = dvmstf(write("sts", Machine().buffer([interval])), *options)
    assert set(re.findall(r"(\w+) characteristics", text)) == present | {"main"}
    if "GPU" in present:
        assert "│ GPU #2[000000AB] (Test GPU) │" in text
        assert re.search(r"Copy CPU to GPU +2 +512B +2.000K +2.500K +1.250K +0.5000s +- │", text)


def test_a_thread_list(dvmstf, write):
    text = dvmstf(
        write("sts", Machine().buffer([working(1, threads=[(i + 1, 0) for i in range(12)])])), "-t", "2,11-12"
    )
    assert re.findall(r"Thread\[(\d+)\]", text) == ["0002", "0011", "0012"]
    assert "User time       1.0000 01    12.0000 12     6.5000\n" in text


def test_columns_are_those_of_the_participants(dvmstf, write):
    root, machine = working(1, group_size=2), Machine()
    content = machine.buffer([root], count=2) + machine.buffer([root, working(2, parent=1)], count=2)
    assert f"--- \n{2:33} \nExecution time             2.0000 \n" in dvmstf(write("sts", content))


def test_large_times_widen_the_columns_and_long_titles_stay_whole(dvmstf, write):
    source = "%s/" * 200 + "a.f"
    interval = Interval({(0, 3): (1234567, 0, 0), (3, 1): (0, 0, 12345678)}, source=source.encode())
    text = dvmstf(write("sts", Machine().buffer([interval])))
    assert f"SOURCE={source} )" in text
    assert f"{'Nop':>23}      Communic \nReduction       1234567 12345678.0000 \n" in text


def test_compressed_output(dvmstf, tmp_path, write):
    path = write(
        "sts", Machine("v4").buffer([working(1, parent=min(i, 1), line=i) for i in range(600)], size=5_000_000)
    )
    run("dvmstf", path, tmp_path / "small", "-c", 6, "-m", "i")
    text = dvmstf(path, "-c", -1, "-m", "i")
    assert len(text) > 2**20
    assert gzip.decompress((tmp_path / "small.gz").read_bytes()).decode() == text
    assert not (tmp_path / "small").exists()


@pytest.mark.parametrize("options", ["-l x", "-l", "-n 1,,2", "-m k", "-m i:Nothing", "-v all", "-c 10", "-j", "extra"])
def test_bad_options(options, tmp_path):
    assert "Usage: dvmstf" in run("dvmstf", SAMPLE, tmp_path / "out", *options.split(), status=2).err
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten_by_mistake(write):
    cut, old = write("cut", SAMPLE.read_bytes()[:5000]), write("old", "an earlier report")
    assert "truncated" in run("dvmstf", cut, old, status=2).err
    assert old.read_text() == "an earlier report"
    run("dvmstf", cut, cut, status=2)
    assert cut.stat().st_size == 5000


def test_a_link_with_the_originals_name(dvmstf, tmp_path):
    (tmp_path / "dvmstf").symlink_to(PROGRAM)
    subprocess.run([tmp_path / "dvmstf", SAMPLE, tmp_path / "linked"], check=True)
    assert (tmp_path / "linked").read_text() == dvmstf(SAMPLE)
