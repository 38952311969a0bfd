#include "module.h"

#include <string.h>

static const char INSTANCE[] = "moonsift", FAILURE[] = "moonsift failure";

static Instance *check_instance(lua_State *lua) {
    Instance *instance = luaL_checkudata(lua, 1, INSTANCE);
    luaL_argcheck(lua, instance->sift, 1, "the instance is closed");
    luaL_argcheck(lua, !instance->busy, 1, "a callback cannot use its own instance");
    return instance;
}

static const char *check_text(lua_State *lua, int index) {
    size_t length;
    const char *text = luaL_checklstring(lua, index, &length);
    luaL_argcheck(lua, strlen(text) == length, index, "it holds a zero byte");
    return text;
}

static const char *optional_text(lua_State *lua, int index) {
    return lua_isnoneornil(lua, index) ? NULL : check_text(lua, index);
}

/* Lends the instance to a call that may run callbacks. `settle` takes it back. */
static moonsift *occupy(Instance *instance) {
    instance->busy = true;
    return instance->sift;
}

/* Raises a callback's error or the call's failure. Otherwise returns the code. */
static int settle(lua_State *lua, Instance *instance, int code) {
    instance->busy = false;
    if (lua_gettop(instance->thread) > 1) {
        lua_xmove(instance->thread, lua, 1);
        lua_error(lua);
    }
    if (code > MOONSIFT_INCOMPLETE) {
        lua_createtable(lua, 0, 2);
        lua_pushinteger(lua, code);
        lua_setfield(lua, -2, "code");
        lua_pushstring(lua, moonsift_error(instance->sift));
        lua_setfield(lua, -2, "message");
        luaL_setmetatable(lua, FAILURE);
        lua_error(lua);
    }
    return code;
}

/* The results of a method that keeps a report: true, or false, why, and the code. */
static int push_outcome(lua_State *lua, Instance *instance, int code) {
    lua_pushboolean(lua, settle(lua, instance, code) == MOONSIFT_OK);
    if (code == MOONSIFT_OK)
        return 1;
    lua_pushstring(lua, moonsift_error(instance->sift));
    lua_pushinteger(lua, code);
    return 3;
}

static int push_answer(lua_State *lua, Instance *instance, int code, const moonsift_value *value) {
    settle(lua, instance, code);
    push_value(lua, value);
    if (value->estimated)
        lua_pushboolean(lua, true);
    return value->estimated ? 2 : 1;
}

static void add_option_value(lua_State *lua, Instance *instance, const char *name, int index) {
    luaL_tolstring(lua, index, NULL);
    settle(lua, instance, moonsift_set(instance->sift, name, check_text(lua, -1)));
    lua_pop(lua, 1);
}

/* The value is on top of the stack: nil, a list of values, or one. It replaces any before it. */
static void set_option(lua_State *lua, Instance *instance, const char *name) {
    settle(lua, instance, moonsift_set(instance->sift, name, NULL));
    if (!lua_istable(lua, -1) && !lua_isnil(lua, -1))
        add_option_value(lua, instance, name, -1);
    for (lua_Integer i = 1; lua_istable(lua, -1) && i <= luaL_len(lua, -1); i++) {
        lua_geti(lua, -1, i);
        add_option_value(lua, instance, name, -1);
        lua_pop(lua, 1);
    }
}

/* sift:set(name, value) or sift:set{name = value, ...} */
static int set(lua_State *lua) {
    Instance *instance = check_instance(lua);
    lua_settop(lua, 3);
    if (!lua_istable(lua, 2)) {
        set_option(lua, instance, check_text(lua, 2));
        return 0;
    }
    /* Rules come first, since they may declare the other options. */
    if (lua_getfield(lua, 2, "rules") != LUA_TNIL)
        set_option(lua, instance, "rules");
    for (lua_pushnil(lua); lua_next(lua, 2); lua_pop(lua, 1)) {
        luaL_argcheck(lua, lua_type(lua, -2) == LUA_TSTRING, 2, "an option's name must be a string");
        set_option(lua, instance, check_text(lua, -2));
    }
    return 0;
}

static int load_rules(lua_State *lua) {
    Instance *instance = check_instance(lua);
    const char *path = check_text(lua, 2);
    return settle(lua, instance, moonsift_load_rules(occupy(instance), path));
}

static int load_rule(lua_State *lua) {
    Instance *instance = check_instance(lua);
    const char *name = check_text(lua, 2), *source = check_text(lua, 3);
    return settle(lua, instance, moonsift_load_rule(occupy(instance), name, source));
}

static int define(lua_State *lua) {
    Instance *instance = check_instance(lua);
    const char *name = check_text(lua, 2);
    luaL_checktype(lua, 3, LUA_TFUNCTION);
    Callback *callback = keep_callback(lua, instance, name, 3);
    return settle(lua, instance, moonsift_define(instance->sift, name, call_function, callback));
}

