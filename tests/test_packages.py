"""The installed tree, the packages, and builds by other projects.

They need cmake, pkg-config and git, and on Debian dpkg-dev, file, man-db, lua5.4 and zsh. Each program runs with the
checkout hidden, where the kernel lets a user have a mount namespace."""

import json
import re
import shutil
import subprocess
import sys
import tarfile

import pytest
from conftest import ROOT, SAMPLES, document, needs, run
from hosting import BUILD, call, needs_library, pkg_config, unsanitized

pytestmark = [needs_library, unsanitized, needs("cmake")]

TOP_THREE = "".join(
    f"{row['sent']} {row['target']}\n"
    for row in document(SAMPLES / "access.log", "--by=target", "--show=sum(bytes) as sent", "--limit=3")["tables"][
        "top"
    ]
)
CALLS = "node1 took 2s\nnode17 took 1m\nnode2 took 250ms\n"
RACKS = "rack,count,max(took)\nrack0,2,2\nrack1,1,60\n"
HIDE = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec", 'mount -t tmpfs none "$0"; exec "$@"', ROOT]
CAN_HIDE = shutil.which("unshare") and subprocess.run([*HIDE, "true"], capture_output=True, check=False).returncode == 0


def call_apart(*words, **settings):
    return call(*(HIDE if CAN_HIDE else []), *words, cwd="/", **settings).stdout


def only(folder, pattern):
    [path] = folder.glob(pattern)
    return path


def assert_does_the_main_job(program, samples):
    ads = ["schedd-old.ad", "schedd-new.ad"]
    report = json.loads(call_apart(program, *(samples / name for name in ads), "-o", "json"))
    assert report == document(*(SAMPLES / name for name in ads)) and report["tables"]["top"]


def assert_stands_alone(prefix):
    """The command works, and no program looks for a library in the checkout."""
    assert_does_the_main_job(prefix / "bin" / "moonsift", prefix / "share" / "doc" / "moonsift" / "samples")
    for pattern in ("bin/moonsift", "lib*/**/libmoonsift.so.0", "lib*/**/lua/5.4/moonsift.so"):
        assert str(ROOT) not in call("readelf", "-d", only(prefix, pattern)).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed tree that has since been moved."""
    folder = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def examples(prefix):
    return prefix / "share" / "doc" / "moonsift" / "examples" / "embedding"


@pytest.fixture(scope="module")
def log(prefix):
    return prefix / "share" / "doc" / "moonsift" / "samples" / "access.log"


@pytest.fixture(scope="module")
def libraries(prefix):
    return only(prefix, "lib*/**/libmoonsift.so.0").parent


def test_a_moved_tree_works(prefix):
    assert_stands_alone(prefix)
    assert re.fullmatch(
        r"moonsift [\d.]+ \(Lua 5\.4\.\d+, PCRE2 10\.\d+.*\)\n", call_apart(prefix / "bin/moonsift", "-V")
    )


def test_the_rules_can_be_read(prefix):
    for rule in (ROOT / "rules").rglob("*.lua"):
        assert (prefix / "share" / "moonsift" / rule.relative_to(ROOT)).read_bytes() == rule.read_bytes()


def test_find_package(prefix, examples, log, tmp_path):
    call("cmake", "-S", examples, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", tmp_path)
    assert call_apart(tmp_path / "top", log) == TOP_THREE
    assert call_apart(tmp_path / "daemon", stdin=CALLS) == RACKS
    assert "[libmoonsift.so.0]" in call("readelf", "-d", tmp_path / "top").stdout
    assert "libmoonsift" not in call("readelf", "-d", tmp_path / "daemon").stdout


def test_pkg_config(libraries, examples, log, tmp_path):
    env = {"PKG_CONFIG_PATH": str(libraries / "pkgconfig")}
    shared = pkg_config("--cflags", "--libs", "moonsift", env=env)
    static = pkg_config("--cflags", "--libs", "--static", "moonsift", env=env)
    static[static.index("-lmoonsift")] = "-l:libmoonsift.a"
    call("cc", "-Wall", "-Werror", "-o", tmp_path / "top", examples / "top.c", *shared)
    call("cc", "-Wall", "-Werror", "-o", tmp_path / "daemon", examples / "daemon.c", *static)
    assert call_apart(tmp_path / "top", log, env={"LD_LIBRARY_PATH": str(libraries)}) == TOP_THREE
    assert call_apart(tmp_path / "daemon", stdin=CALLS) == RACKS


@needs("lua5.4")
def test_the_lua_example(libraries, examples, log):
    assert call_apart("lua5.4", examples / "top.lua", log, env={"LUA_CPATH": f"{libraries}/lua/5.4/?.so"}) == TOP_THREE


def test_the_python_example(libraries, examples, log):
    env = {"LD_LIBRARY_PATH": str(libraries)}
    assert call(sys.executable, examples / "top.py", log, env=env).stdout == TOP_THREE


@needs("man")
def test_the_man_page_has_every_option_and_report(prefix):
    page = call("man", "--warnings", "-l", prefix / "share/man/man1/moonsift.1", env={"MANWIDTH": "200", "LC_ALL": "C"})
    names = re.findall(r"^  ((?:-\w, )?--[\w-]+)", run("--help").out, re.MULTILINE)
    names += [line.split(",")[0] for line in run("reports", "-o", "csv").out.splitlines()[1:]]
    assert len(names) > 20 and not page.stderr
    assert [name for name in names if not re.search(rf"^ +{name}\s", page.stdout, re.MULTILINE)] == []


@needs("cpack", "dpkg-shlibdeps", "dpkg-deb", "file")
def test_the_debian_package(tmp_path):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB", "-B", tmp_path)
    package = only(tmp_path, "moonsift_*.deb")
    call("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_stands_alone(tmp_path / "root" / "usr")
    depends = {part.split()[0] for part in call("dpkg-deb", "--field", package, "Depends").stdout.split(",")}
    assert {"libc6", "libpcre2-8-0", "libisal2", "libzstd1", "liblzma5", "libbz2-1.0"} <= depends
    for path in ("man/man1/moonsift.1.gz", "zsh/vendor-completions/_moonsift", "bash-completion/completions/moonsift"):
        assert (tmp_path / "root" / "usr" / "share" / path).is_file()


@needs("cpack")
def test_the_tarball(tmp_path):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "TGZ", "-B", tmp_path)
    assert tarfile.is_tarfile(only(tmp_path, "moonsift-*.tar.gz"))
    (tmp_path / "root").mkdir()
    call("tar", "-xf", only(tmp_path, "moonsift-*.tar.gz"), "-C", tmp_path / "root")
    assert_stands_alone(only(tmp_path / "root", "moonsift-*"))


@needs("git")
def test_a_project_that_fetches_it_from_git(examples, log, tmp_path):
    origin, build = tmp_path / "origin", tmp_path / "build"
    for name in ("include", "core", "rules", "scripts/packaging"):
        shutil.copytree(ROOT / name, origin / name)
    shutil.copy(ROOT / "CMakeLists.txt", origin)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Copy the source"]):
        call(*git, *words)
    call_apart("cmake", "-S", examples, "-B", build, f"-DMOONSIFT_URL=file://{origin}")
    call_apart("cmake", "--build", build, "--parallel", 2)
    assert call_apart(build / "top", log) == TOP_THREE
    assert call_apart(build / "daemon", stdin=CALLS) == RACKS
    assert_does_the_main_job(build / "_deps" / "moonsift-build" / "moonsift", log.parent)
