"""The efficiency report."""

import pytest
from conftest import assert_like, document, run
from scheduler_support import ACCOUNTING, GIB, grid_row

USAGE = """JobID|User|Account|State|AllocCPUS|ElapsedRaw|TotalCPU|ReqMem|MaxRSS
1|ada|lab|COMPLETED|8|3600|02:00:00|16G|4G
2|ada|lab|COMPLETED|1|36000|10:00:00|4G|4G
3|ada|lab|RUNNING|64|90000|00:00:00|500G|
4|ben|lab|OUT_OF_MEMORY|16|3600|01:00:00|10G|2G
5|cho|art|COMPLETED|4|3600||8G|1G
"""


def test_efficiency_is_a_ratio_of_sums_over_the_measured_jobs():
    result = document("efficiency", stdin=USAGE)
    assert_like(result["facts"], dict(jobs=5, cpu_eff=13 / 34, mem_eff=11 / 38, cpu_unknown=2, mem_unknown=1))
    ben = dict(user="ben", idle_core_s=15 * 3600, suggested_mem=12 * GIB, suggested_cpus=None)
    ada = dict(user="ada", jobs=3, cpu_unknown=1, cpu_eff=12 / 18, mem_eff=0.4, idle_gib_hours=12, suggested_cpus=2)
    cho = dict(user="cho", cpu_eff=None, idle_core_s=None, suggested_mem=5 * GIB // 4, suggested_time_s=4500)
    assert_like(result["tables"]["efficiency"], [ben, ada, cho])
    assert [row["user"] for row in result["tables"]["memory"]] == ["ada", "ben", "cho"]


@pytest.mark.parametrize(
    ("options", "column", "expected"),
    [
        (["--by", "account"], "account", ["lab", "art"]),
        (["--by", "cpus > 4 as wide"], "wide", [True, False]),
        (["--sort", "mem_eff asc", "--limit", 2], "user", ["cho", "ben"]),
    ],
)
def test_efficiency_options(options, column, expected):
    assert [row[column] for row in document("efficiency", *options, stdin=USAGE)["tables"]["efficiency"]] == expected


def test_efficiency_holds_virtual_memory_against_a_virtual_request():
    assert document("efficiency", stdin=grid_row(category="-l h_vmem=1G"))["facts"]["mem_eff"] == 0.5


@pytest.mark.parametrize("path", ACCOUNTING, ids=lambda path: path.name)
def test_efficiency_fits_80_columns(path):
    assert 0 < max(map(len, run("efficiency", path).out.splitlines())) <= 80
