#include "engine/plan.h"

#include "script/bindings.h"

static const char PLAN[] = "plan";

Plan *check_plan(lua_State *lua, int index) {
    return luaL_checkudata(lua, index, PLAN);
}

/* The strings stay in the description, which the plan holds on to. */
static Value *read_strings(Program *program, int spec, const char *name, size_t *count) {
    lua_State *lua = program->lua;
    *count = member_list(lua, spec, name);
    Value *strings = program_take(program, *count, sizeof *strings);
    for (size_t i = 0; i < *count; i++) {
        size_t length;
        lua_rawgeti(lua, -1, (lua_Integer)i + 1);
        const char *text = luaL_checklstring(lua, -1, &length);
        strings[i] = value_text(text, length);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
    return strings;
}

/* Reads each table in a list into an array. */
static void *read_each(Program *program, int spec, const char *name, size_t *count, size_t size,
                       void (*read)(Program *, int, void *)) {
    lua_State *lua = program->lua;
    *count = member_list(lua, spec, name);
    int list = lua_gettop(lua);
    char *items = program_take(program, *count, size);
    for (size_t i = 0; i < *count; i++) {
        lua_rawgeti(lua, list, (lua_Integer)i + 1);
        read(program, list + 1, items + i * size);
        lua_settop(lua, list);
    }
    lua_pop(lua, 1);
    return items;
}

static void read_sink(Program *program, int spec, void *item) {
    Sink *sink = item;
    size_t piece_count;
    sink->table = (int)member_integer(program->lua, spec, "table", 0) - 1;
    sink->filter = program_member(program, spec, "filter");
    sink->most_rows = (size_t)member_integer(program->lua, spec, "most_rows", LUA_MAXINTEGER);
    sink->time = program_member(program, spec, "time");
    sink->keys = program_list(program, spec, "keys", &sink->key_count);
    sink->key_values = program_take(program, sink->key_count, sizeof(Value));
    sink->arguments = program_list(program, spec, "arguments", &sink->argument_count);
    sink->pieces = read_strings(program, spec, "pieces", &piece_count);
    sink->style = (CellStyle)member_option(program->lua, spec, "style", CELL_STYLES);
    if (sink->table < 0 && piece_count != sink->key_count + 1)
        script_raise(program->lua, MOONSIFT_RULE,
                     "an output's `pieces` must give one more text than there are columns");
}

static void read_route(Program *program, int spec, void *item) {
    Route *route = item;
    route->sinks = read_each(program, spec, "sinks", &route->count, sizeof(Sink), read_sink);
}

static void read_rule(Program *program, int spec, void *item) {
    Rule *rule = item;
    rule->match = program_member(program, spec, "match");
    rule->condition = program_member(program, spec, "condition");
    rule->action = program_member(program, spec, "action");
    rule->yields = member_flag(program->lua, spec, "yields");
    rule->latest = member_flag(program->lua, spec, "latest") && rule->match->splitter;
    rule->literal_suffices = member_flag(program->lua, spec, "literal_suffices");
    read_route(program, spec, &rule->route);
}

static void read_splitter(Program *program, int spec, void *item) {
    *(Splitter **)item = check_splitter(program->lua, spec);
}

static void read_index(Program *program, int spec, void *item) {
    *(size_t *)item = (size_t)lua_tointeger(program->lua, spec) - 1;
}

static void read_framing(Program *program, int spec, Framing *framing) {
    lua_State *lua = program->lua;
    PatternList *starts = &framing->starts, *ends = &framing->ends;
    starts->splitters =
        (Splitter **)read_each(program, spec, "starts", &starts->count, sizeof(Splitter *), read_splitter);
    ends->splitters =
        (Splitter **)read_each(program, spec, "ends", &ends->count, sizeof(Splitter *), read_splitter);
    if (lua_getfield(lua, spec, "rows") != LUA_TNIL)
        framing->rows = check_delimited_style(lua, lua_gettop(lua));
    lua_pop(lua, 1);
    framing->plain_text = member_flag(lua, spec, "plain_text");
    framing->wide = script_of(lua)->wide;
    framing->scratch = &script_of(lua)->scratch;
}

static void read_literals(Plan *plan, int spec) {
    Program *program = &plan->frames;
    lua_State *lua = program->lua;
    size_t count;
    const Value *literals = read_strings(program, spec, "literals", &count);
    if (!count)
        return;
    plan->literal_rules =
        read_each(program, spec, "literal_rules", &plan->literal_count, sizeof(size_t), read_index);
    plan->unfiltered_rules =
        read_each(program, spec, "unfiltered_rules", &plan->unfiltered_count, sizeof(size_t), read_index);
    plan->search = program_take(program, 1, sizeof *plan->search);
    plan->literals_found = program_take(program, count / 64 + 1, sizeof(uint64_t));
    lua_getfield(lua, spec, "sample");
    Value sample = check_text(lua, -1);
    VectorWidth width = script_of(lua)->wide ? vector_width() : WIDTH_PORTABLE;
    plan->literals = script_need(lua, literals_new(literals, count, &sample, width));
}

static void prepare_batches(Plan *plan) {
    lua_State *lua = plan->frames.lua;
    const Node *match = plan->rule_count ? plan->rules[0].match : NULL;
    if (!match || match->operation != find_operation(lua, "split") || !match->splitter->split_many)
        return;
    /* Batches are of frames of one line, whose text is their head. */
    Operation subject = match->inputs[0]->operation;
    if (subject == find_operation(lua, "head") || subject == find_operation(lua, "text"))
        plan->split_ahead = program_take(&plan->frames, SPLIT_BATCH * match->splitter->count, sizeof(Value));
}

/* plan(description) */
static int new_plan(lua_State *lua) {
    Script *script = script_of(lua);
    ArenaMark mark = arena_mark(&script->scratch);
    Plan *plan = new_object(lua, PLAN, sizeof *plan);
    lua_pushvalue(lua, 1);
    lua_setiuservalue(lua, 2, 1);
    lua_getfield(lua, 1, "frames");
    program_build(&plan->frames, lua, -1);
    lua_getfield(lua, 1, "emitted");
    program_build(&plan->emitted, lua, -1);
    plan->rules = read_each(&plan->frames, 1, "rules", &plan->rule_count, sizeof(Rule), read_rule);
    plan->emit_routes = read_each(&plan->emitted, 1, "emits", &plan->emit_count, sizeof(Route), read_route);
    plan->every_line = member_flag(lua, 1, "every_line");
    plan->unmatched = member_string(lua, 1, "unmatched");
    plan->in_order = member_flag(lua, 1, "in_order");
    plan->time_layout = member_string(lua, 1, "time_layout");
    read_framing(&plan->frames, 1, &plan->framing);
    read_literals(plan, 1);
    prepare_batches(plan);
    arena_rewind(&script->scratch, mark);
    lua_settop(lua, 2);
    return 1;
}

/* plan:lines(): how many lines each pattern took. */
static int lines(lua_State *lua) {
    const Plan *plan = check_plan(lua, 1);
    lua_newtable(lua);
    for (size_t i = 0; i < plan->rule_count; i++) {
        lua_pushinteger(lua, (lua_Integer)plan->rules[i].lines);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int close_plan(lua_State *lua) {
    Plan *plan = check_plan(lua, 1);
    program_free(&plan->frames);
    program_free(&plan->emitted);
    literals_free(plan->literals);
    *plan = (Plan){};
    return 0;
}

void bind_plan(lua_State *lua) {
    static const luaL_Reg methods[] = {{"lines", lines}, {"close", close_plan}, {NULL, NULL}};
    define_class(lua, PLAN, methods);
    lua_pushcfunction(lua, new_plan);
    lua_setfield(lua, -2, "plan");
}
