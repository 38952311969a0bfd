#include "engine/outlet.h"

#include "engine/host.h"
#include "script/bindings.h"
#include "script/spool.h"

#include <errno.h>

static const char OUTLET[] = "outlet";

enum { BATCH_SIZE = 64 * 1024 };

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

static void flush(lua_State *lua, Outlet *outlet) {
    size_t length = outlet->batch.length;
    outlet->batch.length = 0;
    outlet_write(lua, outlet, outlet->batch.bytes, length);
}

/* A spool's bytes, and a long text's, go out with no copy. */
static void gather(lua_State *lua, Outlet *outlet, int index) {
    size_t length = 0;
    const Spool *spool = lua_isuserdata(lua, index) ? check_spool(lua, index) : NULL;
    const char *bytes = spool ? spool->bytes : luaL_checklstring(lua, index, &length);
    length = spool ? spool->count * spool->layout.size : length;
    if (outlet->batch.length + length > BATCH_SIZE)
        flush(lua, outlet);
    if (length > BATCH_SIZE)
        outlet_write(lua, outlet, bytes, length);
    else if (length)
        buffer_add(&outlet->batch, bytes, length);
    if (outlet->batch.failed)
        script_no_memory(lua);
}

/* outlet:write(text): at once, after what a writer has gathered. */
static int write_text(lua_State *lua) {
    gather(lua, check_outlet(lua, 1), 2);
    flush(lua, check_outlet(lua, 1));
    return 0;
}

static int write_gathered(lua_State *lua) {
    for (int i = 1; i == 1 || (i <= lua_gettop(lua) && lua_toboolean(lua, i)); i++)
        gather(lua, lua_touserdata(lua, lua_upvalueindex(1)), i);
    return 0;
}

/* outlet:writer(): a function that takes texts and passes them on in large pieces. */
static int writer(lua_State *lua) {
    check_outlet(lua, 1)->batch.length = 0; /* what a writer that failed left behind */
    lua_settop(lua, 1);
    lua_pushcclosure(lua, write_gathered, 1);
    return 1;
}

static int close_outlet(lua_State *lua) {
    Outlet *outlet = check_outlet(lua, 1);
    buffer_free(&outlet->batch);
    *outlet = (Outlet){0};
    return 0;
}

void bind_outlet(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"write", write_text}, {"writer", writer}, {"close", close_outlet}, {NULL, NULL}};
    define_class(lua, OUTLET, methods);
    lua_pushcfunction(lua, file_outlet);
    lua_setfield(lua, -2, "file_outlet");
}
