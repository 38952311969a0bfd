#include "value/arena.h"

#include "value/memory.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 32 * 1024 };

struct ArenaBlock {
    ArenaBlock *previous;
    size_t size;
    char bytes[];
};

static bool add_block(Arena *arena, size_t size) {
    ArenaBlock *block = size < SIZE_MAX / 2 ? allocate_large(sizeof *block + size + TEXT_PADDING) : NULL;
    if (!block) {
        arena->failed = true;
        return false;
    }
    *block = (ArenaBlock){arena->block, size};
    arena->block = block;
    arena->used = 0;
    return true;
}

void *arena_take(Arena *arena, size_t size) {
    size = (size + 7) & ~(size_t)7;
    bool fits = arena->block && size <= arena->block->size - arena->used;
    if (!fits && !add_block(arena, size > BLOCK_SIZE ? size : BLOCK_SIZE))
        return NULL;
    arena->used += size;
    return arena->block->bytes + arena->used - size;
}

char *arena_copy(Arena *arena, const char *bytes, size_t length) {
    char *copy = arena_take(arena, length + 1);
    if (!copy)
        return NULL;
    if (length)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

/* The first block stays, so that rewinding after each record costs no allocation. */
void arena_drop_blocks(Arena *arena, ArenaMark mark) {
    while (arena->block != mark.block && arena->block->previous) {
        ArenaBlock *block = arena->block;
        arena->block = block->previous;
        free(block);
    }
}

void arena_free(Arena *arena) {
    arena_rewind(arena, (ArenaMark){});
    free(arena->block);
    *arena = (Arena){};
}
