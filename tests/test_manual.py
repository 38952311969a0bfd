"""The manual: its commands print what it shows, and its links lead somewhere."""

import os
import re
import subprocess

import pytest
from conftest import ENVIRONMENT, PROGRAM, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def sessions(page):
    """Each command of the page's console blocks, with the output shown for it."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.S | re.M):
        yield from re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def as_regex(shown):
    """A line of ... stands for any lines."""
    lines = shown.strip("\n").splitlines()
    return "".join(r"(?:.*\n)*" if line == "..." else re.escape(line.rstrip()) + r" *\n" for line in lines) + r"\n*"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands(page, tmp_path):
    os.symlink(ROOT / "docs", tmp_path / "docs")
    environment = {**ENVIRONMENT, "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    for command, shown in sessions(page):
        command = command.replace("scripts/run ", "moonsift ")
        result = subprocess.run(
            ["bash", "-c", command], cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        printed = result.stdout.decode()
        assert result.returncode in (0, 1, 2) and re.fullmatch(as_regex(shown), printed), f"$ {command}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        assert not anchor or anchor in (re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings), anchor
