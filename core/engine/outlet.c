#include "engine/outlet.h"

#include "engine/host.h"
#include "script/bindings.h"
#include "script/spool.h"

#include <errno.h>
#include <stdlib.h>

static const char OUTLET[] = "outlet";

enum { BATCH_SIZE = 64 * 1024, WORTH_A_THREAD = 1 << 20 };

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
    if (outlet->courier) {
        char *copy = script_need(lua, malloc(length));
        return courier_send(outlet->courier, memcpy(copy, bytes, length), length);
    }
    if (outlet->path)
        return outlet->write(outlet->context, bytes, length);
    host_enter(instance_of(lua));
    int refusal = outlet->write(outlet->context, bytes, length);
    host_leave(instance_of(lua));
    return refusal;
}

static void check_taken(lua_State *lua, const Outlet *outlet, int error) {
    char reason[128];
    guard_tick(script_of(lua));
    if (error && outlet->path)
        script_raise(lua, MOONSIFT_OUTPUT, "cannot write %s: %s", outlet->path,
                     strerror_r(error, reason, sizeof reason));
    if (error)
        script_raise(lua, MOONSIFT_OUTPUT, "the output was not taken");
}

void outlet_write(lua_State *lua, const Outlet *outlet, const char *bytes, size_t length) {
    check_taken(lua, outlet, length ? pass_on(lua, outlet, bytes, length) : 0);
}

static int write_file(void *replacement, const char *bytes, size_t length) {
    return replace_write(replacement, bytes, length) ? 0 : errno;
}

/* file_outlet(replacement, path, one_thread): to be closed before the replacement is. */
static int file_outlet(lua_State *lua) {
    bool one_thread = lua_toboolean(lua, 3) || instance_of(lua)->flags & MOONSIFT_NO_THREADS;
    push_outlet(lua, write_file, check_replacement(lua, 1));
    Outlet *outlet = check_outlet(lua, -1);
    outlet->path = luaL_checkstring(lua, 2);
    outlet->may_overlap = !one_thread;
    lua_pushvalue(lua, 2);
    lua_setiuservalue(lua, -2, 1);
    return 1;
}

static void flush(lua_State *lua, Outlet *outlet) {
    size_t length = outlet->batch.length;
    outlet->batch.length = 0;
    outlet_write(lua, outlet, outlet->batch.bytes, length);
}

/* Long texts go out with no copy. */
static void gather_bytes(lua_State *lua, Outlet *outlet, const char *bytes, size_t length) {
    if (outlet->batch.length + length > BATCH_SIZE)
        flush(lua, outlet);
    if (length > BATCH_SIZE)
        outlet_write(lua, outlet, bytes, length);
    else if (length)
        buffer_add(&outlet->batch, bytes, length);
    if (outlet->batch.failed)
        script_no_memory(lua);
}

static void gather_spool(lua_State *lua, Outlet *outlet, Spool *spool) {
    size_t length = spool->count * spool->layout.size;
    if (length >= WORTH_A_THREAD && outlet->may_overlap && !outlet->courier)
        outlet->courier = courier_start(outlet->write, outlet->context);
    if (length > BATCH_SIZE && outlet->courier) {
        flush(lua, outlet);
        check_taken(lua, outlet, courier_send(outlet->courier, spool_give_up(lua, spool), length));
    } else {
        gather_bytes(lua, outlet, spool->bytes, length);
        spool_empty(lua, spool);
    }
}

static void gather(lua_State *lua, Outlet *outlet, int index) {
    size_t length;
    const char *text = lua_isuserdata(lua, index) ? NULL : luaL_checklstring(lua, index, &length);
    if (text)
        gather_bytes(lua, outlet, text, length);
    else
        gather_spool(lua, outlet, check_spool(lua, index));
}

/* outlet:write(text): at once, after what a writer has gathered. */
static int write_text(lua_State *lua) {
    Outlet *outlet = check_outlet(lua, 1);
    gather(lua, outlet, 2);
    flush(lua, outlet);
    int error = courier_finish(outlet->courier);
    outlet->courier = NULL;
    check_taken(lua, outlet, error);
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
    courier_finish(outlet->courier);
    buffer_free(&outlet->batch);
    *outlet = (Outlet){};
    return 0;
}

void bind_outlet(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"write", write_text}, {"writer", writer}, {"close", close_outlet}, {NULL, NULL}};
    define_class(lua, OUTLET, methods);
    lua_pushcfunction(lua, file_outlet);
    lua_setfield(lua, -2, "file_outlet");
}
