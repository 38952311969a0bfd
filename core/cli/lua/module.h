/* `require "moonsift"`: moonsift.h for a Lua 5.4 interpreter. The Lua here is that interpreter's, and has
 * nothing to do with the one inside the library. */
#ifndef MOONSIFT_LUA_MODULE_H
#define MOONSIFT_LUA_MODULE_H

#include "moonsift.h"

#include <lauxlib.h>
#include <pthread.h>

typedef struct {
    moonsift *sift; /* NULL once closed */
    bool busy;
    /* The library's threads take turns to run callbacks on this coroutine. The first error that one raises
     * stays on its stack, above the table of callbacks. */
    pthread_mutex_t lock;
    lua_State *thread;
} Instance;

/* A Lua function that the library can call. It lives as long as its instance. */
typedef struct {
    Instance *instance;
} Callback;

/* Makes the function at `index` the one kept under `key`, and drops what lies above it. NULL if it is nil. */
Callback *keep_callback(lua_State *lua, Instance *instance, const char *key, int index);

/* Their context is a Callback. */
int call_function(void *callback, moonsift_call *call, size_t count, const moonsift_value *arguments);
int call_record_reader(void *callback, size_t count, const char *const *names, const moonsift_value *values);
void call_progress(void *callback, uint64_t done, uint64_t total);
int call_writer(void *callback, const char *bytes, size_t length);

/* Null is nil, and lists and maps are their JSON text. */
void push_value(lua_State *lua, const moonsift_value *value);

#endif
