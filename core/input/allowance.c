#include "input/allowance.h"

#include "input/cgroup.h"

#include <sched.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

/* The usual mount point is taken on trust: the table of mounts takes milliseconds to read on a busy node. */
static uint64_t within_group_limit(CgroupResource resource, uint64_t amount) {
    uint64_t limit = cgroup_limit(resource, "/proc/self/cgroup", "/sys/fs/cgroup");
    return MIN(amount, limit);
}

int allowed_cpus(void) {
    cpu_set_t mask[8]; /* the kernel refuses a mask with fewer bits than the machine has CPUs */
    long cpus = sched_getaffinity(0, sizeof mask, mask) ? sysconf(_SC_NPROCESSORS_ONLN)
                                                        : CPU_COUNT_S(sizeof mask, mask);
    if (cpus > 1)
        cpus = (long)within_group_limit(CGROUP_CPUS, cpus);
    return (int)MAX(cpus, 1);
}

uint64_t allowed_memory(void) {
    /* Linux does not enforce the resident limit, but schedulers set it to what they will enforce. */
    static const int resources[] = {RLIMIT_AS, RLIMIT_DATA, RLIMIT_RSS};
    long pages = sysconf(_SC_PHYS_PAGES);
    uint64_t bytes = pages > 0 ? (uint64_t)pages * sysconf(_SC_PAGESIZE) : UINT64_MAX;
    for (size_t i = 0; i < sizeof resources / sizeof *resources; i++) {
        struct rlimit limit;
        if (!getrlimit(resources[i], &limit) && limit.rlim_cur && limit.rlim_cur != RLIM_INFINITY)
            bytes = MIN(bytes, limit.rlim_cur);
    }
    return within_group_limit(CGROUP_MEMORY, bytes);
}
