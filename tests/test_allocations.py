"""Failing the library's allocations in turn; tests/hosts/starved.c says what must then hold."""

import gzip
import os

import pytest
from conftest import SAMPLES
from hosting import SANITIZE, build_host, call, needs_library

pytestmark = needs_library

ACCESS = SAMPLES / "access.log"


@pytest.fixture(scope="module")
def starved(tmp_path_factory):
    return build_host("starved.c", tmp_path_factory.mktemp("starved"), "-O1", "-ldl")


@pytest.mark.skipif(SANITIZE == "thread", reason="that sanitizer must own the allocator")
@pytest.mark.parametrize("scene", ["default", "table", "threads", "pushed", "records", "command", "saved"])
def test_any_allocation_may_fail(starved, scene, write, tmp_path):
    """MOONSIFT_STRIDE=1 fails every single one, which takes minutes."""
    path = write("access.log.gz", gzip.compress(ACCESS.read_bytes())) if scene == "command" else ACCESS
    call(starved, scene, os.environ.get("MOONSIFT_STRIDE", "1999"), path, cwd=tmp_path)
