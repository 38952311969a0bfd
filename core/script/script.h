/* One Lua state with its limits. All Lua runs inside script_call, so any code here may raise. */
#ifndef MOONSIFT_SCRIPT_H
#define MOONSIFT_SCRIPT_H

#include "moonsift.h"
#include "script/pool.h"
#include "value/arena.h"
#include "value/buffer.h"
#include "value/stamp.h"

#include <lauxlib.h>
#include <locale.h>
#include <lua.h>
#include <stdatomic.h>

enum { DEFAULT_RULE_MEMORY = 256 * 1024 * 1024, DEFAULT_RULE_SECONDS = 10, RULE_NAME_SIZE = 512 };

/* A MOONSIFT_ code and its message, which is NULL if there was no memory for it. */
typedef struct {
    int code;
    char *message;
} Failure;

typedef struct Script Script;

/* What guard.c keeps. The watchdog's thread touches only the atomics and its own two members. */
typedef struct {
    size_t used, limit;
    size_t earned;  /* what the limit may grow to, when it is reached */
    size_t ceiling; /* on that, as the user gave it; 0 for the default */
    size_t default_ceiling;
    size_t spooled; /* the part of `used` that is outside Lua's heap */
    bool over_limit;
    Pool pool;
    atomic_uint ticks, overdue_ticks;
    _Atomic double seconds;
    atomic_bool arming;
    bool polls; /* no watchdog is running, so a count hook watches the clock */
    int stopped;
    unsigned watched_ticks;
    double watched_since;
    struct Watchdog *watchdog;
    Script *next_watched;
} Guard;

struct Script {
    lua_State *lua;
    Guard guard;
    const atomic_bool *interrupted;
    char rule[RULE_NAME_SIZE]; /* the rule that is running, for errors that have no line */
    Arena scratch;
    Buffer text;
    Zone *zone;
    Clock clock;
    bool zone_used;
    locale_t utf8;
    bool wide;
    void *reading; /* the engine's place in the input, while it reads */
};

/* `open_engine` adds the engine's functions to the table on top of the stack. NULL without memory. */
Script *script_new(const atomic_bool *interrupted, lua_CFunction open_engine);
void script_free(Script *script);

static inline Script *script_of(lua_State *lua) {
    return *(Script **)lua_getextraspace(lua);
}

/* Calls the function, protected, with `argument` as a light userdata. Returns the failure's code. */
int script_call(Script *script, lua_CFunction function, void *argument, Failure *failure);

/* Pushes a function of one of the core's Lua modules. */
void script_push_function(lua_State *lua, const char *module, const char *name);

/* The format is lua_pushfstring's. */
[[noreturn]] void script_raise(lua_State *lua, int code, const char *format, ...);
[[noreturn]] void script_no_memory(lua_State *lua);

/* Raises unless an allocation succeeded. */
static inline void *script_need(lua_State *lua, void *allocated) {
    if (!allocated)
        script_no_memory(lua);
    return allocated;
}

void failure_set(Failure *failure, int code, const char *message);
void failure_clear(Failure *failure);

#endif
