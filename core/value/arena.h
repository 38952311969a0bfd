/* Memory that is handed out in pieces and released at once, such as the texts made for one record. */
#ifndef MOONSIFT_ARENA_H
#define MOONSIFT_ARENA_H

#include "value/value.h"

typedef struct ArenaBlock ArenaBlock;

/* All zeros is an empty arena. A failed allocation is sticky. */
typedef struct {
    ArenaBlock *block;
    size_t used;
    bool failed;
} Arena;

/* A point to go back to. */
typedef struct {
    ArenaBlock *block;
    size_t used;
} ArenaMark;

/* Aligned to 8 bytes and followed by TEXT_PADDING readable ones; NULL without memory. */
void *arena_take(Arena *arena, size_t size);
/* The copy has a terminator. */
char *arena_copy(Arena *arena, const char *bytes, size_t length);
void arena_drop_blocks(Arena *arena, ArenaMark mark);
void arena_free(Arena *arena);

static inline ArenaMark arena_mark(const Arena *arena) {
    return (ArenaMark){arena->block, arena->used};
}

/* Releases all that was taken since the mark. */
static inline void arena_rewind(Arena *arena, ArenaMark mark) {
    if (arena->block != mark.block)
        arena_drop_blocks(arena, mark);
    arena->used = mark.used;
}

#endif
