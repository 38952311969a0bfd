#include "engine/program.h"

#include "script/bindings.h"

void *program_take(Program *program, size_t count, size_t size) {
    return memset(script_need(program->lua, arena_take(&program->memory, count * size)), 0, count * size);
}

/* Pops a node's number. */
static Node *pop_node(Program *program) {
    lua_Integer number = lua_tointeger(program->lua, -1);
    lua_pop(program->lua, 1);
    return number ? &program->nodes[number - 1] : NULL;
}

Node *program_member(Program *program, int index, const char *name) {
    lua_getfield(program->lua, index, name);
    return pop_node(program);
}

Node **program_list(Program *program, int index, const char *name, size_t *count) {
    *count = member_list(program->lua, index, name);
    Node **nodes = (Node **)program_take(program, *count, sizeof(Node *));
    for (size_t i = 0; i < *count; i++) {
        lua_rawgeti(program->lua, -1, (lua_Integer)i + 1);
        nodes[i] = pop_node(program);
    }
    lua_pop(program->lua, 1);
    return nodes;
}

static Value pop_constant(Program *program) {
    Value value = to_value(program->lua, -1);
    lua_pop(program->lua, 1);
    if (value_has_text(&value))
        value.text = script_need(program->lua, arena_copy(&program->memory, value.text, value.length));
    return value;
}

Operation find_operation(lua_State *lua, const char *name) {
    const NamedOperation *const lists[] = {FIELD_OPERATIONS, EXPRESSION_OPERATIONS, NULL};
    for (size_t i = 0; lists[i]; i++)
        for (const NamedOperation *entry = lists[i]; entry->name; entry++)
            if (strcmp(entry->name, name) == 0)
                return entry->operation;
    script_raise(lua, MOONSIFT_RULE, "there is no operation \"%s\"", name);
}

static void read_nulls(Program *program, Node *node, int spec) {
    node->null_count = member_list(program->lua, spec, "nulls");
    Value *nulls = program_take(program, node->null_count, sizeof *nulls);
    for (size_t i = 0; i < node->null_count; i++) {
        lua_rawgeti(program->lua, -1, (lua_Integer)i + 1);
        nulls[i] = pop_constant(program);
        node->null_lengths |= (uint64_t)1 << (nulls[i].length & 63);
    }
    node->nulls = nulls;
}

static void build_node(Program *program, Node *node, int spec) {
    lua_State *lua = program->lua;
    size_t count;
    node->operation = find_operation(lua, member_string(lua, spec, "op"));
    node->inputs = program_list(program, spec, "inputs", &count);
    node->input_count = (int)count;
    node->number = (int)member_integer(lua, spec, "number", 0);
    node->label = member_string(lua, spec, "label");
    lua_getfield(lua, spec, "constant");
    node->constant = pop_constant(program);
    read_nulls(program, node, spec);
    if (lua_getfield(lua, spec, "splitter") != LUA_TNIL)
        node->splitter = check_splitter(lua, -1);
    if (lua_getfield(lua, spec, "type") != LUA_TNIL)
        node->type = check_type(lua, -1);
    lua_getfield(lua, spec, "held");
    node->held = luaL_ref(lua, LUA_REGISTRYINDEX);
    if (member_flag(lua, spec, "pure")) {
        TableShape shape = {.key_count = count, .accumulator_count = 1, .kinds = {ACCUMULATE_MAX}};
        node->memo = script_need(lua, table_new(&shape, (uintptr_t)node));
    }
    /* A constant, or a field of the pattern that matched, never needs working out. */
    if (member_flag(lua, spec, "settled")) {
        node->round = UINT64_MAX;
        node->value = count ? &node->inputs[0]->splitter->fields[node->number] : &node->constant;
    }
}

void program_build(Program *program, lua_State *lua, int index) {
    index = lua_absindex(lua, index);
    program->lua = lua;
    program->round = 1;
    program->nodes = program_take(program, lua_rawlen(lua, index), sizeof *program->nodes);
    program->count = lua_rawlen(lua, index);
    for (size_t i = 0; i < program->count; i++) {
        int top = lua_gettop(lua);
        lua_rawgeti(lua, index, (lua_Integer)i + 1);
        build_node(program, &program->nodes[i], top + 1);
        lua_settop(lua, top);
    }
}

void program_free(Program *program) {
    for (size_t i = 0; i < program->count; i++) {
        Node *node = &program->nodes[i];
        table_free(node->memo);
        if (node->held)
            luaL_unref(program->lua, LUA_REGISTRYINDEX, node->held);
    }
    arena_free(&program->memory);
    *program = (Program){};
}
