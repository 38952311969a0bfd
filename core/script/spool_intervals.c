/* Relating intervals to their parents, and moments to intervals. */
#include "script/moves.h"
#include "script/spool_keys.h"

#include <math.h>

/* An interval that may still hold others. */
typedef struct {
    char *record;
    double end, exclusive;
    size_t number;
} Open;

static Open *innermost(const Spool *stack) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): a spool with records has bytes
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

typedef struct {
    Slot key, start, end, path, duration, exclusive;
} Nesting;

/* Returns how many intervals make no sense. */
static lua_Integer nest_all(lua_State *lua, const Spool *spool, const Nesting slots, Spool *stack,
                            Paths *paths) {
    lua_Integer senseless = 0;
    double last_start = -INFINITY;
    char *record = spool->bytes;
    for (size_t i = 0, count = spool->count, size = spool->layout.size; i < count; i++, record += size) {
        Open open = {.record = record, .end = slot_real(&slots.end, record)}, *parent;
        spool_fetch_ahead(record);
        for (; (parent = innermost(stack)) && !(parent->end >= open.end); stack->count--)
            slot_set_real(&slots.exclusive, parent->record, parent->exclusive);
        check_order(lua, slot_real(&slots.start, record), &last_start, "start");
        open.exclusive = open.end - last_start;
        senseless += !(open.exclusive >= 0 && open.exclusive < INFINITY);
        if (parent)
            parent->exclusive -= open.exclusive;
        open.number =
            next_path(paths, parent ? parent->number : 0, (uint64_t)slot_integer(&slots.key, record));
        slot_set_real(&slots.duration, record, open.exclusive);
        slot_set_bits(&slots.path, record, open.number);
        if (stack->count == stack->room)
            spool_make_room(lua, stack, stack->count + 1);
        ((Open *)stack->bytes)[stack->count++] = open;
        spool_step(lua, i);
    }
    for (const Open *open; (open = innermost(stack)); stack->count--)
        slot_set_real(&slots.exclusive, open->record, open->exclusive);
    return senseless;
}

/* The slot is made of constants, so that the loop has no branch on its type. */
static inline Slot required_slot(lua_State *lua, const Layout *layout, const char *name, SlotType type,
                                 uint32_t size) {
    Slot slot = layout_number(lua, layout, name);
    if (slot.type != type || slot.size != size)
        luaL_error(lua, "nest needs the fields path:u4, duration:f8 and exclusive:f8");
    return (Slot){type, slot.offset, size, false};
}

/* spool:nest(key): fills `path`, `duration` and `exclusive`. Gives the paths, and a count of faults. */
int spool_nest(lua_State *lua) {
    Spool *spool = check_spool(lua, 1);
    const Layout *layout = &spool->layout;
    Nesting slots = {.key = layout_number(lua, layout, luaL_checkstring(lua, 2)),
                     .start = layout_number(lua, layout, "start"),
                     .end = layout_number(lua, layout, "end"),
                     .path = required_slot(lua, layout, "path", SLOT_UNSIGNED, sizeof(uint32_t)),
                     .duration = required_slot(lua, layout, "duration", SLOT_FLOAT, sizeof(double)),
                     .exclusive = required_slot(lua, layout, "exclusive", SLOT_FLOAT, sizeof(double))};
    Spool *stack = push_scratch(lua, sizeof(Open), 0);
    Paths paths = push_paths(lua);
    lua_pushinteger(lua, nest_all(lua, spool, slots, stack, &paths));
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
    MoveBatch batch = {};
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
