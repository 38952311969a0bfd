"""Benchmarks. Each module in `cases` has a `cases(bench)` that yields the comparisons to make."""

import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
BUILD = ROOT / "build" / "release"
# The generator's kind and the number of lines, for each input that it makes.
GENERATED = {
    "access.log": ("access", 2_000_000),
    "app.jsonl": ("jsonl", 1_500_000),
    "daemon.log": ("daemon", 3_000_000),
    "sacct.txt": ("sacct", 3_000_000),
}


@dataclass
class Case:
    """Our command beside a peer's. Both are shell words, run in the folder of inputs, where `moonsift` is ours."""

    work: str
    ours: str
    peer: str
    peer_command: str
    # Each makes a file or folder that the commands read, if it is not there yet.
    inputs: Iterable[Callable[[], Path]] = ()
    # Given our output and the peer's, says whether the answer is right.
    agree: Optional[Callable[[str, str], bool]] = None
    target: Optional[float] = None  # the peer's time divided by ours
    memory_mb: Optional[int] = None
    row: Optional[int] = None  # among the fifteen headline targets
    before: Optional[str] = None  # a shell command to run, untimed, before each run


@dataclass
class Bench:
    folder: Path
    seed: int
    scale: float

    def count(self, usual: int) -> int:
        return max(1, round(usual * self.scale))

    def made(self, name: str, make: Callable[[Path], None]) -> Callable[[], Path]:
        """An input that `make` writes, as a file or a folder, at the path that it is given."""

        def ensure() -> Path:
            path, unfinished = self.folder / name, self.folder / f"unfinished-{name}"
            if not path.exists():
                print(f"making {name}", file=sys.stderr)
                make(unfinished)
                unfinished.rename(path)
            return path

        return ensure

    def written(self, name: str, texts: Callable[[], Iterable[str]]) -> Callable[[], Path]:
        def write(path: Path) -> None:
            with path.open("w") as file:
                file.writelines(texts())

        return self.made(name, write)

    def printed(self, name: str, command: str, *needs: Callable[[], Path]) -> Callable[[], Path]:
        """An input that a shell command prints."""

        def write(path: Path) -> None:
            for need in needs:
                need()
            with path.open("wb") as file:
                subprocess.run(command, shell=True, stdout=file, cwd=self.folder, check=True)

        return self.made(name, write)

    def generated(self, name: str) -> Callable[[], Path]:
        """An input from the generator that goes with the headline targets."""
        kind, lines = GENERATED[name]
        words = [sys.executable, SHARED / "bench" / "generate.py", kind, self.count(lines), self.seed]
        return self.printed(name, shlex.join(map(str, words)))


def duckdb(sql: str) -> str:
    return f"duckdb -csv -noheader -c {shlex.quote(sql)}"


def csv_rows(text: str, header: bool = False) -> list[list[str]]:
    return [line.split(",") for line in text.splitlines()[int(header) :]]


def same_rows(ours: str, theirs: str) -> bool:
    """Our CSV, less its header, has the peer's rows, in any order."""
    return bool(theirs) and sorted(csv_rows(ours, header=True)) == sorted(csv_rows(theirs))
