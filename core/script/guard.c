#include "script/guard.h"

#include "input/allowance.h"
#include "script/bindings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

enum {
    WATCH_NANOSECONDS = 50 * 1000 * 1000,
    POLL_INSTRUCTIONS = 1000,
    CORE_MEMORY = 8 * 1024 * 1024,
    MEMORY_PER_INPUT_BYTE = 16,
};

static constexpr double CORE_SECONDS = 1;
static constexpr double INPUT_BYTES_PER_SECOND = 4 * 1024 * 1024;

size_t guard_default_ceiling(Script *script) {
    Guard *guard = &script->guard;
    if (!guard->default_ceiling)
        guard->default_ceiling = (size_t)MIN(allowed_memory() / 2, SIZE_MAX / 2);
    return guard->default_ceiling;
}

bool guard_has_room(Script *script, size_t bytes) {
    Guard *guard = &script->guard;
    if (guard->used + bytes > guard->limit && guard->earned > guard->limit) {
        size_t ceiling = guard->ceiling ? guard->ceiling : guard_default_ceiling(script);
        guard->limit = MAX(guard->limit, MIN(guard->earned, ceiling));
    }
    return guard->used + bytes <= guard->limit;
}

void *guard_allocate(void *script, void *block, size_t old_size, size_t size) {
    Guard *guard = &((Script *)script)->guard;
    old_size = block ? old_size : 0;
    if (size > old_size && guard->used + (size - old_size) > guard->limit &&
        !guard_has_room(script, size - old_size)) {
        guard->over_limit = true;
        return NULL;
    }
    /* Setting a hook walks the script's call frames, so none is reused while the watchdog may be doing that.
     */
    bool reuse = !atomic_load_explicit(&guard->arming, memory_order_acquire);
    void *moved = pool_resize(&guard->pool, block, old_size, size, reuse);
    if (moved || !size)
        guard->used += size - old_size;
    else
        guard->over_limit = false;
    return moved;
}

static bool is_overdue(Guard *guard) {
    unsigned ticks = guard->ticks;
    double now = monotonic_seconds();
    if (ticks != guard->watched_ticks) {
        guard->watched_ticks = ticks;
        guard->watched_since = now;
    }
    bool overdue = now - guard->watched_since > guard->seconds;
    if (overdue)
        guard->overdue_ticks = ticks;
    return overdue;
}

static void hook(lua_State *lua, lua_Debug *where);
static void call_for_watchdog(Guard *guard);

static void set_idle_hook(Script *script) {
    lua_sethook(script->lua, hook, script->guard.polls ? LUA_MASKCOUNT : 0, POLL_INSTRUCTIONS);
}

static bool is_in_rule(lua_State *lua, lua_Debug *where) {
    lua_getinfo(lua, "Sl", where);
    return where->source[0] == '@' && strncmp(where->source, "@core/", 6) != 0;
}

/* From here on, every instruction is looked at. */
[[noreturn]] static void stop(lua_State *lua, lua_Debug *where, int code) {
    Script *script = script_of(lua);
    char seconds[32];
    script->guard.stopped = code;
    lua_sethook(lua, hook, LUA_MASKCOUNT, 1);
    if (code == MOONSIFT_INTERRUPTED)
        script_raise(lua, code, "interrupted");
    snprintf(seconds, sizeof seconds, "%g", script->guard.seconds);
    const char *place = is_in_rule(lua, where)
                            ? lua_pushfstring(lua, "%s:%d", where->source + 1, where->currentline)
                            : script->rule;
    script_raise(lua, code, "%s: the rule ran for over %s s in one call (see --rule-time)", place, seconds);
}

/* A wait in C also looks like a stall to the watchdog, but is followed by a tick. */
static void hook(lua_State *lua, lua_Debug *where) {
    Script *script = script_of(lua);
    Guard *guard = &script->guard;
    if (guard->stopped && !is_in_rule(lua, where))
        return; /* the core is closing what it had open */
    if (*script->interrupted)
        stop(lua, where, MOONSIFT_INTERRUPTED);
    if (guard->polls ? is_overdue(guard) : guard->overdue_ticks == guard->ticks)
        stop(lua, where, MOONSIFT_LIMIT);
    if (guard->polls && guard->watchdog && guard->watchdog->may_start)
        call_for_watchdog(guard);
    set_idle_hook(script);
}

void guard_reset(Script *script) {
    script->guard.stopped = MOONSIFT_OK;
    script->guard.over_limit = false;
    guard_tick(script);
    set_idle_hook(script);
}

void guard_make_room(Script *script) {
    Guard *guard = &script->guard;
    if (guard->limit < guard->used + CORE_MEMORY)
        guard->limit = guard->used + CORE_MEMORY;
    if (guard->seconds < CORE_SECONDS)
        guard->seconds = CORE_SECONDS;
}

