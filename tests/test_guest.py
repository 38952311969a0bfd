"""The library inside other programs. tests/unit/test_guest.c has runaway rules, interrupts and threads."""

import gzip
import json
import subprocess

import pytest
from conftest import ROOT, SAMPLES, needs, run
from hosting import BUILD, SANITIZE, build_host, call, needs_library, pkg_config

pytestmark = needs_library

ACCESS = SAMPLES / "access.log"
NO_THREADS, NO_SITE_RULES = 1, 2
STATIC = [BUILD / "libmoonsift.a", "-lpcre2-8", "-lisal", "-lzstd", "-llzma", "-lbz2", "-lsqlite3", "-lm"]


@pytest.fixture(scope="module")
def manners(tmp_path_factory):
    """manners(flags, argument...) gives the output, and what the host saw."""
    program = build_host("manners.c", tmp_path_factory.mktemp("manners"), "-ldl")

    def run_host(flags, *arguments, env=None):
        result = call(program, flags, *arguments, env=env)
        return result.stdout, json.loads(result.stderr)

    return run_host


@pytest.mark.parametrize("library, option", [("libmoonsift.so", "--dynamic"), ("libmoonsift.a", "--extern-only")])
def test_only_the_api_is_exported(library, option):
    header = (SAMPLES.parents[1] / "include" / "moonsift.h").read_text()
    declared = {part.split("(")[0].split()[-1].lstrip("*") for part in header.split("\nMOONSIFT_API ")[1:]}
    lines = call("nm", option, "--defined-only", BUILD / library).stdout.splitlines()
    assert {line.split()[2] for line in lines if len(line.split()) == 3} == declared


@pytest.mark.skipif(bool(SANITIZE), reason="sanitizers add state of their own")
def test_there_is_no_global_state():
    lines = call("nm", "--format=sysv", "--defined-only", BUILD / "libmoonsift.a").stdout.splitlines()
    sections = [(line.split("|")[0].strip(), line.split("|")[-1]) for line in lines if "|" in line]
    assert any(section == ".text" for _, section in sections)
    assert [name for name, section in sections if section in (".data", ".bss", ".data.rel", ".data.rel.local")] == []


@needs("localedef")
def test_a_host_with_a_decimal_comma(manners, write, tmp_path):
    if subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de"], check=False).returncode:
        pytest.skip("the locales' sources are not installed")
    rule = """return format { line { "call", "{name} {took:number}", fields = {
      lua = function(name, took) return ("%s %.2f %s %s"):format(took, took, tonumber "1,5", name < "B") end } } }"""
    arguments = ["records", "--rules", write("calls.lua", rule), "-F", "calls", "-o", "csv", "-j2", "--chunk-size=64"]
    arguments += ["--show", "took * 1.5, lua, local_text(took)", write("log", "a 0.25\n" * 5000)]
    output, seen = manners(0, *arguments, env={"LOCPATH": str(tmp_path), "LC_ALL": "de"})
    assert output.splitlines()[1:] == ['0.375,0.25 0.25 nil false,"0,25"'] * 5000
    assert seen == {"code": 0, "half": "0,5", "threads": 2, "foreign_locales": 0, "signals_kept": 1}


def test_no_thread_starts_when_the_host_forbids_them(manners, write):
    text = ACCESS.read_bytes() * 200
    inputs = [write("plain.log", text), write("packed.log.gz", gzip.compress(text))]
    arguments = ["-j4", "--chunk-size=4096", "-o", "json", *inputs]
    (alone, seen_alone), (shared, seen_shared) = manners(NO_THREADS, *arguments), manners(0, *arguments)
    assert seen_alone["threads"] == 0 and seen_shared["threads"] > 1
    assert alone == shared == run(*arguments).out


def test_a_host_can_pass_over_site_rules(manners, write):
    env = {"MOONSIFT_PATH": str(write("mine.lua", 'return format { line { "x", "x" } }'))}
    assert "mine" in manners(0, "formats", env=env)[0]
    assert "mine" not in manners(NO_SITE_RULES, "formats", env=env)[0]


@pytest.mark.parametrize("library", [[], STATIC], ids=["shared", "static"])
@pytest.mark.parametrize("linking", [[], ["-Wl,-Bstatic"]], ids=["shared Lua", "static Lua"])
def test_a_host_with_another_lua(library, linking, tmp_path):
    if subprocess.run(["pkg-config", "--exists", "lua5.1"], check=False).returncode:
        pytest.skip("Lua 5.1 is not installed")
    other = [*linking, *pkg_config("--cflags", "--libs", "lua5.1"), "-Wl,-Bdynamic", "-lm", "-ldl", "-rdynamic"]
    program = build_host("other_lua.c", tmp_path, *other, *library)
    script = f"print(_VERSION, evaluate([[{ACCESS}]], 'math.type(facts._records // 1) .. facts._records'))"
    assert call(program, script).stdout == "Lua 5.1\tinteger19\n"


@needs("c++")
def test_a_host_in_cpp(tmp_path):
    program = build_host("host.cpp", tmp_path, "-std=c++23", "-pedantic", compiler="c++")
    assert call(program, ACCESS).stdout == run(ACCESS, "-o", "csv").out


@pytest.mark.parametrize(("language", "standard"), [("c", "c99"), ("c++", "c++11")])
def test_the_header_suits_hosts_in_older_standards(language, standard):
    flags = [f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-x", language]
    assert call("cc", *flags, ROOT / "include" / "moonsift.h").stderr == ""
