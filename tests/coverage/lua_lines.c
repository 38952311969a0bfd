/* Adds a line hook to every hook that the core sets. Each line that runs sets a byte in the file that
 * LUA_LINES names, at the hash of its source's name plus its number, where report.py looks for it. */
#include <fcntl.h>
#include <lua.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MARKS = 1 << 24 };

void real_sethook(lua_State *lua, lua_Hook hook, int mask, int count) __asm__("__real_lua_sethook");
void wrap_sethook(lua_State *lua, lua_Hook hook, int mask, int count) __asm__("__wrap_lua_sethook");

static char *marks = MAP_FAILED;
static _Atomic(lua_Hook) core_hook;

__attribute__((constructor)) static void map_marks(void) {
    const char *path = getenv("LUA_LINES"); // NOLINT(concurrency-mt-unsafe): there are no threads yet
    if (path)
        marks = mmap(NULL, MARKS, PROT_WRITE, MAP_SHARED, open(path, O_RDWR | O_CLOEXEC), 0);
}

static void mark_line(lua_State *lua, lua_Debug *event) {
    if (event->event != LUA_HOOKLINE) {
        core_hook(lua, event);
        return;
    }
    lua_getinfo(lua, "S", event);
    uint32_t hash = 0;
    for (const char *at = event->source; *at; at++)
        hash = (hash + (uint8_t)*at) * 1000003;
    marks[(hash + (uint32_t)event->currentline) % MARKS] = 1;
}

void wrap_sethook(lua_State *lua, lua_Hook hook, int mask, int count) {
    core_hook = hook;
    if (marks == MAP_FAILED)
        real_sethook(lua, hook, mask, count);
    else
        real_sethook(lua, mark_line, mask | LUA_MASKLINE, count);
}
