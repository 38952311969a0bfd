/* Files for the core's own Lua. Rules never see these. A failure returns nil and the reason. */
#include "input/allowance.h"
#include "input/replace.h"
#include "input/stream.h"
#include "input/walk.h"
#include "script/bindings.h"
#include "script/guard.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024, READ_LIMIT = 64 * 1024 * 1024 };

static const char REPLACEMENT[] = "replacement";

static int fail_with(lua_State *lua, const char *reason) {
    luaL_pushfail(lua);
    lua_pushstring(lua, reason);
    return 2;
}

int push_failure(lua_State *lua, int error) {
    char reason[128];
    if (error == ENOMEM)
        script_no_memory(lua);
    return fail_with(lua, strerror_r(error, reason, sizeof reason));
}

/* read_file(path, limit): the text, or its first `limit` bytes. */
static int read_file(lua_State *lua) {
    size_t wanted = (size_t)luaL_optinteger(lua, 2, READ_LIMIT + 1);
    Stream *stream = stream_open(luaL_checkstring(lua, 1), script_of(lua)->interrupted);
    if (!stream)
        return push_failure(lua, errno);
    Buffer *text = begin_text(lua);
    for (size_t got = READ_SIZE;
         got == READ_SIZE && text->length < wanted && buffer_reserve(text, READ_SIZE);)
        text->length += got = stream_read(stream, text->bytes + text->length, READ_SIZE);
    text->length = text->length < wanted ? text->length : wanted;
    char problem[256] = "";
    if (stream_problem(stream) || text->length > READ_LIMIT)
        snprintf(problem, sizeof problem, "%s",
                 stream_problem(stream) ? stream_problem(stream) : "larger than 64 MiB");
    stream_close(stream);
    guard_tick(script_of(lua));
    return problem[0] ? fail_with(lua, problem) : push_text(lua);
}

static void push_identity(lua_State *lua, FileIdentity identity) {
    lua_pushfstring(lua, "%I:%I", (lua_Integer)identity.device, (lua_Integer)identity.inode);
}

/* stat(path): {kind = "file", "folder" or "other"; size; modified; identity}. "-" is standard input. */
static int stat_path(lua_State *lua) {
    const char *path = luaL_checkstring(lua, 1);
    struct stat status;
    if (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status))
        return push_failure(lua, errno);
    lua_createtable(lua, 0, 5);
    set_string(lua, "kind", S_ISREG(status.st_mode) ? "file" : S_ISDIR(status.st_mode) ? "folder" : "other");
    set_integer(lua, "size", status.st_size);
    set_integer(lua, "modified", status.st_mtime);
    push_identity(lua, (FileIdentity){status.st_dev, status.st_ino});
    lua_setfield(lua, -2, "identity");
    set_flag(lua, "terminal", strcmp(path, "-") == 0 && isatty(STDIN_FILENO));
    return 1;
}

/* What there is to say of an entry besides its path. */
typedef struct Remark {
    const struct Remark *previous;
    lua_Integer number;
    FileIdentity identity;
    WalkEntry entry;
    int error;
} Remark;

typedef struct {
    Script *script;
    bool identifies;
    lua_Integer count;
    const Remark *last;
} Gathering;

/* The walk holds memory and descriptors, so it gathers plain bytes and raises nothing. */
static bool gather(void *context, WalkEntry entry, const char *path, FileIdentity identity, int error) {
    Gathering *gathering = context;
    Script *script = gathering->script;
    if (gathering->count++)
        buffer_add_byte(&script->text, '\0');
    buffer_add_string(&script->text, path);
    if (entry != WALK_FILE || (gathering->identifies && identity.inode)) {
        Remark *remark = arena_take(&script->scratch, sizeof *remark);
        if (!remark)
            return false;
        *remark = (Remark){gathering->last, gathering->count, identity, entry, error};
        gathering->last = remark;
    }
    return !script->text.failed && !*script->interrupted;
}

static void push_remarks(lua_State *lua, const Remark *remark) {
    int troubles = lua_gettop(lua) + 1, identities = troubles + 1;
    lua_newtable(lua);
    lua_newtable(lua);
    for (char reason[128]; remark; remark = remark->previous) {
        if (remark->entry == WALK_FILE)
            push_identity(lua, remark->identity);
        else
            lua_pushstring(lua, remark->entry == WALK_SPECIAL
                                    ? "special"
                                    : strerror_r(remark->error, reason, sizeof reason));
        lua_rawseti(lua, remark->entry == WALK_FILE ? identities : troubles, remark->number);
    }
}

/* walk(folder, identifies): the entries' paths with NULs between them, and how many there are. Then, by their
 * numbers, any troubles ("special" or a reason) and, if asked for, the files' identities. */
static int walk(lua_State *lua) {
    Script *script = script_of(lua);
    Gathering gathering = {.script = script, .identifies = lua_toboolean(lua, 2)};
    const char *folder = luaL_checkstring(lua, 1);
    ArenaMark mark = arena_mark(&script->scratch);
    begin_text(lua);
    bool whole = walk_folder(folder, gather, &gathering);
    guard_tick(script);
    if (*script->interrupted)
        script_raise(lua, MOONSIFT_INTERRUPTED, "interrupted");
    if (!whole)
        script_no_memory(lua);
    push_text(lua);
    lua_pushinteger(lua, gathering.count);
    push_remarks(lua, gathering.last);
    arena_rewind(&script->scratch, mark);
    return 4;
}

static int variable(lua_State *lua) {
    lua_pushstring(lua, getenv(luaL_checkstring(lua, 1)));
    return 1;
}

static int cpus(lua_State *lua) {
    lua_pushinteger(lua, allowed_cpus());
    return 1;
}

/* replace(path, locked): a file being written, which takes the path's place at commit and vanishes at close.
 */
static int replace(lua_State *lua) {
    const char *path = luaL_checkstring(lua, 1);
    bool locked = lua_toboolean(lua, 2);
    Replacement **owner = (Replacement **)new_object(lua, REPLACEMENT, sizeof(Replacement *));
    *owner = locked ? replace_begin_locked(path) : replace_begin(path);
    return *owner ? 1 : push_failure(lua, errno);
}

Replacement *check_replacement(lua_State *lua, int index) {
    Replacement *replacement = *(Replacement **)luaL_checkudata(lua, index, REPLACEMENT);
    luaL_argcheck(lua, replacement, index, "the file is closed");
    return replacement;
}

static Replacement *take_replacement(lua_State *lua) {
    Replacement **owner = (Replacement **)luaL_checkudata(lua, 1, REPLACEMENT), *replacement = *owner;
    *owner = NULL;
    return replacement;
}

/* file:commit(durable, exclusive) */
static int commit(lua_State *lua) {
    check_replacement(lua, 1);
    bool done = replace_commit(take_replacement(lua), lua_toboolean(lua, 2), lua_toboolean(lua, 3));
    guard_tick(script_of(lua));
    lua_pushboolean(lua, true);
    return done ? 1 : push_failure(lua, errno);
}

static int abandon(lua_State *lua) {
    replace_abandon(take_replacement(lua));
    return 0;
}

void bind_files(lua_State *lua) {
    static const luaL_Reg methods[] = {{"commit", commit}, {"close", abandon}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"read_file", read_file}, {"stat", stat_path},  {"walk", walk}, {"variable", variable},
        {"cpus", cpus},           {"replace", replace}, {NULL, NULL}};
    define_class(lua, REPLACEMENT, methods);
    luaL_setfuncs(lua, functions, 0);
}
