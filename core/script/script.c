#include "script/script.h"

#include "scan/vector.h"
#include "script/bindings.h"
#include "script/embedded.h"
#include "script/guard.h"

#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

/* A small run ends before its garbage is worth collecting. A step of a negative size puts off the first. */
enum { UNCOLLECTED_KILOBYTES = 2048 };

void failure_clear(Failure *failure) {
    free(failure->message);
    *failure = (Failure){};
}

void failure_set(Failure *failure, int code, const char *message) {
    char *copy = strdup(message);
    failure_clear(failure);
    *failure = (Failure){code, copy};
}

void script_raise(lua_State *lua, int code, const char *format, ...) {
    lua_createtable(lua, 0, 2);
    va_list arguments;
    va_start(arguments, format);
    lua_pushvfstring(lua, format, arguments);
    va_end(arguments);
    lua_setfield(lua, -2, "message");
    lua_pushinteger(lua, code);
    lua_setfield(lua, -2, "code");
    lua_error(lua);
    unreachable();
}

void script_no_memory(lua_State *lua) {
    Script *script = script_of(lua);
    script->scratch.failed = script->text.failed = false;
    script->guard.stopped = MOONSIFT_NO_MEMORY;
    script_raise(lua, MOONSIFT_NO_MEMORY, "out of memory");
}

/* Whether the message has "FILE:LINE:" in it. One raised in C, such as a stack overflow, may not. */
static bool has_place(const char *message) {
    for (const char *colon = message; (colon = strchr(colon, ':')); colon++) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (digits && colon[digits + 1] == ':')
            return true;
    }
    return false;
}

/* The message handler: leaves the code and the message as one string, which needs no more Lua to take apart.
 */
static int describe_error(lua_State *lua) {
    lua_Integer code = MOONSIFT_RULE;
    if (lua_istable(lua, 1) && lua_getfield(lua, 1, "code") == LUA_TNUMBER && lua_getfield(lua, 1, "message"))
        code = lua_tointeger(lua, -2);
    else if (lua_isstring(lua, 1) && !has_place(lua_tostring(lua, 1)))
        lua_pushfstring(lua, "%s: %s", script_of(lua)->rule, lua_tostring(lua, 1));
    else
        lua_pushvalue(lua, 1);
    if (!lua_isstring(lua, -1))
        lua_pushfstring(lua, "%s: error() was given a %s, not a message", script_of(lua)->rule,
                        luaL_typename(lua, -1));
    code = code < MOONSIFT_CHECK_FAILED || code > MOONSIFT_INTERRUPTED ? MOONSIFT_RULE : code;
    lua_pushfstring(lua, "%c%s", (int)code, lua_tostring(lua, -1));
    return 1;
}

static void record_failure(Script *script, int status, Failure *failure) {
    char message[RULE_NAME_SIZE + 100];
    if (status == LUA_ERRRUN) {
        const char *described = lua_tostring(script->lua, -1);
        failure_set(failure, described[0], described + 1);
    } else if (status == LUA_ERRMEM && !script->guard.over_limit) {
        failure_set(failure, MOONSIFT_NO_MEMORY, "out of memory");
    } else {
        snprintf(message, sizeof message,
                 status == LUA_ERRMEM
                     ? "%s: the rule needs more than its %zu MB of memory (see --rule-memory)"
                     : "%s: the rule overflowed its stack",
                 script->rule, script->guard.limit >> 20);
        failure_set(failure, MOONSIFT_LIMIT, message);
    }
}

int script_call(Script *script, lua_CFunction function, void *argument, Failure *failure) {
    lua_State *lua = script->lua;
    int top = lua_gettop(lua);
    ArenaMark mark = arena_mark(&script->scratch);
    guard_reset(script);
    lua_pushcfunction(lua, describe_error);
    lua_pushcfunction(lua, function);
    lua_pushlightuserdata(lua, argument);
    int status = lua_pcall(lua, 1, 0, top + 1);
    if (script->scratch.failed || script->text.failed) { /* what followed from that cannot be trusted */
        script->guard.over_limit = script->scratch.failed = script->text.failed = false;
        status = LUA_ERRMEM;
    }
    if (status != LUA_OK)
        record_failure(script, status, failure);
    lua_settop(lua, top);
    arena_rewind(&script->scratch, mark);
    guard_reset(script);
    return status == LUA_OK ? MOONSIFT_OK : failure->code;
}

static int compare_paths(const void *path, const void *file) {
    return strcmp(path, ((const EmbeddedFile *)file)->path);
}

static const EmbeddedFile *find_embedded(const char *path) {
    return bsearch(path, embedded_files, embedded_file_count, sizeof *embedded_files, compare_paths);
}

