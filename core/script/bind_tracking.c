/* Files, as the Lua that saves, resumes and follows needs them. A failure returns nil and the reason. */
#include "input/stream.h"
#include "script/bindings.h"
#include "script/guard.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { TEXT_SIZE = 512 };

static const char HANDLE[] = "handle";

/* digest(text): its hash, in 16 hexadecimal digits. */
static int digest(lua_State *lua) {
    size_t length;
    const char *text = luaL_checklstring(lua, 1, &length);
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, (uint64_t)XXH3_64bits(text, length));
    lua_pushstring(lua, digits);
    return 1;
}

/* trace(path, length): of a file's content up to that length, how long it is, its print, its first bytes, and
 * whether it is stored as it reads. */
static int trace(lua_State *lua) {
    uint64_t length = (uint64_t)luaL_checkinteger(lua, 2);
    Stream *stream = stream_open(luaL_checkstring(lua, 1), script_of(lua)->interrupted);
    if (!stream)
        return push_failure(lua, errno);
    Trail trail = {};
    char print[TRAIL_PRINT_SIZE];
    stream_trace(stream, &trail, length);
    bool plain = stream_info(stream)->plain;
    stream_close(stream);
    guard_tick(script_of(lua));
    trail_print(&trail, print);
    lua_pushinteger(lua, (lua_Integer)trail.length);
    lua_pushstring(lua, print);
    lua_pushlstring(lua, trail.first, trail_start_length(&trail));
    lua_pushboolean(lua, plain);
    return 4;
}

/* names(folder): those of its entries, each ended by a NUL. */
static int names(lua_State *lua) {
    DIR *folder = opendir(luaL_checkstring(lua, 1));
    if (!folder)
        return push_failure(lua, errno);
    Buffer *text = begin_text(lua);
    for (const struct dirent *entry; (entry = readdir(folder));)
        buffer_add(text, entry->d_name, strlen(entry->d_name) + 1);
    closedir(folder);
    guard_tick(script_of(lua));
    return push_text(lua);
}

static int *check_handle(lua_State *lua) {
    return luaL_checkudata(lua, 1, HANDLE);
}

/* hold(path, writable): keeps a file open, and gives a path that reaches it whatever becomes of its name. */
static int hold(lua_State *lua) {
    const char *path = luaL_checkstring(lua, 1);
    int flags = lua_toboolean(lua, 2) ? O_RDWR | O_CREAT | O_NOFOLLOW : O_RDONLY;
    int *descriptor = new_object(lua, HANDLE, sizeof *descriptor);
    if ((*descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666)) < 0)
        return push_failure(lua, errno);
    lua_pushfstring(lua, "/proc/self/fd/%d", *descriptor);
    return 2;
}

/* handle:lock(): false if another process has the lock, which ends with that process however it dies. */
static int lock(lua_State *lua) {
    bool locked = !flock(*check_handle(lua), LOCK_EX | LOCK_NB);
    if (!locked && errno != EWOULDBLOCK)
        return push_failure(lua, errno);
    lua_pushboolean(lua, locked);
    return 1;
}

/* handle:text(): the file's first bytes, as stored. */
static int read_text(lua_State *lua) {
    char text[TEXT_SIZE];
    ssize_t length = pread(*check_handle(lua), text, sizeof text, 0);
    lua_pushlstring(lua, text, length > 0 ? (size_t)length : 0);
    return 1;
}

static int close_handle(lua_State *lua) {
    int *descriptor = check_handle(lua);
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    return 0;
}

void bind_tracking(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"lock", lock}, {"text", read_text}, {"close", close_handle}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"digest", digest}, {"trace", trace}, {"names", names}, {"hold", hold}, {NULL, NULL}};
    define_class(lua, HANDLE, methods);
    luaL_setfuncs(lua, functions, 0);
}
