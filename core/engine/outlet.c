#include "engine/outlet.h"

#include "engine/host.h"
#include "script/bindings.h"
#include "script/spool.h"

#include <errno.h>

static const char OUTLET[] = "outlet";

void push_outlet(lua_State *lua, moonsift_writer write, void *context) {
    *(Outlet *)new_object(lua, OUTLET, sizeof(Outlet)) = (Outlet){.write = write, .context = context};
}

Outlet *check_outlet(lua_State *lua, int index) {
    return luaL_checkudata(lua, index, OUTLET);
}

/* 0, or why not. */
static int pass_on(lua_State *lua, const Outlet *outlet, const char *bytes, size_t length) {
    if (outlet->takes_records)
        return !host_give_records(lua, bytes, length);
    if (!outlet->write)
        return 0;
    if (outlet->path)
        return outlet->write(outlet->context, bytes, length);
    host_enter(instance_of(lua));
    int refusal = outlet->write(outlet->context, bytes, length);
    host_leave(instance_of(lua));
    return refusal;
}

void outlet_write(lua_State *lua, const Outlet *outlet, const char *bytes, size_t length) {
    int error = length ? pass_on(lua, outlet, bytes, length) : 0;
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
    size_t length = 0;
    const Spool *spool = lua_isuserdata(lua, 2) ? check_spool(lua, 2) : NULL;
    const char *bytes = spool ? spool->bytes : luaL_checklstring(lua, 2, &length);
    outlet_write(lua, check_outlet(lua, 1), bytes, spool ? spool->count * spool->layout.size : length);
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
