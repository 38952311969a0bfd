/* A spool's memory, and its plainer methods. */
#include "script/spool.h"

#include "script/bindings.h"
#include "script/guard.h"
#include "script/moves.h"
#include "value/memory.h"

#include <stdckdint.h>
#include <stdlib.h>

static const char SPOOL[] = "spool";
static constexpr size_t MOST_RECORDS = UINT32_MAX / 8 * 7;

Spool *check_spool(lua_State *lua, int index) {
    return luaL_checkudata(lua, index, SPOOL);
}

void spool_show_progress(lua_State *lua) {
    Script *script = script_of(lua);
    guard_tick(script);
    if (*script->interrupted) {
        script->guard.stopped = MOONSIFT_INTERRUPTED;
        script_raise(lua, MOONSIFT_INTERRUPTED, "interrupted");
    }
}

void spool_reserve(lua_State *lua, Spool *spool, size_t capacity) {
    size_t size;
    if (ckd_mul(&size, capacity, spool->layout.size))
        script_no_memory(lua);
    void *bytes = script_need(lua, allocate_large(size));
    if (spool->count)
        memcpy(bytes, spool->bytes, spool->count * spool->layout.size);
    free(spool->bytes);
    spool->bytes = bytes;
    spool->capacity = capacity;
}

static void charge(lua_State *lua, size_t bytes) {
    Script *script = script_of(lua);
    Guard *guard = &script->guard;
    if (!guard_has_room(script, bytes))
        lua_gc(lua, LUA_GCCOLLECT);
    if (!guard_has_room(script, bytes)) {
        guard->stopped = MOONSIFT_LIMIT;
        script_raise(lua, MOONSIFT_LIMIT,
                     "%s: its records need more than %I MB (see --memory and --rule-memory)", script->rule,
                     (lua_Integer)(guard->limit >> 20));
    }
    guard->used += bytes;
    guard->spooled += bytes;
}

void spool_make_room(lua_State *lua, Spool *spool, size_t count) {
    if (count <= spool->room)
        return;
    if (count > MOST_RECORDS)
        script_raise(lua, MOONSIFT_LIMIT, "a spool holds at most %I records", (lua_Integer)MOST_RECORDS);
    if (count > spool->capacity)
        spool_reserve(lua, spool, count > 2 * spool->capacity ? count : 2 * spool->capacity);
    size_t room = count + count / 8 < spool->capacity ? count + count / 8 : spool->capacity;
    charge(lua, (room - spool->room) * spool->layout.size);
    spool->room = room;
}

char *spool_give_up(lua_State *lua, Spool *spool) {
    Guard *guard = &script_of(lua)->guard;
    guard->used -= spool->room * spool->layout.size;
    guard->spooled -= spool->room * spool->layout.size;
    char *bytes = spool->bytes;
    spool->bytes = NULL;
    spool->count = spool->room = spool->capacity = 0;
    return bytes;
}

void spool_empty(lua_State *lua, Spool *spool) {
    free(spool_give_up(lua, spool));
}

void spool_swap(Spool *a, Spool *b) {
    Spool held = *a;
    *a = *b;
    *b = held;
}

void spool_check_alike(lua_State *lua, const Spool *a, const Spool *b) {
    bool alike = a->layout.count == b->layout.count;
    for (size_t i = 0; alike && i < a->layout.count; i++)
        alike = a->layout.slots[i].type == b->layout.slots[i].type &&
                a->layout.slots[i].size == b->layout.slots[i].size &&
                strcmp(a->layout.names[i], b->layout.names[i]) == 0;
    if (!alike)
        luaL_error(lua, "the spools differ in layout");
}

Spool *push_spool(lua_State *lua, const Layout *layout, size_t count) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    Spool *spool = new_object(lua, SPOOL, sizeof *spool);
    spool->layout = *layout;
    spool_make_room(lua, spool, count);
    return spool;
}

Spool *push_scratch(lua_State *lua, size_t size, size_t count) {
    Spool *spool = push_spool(lua, &(Layout){.size = size}, count);
    lua_toclose(lua, -1);
    spool->count = count;
    return spool;
}

/* spools.new(layout, expected_bytes) */
static int new_spool(lua_State *lua) {
    Layout layout;
    layout_parse(lua, luaL_checkstring(lua, 1), &layout);
    lua_Integer expected = luaL_optinteger(lua, 2, 0);
    Spool *spool = push_spool(lua, &layout, 0);
    if (expected >= HUGE_PAGE && (size_t)expected <= guard_default_ceiling(script_of(lua)))
        spool_reserve(lua, spool, (size_t)expected / layout.size);
    return 1;
}

static int length(lua_State *lua) {
    lua_pushinteger(lua, (lua_Integer)check_spool(lua, 1)->count);
    return 1;
}

