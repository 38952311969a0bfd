#include "input/allowance.h"

#include "input/cgroup.h"

#include <sched.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

/* glibc reserves 64 MiB of addresses for each thread's heap, and half of them all is left for the tables. */
enum { ADDRESSES_PER_THREAD = 160 << 20 };

static uint64_t within_resource_limit(int resource, uint64_t amount) {
    struct rlimit limit;
    bool limited = !getrlimit(resource, &limit) && limit.rlim_cur && limit.rlim_cur != RLIM_INFINITY;
    return limited ? MIN(amount, limit.rlim_cur) : amount;
}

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
    long fitting = (long)(within_resource_limit(RLIMIT_AS, UINT64_MAX) / ADDRESSES_PER_THREAD);
    cpus = MIN(cpus, fitting);
    return (int)MAX(cpus, 1);
}

uint64_t allowed_memory(void) {
    /* Linux does not enforce the resident limit, but schedulers set it to what they will enforce. */
    static const int resources[] = {RLIMIT_AS, RLIMIT_DATA, RLIMIT_RSS};
    long pages = sysconf(_SC_PHYS_PAGES);
    uint64_t bytes = pages > 0 ? (uint64_t)pages * sysconf(_SC_PAGESIZE) : UINT64_MAX;
    for (size_t i = 0; i < sizeof resources / sizeof *resources; i++)
        bytes = within_resource_limit(resources[i], bytes);
    return within_group_limit(CGROUP_MEMORY, bytes);
}
