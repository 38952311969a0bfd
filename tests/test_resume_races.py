"""Rotations at exact points of a resuming run, which stepping.c stops before each look at a log.

No run fails or counts a line twice, and the last one has every line."""

import gzip
import itertools
import json
import os
import shutil
from pathlib import Path
from random import Random

import pytest
from store_support import ROTATION_STYLES, append

pytest_plugins = ["stepping"]
LOG = Path("logs/app.log")
TABLE = ["--pattern", "line {n:int}", "--show", "count, sum(n)", "--state", "state.sift", "-o", "json"]
each_input = pytest.mark.parametrize("given", [LOG, LOG.parent], ids=["file", "folder"])
pytestmark = pytest.mark.usefixtures("in_own_folder")


class Scene:
    """A new log, and runs that resume it. The methods that change it are generators, which yield after each step."""

    def __init__(self, stepped, given):
        self.stepped, self.given, self.lines, self.rotations = stepped, given, 0, 0
        shutil.rmtree(LOG.parent, ignore_errors=True)
        Path("state.sift").unlink(missing_ok=True)
        LOG.parent.mkdir()
        LOG.touch()
        self.run()

    def fill(self, path, data):
        for half in (data[: len(data) // 2], data[len(data) // 2 :]):
            append(path, half)
            yield

    def write(self, count):
        self.lines += count
        yield from self.fill(LOG, "".join(f"line {n}\n" for n in range(self.lines - count, self.lines)).encode())

    def rotate(self, style):
        self.rotations += 1
        for number in range(self.rotations - 1, 0, -1):
            ending = ".gz" if os.path.exists(f"{LOG}.{number}.gz") else ""
            yield os.rename(f"{LOG}.{number}{ending}", f"{LOG}.{number + 1}{ending}")
        rotated = Path(f"{LOG}.1")
        if "copy" in style:
            yield from self.fill(rotated, LOG.read_bytes())
        else:
            yield LOG.rename(rotated)
        yield LOG.write_bytes(b"")
        if "compress" in style:
            yield from self.fill(f"{rotated}.gz", gzip.compress(rotated.read_bytes()))
            yield rotated.unlink()

    def run(self, meddle=lambda look: None):
        """Calls `meddle` with each look, such as "open logs/app.log", before it happens."""
        result = self.stepped([self.given, *TABLE], lambda look, _: meddle(look))
        assert result.returncode == 0 and "no whole copy" not in result.err, result.err
        (row,) = json.loads(result.out)["tables"]["top"]
        assert row["count"] <= self.lines
        return row

    def rehearse(self):
        """The looks of the next run, if nothing disturbs it."""
        looks = []
        shutil.copy("state.sift", "saved")
        self.run(looks.append)
        Path("saved").replace("state.sift")
        return looks

    def check(self):
        assert self.run() == {"count": self.lines, "sum(n)": sum(range(self.lines))}


def take(steps, count=None):
    """Whether there were that many."""
    return len(list(itertools.islice(steps, count))) == count


@each_input
@pytest.mark.parametrize("style", ROTATION_STYLES)
@pytest.mark.parametrize("read_before", [True, False])
def test_a_whole_rotation_at_each_point_of_a_run(stepped, given, style, read_before):
    """A file that has not been read before is known only by the start that it had when it was looked at."""
    for point in itertools.count():
        scene, looks = Scene(stepped, given), itertools.count()
        if read_before:
            take(scene.write(3))
            scene.run()
        take(scene.write(3))
        steps = itertools.chain(scene.rotate(style), scene.write(3))
        scene.run(lambda _, looks=looks, point=point, steps=steps: next(looks) == point and take(steps))
        if next(looks) <= point:
            break
        take(scene.rotate(style))
        scene.check()
    assert point > 10


def test_files_that_go_between_the_listing_and_each_look_at_them(stepped):
    scene = Scene(stepped, LOG.parent)
    take(scene.write(3))
    previous, renames = [""], itertools.count(1)

    def rename_what_was_listed(look):
        if previous.pop() == "list logs":
            Path(look.removeprefix("stat ")).rename(f"{LOG}.{next(renames)}")
        previous.append(look)

    scene.run(rename_what_was_listed)
    assert next(renames) > 1
    scene.check()


@each_input
def test_a_file_that_becomes_a_copy_of_another_before_its_first_read(stepped, given):
    """It keeps its inode, as does a new file that is given the inode of one just removed."""
    scene = Scene(stepped, given)
    take(itertools.chain(scene.write(3), scene.rotate("rename"), scene.write(3)))
    looks, rotated = scene.rehearse(), Path(f"{LOG}.1")

    def rotate_into_the_same_inode(_):
        if next(count) == max(i for i, look in enumerate(looks) if look == f"open {rotated}"):
            Path(f"{LOG}.2.gz").write_bytes(gzip.compress(rotated.read_bytes()))
            rotated.write_bytes(LOG.read_bytes())

    count = itertools.count()
    scene.run(rotate_into_the_same_inode)
    LOG.write_bytes(b"")
    scene.check()


@each_input
def test_a_file_that_is_rotated_after_the_look_is_read_by_the_same_run(stepped, given):
    scene = Scene(stepped, given)
    take(scene.write(3))
    scene.run()
    take(scene.write(3))
    looks = scene.rehearse()
    last_open, count = max(i for i, look in enumerate(looks) if look.startswith("open")), itertools.count()
    assert scene.run(lambda _: next(count) == last_open and take(scene.rotate("rename")))["count"] == 6


@each_input
@pytest.mark.parametrize("seed", range(30))
def test_steps_scattered_over_runs(stepped, given, seed):
    scene, random = Scene(stepped, given), Random(seed)
    chance, burst = random.choice([0.02, 0.05, 0.15, 0.4]), random.choice([1, 2, 6])

    def life():
        for _ in range(4):
            yield from scene.write(random.choice([1, 3, 200, 3000]))
            yield from scene.rotate(random.choice(ROTATION_STYLES))

    steps = life()
    while take(steps, random.randrange(1, 4)):
        scene.run(lambda _: random.random() < chance and take(steps, random.randint(1, burst)))
    scene.check()
