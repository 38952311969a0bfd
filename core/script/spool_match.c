/* Relating records to each other: starts to their ends, intervals to their parents, moments to intervals. */
#include "script/bindings.h"
#include "script/moves.h"
#include "script/spool_keys.h"

#include <math.h>

/* Positions count from 1 in a queue, so that 0 is none. */
static const uint32_t PAIRED = UINT32_MAX;

enum { OPENING, CLOSING, FIRST, SECOND };

/* The records of one key that wait for a partner. They are all of one side. */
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

static void read_pairing(lua_State *lua, const Layout *layout, Pairing *pairing) {
    static const char *const sources[] = {
        [OPENING] = "opening", [CLOSING] = "closing", [FIRST] = "first", [SECOND] = "second", NULL};
    luaL_checktype(lua, 2, LUA_TTABLE);
    const char *keys = required_string(lua, 2, "keys"), *closing_keys = member_string(lua, 2, "closing_keys");
    pairing->side = layout_number(lua, layout, required_string(lua, 2, "side"));
    pairing->opening = member_integer(lua, 2, "opening", 1);
    pairing->either_order = member_flag(lua, 2, "either_order");
    pairing->latest_only = member_flag(lua, 2, "latest_only");
    SlotList *lists = pairing->keys;
    lists[0] = layout_list(lua, layout, closing_keys ? closing_keys : keys);
    lists[1] = layout_list(lua, layout, keys);
    for (size_t i = 0; i < MOST_SLOTS; i++)
        if (lists[0].slots[i].type != lists[1].slots[i].type ||
            lists[0].slots[i].size != lists[1].slots[i].size)
            luaL_error(lua, "`keys` and `closing_keys` differ in their types");
    layout_parse(lua, required_string(lua, 2, "into"), &pairing->layout);
    lua_getfield(lua, 2, "fields");
    pairing->moves = moves_read(lua, lua_gettop(lua), layout, &pairing->layout, sources, true);
}

static void drop_paired(Spool *spool, const uint32_t *next) {
    size_t kept = 0;
    for (size_t i = 0; i < spool->count; i++)
        if (next[i + 1] != PAIRED)
            memmove(spool_at(spool, kept++), spool_at(spool, i), spool->layout.size);
    spool->count = kept;
}

/* Some records in a row: the number of each one's key, and whether it opens. */
typedef struct {
    size_t first, count;
    uint32_t keys[MOVED_AT_ONCE];
    bool opens[MOVED_AT_ONCE];
} Stretch;

static void look_up_keys(const Pairing *how, Keys *keys, const Spool *spool, Stretch *restrict stretch) {
    const Slot side = how->side;
    const char *record = spool_at(spool, stretch->first);
    for (size_t i = 0, size = spool->layout.size; i < stretch->count; i++, record += size) {
        spool_fetch_ahead(record);
        stretch->opens[i] = slot_integer(&side, record) == how->opening;
        stretch->keys[i] = (uint32_t)keys_number(keys, &how->keys[stretch->opens[i]], record);
    }
}

/* `next` has, by position, the next in the same queue, or PAIRED. */
static void pair_or_wait(const Pairing *how, const Spool *spool, const Stretch *stretch,
                         Queue *restrict queues, uint32_t *restrict next, MoveBatch *restrict pairs) {
    size_t count = 0;
    for (size_t i = 0; i < stretch->count; i++) {
        Queue *queue = &queues[stretch->keys[i]];
        bool opening = stretch->opens[i];
        uint32_t at = (uint32_t)(stretch->first + i + 1), oldest = queue->first;
        next[at] = 0;
        if (oldest && queue->opening != opening) {
            queue->first = next[oldest];
            next[oldest] = next[at] = PAIRED;
            pairs->sources[opening ? CLOSING : OPENING][count] = pairs->sources[FIRST][count] =
                spool_at(spool, oldest - 1);
            pairs->sources[opening ? OPENING : CLOSING][count] = pairs->sources[SECOND][count] =
                spool_at(spool, at - 1);
            pairs->numbers[count++] = opening;
        } else if (opening || how->either_order) {
            *(oldest && !how->latest_only ? &next[queue->last] : &queue->first) = at;
            queue->last = at;
            queue->opening = opening;
        }
    }
    pairs->count = count;
}

