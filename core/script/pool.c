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

enum { SMALL_SLAB = 120 * 1024, SMALL_SLABS = 128, FIRST_SLAB = 9 * SMALL_SLAB };

static size_t slab_size(size_t index) {
    return !index ? FIRST_SLAB : index < SMALL_SLABS ? SMALL_SLAB : HUGE_PAGE;
}

static size_t class_of(size_t size) {
    return (size + POOL_STEP - 1) / POOL_STEP;
}

/* One call maps the pages for less than their faults would cost. Where it is refused, they still fault. */
static void map_pages(char *start, size_t size) {
    size_t skip = -(uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    madvise(start + skip, size - skip, MADV_POPULATE_WRITE);
}

void pool_map_ahead(const Pool *pool) {
    for (size_t at = 2 * SMALL_SLAB; at < FIRST_SLAB; at += SMALL_SLAB)
        map_pages(pool->first + at, SMALL_SLAB);
}

static bool is_in_first(const Pool *pool, const void *block) {
    return pool->first && (uintptr_t)block - (uintptr_t)pool->first < FIRST_SLAB;
}

/* The first slab is mapped a part at a time, since many scripts need little of it. */
static bool add_room(Pool *pool) {
    if (is_in_first(pool, pool->end) && pool->slab_count == 1) {
        map_pages(pool->end, SMALL_SLAB);
        pool->end += SMALL_SLAB;
        return true;
    }
    size_t size = slab_size(pool->slab_count), mapped = pool->slab_count ? size : SMALL_SLAB;
    char *slab = allocate_large(size);
    if (!slab)
        return false;
    map_pages(slab, mapped);
    if (!pool->slab_count++)
        pool->first = slab;
    *(void **)slab = pool->slabs;
    pool->slabs = slab;
    pool->next = slab + sizeof(void *);
    pool->end = slab + mapped;
    return true;
}

static inline void *take(Pool *pool, size_t size) {
    size_t class = class_of(size);
    void *block = size > POOL_LARGEST ? NULL : pool->free_lists[class];
    if (block) {
        ASAN_UNPOISON_MEMORY_REGION(block, class * POOL_STEP);
        pool->free_lists[class] = *(void **)block;
        return block;
    }
    if (size > POOL_LARGEST &&
        (size > SMALL_SLAB || pool->slab_count != 1 || !is_in_first(pool, pool->next + size + POOL_STEP)))
        return malloc(size);
    if ((uintptr_t)pool->end - (uintptr_t)pool->next < class * POOL_STEP && !add_room(pool))
        return NULL;
    pool->next += class * POOL_STEP;
    return pool->next - class * POOL_STEP;
}

static inline void give_back(Pool *pool, void *block, size_t size, bool reuse) {
    if (size > POOL_LARGEST && !is_in_first(pool, block)) {
        free(block);
    } else if (size > POOL_LARGEST) {
        ASAN_POISON_MEMORY_REGION(block, size);
    } else if (reuse) {
        *(void **)block = pool->free_lists[class_of(size)];
        pool->free_lists[class_of(size)] = block;
        ASAN_POISON_MEMORY_REGION(block, class_of(size) * POOL_STEP);
    }
}

void *pool_resize(Pool *pool, void *block, size_t old_size, size_t size, bool reuse) {
    if (!block)
        return size ? take(pool, size) : NULL;
    if (old_size > POOL_LARGEST && size > POOL_LARGEST && !is_in_first(pool, block))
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
    *pool = (Pool){};
}
