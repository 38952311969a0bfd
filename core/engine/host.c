#include "engine/host.h"

#include <math.h>
#include <time.h>

static const double LONGEST_NAP = 0.05;

/* wait(seconds): sleeps. Returns true, at once, if the host has asked to finish. */
static int wait_for_finish(lua_State *lua) {
    moonsift *sift = instance_of(lua);
    double until = monotonic_seconds() + luaL_checknumber(lua, 1);
    for (double left; !sift->finishing && !sift->stop && (left = until - monotonic_seconds()) > 0;)
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(left, LONGEST_NAP) * 1e9)}, NULL);
    guard_tick(script_of(lua));
    if (sift->stop)
        script_raise(lua, MOONSIFT_INTERRUPTED, "interrupted");
    lua_pushboolean(lua, sift->finishing);
    return 1;
}

/* following(on): while it is on, the first interrupt only asks to finish. It ends with the host's call. */
static int following(lua_State *lua) {
    instance_of(lua)->following = lua_toboolean(lua, 1);
    return 0;
}

void bind_host(lua_State *lua) {
    static const luaL_Reg functions[] = {{"wait", wait_for_finish}, {"following", following}, {NULL, NULL}};
    luaL_setfuncs(lua, functions, 0);
}
