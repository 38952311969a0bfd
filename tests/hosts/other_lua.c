/* A host with a Lua of its own, and with names that the library also uses inside. */
#include <lauxlib.h>
#include <lualib.h>
#include <moonsift.h>
#include <stdlib.h>

void table_new(void) {
    abort();
}

void buffer_free(void) {
    abort();
}

static int evaluate(lua_State *lua) {
    moonsift *sift = moonsift_open(0);
    moonsift_value value;
    if (moonsift_add_input(sift, lua_tostring(lua, 1)) || moonsift_run(sift, NULL) ||
        moonsift_eval(sift, lua_tostring(lua, 2), &value))
        abort();
    lua_pushstring(lua, value.text);
    moonsift_close(sift);
    return 1;
}

int main(int argc, char **argv) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    lua_register(lua, "evaluate", evaluate);
    int status = argc != 2 || luaL_dostring(lua, argv[1]);
    lua_close(lua);
    return status;
}
