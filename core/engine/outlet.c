#include "engine/outlet.h"

#include "script/bindings.h"
#include "script/guard.h"

#include <errno.h>

static const char OUTLET[] = "outlet";

void push_outlet(lua_State *lua, moonsift_writer write, void *context) {
    *(Outlet *)new_object(lua, OUTLET, sizeof(Outlet)) = (Outlet){write, context, NULL};
}

Outlet *check_outlet(lua_State *lua, int index) {
    return luaL_checkudata(lua, index, OUTLET);
}

void outlet_write(lua_State *lua, const Outlet *outlet, const char *bytes, size_t length) {
    int error = length && outlet->write ? outlet->write(outlet->context, bytes, length) : 0;
    char reason[128];
    guard_tick(script_of(lua));
    if (error && outlet->path)
        script_raise(lua, MOONSIFT_OUTPUT, "cannot write %s: %s", outlet->path,
                     strerror_r(error, reason, sizeof reason));
    if (error)
        script_raise(lua, MOONSIFT_OUTPUT, "the output was not taken");
}

static int write_file(void *replacement, const char *bytes, size_t length) {
    return replace_write(replacement, bytes, length) ? 0 : errno;
}

/* file_outlet(replacement, path): to be closed before the replacement is. */
static int file_outlet(lua_State *lua) {
    push_outlet(lua, write_file, check_replacement(lua, 1));
    check_outlet(lua, -1)->path = luaL_checkstring(lua, 2);
    lua_pushvalue(lua, 2);
    lua_setiuservalue(lua, -2, 1);
    return 1;
}

static int write_text(lua_State *lua) {
    size_t length;
    const char *bytes = luaL_checklstring(lua, 2, &length);
    outlet_write(lua, check_outlet(lua, 1), bytes, length);
    return 0;
}

static int close_outlet(lua_State *lua) {
    *check_outlet(lua, 1) = (Outlet){0};
    return 0;
}

void bind_outlet(lua_State *lua) {
    static const luaL_Reg methods[] = {{"write", write_text}, {"close", close_outlet}, {NULL, NULL}};
    define_class(lua, OUTLET, methods);
    lua_pushcfunction(lua, file_outlet);
    lua_setfield(lua, -2, "file_outlet");
}
