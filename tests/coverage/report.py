"""Prints the line coverage of core/ and rules/, and fails if any part is under 90%. Usage: report.py BUILD_FOLDER"""

import json
import re
import subprocess
import sys
from pathlib import Path

LEAST = 0.9


def lua_lines(path, marks):
    """Whether each line that has an instruction ran, by the marks of lua_lines.c."""
    listing = subprocess.check_output(["luac5.4", "-p", "-l", path]).decode(errors="replace")
    start = 0
    for byte in f"@{path}".encode():
        start = (start + byte) * 1000003 % len(marks)
    # The hook never sees the first of these, and the second is unreachable after an explicit return.
    lines = re.findall(r"^\t\d+\t\[(\d+)\]\t(?!VARARGPREP|RETURN0?\s)", listing, re.M)
    return {line: marks[(start + line) % len(marks)] == 1 for line in map(int, lines)}


def c_lines(build):
    files = {}
    for notes in build.rglob("*.gcno"):
        for file in json.loads(
            subprocess.check_output(["gcov", "--json-format", "--stdout", notes], stderr=subprocess.DEVNULL)
        )["files"]:
            lines = files.setdefault(Path(file["file"]).resolve(), {})
            for line in file["lines"]:
                lines[line["line_number"]] = lines.get(line["line_number"]) or line["count"] > 0
    core = Path("core").resolve()
    return {path.relative_to(core.parent): lines for path, lines in files.items() if core in path.parents}


def main(build):
    marks = (build / "lua-lines").read_bytes()
    parts = {"core, C": c_lines(build)}
    for folder in ("core", "rules"):
        paths = [path for path in Path(folder).rglob("*.lua") if not path.name.endswith(".d.lua")]
        parts[f"{folder}, Lua"] = {path: lua_lines(path, marks) for path in paths}
    shares = []
    with open(build / "missed.txt", "w") as missed:
        for name, files in parts.items():
            ran = [flag for lines in files.values() for flag in lines.values()]
            shares.append(sum(ran) / len(ran))
            print(f"{name:11} {shares[-1]:.1%} of {len(ran):,} lines")
            for path, lines in sorted(files.items()):
                print(path, *sorted(line for line, flag in lines.items() if not flag), file=missed)
    print(f"The lines that did not run are in {build / 'missed.txt'}")
    return min(shares) < LEAST


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