static int on_record(lua_State *lua) {
    Instance *instance = check_instance(lua);
    Callback *callback = keep_callback(lua, instance, "(record)", 2);
    return settle(lua, instance,
                  moonsift_on_record(instance->sift, callback ? call_record_reader : NULL, callback));
}

static int on_progress(lua_State *lua) {
    Instance *instance = check_instance(lua);
    Callback *callback = keep_callback(lua, instance, "(progress)", 2);
    return settle(lua, instance,
                  moonsift_on_progress(instance->sift, callback ? call_progress : NULL, callback));
}

static void add_inputs(lua_State *lua, Instance *instance, int first) {
    for (int i = first; i <= lua_gettop(lua); i++)
        check_text(lua, i);
    for (int i = first; i <= lua_gettop(lua); i++)
        settle(lua, instance, moonsift_add_input(instance->sift, lua_tostring(lua, i)));
}

/* sift:run(report, path...) */
static int run(lua_State *lua) {
    Instance *instance = check_instance(lua);
    const char *report = optional_text(lua, 2);
    add_inputs(lua, instance, 3);
    return push_outcome(lua, instance, moonsift_run(occupy(instance), report));
}

/* sift:begin(report, name, path...) */
static int begin(lua_State *lua) {
    Instance *instance = check_instance(lua);
    const char *report = optional_text(lua, 2), *name = check_text(lua, 3);
    add_inputs(lua, instance, 4);
    return settle(lua, instance, moonsift_begin(occupy(instance), report, name));
}

static int push(lua_State *lua) {
    Instance *instance = check_instance(lua);
    size_t length;
    const char *bytes = luaL_checklstring(lua, 2, &length);
    return settle(lua, instance, moonsift_push(occupy(instance), bytes, length));
}

static int peek(lua_State *lua) {
    Instance *instance = check_instance(lua);
    return push_outcome(lua, instance, moonsift_peek(occupy(instance)));
}

static int finish(lua_State *lua) {
    Instance *instance = check_instance(lua);
    return push_outcome(lua, instance, moonsift_end(occupy(instance)));
}

static int fact(lua_State *lua) {
    Instance *instance = check_instance(lua);
    moonsift_value value;
    return push_answer(lua, instance, moonsift_fact(instance->sift, check_text(lua, 2), &value), &value);
}

static int eval(lua_State *lua) {
    Instance *instance = check_instance(lua);
    const char *source = check_text(lua, 2);
    moonsift_value value;
    return push_answer(lua, instance, moonsift_eval(occupy(instance), source, &value), &value);
}

static moonsift_value cell(lua_State *lua, Instance *instance, const char *table, size_t row,
                           const char *column) {
    moonsift_value value;
    settle(lua, instance, moonsift_cell(instance->sift, table, row, column, &value));
    return value;
}

static size_t count_rows(lua_State *lua, Instance *instance, const char *table) {
    size_t count;
    settle(lua, instance, moonsift_rows(instance->sift, table, &count));
    return count;
}

static void push_column_names(lua_State *lua, Instance *instance, const char *table) {
    moonsift_value main;
    settle(lua, instance, moonsift_fact(instance->sift, "_main", &main));
    lua_newtable(lua);
    for (size_t i = 0, count = count_rows(lua, instance, "_columns"); i < count; i++) {
        if (strcmp(cell(lua, instance, "_columns", i, "table").text, table ? table : main.text) == 0) {
            lua_pushstring(lua, cell(lua, instance, "_columns", i, "name").text);
            lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
        }
    }
}

/* In the row on top of the stack. */
static void mark_estimate(lua_State *lua, const char *column) {
    luaL_getsubtable(lua, -1, "_estimated");
    lua_pushboolean(lua, true);
    lua_setfield(lua, -2, column);
    lua_pop(lua, 1);
}

/* sift:rows(table): a list of rows, with `columns` for their names in order. */
static int rows(lua_State *lua) {
    Instance *instance = check_instance(lua);
    const char *table = optional_text(lua, 2);
    size_t count = count_rows(lua, instance, table);
    lua_settop(lua, 2);
    push_column_names(lua, instance, table);
    lua_newtable(lua);
    for (size_t row = 0; row < count; row++) {
        lua_newtable(lua);
        for (lua_Integer i = 1; i <= (lua_Integer)lua_rawlen(lua, 3); i++) {
            lua_rawgeti(lua, 3, i);
            const char *column = lua_tostring(lua, -1);
            lua_pop(lua, 1);
            moonsift_value value = cell(lua, instance, table, row, column);
            push_value(lua, &value);
            lua_setfield(lua, -2, column);
            if (value.estimated)
                mark_estimate(lua, column);
        }
        lua_rawseti(lua, -2, (lua_Integer)row + 1);
    }
    lua_pushvalue(lua, 3);
    lua_setfield(lua, -2, "columns");
    return 1;
}

