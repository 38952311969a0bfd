/* Relating records to each other: starts to their ends, intervals to their parents, moments to intervals. */
#include "script/bindings.h"
#include "script/spool_keys.h"

#include <math.h>

/* Positions count from 1 in a queue, so that 0 is none. */
static const uint32_t PAIRED = UINT32_MAX;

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
    static const char *const sources[] = {"opening", "closing", "first", "second", NULL};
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

/* What one call of `pair` works with. */
typedef struct {
    Pairing how;
    const Spool *spool;
    Spool *pairs;
    const char *blank;
    uint32_t *next; /* by position: the next in the same queue, or PAIRED */
} Pairer;

static inline bool opens(const Pairer *pairer, const char *record) {
    return slot_integer(&pairer->how.side, record) == pairer->how.opening;
}

static inline void pair_or_wait(lua_State *lua, const Pairer *pairer, Queue *queue, uint32_t at) {
    const char *record = spool_at(pairer->spool, at - 1);
    bool opening = opens(pairer, record);
    uint32_t *next = pairer->next, oldest = queue->first;
    next[at] = 0;
    if (oldest && queue->opening != opening) {
        const char *partner = spool_at(pairer->spool, oldest - 1);
        const char *records[] = {opening ? record : partner, opening ? partner : record, partner, record};
        char *pair = spool_extend(lua, pairer->pairs);
        queue->first = next[oldest];
        next[oldest] = next[at] = PAIRED;
        copy_bytes(pair, pairer->blank, pairer->how.layout.size);
        moves_apply(lua, &pairer->how.moves, pair, records, opening);
    } else if (opening || pairer->how.either_order) {
        *(oldest && !pairer->how.latest_only ? &next[queue->last] : &queue->first) = at;
        queue->last = at;
        queue->opening = opening;
    }
}

/* spool:pair(how): moves the pairs to a new spool. */
int spool_pair(lua_State *lua) {
    Spool *spool = check_spool(lua, 1);
    Pairer pairer = {.spool = spool};
    read_pairing(lua, &spool->layout, &pairer.how);
    Keys keys = keys_new(lua, &pairer.how.keys[0]);
    Spool *queues = push_scratch(lua, sizeof(Queue), 0);
    pairer.next = (uint32_t *)push_scratch(lua, sizeof(uint32_t), spool->count + 1)->bytes;
    char *blank = push_scratch(lua, pairer.how.layout.size, 1)->bytes;
    record_blank(&pairer.how.layout, blank);
    pairer.blank = blank;
    pairer.pairs = push_spool(lua, &pairer.how.layout, spool->count / 2);
    uint32_t numbers[KEYS_AT_ONCE];
    for (size_t done = 0, count; done < spool->count; done += count) {
        for (count = 0; count < KEYS_AT_ONCE && done + count < spool->count; count++) {
            const char *record = spool_at(spool, done + count);
            numbers[count] = (uint32_t)keys_number(&keys, &pairer.how.keys[opens(&pairer, record)], record);
        }
        while (queues->count < keys.keys->count)
            *(Queue *)spool_extend(lua, queues) = (Queue){0};
        for (size_t i = 0; i < count; i++)
            pair_or_wait(lua, &pairer, (Queue *)queues->bytes + numbers[i], (uint32_t)(done + i + 1));
        spool_show_progress(lua);
    }
    drop_paired(spool, pairer.next);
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
    Layout step;
    layout_parse(lua, "parent:u4, key:i8", &step);
    SlotList both = layout_list(lua, &step, "parent, key");
    Keys keys = keys_new(lua, &both);
    Spool *stack = push_scratch(lua, sizeof(Open), 0), *paths = push_spool(lua, &step, 0);
    lua_Integer senseless = 0;
    double last_start = -INFINITY;
    for (size_t i = 0;; i++) {
        Open open = {.record = i < spool->count ? spool_at(spool, i) : NULL}, *parent;
        open.end = open.record ? slot_real(&end, open.record) : NAN;
        for (; (parent = innermost(stack)) && !(parent->end >= open.end); stack->count--)
            slot_set_real(&exclusive, parent->record, parent->exclusive);
        if (!open.record)
            break;
        check_order(lua, slot_real(&start, open.record), &last_start, "start");
        open.exclusive = open.end - last_start;
        senseless += !(open.exclusive >= 0 && open.exclusive < INFINITY);
        slot_set_real(&duration, open.record, open.exclusive);
        if (parent)
            parent->exclusive -= open.exclusive;
        keys.words[0] = parent ? parent->number : 0;
        keys.words[1] = (uint64_t)slot_integer(&key, open.record);
        open.number = keys_find(&keys, keys.words, 2) + 1;
        if (open.number > paths->count) {
            char *added = spool_extend(lua, paths);
            for (size_t part = 0; part < step.count; part++)
                slot_set_bits(&step.slots[part], added, keys.words[part]);
        }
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
        if (holder)
            moves_apply(lua, &moves, spool_at(spool, i), (const char *[]){holder->record}, holder->number);
        spool_step(lua, i);
    }
    return 0;
}
