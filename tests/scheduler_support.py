"""What the tests of the schedulers' formats and of the efficiency report share."""

from conftest import SAMPLES

GIB = 1 << 30
ACCOUNTING = [SAMPLES / name for name in ("sacct.txt", "jobcomp.log", "gridengine-accounting", "lsf-job.out")]


def grid_row(job=1, failed=0, code=0, pe="NONE", cpu=10, category="NONE", task="NONE", more=":0:0", later=0):
    times = f"1799056800:{1799056860 + later}000:{1799056980 + later}000000"
    return (
        f"all.q:n1:lab:ada:fit:{job}:sge:0:{times}:{failed}:{code}:120:8:2:1024"
        f"{':0' * 14}:NONE:physics:{pe}:2:0:{cpu}:1.5:0.1:{category}:0.000000:{task}:{GIB}{more}\n"
    )