/* spool:get(position): the record as a table, or nothing. */
static int get(lua_State *lua) {
    const Spool *spool = check_spool(lua, 1);
    size_t index = (size_t)luaL_checkinteger(lua, 2) - 1;
    lua_createtable(lua, 0, (int)spool->layout.count);
    for (size_t i = 0; index < spool->count && i < spool->layout.count; i++) {
        if (spool->layout.slots[i].type != SLOT_PAD) {
            Value value = slot_value(&spool->layout.slots[i], spool_at(spool, index));
            push_value(lua, &value);
            lua_setfield(lua, -2, spool->layout.names[i]);
        }
    }
    return index < spool->count;
}

/* spool:add(record) */
static int add(lua_State *lua) {
    Spool *spool = check_spool(lua, 1);
    luaL_checktype(lua, 2, LUA_TTABLE);
    Arena *scratch = &script_of(lua)->scratch;
    ArenaMark mark = arena_mark(scratch);
    char *record = script_need(lua, arena_take(scratch, spool->layout.size));
    record_blank(&spool->layout, record);
    for (size_t i = 0; i < spool->layout.count; i++, lua_pop(lua, 1))
        if (lua_getfield(lua, 2, spool->layout.names[i]) != LUA_TNIL &&
            spool->layout.slots[i].type != SLOT_PAD)
            slot_store(lua, &spool->layout.slots[i], record, to_value(lua, -1));
    spool_add(lua, spool, record);
    arena_rewind(scratch, mark);
    return 0;
}

static void append(lua_State *lua, Spool *spool, const Spool *other) {
    if (!other->count)
        return;
    spool_make_room(lua, spool, spool->count + other->count);
    memcpy(spool_at(spool, spool->count), other->bytes, other->count * other->layout.size);
    spool->count += other->count;
}

/* spool:copy() */
static int copy(lua_State *lua) {
    const Spool *spool = check_spool(lua, 1);
    append(lua, push_spool(lua, &spool->layout, 0), spool);
    return 1;
}

/* spool:take(other): moves the other's records to the end. */
static int take(lua_State *lua) {
    Spool *spool = check_spool(lua, 1), *other = check_spool(lua, 2);
    luaL_argcheck(lua, spool != other, 2, "it is the same spool");
    spool_check_alike(lua, spool, other);
    if (spool->count)
        append(lua, spool, other);
    else
        spool_swap(spool, other);
    spool_empty(lua, other);
    lua_settop(lua, 1);
    return 1;
}

/* spool:repack(layout, fields) */
static int repack(lua_State *lua) {
    Spool *spool = check_spool(lua, 1);
    Layout layout;
    layout_parse(lua, luaL_checkstring(lua, 2), &layout);
    Moves moves = moves_read(lua, 3, &spool->layout, &layout, (const char *[]){NULL}, true);
    char *blank = push_scratch(lua, layout.size, 1)->bytes;
    record_blank(&layout, blank);
    Spool *result = push_scratch(lua, layout.size, spool->count);
    result->layout = layout;
    MoveBatch batch;
    const char *from = spool->bytes;
    char *to = result->bytes;
    for (size_t done = 0, size = layout.size, step = spool->layout.size, count; done < spool->count;
         done += count) {
        batch.count = count = spool->count - done < MOVED_AT_ONCE ? spool->count - done : MOVED_AT_ONCE;
        for (size_t i = 0; i < count; i++, from += step, to += size) {
            spool_fetch_ahead(from);
            copy_bytes(batch.targets[i] = to, blank, size);
            batch.sources[0][i] = from;
            batch.numbers[i] = (uint32_t)(done + i + 1);
        }
        moves_apply(lua, &moves, &batch);
        spool_show_progress(lua);
    }
    spool_swap(spool, result);
    lua_pushvalue(lua, 1);
    return 1;
}

/* spool:bytes() */
static int bytes(lua_State *lua) {
    const Spool *spool = check_spool(lua, 1);
    lua_pushlstring(lua, spool->bytes, spool->count * spool->layout.size);
    return 1;
}

static int close_spool(lua_State *lua) {
    spool_empty(lua, check_spool(lua, 1));
    return 0;
}

void bind_spools(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"get", get},           {"add", add},         {"take", take},       {"copy", copy},
        {"repack", repack},     {"bytes", bytes},     {"sort", spool_sort}, {"group", spool_group},
        {"mark", spool_mark},   {"pair", spool_pair}, {"nest", spool_nest}, {"locate", spool_locate},
        {"close", close_spool}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"new_spool", new_spool}, {"merge_spools", spool_merge}, {"pair_spools", spools_pair}, {NULL, NULL}};
    define_class(lua, SPOOL, methods);
    luaL_getmetatable(lua, SPOOL);
    lua_pushcfunction(lua, length);
    lua_setfield(lua, -2, "__len");
    lua_pop(lua, 1);
    luaL_setfuncs(lua, functions, 0);
}
