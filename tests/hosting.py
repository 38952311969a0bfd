"""Building and running programs that embed the library."""

import os
import shlex
import subprocess

import pytest
from conftest import ENVIRONMENT, PROGRAM, ROOT

BUILD = PROGRAM.parent
HOSTS = ROOT / "tests" / "hosts"
SANITIZE = os.environ.get("MOONSIFT_SANITIZE")

needs_library = pytest.mark.skipif(not (BUILD / "libmoonsift.so").exists(), reason="the libraries are not built")
unsanitized = pytest.mark.skipif(bool(SANITIZE), reason="the host is not built with the sanitizer")


def call(*words, stdin="", env=None, cwd=None):
    """Runs any program, which must succeed."""
    result = subprocess.run(
        list(map(str, words)),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**ENVIRONMENT, **(env or {})},
        cwd=cwd,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def pkg_config(*words, env=None):
    return shlex.split(call("pkg-config", *words, env=env).stdout)


def build_host(name, folder, *flags, compiler="cc"):
    """Compiles a file of tests/hosts. It gets the shared library unless the flags have the static one."""
    program = folder / name.split(".")[0]
    common = ["-g", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", f"-I{ROOT}/include", "-pthread"]
    common += [f"-fsanitize={SANITIZE}"] if SANITIZE else []
    shared = [] if BUILD / "libmoonsift.a" in flags else [f"-L{BUILD}", "-lmoonsift", f"-Wl,-rpath,{BUILD}"]
    call(compiler, *common, "-o", program, HOSTS / name, *flags, *shared)
    return program


def lua(source, *arguments):
    """What a script prints, run by the stock interpreter with the module loaded."""
    script = 'local moonsift = require "moonsift"; ' + source
    return call("lua5.4", "-", *arguments, stdin=script, env={"LUA_CPATH": f"{BUILD}/lua/?.so"}).stdout