void guard_grant(Script *script, size_t bytes) {
    Guard *guard = &script->guard;
    guard->earned = MIN(MAX(guard->earned, guard->limit) + bytes * MEMORY_PER_INPUT_BYTE, SIZE_MAX / 2);
    guard->seconds = guard->seconds + (double)bytes / INPUT_BYTES_PER_SECOND;
}

/* A round passes between announcing the hook and setting it, so that any free in progress has ended. */
static void watch(Script *script) {
    Guard *guard = &script->guard;
    bool due = is_overdue(guard) || *script->interrupted;
    if (due && guard->arming)
        lua_sethook(script->lua, hook, LUA_MASKCOUNT, 1);
    guard->arming = due && !guard->arming;
}

static void *run_watchdog(void *argument) {
    Watchdog *watchdog = argument;
    pthread_mutex_lock(&watchdog->lock);
    if (watchdog->scripts) /* with nothing to watch for yet, it can save a small run some time */
        pool_map_ahead(&watchdog->scripts->guard.pool);
    while (watchdog->running) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += WATCH_NANOSECONDS;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        pthread_cond_timedwait(&watchdog->wake, &watchdog->lock, &until);
        for (Script *script = watchdog->scripts; script; script = script->guard.next_watched)
            if (!script->guard.polls)
                watch(script);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

static void call_for_watchdog(Guard *guard) {
    Watchdog *watchdog = guard->watchdog;
    pthread_mutex_lock(&watchdog->lock);
    if (!watchdog->running)
        watchdog->may_start = watchdog->running = thread_start(&watchdog->thread, run_watchdog, watchdog);
    guard->polls = !watchdog->running;
    pthread_mutex_unlock(&watchdog->lock);
}

void watchdog_start(Watchdog *watchdog, bool use_thread) {
    *watchdog = (Watchdog){.may_start = use_thread};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&watchdog->wake, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&watchdog->lock, NULL);
}

void watchdog_stop(Watchdog *watchdog) {
    if (watchdog->running) {
        pthread_mutex_lock(&watchdog->lock);
        watchdog->running = false;
        pthread_cond_signal(&watchdog->wake);
        pthread_mutex_unlock(&watchdog->lock);
        pthread_join(watchdog->thread, NULL);
    }
    pthread_cond_destroy(&watchdog->wake);
    pthread_mutex_destroy(&watchdog->lock);
}

void watchdog_add(Watchdog *watchdog, Script *script) {
    guard_tick(script);
    pthread_mutex_lock(&watchdog->lock);
    script->guard.polls = !watchdog->running;
    script->guard.watchdog = watchdog;
    script->guard.next_watched = watchdog->scripts;
    watchdog->scripts = script;
    pthread_mutex_unlock(&watchdog->lock);
}

void watchdog_remove(Watchdog *watchdog, Script *script) {
    pthread_mutex_lock(&watchdog->lock);
    Script **link = &watchdog->scripts;
    while (*link != script)
        link = &(*link)->guard.next_watched;
    *link = script->guard.next_watched;
    script->guard.watchdog = NULL;
    script->guard.arming = false;
    pthread_mutex_unlock(&watchdog->lock);
}

/* allow(rule, seconds, bytes, earned_bytes, ceiling): names the rule that runs next and, if given, sets a
 * fresh budget.
 */
static int allow(lua_State *lua) {
    Script *script = script_of(lua);
    const char *rule = luaL_checkstring(lua, 1);
    *(char *)mempcpy(script->rule, rule, strnlen(rule, sizeof script->rule - 1)) = '\0';
    guard_tick(script);
    if (lua_gettop(lua) > 1) {
        script->guard.seconds = luaL_checknumber(lua, 2);
        script->guard.limit = (size_t)luaL_checknumber(lua, 3) + 2 * script->guard.spooled;
        script->guard.earned =
            script->guard.limit + (size_t)fmin(luaL_optnumber(lua, 4, 0), (double)(SIZE_MAX / 4));
        script->guard.ceiling = (size_t)luaL_optnumber(lua, 5, 0);
    }
    return 0;
}

/* pcall, except that a limit which was reached cannot be caught. */
static int try_call(lua_State *lua) {
    luaL_checkany(lua, 1);
    lua_pushboolean(lua, true);
    lua_insert(lua, 1);
    int status = lua_pcall(lua, lua_gettop(lua) - 2, LUA_MULTRET, 0);
    if (status == LUA_OK)
        return lua_gettop(lua);
    if (status == LUA_ERRMEM || script_of(lua)->guard.stopped)
        lua_error(lua);
    lua_pushboolean(lua, false);
    lua_replace(lua, 1);
    return 2;
}

void bind_guard(lua_State *lua) {
    static const luaL_Reg functions[] = {{"allow", allow}, {"try", try_call}, {NULL, NULL}};
    luaL_setfuncs(lua, functions, 0);
}
