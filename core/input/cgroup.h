/* The limits of a process's control groups, version 1 or 2. */
#ifndef MOONSIFT_CGROUP_H
#define MOONSIFT_CGROUP_H

#include <stdint.h>

typedef enum { CGROUP_CPUS, CGROUP_MEMORY } CgroupResource;

/* The tightest limit of the group and its ancestors, in CPUs (rounded up) or bytes; UINT64_MAX if there is
 * none. `membership` is a file like /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
uint64_t cgroup_limit(CgroupResource resource, const char *membership, const char *mount);

#endif
