/* Lua functions as the library's callbacks. No error may pass through the library, so each runs protected. */
#include "module.h"

void push_value(lua_State *lua, const moonsift_value *value) {
    switch (value->type) {
    case MOONSIFT_NULL: lua_pushnil(lua); break;
    case MOONSIFT_BOOL: lua_pushboolean(lua, (int)value->integer); break;
    case MOONSIFT_INT: lua_pushinteger(lua, value->integer); break;
    case MOONSIFT_FLOAT: lua_pushnumber(lua, value->number); break;
    default: lua_pushlstring(lua, value->text, value->length);
    }
}

static moonsift_value check_result(lua_State *lua) {
    moonsift_value value = {.type = MOONSIFT_NULL};
    if (lua_isboolean(lua, -1))
        return (moonsift_value){.type = MOONSIFT_BOOL, .integer = lua_toboolean(lua, -1)};
    if (lua_isinteger(lua, -1))
        return (moonsift_value){.type = MOONSIFT_INT, .integer = lua_tointeger(lua, -1)};
    if (lua_type(lua, -1) == LUA_TNUMBER)
        return (moonsift_value){.type = MOONSIFT_FLOAT, .number = lua_tonumber(lua, -1)};
    if (lua_isnil(lua, -1))
        return value;
    if (!(value.text = lua_tolstring(lua, -1, &value.length)))
        luaL_error(lua, "a function for moonsift cannot return a %s", luaL_typename(lua, -1));
    value.type = MOONSIFT_TEXT;
    return value;
}

/* The instance's table of callbacks lies at the bottom of their thread's stack. It has each Callback by its
 * key, and each function by its Callback's address. */
Callback *keep_callback(lua_State *lua, Instance *instance, const char *key, int index) {
    if (!lua_isnoneornil(lua, index))
        luaL_checktype(lua, index, LUA_TFUNCTION);
    lua_settop(lua, index);
    lua_pushvalue(instance->thread, 1);
    lua_xmove(instance->thread, lua, 1);
    if (lua_getfield(lua, index + 1, key) == LUA_TNIL) {
        *(Callback *)lua_newuserdatauv(lua, sizeof(Callback), 0) = (Callback){instance};
        lua_pushvalue(lua, -1);
        lua_setfield(lua, index + 1, key);
    }
    Callback *callback = lua_touserdata(lua, -1);
    lua_pushvalue(lua, index);
    lua_rawsetp(lua, index + 1, callback);
    lua_settop(lua, index);
    return lua_isnil(lua, index) ? NULL : callback;
}

typedef struct {
    moonsift_call *call;
    size_t count;
    const char *const *names;
    const moonsift_value *values;
} Arguments;

/* Gets the Lua function and its Arguments. With names, they go in one table. */
static int apply(lua_State *lua) {
    const Arguments *arguments = lua_touserdata(lua, 2);
    lua_settop(lua, 1);
    if (arguments->names)
        lua_createtable(lua, 0, (int)arguments->count);
    for (size_t i = 0; i < arguments->count; i++) {
        luaL_checkstack(lua, 2, NULL);
        push_value(lua, &arguments->values[i]);
        if (arguments->names)
            lua_setfield(lua, 2, arguments->names[i]);
    }
    lua_call(lua, lua_gettop(lua) - 1, 1);
    if (arguments->call) {
        moonsift_value result = check_result(lua);
        moonsift_return(arguments->call, &result);
    }
    return 0;
}

/* An error ends the library's call even if a rule catches it, and is raised again from there. */
static int invoke(Callback *callback, Arguments arguments) {
    Instance *instance = callback->instance;
    lua_State *lua = instance->thread;
    pthread_mutex_lock(&instance->lock);
    if (lua_gettop(lua) == 1) {
        lua_pushcfunction(lua, apply);
        lua_rawgetp(lua, 1, callback);
        lua_pushlightuserdata(lua, &arguments);
        lua_pcall(lua, 2, 0, 0);
    }
    bool failed = lua_gettop(lua) > 1;
    pthread_mutex_unlock(&instance->lock);
    if (failed)
        moonsift_interrupt(instance->sift);
    return failed;
}

int call_function(void *callback, moonsift_call *call, size_t count, const moonsift_value *arguments) {
    return invoke(callback, (Arguments){.call = call, .count = count, .values = arguments});
}

int call_record_reader(void *callback, size_t count, const char *const *names, const moonsift_value *values) {
    static const char *const none[] = {NULL};
    return invoke(callback, (Arguments){.count = count, .names = count ? names : none, .values = values});
}

void call_progress(void *callback, uint64_t done, uint64_t total) {
    moonsift_value values[] = {{.type = MOONSIFT_INT, .integer = (int64_t)done},
                               {.type = total ? MOONSIFT_INT : MOONSIFT_NULL, .integer = (int64_t)total}};
    invoke(callback, (Arguments){.count = 2, .values = values});
}

int call_writer(void *callback, const char *bytes, size_t length) {
    moonsift_value text = {.type = MOONSIFT_TEXT, .text = bytes, .length = length};
    return invoke(callback, (Arguments){.count = 1, .values = &text});
}
