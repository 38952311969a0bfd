#include "script/pool.h"

#include "value/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(at, size) ((void)0)
#endif

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum { SMALL_SLAB = 120 * 1024, SMALL_SLABS = 128 };

static size_t slab_size(size_t index) {
    return index < SMALL_SLABS ? SMALL_SLAB : HUGE_PAGE;
}

static size_t class_of(size_t size) {
    return (size + POOL_STEP - 1) / POOL_STEP;
}

static bool add_slab(Pool *pool) {
    size_t size = slab_size(pool->slab_count);
    char *slab = allocate_large(size);
    if (!slab)
        return false;
    /* One call maps the pages for less than their faults would cost. Where it is refused, they still fault.
     */
    size_t skip = -(uintptr_t)slab % (size_t)sysconf(_SC_PAGESIZE);
    madvise(slab + skip, size - skip, MADV_POPULATE_WRITE);
    *(void **)slab = pool->slabs;
    pool->slabs = slab;
    pool->next = slab + sizeof(void *);
    pool->end = slab + size;
    pool->slab_count++;
    return true;
}

static inline void *take(Pool *pool, size_t size) {
    if (size > POOL_LARGEST)
        return malloc(size);
    size_t class = class_of(size);
    void *block = pool->free_lists[class];
    if (block) {
        ASAN_UNPOISON_MEMORY_REGION(block, class * POOL_STEP);
        pool->free_lists[class] = *(void **)block;
        return block;
    }
    if ((uintptr_t)pool->end - (uintptr_t)pool->next < class * POOL_STEP && !add_slab(pool))
        return NULL;
    pool->next += class * POOL_STEP;
    return pool->next - class * POOL_STEP;
}

static inline void give_back(Pool *pool, void *block, size_t size, bool reuse) {
    if (size > POOL_LARGEST) {
        free(block);
    } else if (reuse) {
        *(void **)block = pool->free_lists[class_of(size)];
        pool->free_lists[class_of(size)] = block;
        ASAN_POISON_MEMORY_REGION(block, class_of(size) * POOL_STEP);
    }
}

void *pool_resize(Pool *pool, void *block, size_t old_size, size_t size, bool reuse) {
    if (!block)
        return size ? take(pool, size) : NULL;
    if (old_size > POOL_LARGEST && size > POOL_LARGEST)
        return realloc(block, size);
    if (class_of(old_size) == class_of(size))
        return block;
    void *moved = size ? take(pool, size) : NULL;
    if (moved)
        memcpy(moved, block, size < old_size ? size : old_size);
    if (moved || !size)
        give_back(pool, block, old_size, reuse);
    return moved;
}

void pool_free(Pool *pool) {
    while (pool->slabs) {
        void *slab = pool->slabs;
        pool->slabs = *(void **)slab;
        ASAN_UNPOISON_MEMORY_REGION(slab, slab_size(--pool->slab_count));
        free(slab);
    }
    *pool = (Pool){0};
}
