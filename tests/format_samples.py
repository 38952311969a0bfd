"""A sample of each shipped text format."""

from pathlib import Path
from typing import NamedTuple

import pytest
from conftest import DATA, SAMPLES


class Sample(NamedTuple):
    text: str
    word: str  # one that the records repeat as it is
    options: tuple = ()


def saved(*paths: Path):
    return "".join(path.read_text() for path in paths)


FORMATS = {
    "access": Sample(saved(SAMPLES / "access.log"), "curl"),
    "csv": Sample(saved(SAMPLES / "hours.csv"), "genomes"),
    "gridengine-accounting": Sample(saved(SAMPLES / "gridengine-accounting"), "nodir"),
    "gridengine-job": Sample(saved(SAMPLES / "job-logs" / "PbAu29_R8214.o5647096"), "user01"),
    "gridengine-qacct": Sample(saved(DATA / "samples" / "qacct.txt"), "nodir"),
    "htcondor-ad": Sample(saved(SAMPLES / "schedd-old.ad") + "\n" + saved(SAMPLES / "schedd-new.ad"), "ap1"),
    "htcondor-events": Sample(saved(SAMPLES / "condor-events.log"), "exceeded"),
    "htcondor-history": Sample(saved(SAMPLES / "condor-history"), "simulate"),
    "htcondor-log": Sample(saved(SAMPLES / "SchedLog"), "carol"),
    "jsonl": Sample(saved(SAMPLES / "nginx.jsonl"), "curl"),
    "logfmt": Sample(saved(SAMPLES / "service.logfmt"), "nearly"),
    "lsf-job": Sample(saved(SAMPLES / "lsf-job.out"), "align"),
    "ngraph": Sample(saved(SAMPLES / "placement.log"), "RandomUniform"),
    "pbs-accounting": Sample(saved(DATA / "samples" / "pbs-accounting"), "align"),
    "slurm-jobcomp": Sample(saved(SAMPLES / "jobcomp.log"), "uniq"),
    "slurm-sacct": Sample(saved(SAMPLES / "sacct.txt"), "mpi1"),
    "syslog": Sample(saved(SAMPLES / "syslog"), "publickey"),
    "text": Sample("the disk is full\nrestarting\nthe disk is fine\nrestarting\n", "fine", ("-F", "text")),
    "tsv": Sample("user\tproject\thours\nada\tclimate\t1.5\nben\tgenomes\t88\ncho\tclimate\t7\n", "genomes"),
}
# These join their files, so a second copy of a sample does not give its records again.
JOIN_FILES = {"htcondor-ad", "htcondor-events"}
each_format = pytest.mark.parametrize("name", FORMATS)
