"""Failing the library's allocations in turn; tests/hosts/starved.c says what must then hold."""

import gzip
import os

import pytest
from conftest import SAMPLES
from hosting import SANITIZE, build_host, call, needs_library

pytestmark = [needs_library, pytest.mark.skipif(SANITIZE == "thread", reason="it must own the allocator")]

ACCESS = SAMPLES / "access.log"
STRIDE = os.environ.get("MOONSIFT_STRIDE", "53")  # 1 fails every single allocation, which takes minutes


@pytest.fixture(scope="module")
def starved(tmp_path_factory):
    return build_host("starved.c", tmp_path_factory.mktemp("starved"), "-O1", "-ldl")


@pytest.mark.parametrize("scene", ["default", "table", "threads", "pushed", "records", "command", "saved"])
def test_any_allocation_may_fail(starved, scene, write, tmp_path):
    path = write("access.log.gz", gzip.compress(ACCESS.read_bytes())) if scene == "command" else ACCESS
    call(starved, scene, STRIDE, path, cwd=tmp_path)


@pytest.mark.parametrize("sample", ["condor-events.log", "sacct.txt"])
def test_they_may_fail_in_other_formats(starved, sample):
    call(starved, "default", STRIDE, SAMPLES / sample)
