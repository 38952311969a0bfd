"""scripts/moonsift-slurm against real daemons: two nodes, in namespaces of their own that have only loopback."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from conftest import ENVIRONMENT, PROGRAM, ROOT, SAMPLES, document
from store_support import assert_same

NEEDED = ("slurmctld", "slurmd", "sbatch", "sinfo", "munged", "unshare", "nsenter", "ip")
# When the first process of a PID namespace dies, so does every daemon and job in it.
UNSHARE = ("unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child")
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SchedulerParameters=sched_interval=1,batch_sched_delay=0
NodeName=node01 NodeHostname={host} NodeAddr=127.0.0.1 Port=17001 CPUs=2
NodeName=node02 NodeHostname={host} NodeAddr=127.0.0.1 Port=17002 CPUs=2
PartitionName=test Nodes=node0[1-2] Default=YES State=UP
"""
DAEMONS = """
set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo
munged --foreground --force --key-file=munge.key --socket="$PWD/munge.sock" --pid-file=pid --seed-file=seed &
until [ -S munge.sock ]; do sleep 0.1; done
slurmctld -D &
slurmd -D -N node01 &
slurmd -D -N node02 &
touch started
wait
"""
# Stands in for the program: it notes each shard's node, and fails shard 3 while told to.
WRAPPER = """#!/bin/sh
[ -z "$SLURM_ARRAY_TASK_ID" ] || echo "$SLURM_ARRAY_TASK_ID $SLURMD_NODENAME" >>ran
[ "$SLURM_ARRAY_TASK_ID" = 3 ] && [ -e broken ] && echo "the node fell over" >&2 && exit 1
exec '{program}' "$@"
"""


@pytest.fixture(scope="module")
def in_cluster():
    """A function that runs a command where the daemons are."""
    missing = [name for name in NEEDED if not shutil.which(name)]
    if missing:
        pytest.skip(f"the Slurm test needs {', '.join(missing)}")
    if os.geteuid() != 0 or subprocess.run([*UNSHARE, "true"], capture_output=True, check=False).returncode:
        pytest.skip("the Slurm test needs root, and namespaces of its own")
    with tempfile.TemporaryDirectory() as name:  # a short path, for the socket
        folder = Path(name)
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, host=socket.gethostname().split(".")[0]))
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        environment = {**ENVIRONMENT, "SLURM_CONF": str(folder / "slurm.conf")}
        with (folder / "log").open("w") as log:
            daemons = subprocess.Popen([*UNSHARE, "sh", "-c", DAEMONS], cwd=folder, env=environment, stderr=log)

        def inside(*command, cwd=None, **variables):
            entering = ["nsenter", f"--net=/proc/{daemons.pid}/ns/net", *command]
            settings = {"cwd": cwd, "env": {**environment, **variables}, "timeout": 100}
            return subprocess.run(entering, capture_output=True, text=True, check=False, **settings)

        try:
            deadline = time.monotonic() + 30
            while not (folder / "started").exists() or inside("sinfo", "-h", "-o", "%D %t").stdout != "2 idle\n":
                assert time.monotonic() < deadline and daemons.poll() is None, (folder / "log").read_text()
                time.sleep(0.2)
            yield inside
        finally:
            daemons.kill()
            daemons.wait()


def test_a_failed_shard_is_run_again_alone_and_the_merge_equals_one_pass(in_cluster, write, tmp_path):
    write("the logs/large.log", (SAMPLES / "access.log").read_text() * 1000 + "junk\n")
    write("the logs/small.log", (SAMPLES / "access.log").read_text())
    wrapper, broken = write("wrapper", WRAPPER.format(program=PROGRAM)), write("broken", "")
    wrapper.chmod(0o755)
    table = ("the logs", "--by", "target", "--show", "count, p99(bytes)", "--where", 'method ~= "$HOME \' `x`"')

    def launch(*arguments):
        command = [ROOT / "scripts" / "moonsift-slurm", "--shards", "4", "--dir", "100% work", "--time=5", "--"]
        return in_cluster(*command, *arguments, "-o", "json", cwd=tmp_path, MOONSIFT=str(wrapper))

    first = launch(*table)
    assert first.returncode == 2 and "shards 3 of 4 failed" in first.stderr and "fell over" in first.stderr
    assert "another command" in launch("the logs").stderr
    broken.unlink()
    second = launch(*table)
    assert second.returncode == 0, second.stderr
    assert_same(json.loads(second.stdout), document(*table, cwd=tmp_path))
    shards, nodes = zip(*(line.split() for line in (tmp_path / "ran").read_text().splitlines()))
    assert sorted(shards) == ["1", "2", "3", "3", "4"] and set(nodes) == {"node01", "node02"}
    assert not (tmp_path / "100% work").exists()
