#include "script/bindings.h"

lua_Integer member_integer(lua_State *lua, int table, const char *name, lua_Integer otherwise) {
    lua_Integer integer = lua_getfield(lua, table, name) == LUA_TNUMBER ? lua_tointeger(lua, -1) : otherwise;
    lua_pop(lua, 1);
    return integer;
}

bool member_flag(lua_State *lua, int table, const char *name) {
    lua_getfield(lua, table, name);
    bool flag = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return flag;
}

const char *member_string(lua_State *lua, int table, const char *name) {
    const char *string = lua_getfield(lua, table, name) == LUA_TSTRING ? lua_tostring(lua, -1) : NULL;
    lua_pop(lua, 1);
    return string;
}

int member_option(lua_State *lua, int table, const char *name, const char *const *choices) {
    const char *chosen = member_string(lua, table, name);
    for (int i = 0; choices[i]; i++)
        if (!chosen || strcmp(choices[i], chosen) == 0)
            return i;
    return luaL_error(lua, "`%s` cannot be \"%s\"", name, chosen);
}

size_t member_list(lua_State *lua, int table, const char *name) {
    luaL_checkstack(lua, 8, NULL);
    return lua_getfield(lua, table, name) == LUA_TTABLE ? lua_rawlen(lua, -1) : 0;
}

void set_integer(lua_State *lua, const char *name, lua_Integer integer) {
    lua_pushinteger(lua, integer);
    lua_setfield(lua, -2, name);
}

void set_flag(lua_State *lua, const char *name, bool flag) {
    lua_pushboolean(lua, flag);
    lua_setfield(lua, -2, name);
}

void set_string(lua_State *lua, const char *name, const char *string) {
    lua_pushstring(lua, string);
    lua_setfield(lua, -2, name);
}

void set_text(lua_State *lua, const char *name, const char *text, size_t length) {
    lua_pushlstring(lua, text, length);
    lua_setfield(lua, -2, name);
}

void define_class(lua_State *lua, const char *name, const luaL_Reg *methods) {
    luaL_newmetatable(lua, name);
    lua_newtable(lua);
    luaL_setfuncs(lua, methods, 0);
    lua_getfield(lua, -1, "close");
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -4, "__gc");
    lua_setfield(lua, -3, "__close");
    lua_setfield(lua, -2, "__index");
    lua_pushstring(lua, name);
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 1);
}

void *new_object(lua_State *lua, const char *name, size_t size) {
    void *object = memset(lua_newuserdatauv(lua, size, 1), 0, size);
    luaL_setmetatable(lua, name);
    return object;
}