/* spool:pair(how): moves the pairs to a new spool. */
int spool_pair(lua_State *lua) {
    Spool *spool = check_spool(lua, 1);
    Pairing how;
    read_pairing(lua, &spool->layout, &how);
    Keys keys = keys_new(lua, &how.keys[0]);
    Spool *queues = push_scratch(lua, sizeof(Queue), 0);
    uint32_t *next = (uint32_t *)push_scratch(lua, sizeof(uint32_t), spool->count + 1)->bytes;
    char *blank = push_scratch(lua, how.layout.size, 1)->bytes;
    record_blank(&how.layout, blank);
    Spool *pairs = push_spool(lua, &how.layout, spool->count / 2);
    MoveBatch batch;
    for (Stretch stretch = {0}; stretch.first < spool->count; stretch.first += stretch.count) {
        stretch.count =
            spool->count - stretch.first < MOVED_AT_ONCE ? spool->count - stretch.first : MOVED_AT_ONCE;
        look_up_keys(&how, &keys, spool, &stretch);
        while (queues->count < keys.keys->count)
            *(Queue *)spool_extend(lua, queues) = (Queue){0};
        pair_or_wait(&how, spool, &stretch, (Queue *)queues->bytes, next, &batch);
        char *pair = spool_at(pairs, pairs->count);
        for (size_t i = 0, size = how.layout.size; i < batch.count; i++, pair += size)
            copy_bytes(batch.targets[i] = pair, blank, size);
        pairs->count += batch.count;
        moves_apply(lua, &how.moves, &batch);
        spool_show_progress(lua);
    }
    drop_paired(spool, next);
    return 1;
}

/* An interval that may still hold others. */
typedef struct {
    char *record;
    double end, exclusive;
    size_t number;
} Open;

static Open *innermost(const Spool *stack) {
    return stack->count ? (Open *)stack->bytes + stack->count - 1 : NULL;
}

static void check_order(lua_State *lua, double value, double *last, const char *name) {
    if (value < *last)
        luaL_error(lua, "the spool must be sorted by `%s`", name);
    *last = value;
}

/* The distinct chains of intervals, numbered from 1. */
typedef struct {
    Keys keys;
    Spool *steps;     /* each one's parent and key */
    Spool *followers; /* for 0 and each path, the one that came after it last time */
    size_t latest;
} Paths;

/* Leaves the steps on top of the stack. */
static Paths push_paths(lua_State *lua) {
    Layout step;
    layout_parse(lua, "parent:u4, key:i8", &step);
    SlotList both = layout_list(lua, &step, "parent, key");
    Paths paths = {.keys = keys_new(lua, &both)};
    paths.followers = push_scratch(lua, sizeof(uint32_t), 0);
    *(uint32_t *)spool_extend(lua, paths.followers) = 0;
    paths.steps = push_spool(lua, &step, 0);
    return paths;
}

/* Programs repeat themselves, and checking a guess does not hold up the next interval as a look-up does. */
static inline size_t next_path(Paths *paths, uint64_t parent, uint64_t key) {
    size_t guess = ((const uint32_t *)paths->followers->bytes)[paths->latest];
    const uint64_t *known = (const uint64_t *)paths->keys.keys->bytes, words[] = {parent, key};
    if (guess && known[2 * guess - 2] == parent && known[2 * guess - 1] == key)
        return paths->latest = guess;
    size_t number = keys_find(&paths->keys, words, 2) + 1;
    if (number > paths->steps->count) {
        char *added = spool_extend(paths->keys.lua, paths->steps);
        for (size_t part = 0; part < 2; part++)
            slot_set_bits(&paths->steps->layout.slots[part], added, words[part]);
        *(uint32_t *)spool_extend(paths->keys.lua, paths->followers) = 0;
    }
    ((uint32_t *)paths->followers->bytes)[paths->latest] = (uint32_t)number;
    return paths->latest = number;
}

