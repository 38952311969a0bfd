/* What this process may use, which under a scheduler or in a container is less than the machine has. */
#ifndef MOONSIFT_ALLOWANCE_H
#define MOONSIFT_ALLOWANCE_H

#include <stdint.h>

/* By affinity, control-group quota and the room for threads in a limited address space; at least 1. */
int allowed_cpus(void);

/* Bytes, by physical memory, resource limits and control group. */
uint64_t allowed_memory(void);

#endif
