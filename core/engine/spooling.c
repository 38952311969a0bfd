/* Spools in a format that is reading: filling them from its input, and emitting their records. */
#include "engine/cursor.h"
#include "engine/shortcuts.h"
#include "script/bindings.h"
#include "script/guard.h"
#include "script/spool_keys.h"

enum { PIECE_SIZE = 128 * 1024, MOST_TAGS = 256, BATCH = 512 };

/* Whether the argument, string.pack's "<" or ">", says big-endian. */
static bool check_order(lua_State *lua, int index) {
    return luaL_checkoption(lua, index, "<", (const char *[]){"<", ">", NULL});
}

/* spools.read(input, spool, order, count): how many records it added, and the bytes of any part of one. */
static int read_array(lua_State *lua) {
    Spool *spool = check_spool(lua, 2);
    bool big_endian = check_order(lua, 3);
    lua_Integer left = luaL_optinteger(lua, 4, LUA_MAXINTEGER);
    luaL_argcheck(lua, left >= 0, 4, "the count is negative");
    size_t size = spool->layout.size, before = spool->count, got = 0;
    for (size_t wanted = 0; left && got == wanted * size; left -= (lua_Integer)wanted) {
        wanted = left < (lua_Integer)(PIECE_SIZE / size) ? (size_t)left : PIECE_SIZE / size;
        spool_make_room(lua, spool, spool->count + wanted);
        got = cursor_read(lua, 1, spool_at(spool, spool->count), wanted * size);
        for (size_t i = 0; i < got / size; i++)
            record_tidy(&spool->layout, spool_at(spool, spool->count++), big_endian);
    }
    lua_pushinteger(lua, (lua_Integer)(spool->count - before));
    lua_pushlstring(lua, got % size ? spool_at(spool, spool->count) : "", got % size);
    return 2;
}

typedef struct {
    uint64_t tag;
    Spool *spool;
    Stencil stencil;
} Case;

typedef struct {
    Case cases[MOST_TAGS];
    size_t count, tag_size;
    uint64_t mask;
    bool big_endian;
} Tags;

static void read_tags(lua_State *lua, int index, Tags *tags) {
    luaL_checktype(lua, index, LUA_TTABLE);
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
        size_t size = lua_type(lua, -2) == LUA_TSTRING ? lua_rawlen(lua, -2) : 0;
        if (!size || size > sizeof(uint64_t) || (tags->count && size != tags->tag_size) ||
            tags->count == MOST_TAGS)
            luaL_error(lua, "there are at most %d tags, all strings of one length from 1 to 8", MOST_TAGS);
        Case *added = &tags->cases[tags->count++];
        memcpy(&added->tag, lua_tostring(lua, -2), tags->tag_size = size);
        added->spool = check_spool(lua, -1);
        added->stencil = stencil_of(&added->spool->layout, tags->big_endian);
    }
    memset(&tags->mask, 0xff, tags->tag_size);
}

/* Moves *rest past the whole records. False if it met a tag that is not known. */
static bool deal_records(lua_State *lua, const Tags *tags, const char **rest, const char *end) {
    const Case *last = tags->cases + tags->count, *found = tags->cases;
    const size_t tag_size = tags->tag_size;
    const uint64_t mask = tags->mask;
    const char *at = *rest;
    while ((size_t)(end - at) >= tag_size) {
        uint64_t tag;
        memcpy(&tag, at, sizeof tag);
        for (found = tags->cases; found < last && found->tag != (tag & mask);)
            found++;
        if (found == last || (size_t)(end - at) - tag_size < found->spool->layout.size)
            break;
        const char *record = at + tag_size;
        at = record + found->spool->layout.size;
        record_import(&found->spool->layout, &found->stencil, spool_extend(lua, found->spool), record);
    }
    *rest = at;
    return found < last;
}

/* spools.read_tagged(input, cases, order, pending): the bytes that it read past the last record. */
static int read_tagged(lua_State *lua) {
    Tags tags = {.big_endian = check_order(lua, 3)};
    size_t length = 0;
    const char *pending = luaL_optlstring(lua, 4, "", &length), *at = pending;
    read_tags(lua, 2, &tags);
    size_t capacity = length > PIECE_SIZE ? length : PIECE_SIZE;
    char *buffer = push_scratch(lua, 1, capacity + sizeof(uint64_t))->bytes;
    for (bool more = true; more;) {
        memmove(buffer, at, length);
        length += cursor_read(lua, 1, buffer + length, capacity - length);
        memset(buffer + length, 0, sizeof(uint64_t));
        at = buffer;
        more = deal_records(lua, &tags, &at, buffer + length) && length == capacity;
        length -= (size_t)(at - buffer);
    }
    lua_pushlstring(lua, at, length);
    return 1;
}

/* A field that the plan reads from emitted records. */
typedef struct {
    Node *node;
    Slot slot;
} Member;

typedef struct {
    Program *program;
    Member *packed;   /* those that the spool has */
    Node **described; /* those that the rule's function gives */
    size_t packed_count, described_count;
    SlotList by;
    Keys keys;
    Spool *descriptions; /* for each key, a value for each described member */
    Shortcuts shortcuts;
    bool direct; /* the shortcuts serve */
} Emission;

enum { ROUTE = 1, RECORDS, BY, DESCRIBE };

static bool is_listed(const SlotList *list, const Slot *slot) {
    for (size_t i = 0; i < list->count; i++)
        if (list->slots[i].offset == slot->offset)
            return true;
    return false;
}

