/* Pairing the records that open something with those that close it, first in, first out. */
#include "script/bindings.h"
#include "script/moves.h"
#include "script/spool_keys.h"
#include "script/spool_merge.h"

enum { OPENING, CLOSING, FIRST, SECOND };

/* A record with no partner yet. These are numbered from 1, so that 0 is none. */
typedef struct {
    uint64_t position;  /* among all records */
    uint32_t next;      /* in its queue, or among the spare ones */
    const char *record; /* NULL in a spare one */
} Waiter;

/* The waiters of one key. They are all of one side. */
typedef struct {
    uint32_t first, last;
    bool opening;
} Queue;

typedef struct {
    Slot side;
    int64_t opening;
    bool either_order, latest_only;
    SlotList keys[2]; /* of a closing record and of an opening one */
    Layout layout;
    Moves moves;
} Pairing;

static const char *required_string(lua_State *lua, int table, const char *name) {
    const char *string = member_string(lua, table, name);
    if (!string)
        luaL_error(lua, "`%s` must be given, as a string", name);
    return string;
}

static void read_pairing(lua_State *lua, int table, const Layout *layout, Pairing *pairing) {
    static const char *const sources[] = {
        [OPENING] = "opening", [CLOSING] = "closing", [FIRST] = "first", [SECOND] = "second", NULL};
    luaL_checktype(lua, table, LUA_TTABLE);
    const char *keys = required_string(lua, table, "keys"),
               *closing_keys = member_string(lua, table, "closing_keys");
    pairing->side = layout_number(lua, layout, required_string(lua, table, "side"));
    pairing->opening = member_integer(lua, table, "opening", 1);
    pairing->either_order = member_flag(lua, table, "either_order");
    pairing->latest_only = member_flag(lua, table, "latest_only");
    SlotList *lists = pairing->keys;
    lists[0] = layout_list(lua, layout, closing_keys ? closing_keys : keys);
    lists[1] = layout_list(lua, layout, keys);
    for (size_t i = 0; i < MOST_SLOTS; i++)
        if (lists[0].slots[i].type != lists[1].slots[i].type ||
            lists[0].slots[i].size != lists[1].slots[i].size)
            luaL_error(lua, "`keys` and `closing_keys` differ in their types");
    layout_parse(lua, required_string(lua, table, "into"), &pairing->layout);
    lua_getfield(lua, table, "fields");
    pairing->moves = moves_read(lua, lua_gettop(lua), layout, &pairing->layout, sources, true);
}

/* Some records in a row, the number of each one's key, and whether it opens. */
typedef struct {
    size_t first, count;
    const char *records[MOVED_AT_ONCE];
    uint32_t keys[MOVED_AT_ONCE];
    bool opens[MOVED_AT_ONCE];
} Stretch;

typedef struct {
    Spool *queues, *waiters;
    uint32_t spare;
} Waiting;

static void look_up_keys(const Pairing *how, Keys *keys, Stretch *restrict stretch) {
    const Slot side = how->side;
    for (size_t i = 0; i < stretch->count; i++) {
        stretch->opens[i] = slot_integer(&side, stretch->records[i]) == how->opening;
        stretch->keys[i] = (uint32_t)keys_number(keys, &how->keys[stretch->opens[i]], stretch->records[i]);
    }
}

/* There must be room for the whole stretch to wait. */
static void pair_or_wait(const Pairing *how, const Stretch *stretch, Waiting *waiting,
                         MoveBatch *restrict pairs) {
    Queue *restrict queues = (Queue *)waiting->queues->bytes;
    Waiter *restrict waiters = (Waiter *)waiting->waiters->bytes;
    uint32_t spare = waiting->spare, used = (uint32_t)waiting->waiters->count;
    size_t count = 0;
    for (size_t i = 0; i < stretch->count; i++) {
        Queue *queue = &queues[stretch->keys[i]];
        const char *record = stretch->records[i];
        bool opening = stretch->opens[i];
        uint32_t oldest = queue->first;
        if (oldest && queue->opening != opening) {
            Waiter *partner = &waiters[oldest - 1];
            pairs->sources[OPENING][count] = opening ? record : partner->record;
            pairs->sources[CLOSING][count] = opening ? partner->record : record;
            pairs->sources[FIRST][count] = partner->record;
            pairs->sources[SECOND][count] = record;
            pairs->numbers[count++] = opening;
            queue->first = partner->next;
            partner->record = NULL;
            partner->next = spare;
            spare = oldest;
            continue;
        }
        uint32_t added = spare ? spare : ++used;
        spare = spare ? waiters[spare - 1].next : 0;
        waiters[added - 1] = (Waiter){.position = stretch->first + i, .record = record};
        if (opening || how->either_order) {
            *(oldest && !how->latest_only ? &waiters[queue->last - 1].next : &queue->first) = added;
            queue->last = added;
            queue->opening = opening;
        }
    }
    waiting->spare = spare;
    waiting->waiters->count = used;
    pairs->count = count;
}

