/* Lua's small objects, cut from slabs and reused by size. It makes so many that malloc would take a fifth of
 * its time. */
#ifndef MOONSIFT_POOL_H
#define MOONSIFT_POOL_H

#include <stddef.h>

enum { POOL_STEP = 8, POOL_LARGEST = 512 };

/* All zeros is an empty pool. Its memory goes back to the system only in pool_free. */
typedef struct {
    void *free_lists[POOL_LARGEST / POOL_STEP + 1];
    char *next, *end;
    char *first; /* a large slab, which also holds larger blocks while it lasts */
    void *slabs;
    size_t slab_count;
} Pool;

/* As realloc, for a block of a known size that came from here, of any size. A size of 0 gives NULL. Without
 * `reuse`, a small block that is let go stays untouched until the pool is freed. */
void *pool_resize(Pool *pool, void *block, size_t old_size, size_t size, bool reuse);

/* Maps all of the first slab, so that the pool's own thread need not. Any thread may call it once the pool
 * has given a block. */
void pool_map_ahead(const Pool *pool);
void pool_free(Pool *pool);

#endif