/* Members are set from outside while a spool is emitted, and so are never worked out. */
static void claim_members(lua_State *lua, Emission *emission, const Layout *layout) {
    Program *program = emission->program;
    emission->packed = (Member *)push_scratch(lua, sizeof(Member), program->count)->bytes;
    emission->described = (Node **)push_scratch(lua, sizeof(Node *), program->count)->bytes;
    for (Node *node = program->nodes; node < program->nodes + program->count; node++, lua_pop(lua, 1)) {
        if (push_held(program, node) != LUA_TSTRING)
            continue;
        const Slot *slot = layout_find(layout, lua_tostring(lua, -1));
        if (slot)
            emission->packed[emission->packed_count++] = (Member){node, *slot};
        else
            emission->described[emission->described_count++] = node;
        if (slot && !is_listed(&emission->by, slot))
            shortcuts_vary(&emission->shortcuts, node, slot->type);
        node->round = UINT64_MAX;
        node->value = node_gives(node, value_null());
    }
}

static void release_members(const Emission *emission) {
    for (size_t i = 0; i < emission->packed_count; i++)
        emission->packed[i].node->round = 0;
    for (size_t i = 0; i < emission->described_count; i++)
        emission->described[i]->round = 0;
}

static void describe(lua_State *lua, const Emission *emission, const char *record) {
    luaL_checkstack(lua, MOST_SLOTS + LUA_MINSTACK, NULL);
    lua_pushvalue(lua, DESCRIBE);
    for (size_t i = 0; i < emission->by.count; i++) {
        Value value = slot_value(&emission->by.slots[i], record);
        push_value(lua, &value);
    }
    lua_call(lua, (int)emission->by.count, 1);
    luaL_argcheck(lua, lua_istable(lua, -1), DESCRIBE, "it must return a table of fields");
    for (size_t i = 0; i < emission->described_count; i++, lua_pop(lua, 1)) {
        push_held(emission->program, emission->described[i]);
        lua_rawget(lua, -2);
        Value value = to_value(lua, -1);
        *(Value *)spool_extend(lua, emission->descriptions) = value;
    }
    lua_pop(lua, 1);
}

static inline void set_packed(lua_State *lua, const Emission *emission, const char *record) {
    for (const Member *member = emission->packed; member < emission->packed + emission->packed_count;
         member++) {
        Value *value = &member->node->own;
        *value = slot_value(&member->slot, record);
        if (member->slot.type == SLOT_TEXT)
            value->text = script_need(lua, arena_copy(&script_of(lua)->scratch, value->text, value->length));
    }
}

/* Returns whether its key was new. What was worked out for that must stay in the scratch arena. */
static inline bool deliver_record(lua_State *lua, Worker *worker, Emission *emission, const char *record) {
    size_t known = emission->keys.keys->count, key = keys_number(&emission->keys, &emission->by, record);
    worker->emitting = true;
    if (key == known && emission->described_count)
        describe(lua, emission, record);
    for (size_t i = 0; i < emission->described_count; i++)
        emission->described[i]->value =
            (const Value *)emission->descriptions->bytes + key * emission->described_count + i;
    set_packed(lua, emission, record);
    emission->program->round++;
    if (emission->direct && key == known)
        shortcuts_learn(&emission->shortcuts);
    if (emission->direct)
        shortcuts_deliver(&emission->shortcuts, key);
    else
        deliver(worker, emission->program, emission->shortcuts.route);
    worker->emitting = false;
    return key == known;
}

static void deliver_all(lua_State *lua, Worker *worker, const Route *route, const Spool *spool) {
    Emission emission = {.program = &worker->plan->emitted, .shortcuts = shortcuts_new(worker, route)};
    Arena *scratch = &script_of(lua)->scratch;
    ArenaMark before = arena_mark(scratch);
    emission.by = layout_list(lua, &spool->layout, luaL_optstring(lua, BY, ""));
    emission.keys = keys_new(lua, &emission.by);
    emission.descriptions = push_scratch(lua, sizeof(Value), 0);
    claim_members(lua, &emission, &spool->layout);
    emission.direct = shortcuts_possible(&emission.shortcuts);
    for (size_t i = 0; i < spool->count;) {
        ArenaMark mark = arena_mark(scratch);
        for (size_t end = i + BATCH; i < end && i < spool->count; i++)
            if (deliver_record(lua, worker, &emission, spool_at(spool, i)))
                mark = arena_mark(scratch);
        flush_tables(worker);
        arena_rewind(scratch, mark);
        guard_tick(script_of(lua));
        worker_check(worker);
        worker_flush_if_full(worker);
    }
    release_members(&emission);
    arena_rewind(scratch, before);
}

static int describe_nothing(lua_State *lua) {
    lua_newtable(lua);
    return 1;
}

/* emit_spool(route, spool, by, describe) */
static int emit_spool(lua_State *lua) {
    Worker *worker = current_worker(lua, "emit");
    const Route *route = worker_route(worker, ROUTE);
    Spool *spool = check_spool(lua, RECORDS);
    if (!route->count) {
        worker->reading.tally.records += spool->count;
        return 0;
    }
    /* The rule's functions run meanwhile, so the records are put out of their reach. */
    lua_settop(lua, DESCRIBE);
    if (lua_isnil(lua, DESCRIBE)) {
        lua_pushcfunction(lua, describe_nothing);
        lua_replace(lua, DESCRIBE);
    }
    Spool *borrowed = push_scratch(lua, 1, 0);
    borrowed->layout = spool->layout;
    spool_swap(spool, borrowed);
    deliver_all(lua, worker, route, borrowed);
    spool_swap(spool, borrowed);
    return 0;
}

void bind_spooling(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"read_spool", read_array}, {"read_tagged", read_tagged}, {"emit_spool", emit_spool}, {NULL, NULL}};
    bind_spools(lua);
    luaL_setfuncs(lua, functions, 0);
}
