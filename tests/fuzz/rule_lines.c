/* The fuzzer cannot see into Lua, so a line hook, added to every hook that the core sets, tells it which
 * lines an input reached. */
#include <lua.h>
#include <stdint.h>

enum { COUNTERS = 1 << 15 };

void real_sethook(lua_State *lua, lua_Hook hook, int mask, int count) __asm__("__real_lua_sethook");
void wrap_sethook(lua_State *lua, lua_Hook hook, int mask, int count) __asm__("__wrap_lua_sethook");

__attribute__((section("__libfuzzer_extra_counters"), used)) static uint8_t reached[COUNTERS];
static lua_Hook core_hook;

static void mark_line(lua_State *lua, lua_Debug *event) {
    if (event->event != LUA_HOOKLINE) {
        core_hook(lua, event);
    } else if (event->currentline > 0 && lua_getinfo(lua, "S", event)) {
        uint64_t place =
            event->srclen << 32 | (uint64_t)event->linedefined << 16 | (uint64_t)event->currentline;
        reached[(place * 0x9e3779b97f4a7c15 >> 40) % COUNTERS] = 1;
    }
}

void wrap_sethook(lua_State *lua, lua_Hook hook, int mask, int count) {
    core_hook = hook;
    real_sethook(lua, mark_line, mask | LUA_MASKLINE, count);
}
