"""The access log's ranking through the library and the Lua module, beside the command."""

import operator
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks import BUILD, ROOT, Bench, Case
from benchmarks.cases.access import TOP

HOSTS = ROOT / "scripts" / "benchmarks" / "hosts"
WITHIN_A_TENTH = 0.91
INSTANCES = 100


def build_host() -> Path:
    host = BUILD / "bench_host"
    subprocess.run(["cmake", "--build", BUILD, "--target", "moonsift_lua"], check=True, stdout=subprocess.DEVNULL)
    flags = ["-O2", f"-I{ROOT}/include", f"-L{BUILD}", "-lmoonsift", f"-Wl,-rpath,{BUILD}"]
    subprocess.run(["cc", "-o", str(host), str(HOSTS / "host.c"), *flags], check=True)
    return host


def cases(bench: Bench) -> Iterator[Case]:
    inputs = [bench.generated("access.log"), build_host]

    def beside_command(work: str, ours: str, threads: int = 0) -> Case:
        command = f"moonsift {TOP} -j {threads} access.log"
        return Case(f"embedded: {work}", ours, "the command", command, inputs, operator.eq, WITHIN_A_TENTH)

    yield beside_command("C, a file", "bench_host files 0 access.log")
    yield beside_command("C, 64 KiB pieces", "bench_host pushed 0 access.log")
    yield beside_command("C, 64 KiB pieces, one thread", "bench_host pushed 1 access.log", 1)
    yield beside_command("Lua, a file", shlex.join(["lua5.4", str(HOSTS / "host.lua"), str(BUILD), "access.log"]))
    work, budget = f"embedded: opening {INSTANCES} instances", f"sleep {INSTANCES * 0.002:g}"
    yield Case(work, f"bench_host open {INSTANCES}", "2 ms each", budget, [build_host], target=1)
