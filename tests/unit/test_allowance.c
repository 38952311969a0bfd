#include "input/allowance.h"
#include "input/cgroup.h"

#include "input_support.h"

#include <sched.h>
#include <sys/resource.h>

static void expect_limits(const char *membership, uint64_t cpus, uint64_t memory) {
    put_text("membership", membership);
    assert_int_equal(cgroup_limit(CGROUP_CPUS, "membership", "root"), cpus);
    assert_int_equal(cgroup_limit(CGROUP_MEMORY, "membership", "root"), memory);
}

static void version_2_takes_the_tightest_ancestor(void **) {
    put_text("root/job/cpu.max", "250000 100000\n");
    put_text("root/job/memory.max", "4000\n");
    put_text("root/job/step:0/cpu.max", "max 100000\n");
    put_text("root/job/step:0/memory.max", "max\n");
    put_text("root/job/step:0/memory.high", "3000\n");
    expect_limits("0::/job/step:0\n", 3, 3000);
    expect_limits("1:name=systemd:/\n0::/job/other\n", 3, 4000);
    expect_limits("0::/\n", UINT64_MAX, UINT64_MAX);
    expect_limits("nonsense", UINT64_MAX, UINT64_MAX);
}

static void version_1_has_a_hierarchy_per_controller(void **) {
    put_text("root/cpu/cpu.cfs_quota_us", "-1\n");
    put_text("root/cpu/job/cpu.cfs_quota_us", "50000\n");
    put_text("root/cpu/job/cpu.cfs_period_us", "100000\n");
    put_text("root/memory/memory.limit_in_bytes", "5000\n");
    expect_limits("0::/\n5:cpuset:/x\n4:memory:/container/id\n3:cpuacct,cpu:/job\n", 1, 5000);
    expect_limits("3:cpu:/\n0::/job\n", UINT64_MAX, UINT64_MAX);
}

static void affinity_and_resource_limits_count(void **) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(allowed_cpus(), 1);
    assert_int_equal(setrlimit(RLIMIT_RSS, &(struct rlimit){1 << 24, 1 << 24}), 0);
    assert_int_equal(allowed_memory(), 1 << 24);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(version_2_takes_the_tightest_ancestor),
        SCRATCH_TEST(version_1_has_a_hierarchy_per_controller),
        SCRATCH_TEST(affinity_and_resource_limits_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