static int gather_piece(lua_State *lua) {
    lua_rawseti(lua, lua_upvalueindex(1), (lua_Integer)lua_rawlen(lua, lua_upvalueindex(1)) + 1);
    return 0;
}

/* sift:render(output, write): with no function to write with, returns the text. */
static int render(lua_State *lua) {
    Instance *instance = check_instance(lua);
    const char *output = optional_text(lua, 2);
    bool gathers = lua_isnoneornil(lua, 3);
    lua_settop(lua, 3);
    lua_newtable(lua);
    lua_pushvalue(lua, gathers ? 4 : 3);
    if (gathers)
        lua_pushcclosure(lua, gather_piece, 1);
    Callback *callback = keep_callback(lua, instance, "(writer)", 5);
    settle(lua, instance, moonsift_render(occupy(instance), output, call_writer, callback));
    lua_settop(lua, 4);
    keep_callback(lua, instance, "(writer)", 5);
    luaL_Buffer text;
    luaL_buffinit(lua, &text);
    for (lua_Integer i = 1; i <= (lua_Integer)lua_rawlen(lua, 4); i++) {
        lua_rawgeti(lua, 4, i);
        luaL_addvalue(&text);
    }
    luaL_pushresult(&text);
    return gathers;
}

static int close_instance(lua_State *lua) {
    if (!((Instance *)luaL_checkudata(lua, 1, INSTANCE))->sift)
        return 0;
    Instance *instance = check_instance(lua);
    moonsift_close(instance->sift);
    instance->sift = NULL;
    pthread_mutex_destroy(&instance->lock);
    return 0;
}

/* moonsift.open(options, flags) */
static int open_instance(lua_State *lua) {
    unsigned flags = (unsigned)luaL_optinteger(lua, 2, 0);
    if (!lua_isnoneornil(lua, 1))
        luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 1);
    Instance *instance = lua_newuserdatauv(lua, sizeof *instance, 1);
    *instance = (Instance){.thread = lua_newthread(lua)};
    lua_setiuservalue(lua, -2, 1);
    lua_newtable(lua);
    lua_xmove(lua, instance->thread, 1);
    luaL_setmetatable(lua, INSTANCE);
    if (!(instance->sift = moonsift_open(flags)))
        return luaL_error(lua, "cannot open moonsift: an unknown flag, or no memory");
    pthread_mutex_init(&instance->lock, NULL);
    lua_insert(lua, 1);
    if (lua_istable(lua, 2))
        set(lua);
    lua_settop(lua, 1);
    return 1;
}

static int describe_failure(lua_State *lua) {
    lua_getfield(lua, 1, "message");
    return 1;
}

static void set_constants(lua_State *lua) {
#define CONSTANT(name)         \
    {                          \
        #name, MOONSIFT_##name \
    }
    static const struct {
        const char *name;
        int value;
    } constants[] = {CONSTANT(CHECK_FAILED), CONSTANT(INCOMPLETE),   CONSTANT(USAGE),
                     CONSTANT(RULE),         CONSTANT(INPUT),        CONSTANT(OUTPUT),
                     CONSTANT(LIMIT),        CONSTANT(NO_MEMORY),    CONSTANT(INTERRUPTED),
                     CONSTANT(NO_THREADS),   CONSTANT(NO_SITE_RULES)};
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
        lua_pushinteger(lua, constants[i].value);
        lua_setfield(lua, -2, constants[i].name);
    }
    lua_pushstring(lua, moonsift_version());
    lua_setfield(lua, -2, "version");
}

MOONSIFT_API int luaopen_moonsift(lua_State *lua) {
    static const luaL_Reg methods[] = {{"set", set},
                                       {"load_rules", load_rules},
                                       {"load_rule", load_rule},
                                       {"define", define},
                                       {"on_record", on_record},
                                       {"on_progress", on_progress},
                                       {"run", run},
                                       {"begin", begin},
                                       {"push", push},
                                       {"peek", peek},
                                       {"finish", finish},
                                       {"fact", fact},
                                       {"rows", rows},
                                       {"render", render},
                                       {"eval", eval},
                                       {"close", close_instance},
                                       {NULL, NULL}};
    static const luaL_Reg events[] = {{"__gc", close_instance}, {"__close", close_instance}, {NULL, NULL}};
    static const luaL_Reg functions[] = {{"open", open_instance}, {NULL, NULL}};
    luaL_newmetatable(lua, INSTANCE);
    luaL_setfuncs(lua, events, 0);
    luaL_newlib(lua, methods);
    lua_setfield(lua, -2, "__index");
    luaL_newmetatable(lua, FAILURE);
    lua_pushcfunction(lua, describe_failure);
    lua_setfield(lua, -2, "__tostring");
    luaL_newlib(lua, functions);
    set_constants(lua);
    return 1;
}