/* spool:nest(key): fills `path`, `duration` and `exclusive`. Gives the paths, and a count of faults. */
int spool_nest(lua_State *lua) {
    Spool *spool = check_spool(lua, 1);
    const Layout *layout = &spool->layout;
    Slot key = layout_number(lua, layout, luaL_checkstring(lua, 2));
    Slot start = layout_number(lua, layout, "start"), end = layout_number(lua, layout, "end");
    Slot path = layout_number(lua, layout, "path"), exclusive = layout_number(lua, layout, "exclusive");
    Slot duration = layout_number(lua, layout, "duration");
    if (path.type != SLOT_UNSIGNED || path.size < 4 || duration.type != SLOT_FLOAT ||
        exclusive.type != SLOT_FLOAT)
        luaL_error(lua, "nest needs the fields path:u4, duration:f8 and exclusive:f8");
    Spool *stack = push_scratch(lua, sizeof(Open), 0);
    Paths paths = push_paths(lua);
    lua_Integer senseless = 0;
    double last_start = -INFINITY;
    for (size_t i = 0;; i++) {
        Open open = {.record = i < spool->count ? spool_at(spool, i) : NULL}, *parent;
        open.end = open.record ? slot_real(&end, open.record) : NAN;
        for (; (parent = innermost(stack)) && !(parent->end >= open.end); stack->count--)
            slot_set_real(&exclusive, parent->record, parent->exclusive);
        if (!open.record)
            break;
        spool_fetch_ahead(open.record);
        check_order(lua, slot_real(&start, open.record), &last_start, "start");
        open.exclusive = open.end - last_start;
        senseless += !(open.exclusive >= 0 && open.exclusive < INFINITY);
        slot_set_real(&duration, open.record, open.exclusive);
        if (parent)
            parent->exclusive -= open.exclusive;
        open.number =
            next_path(&paths, parent ? parent->number : 0, (uint64_t)slot_integer(&key, open.record));
        slot_set_bits(&path, open.record, open.number);
        *(Open *)spool_extend(lua, stack) = open;
        spool_step(lua, i);
    }
    lua_pushinteger(lua, senseless);
    return 2;
}

/* spool:locate(moment, intervals, fields): copies fields from the last interval that holds each moment. */
int spool_locate(lua_State *lua) {
    const Spool *spool = check_spool(lua, 1), *intervals = check_spool(lua, 3);
    const char *name = luaL_checkstring(lua, 2);
    Slot moment = layout_number(lua, &spool->layout, name);
    Slot start = layout_number(lua, &intervals->layout, "start"),
         end = layout_number(lua, &intervals->layout, "end");
    Moves moves = moves_read(lua, 4, &intervals->layout, &spool->layout, (const char *[]){NULL}, false);
    Spool *stack = push_scratch(lua, sizeof(Open), 0);
    MoveBatch batch = {0};
    double last_moment = -INFINITY, last_start = -INFINITY;
    for (size_t i = 0, next = 0; i < spool->count; i++) {
        double time = slot_real(&moment, spool_at(spool, i));
        if (isnan(time))
            continue;
        check_order(lua, time, &last_moment, name);
        for (; next < intervals->count && !(slot_real(&start, spool_at(intervals, next)) > time); next++) {
            Open open = {.record = spool_at(intervals, next), .number = next + 1};
            check_order(lua, slot_real(&start, open.record), &last_start, "start");
            if ((open.end = slot_real(&end, open.record)) >= time)
                *(Open *)spool_extend(lua, stack) = open;
        }
        const Open *holder;
        while ((holder = innermost(stack)) && holder->end < time)
            stack->count--;
        if (holder) {
            batch.targets[batch.count] = spool_at(spool, i);
            batch.sources[0][batch.count] = holder->record;
            batch.numbers[batch.count++] = (uint32_t)holder->number;
        }
        if (batch.count == MOVED_AT_ONCE)
            moves_apply(lua, &moves, &batch);
        spool_step(lua, i);
    }
    moves_apply(lua, &moves, &batch);
    return 0;
}
