/* Emitting all the records of a spool, with no Lua for each. */
#include "engine/shortcuts.h"
#include "script/bindings.h"
#include "script/guard.h"
#include "script/spool_keys.h"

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
    Spool *chains;       /* for each key, the first of its records in the batch */
    Shortcuts shortcuts;
    bool direct; /* the shortcuts serve */
} Emission;

/* Some records in a row, and the number of each one's key. */
typedef struct {
    const char *records;
    size_t record_size, count;
    uint32_t keys[KEYS_AT_ONCE];
} Batch;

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
            shortcuts_vary(&emission->shortcuts, node, slot);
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

/* Makes it the record that the program sees. */
static inline void set_record(lua_State *lua, Emission *emission, size_t key, const char *record) {
    for (size_t i = 0; i < emission->described_count; i++)
        emission->described[i]->value =
            (const Value *)emission->descriptions->bytes + key * emission->described_count + i;
    set_packed(lua, emission, record);
    emission->program->round++;
}

/* What this works out must stay in the scratch arena. */
static void learn_key(lua_State *lua, Emission *emission, size_t key, const char *record) {
    if (emission->described_count)
        describe(lua, emission, record);
    *(uint32_t *)spool_extend(lua, emission->chains) = 0;
    if (emission->direct) {
        set_record(lua, emission, key, record);
        shortcuts_learn(&emission->shortcuts);
    }
}

/* Positions count from 1 in a chain, so that 0 ends it. */
static void deliver_by_key(lua_State *lua, Emission *emission, const Batch *batch) {
    uint32_t *chains = (uint32_t *)emission->chains->bytes;
    uint32_t keys[KEYS_AT_ONCE], next[KEYS_AT_ONCE];
    size_t key_count = 0;
    for (size_t i = batch->count; i--;) {
        uint32_t *first = &chains[keys[key_count] = batch->keys[i]];
        key_count += !*first;
        next[i] = *first;
        *first = (uint32_t)i + 1;
    }
    while (key_count--) {
        const char *records[KEYS_AT_ONCE];
        size_t key = keys[key_count], count = 0;
        for (uint32_t at = chains[key]; at; at = next[at - 1])
            records[count++] = batch->records + (at - 1) * batch->record_size;
        chains[key] = 0;
        bool computes = shortcuts_add_plain(&emission->shortcuts, key, records, count);
        for (size_t i = 0; computes && i < count; i++) {
            set_record(lua, emission, key, records[i]);
            shortcuts_add_computed(&emission->shortcuts, key);
        }
    }
}

static void deliver_batch(lua_State *lua, Worker *worker, Emission *emission, const Batch *batch) {
    Arena *scratch = &script_of(lua)->scratch;
    worker->emitting = true;
    for (size_t i = 0; i < batch->count && emission->chains->count < emission->keys.keys->count; i++)
        if (batch->keys[i] == emission->chains->count)
            learn_key(lua, emission, batch->keys[i], batch->records + i * batch->record_size);
    ArenaMark mark = arena_mark(scratch);
    if (emission->direct)
        deliver_by_key(lua, emission, batch);
    for (size_t i = 0; !emission->direct && i < batch->count; i++) {
        set_record(lua, emission, batch->keys[i], batch->records + i * batch->record_size);
        deliver(worker, emission->program, emission->shortcuts.route);
    }
    worker->emitting = false;
    flush_tables(worker);
    arena_rewind(scratch, mark);
}

static void deliver_all(lua_State *lua, Worker *worker, const Route *route, const Spool *spool) {
    Emission emission = {.program = &worker->plan->emitted, .shortcuts = shortcuts_new(worker, route)};
    Arena *scratch = &script_of(lua)->scratch;
    ArenaMark before = arena_mark(scratch);
    emission.by = layout_list(lua, &spool->layout, luaL_optstring(lua, BY, ""));
    emission.keys = keys_new(lua, &emission.by);
    emission.descriptions = push_scratch(lua, sizeof(Value), 0);
    emission.chains = push_scratch(lua, sizeof(uint32_t), 0);
    claim_members(lua, &emission, &spool->layout);
    emission.direct = shortcuts_possible(&emission.shortcuts);
    Batch batch = {.record_size = spool->layout.size};
    for (size_t done = 0; done < spool->count; done += batch.count) {
        batch.records = spool_at(spool, done);
        batch.count = keys_number_many(&emission.keys, &emission.by, spool, done, batch.keys);
        deliver_batch(lua, worker, &emission, &batch);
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

void bind_emission(lua_State *lua) {
    lua_pushcfunction(lua, emit_spool);
    lua_setfield(lua, -2, "emit_spool");
}