static int is_embedded(lua_State *lua) {
    lua_pushboolean(lua, find_embedded(luaL_checkstring(lua, 1)) != NULL);
    return 1;
}

/* load_embedded(path): a file of the source tree as a function, or nothing. */
static int load_embedded(lua_State *lua) {
    const EmbeddedFile *file = find_embedded(luaL_checkstring(lua, 1));
    if (!file)
        return 0;
    const char *name = lua_pushfstring(lua, "@%s", file->path);
    if (luaL_loadbuffer(lua, file->code, file->code_length, name) != LUA_OK)
        lua_error(lua);
    return 1;
}

/* embedded(): the paths of the files built in. embedded(path): that file's text. */
static int embedded(lua_State *lua) {
    if (!lua_isnone(lua, 1)) {
        const EmbeddedFile *file = find_embedded(luaL_checkstring(lua, 1));
        return file && lua_pushlstring(lua, file->text, file->text_length);
    }
    lua_newtable(lua);
    for (size_t i = 0; i < embedded_file_count; i++) {
        lua_pushstring(lua, embedded_files[i].path);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* The core's own `require`: "engine.plan" is core/engine/plan.lua. */
static int require_module(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    lua_getfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(lua, 2, name) != LUA_TNIL)
        return 1;
    lua_pushcfunction(lua, load_embedded);
    lua_pushfstring(lua, "core/%s.lua", luaL_gsub(lua, name, ".", "/"));
    lua_remove(lua, -2);
    lua_call(lua, 1, 1);
    lua_call(lua, 0, 1);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, 2, name);
    return 1;
}

void script_push_function(lua_State *lua, const char *module, const char *name) {
    lua_pushcfunction(lua, require_module);
    lua_pushstring(lua, module);
    lua_call(lua, 1, 1);
    lua_getfield(lua, -1, name);
    lua_remove(lua, -2);
}

/* rule_place(): the innermost line of a rule that is running, as file:line. */
static int rule_place(lua_State *lua) {
    lua_Debug frame;
    for (int level = 1; lua_getstack(lua, level, &frame) && lua_getinfo(lua, "Sl", &frame); level++)
        if (frame.currentline > 0 && strncmp(frame.source, "@core/", 6) != 0)
            return lua_pushfstring(lua, "%s:%d", frame.source + 1, frame.currentline) != NULL;
    lua_pushliteral(lua, "a rule");
    return 1;
}

static int open_native(lua_State *lua) {
    static const luaL_Reg functions[] = {{"embedded", embedded},
                                         {"is_embedded", is_embedded},
                                         {"rule_place", rule_place},
                                         {"load_embedded", load_embedded},
                                         {NULL, NULL}};
    lua_newtable(lua);
    luaL_setfuncs(lua, functions, 0);
    bind_guard(lua);
    bind_values(lua);
    bind_types(lua);
    bind_splitters(lua);
    bind_text(lua);
    bind_gzip(lua);
    bind_files(lua);
    bind_tracking(lua);
    return 1;
}

static int open_libraries(lua_State *lua) {
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},       {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table}, {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_UTF8LIBNAME, luaopen_utf8}, {LUA_DBLIBNAME, luaopen_debug}};
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
    lua_register(lua, "require", require_module);
    luaL_requiref(lua, "native", open_native, false);
    (*(lua_CFunction *)lua_touserdata(lua, 1))(lua);
    return 0;
}

Script *script_new(const atomic_bool *interrupted, lua_CFunction open_engine) {
    Script *script = calloc(1, sizeof *script);
    if (!script)
        return NULL;
    script->interrupted = interrupted;
    script->wide = vector_available();
    script->guard.limit = DEFAULT_RULE_MEMORY;
    script->guard.seconds = DEFAULT_RULE_SECONDS;
    script->lua = lua_newstate(guard_allocate, script);
    Failure failure = {};
    if (script->lua) {
        *(Script **)lua_getextraspace(script->lua) = script;
        lua_gc(script->lua, LUA_GCGEN, 25, 100);
        lua_gc(script->lua, LUA_GCSTEP, -UNCOLLECTED_KILOBYTES);
        if (script_call(script, open_libraries, (void *)&open_engine, &failure) == MOONSIFT_OK)
            return script; // NOLINT(clang-analyzer-unix.Malloc): only a failure has a message
    }
    failure_clear(&failure);
    script_free(script);
    return NULL;
}

void script_free(Script *script) {
    if (!script)
        return;
    if (script->lua)
        lua_close(script->lua);
    pool_free(&script->guard.pool);
    arena_free(&script->scratch);
    buffer_free(&script->text);
    zone_close(script->zone);
    if (script->utf8)
        freelocale(script->utf8);
    free(script);
}