/* Adds the records that found no partner, in the order in which they came. */
static void add_unpaired(lua_State *lua, Spool *waiters, Spool *unpaired) {
    Waiter *all = (Waiter *)waiters->bytes;
    size_t count = 0;
    for (size_t i = 0; i < waiters->count; i++)
        if (all[i].record)
            all[count++] = (Waiter){.position = htole64(all[i].position), .record = all[i].record};
    waiters->count = count;
    layout_parse(lua, "position:u8", &waiters->layout);
    waiters->layout.size = sizeof(Waiter);
    spool_sort_by(lua, waiters, "position");
    spool_make_room(lua, unpaired, count);
    for (size_t i = 0; i < count; i++)
        spool_add(lua, unpaired, all[i].record);
}

/* spools.pair(list, field, how): empties the spools into one of pairs and one of the other records. */
int spools_pair(lua_State *lua) {
    lua_settop(lua, 3);
    Merger merger = merger_new(lua, 1, luaL_checkstring(lua, 2));
    Pairing how;
    read_pairing(lua, 3, merger.layout, &how);
    Keys keys = keys_new(lua, &how.keys[0]);
    Waiting waiting = {.queues = push_scratch(lua, sizeof(Queue), 0)};
    waiting.waiters = push_scratch(lua, sizeof(Waiter), 0);
    char *blank = push_scratch(lua, how.layout.size, 1)->bytes;
    record_blank(&how.layout, blank);
    Spool *pairs = push_spool(lua, &how.layout, merger.left / 2);
    int results = lua_gettop(lua);
    MoveBatch batch;
    for (Stretch stretch = {}; (stretch.count = merger_next(&merger, stretch.records, MOVED_AT_ONCE));
         stretch.first += stretch.count) {
        look_up_keys(&how, &keys, &stretch);
        while (waiting.queues->count < keys.keys->count)
            *(Queue *)spool_extend(lua, waiting.queues) = (Queue){};
        spool_make_room(lua, waiting.waiters, waiting.waiters->count + stretch.count);
        pair_or_wait(&how, &stretch, &waiting, &batch);
        for (size_t i = 0; i < batch.count; i++)
            copy_bytes(batch.targets[i] = spool_at(pairs, pairs->count + i), blank, how.layout.size);
        pairs->count += batch.count;
        moves_apply(lua, &how.moves, &batch);
        spool_show_progress(lua);
    }
    add_unpaired(lua, waiting.waiters, push_spool(lua, merger.layout, 0));
    spools_empty(lua, 1);
    lua_pushvalue(lua, results);
    lua_pushvalue(lua, results + 1);
    return 2;
}

/* spool:pair(how): moves the pairs to a new spool. Any field orders one spool's records as they are. */
int spool_pair(lua_State *lua) {
    Spool *spool = check_spool(lua, 1);
    luaL_checktype(lua, 2, LUA_TTABLE);
    lua_pushcfunction(lua, spools_pair);
    lua_createtable(lua, 1, 0);
    lua_pushvalue(lua, 1);
    lua_rawseti(lua, -2, 1);
    lua_pushstring(lua, required_string(lua, 2, "side"));
    lua_pushvalue(lua, 2);
    lua_call(lua, 3, 2);
    spool_swap(spool, check_spool(lua, -1));
    lua_pop(lua, 1);
    return 1;
}
