/* Large blocks, whose first touch costs more in small pages than all the work on their contents. */
#ifndef MOONSIFT_MEMORY_H
#define MOONSIFT_MEMORY_H

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 * 1024 * 1024 };

/* As malloc, but it asks for huge pages if the block fills one. */
static inline void *allocate_large(size_t size) {
    void *bytes;
    if (size < HUGE_PAGE)
        return malloc(size + !size);
    if (posix_memalign(&bytes, HUGE_PAGE, size))
        return NULL;
    madvise(bytes, size, MADV_HUGEPAGE);
    return bytes;
}

/* Not calloc: reading its untouched pages and then writing them would fault each one twice. */
static inline void *allocate_zeros(size_t size) {
    void *bytes = allocate_large(size);
    if (bytes)
        explicit_bzero(bytes, size);
    return bytes;
}

#endif
