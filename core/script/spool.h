/* A spool is an array of packed records that Lua holds and C works on, so that no Lua runs per record. */
#ifndef MOONSIFT_SPOOL_H
#define MOONSIFT_SPOOL_H

#include "script/packed.h"

typedef struct {
    char *bytes;
    size_t count;
    size_t room;     /* records that are counted against the script's memory */
    size_t capacity; /* records that there is address space for */
    Layout layout;
} Spool;

void bind_spools(lua_State *lua);
Spool *check_spool(lua_State *lua, int index);

/* Pushes an empty spool with room for `count` records. */
Spool *push_spool(lua_State *lua, const Layout *layout, size_t count);
/* Pushes working memory of `count` items, which is freed when the C function returns or raises. */
Spool *push_scratch(lua_State *lua, size_t size, size_t count);

/* Address space only, which is not counted against the script's memory until it is room. */
void spool_reserve(lua_State *lua, Spool *spool, size_t capacity);
void spool_make_room(lua_State *lua, Spool *spool, size_t count);
void spool_empty(lua_State *lua, Spool *spool);
/* Empties it, and returns its records for the caller to free. */
char *spool_give_up(lua_State *lua, Spool *spool);
void spool_swap(Spool *a, Spool *b);
/* Raises unless the two have one layout. */
void spool_check_alike(lua_State *lua, const Spool *a, const Spool *b);

static inline char *spool_at(const Spool *spool, size_t index) {
    return spool->bytes + index * spool->layout.size;
}

/* For loops that go through records in order, which outrun the processor's own fetching. */
static inline void spool_fetch_ahead(const char *record) {
    __builtin_prefetch(record + 2048);
}

/* Adds a record for the caller to fill. */
static inline char *spool_extend(lua_State *lua, Spool *spool) {
    if (spool->count == spool->room)
        spool_make_room(lua, spool, spool->count + 1);
    return spool_at(spool, spool->count++);
}

static inline void spool_add(lua_State *lua, Spool *spool, const char *record) {
    copy_bytes(spool_extend(lua, spool), record, spool->layout.size);
}

/* The empty part of a spool's room, for a loop that fills several. A pointer is quicker to follow than a
 * count, which is out of date until the filler is closed. */
typedef struct {
    Spool *spool;
    char *next, *end;
} Filler;

/* The spool must have some room. */
static inline Filler filler_open(Spool *spool) {
    return (Filler){spool, spool_at(spool, spool->count), spool_at(spool, spool->room)};
}

static inline void filler_close(const Filler *filler) {
    if (filler->next)
        filler->spool->count = (size_t)(filler->next - filler->spool->bytes) / filler->spool->layout.size;
}

void spool_show_progress(lua_State *lua);

/* For each step of a long loop: renews the time budget, and raises if the run was stopped. */
static inline void spool_step(lua_State *lua, size_t step) {
    if ((step & 0xffff) == 0xffff)
        spool_show_progress(lua);
}

/* spool_order.c */
void spool_sort_by(lua_State *lua, Spool *spool, const char *fields); /* pushes scratch spools */
int spool_sort(lua_State *lua);
int spool_group(lua_State *lua);
int spool_mark(lua_State *lua);

/* spool_merge.c */
int spool_merge(lua_State *lua);

/* spool_pair.c */
int spool_pair(lua_State *lua);
int spools_pair(lua_State *lua);

/* spool_intervals.c */
int spool_nest(lua_State *lua);
int spool_locate(lua_State *lua);

#endif
