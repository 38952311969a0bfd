#include "script/spool_merge.h"

enum { MERGED_AT_ONCE = 256 };

static const Ticket NO_TICKET = ~(Ticket)0;

/* What is left of one of the spools. */
typedef struct Run {
    const char *at, *end;
    Ticket following; /* that of the record after `at`, worked out early since all else waits for it */
} Run;

/* The ticket of the run's record at `at`. */
static inline Ticket next_ticket(Run *run, size_t place, const Slot *by, size_t size) {
    Ticket ticket = run->following;
    bool more = (size_t)(run->end - run->at) > size;
    run->following = more ? (Ticket)slot_rank(by, run->at + size) << 64 | place : NO_TICKET;
    return ticket;
}

static inline Ticket lesser(Ticket a, Ticket b) {
    return a < b ? a : b;
}

static Spool *listed_spool(lua_State *lua, int list, size_t index) {
    lua_rawgeti(lua, list, (lua_Integer)index + 1);
    Spool *spool = check_spool(lua, -1);
    lua_pop(lua, 1);
    return spool;
}

Merger merger_new(lua_State *lua, int list, const char *field) {
    luaL_checktype(lua, list, LUA_TTABLE);
    const Spool *first = listed_spool(lua, list, 0);
    Merger merger = {.layout = &first->layout,
                     .by = layout_number(lua, &first->layout, field),
                     .run_count = lua_rawlen(lua, list)};
    merger.runs = (Run *)push_scratch(lua, sizeof(Run), merger.run_count)->bytes;
    for (size_t i = 0; i < merger.run_count; i++) {
        const Spool *spool = listed_spool(lua, list, i);
        spool_check_alike(lua, first, spool);
        merger.left += spool->count;
        merger.runs[i] = (Run){.following = NO_TICKET};
        if (spool->count)
            merger.runs[i] = (Run){spool->bytes, spool_at(spool, spool->count),
                                   .following = (Ticket)slot_rank(&merger.by, spool->bytes) << 64 | i};
    }
    merger.tree = (Ticket *)push_scratch(lua, sizeof(Ticket), 2 * merger.run_count)->bytes;
    for (size_t i = 0; i < merger.run_count; i++)
        merger.tree[merger.run_count + i] = next_ticket(&merger.runs[i], i, &merger.by, merger.layout->size);
    for (size_t node = merger.run_count - 1; node; node--)
        merger.tree[node] = lesser(merger.tree[2 * node], merger.tree[2 * node + 1]);
    return merger;
}

static inline void take_least(const Merger *merger, const Slot by, const char **restrict records,
                              size_t count) {
    const size_t size = merger->layout->size, run_count = merger->run_count;
    Run *restrict runs = merger->runs;
    Ticket *restrict tree = merger->tree, least = tree[1];
    for (size_t i = 0; i < count; i++) {
        size_t place = (size_t)least;
        spool_fetch_ahead(records[i] = runs[place].at);
        runs[place].at += size;
        least = next_ticket(&runs[place], place, &by, size);
        for (size_t node = run_count + place; node > 1; node /= 2) {
            tree[node] = least;
            least = lesser(least, tree[node ^ 1]);
        }
    }
    tree[1] = least;
}

size_t merger_next(Merger *merger, const char **records, size_t most) {
    size_t count = merger->left < most ? merger->left : most;
    if (slot_is_double(&merger->by))
        take_least(merger, double_slot(merger->by.offset), records, count);
    else
        take_least(merger, merger->by, records, count);
    merger->left -= count;
    return count;
}

void spools_empty(lua_State *lua, int list) {
    for (size_t i = lua_rawlen(lua, list); i--;)
        spool_empty(lua, listed_spool(lua, list, i));
}

/* spools.merge(list, field) */
int spool_merge(lua_State *lua) {
    Merger merger = merger_new(lua, 1, luaL_checkstring(lua, 2));
    Spool *merged = push_spool(lua, merger.layout, merger.left);
    const char *records[MERGED_AT_ONCE];
    for (size_t count; (count = merger_next(&merger, records, MERGED_AT_ONCE)); spool_show_progress(lua))
        for (size_t i = 0; i < count; i++)
            spool_add(lua, merged, records[i]);
    spools_empty(lua, 1);
    return 1;
}
