"""Running the command with hosts/stepping.c, which stops it before each look at anything in a folder named logs."""

import contextlib
import socket
import subprocess

import pytest
from conftest import ENVIRONMENT, PROGRAM
from hosting import HOSTS, SANITIZE, call


@pytest.fixture(scope="session")
def stepped(tmp_path_factory):
    """stepped(arguments, meddle) runs it. `meddle` gets each look, such as "open logs/app.log", and the process."""
    if SANITIZE:
        pytest.skip("a sanitizer must be the first library to be loaded")
    library = tmp_path_factory.mktemp("stepping") / "stepping.so"
    call("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, HOSTS / "stepping.c", "-ldl")

    def run(arguments, meddle):
        ours, theirs = socket.socketpair()
        env = {**ENVIRONMENT, "LD_PRELOAD": str(library), "STEPPING_SOCKET": str(theirs.fileno())}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "pass_fds": [theirs.fileno()]}
        with subprocess.Popen([PROGRAM, *arguments], env=env, text=True, **pipes) as process, ours:
            theirs.close()
            with ours.makefile() as looks, contextlib.suppress(ConnectionError):  # `meddle` may kill it
                for look in looks:
                    meddle(look.strip(), process)
                    ours.send(b".")
            process.out, process.err = process.communicate()
        return process

    return run
