/* The public API. Each call is handed, protected and in the C locale, to a function of api.lua. */
#include "engine/instance.h"

#include "engine/host.h"
#include "engine/job.h"

#include <stdlib.h>

static int open_engine(lua_State *lua) {
    bind_host(lua);
    bind_outlet(lua);
    bind_plan(lua);
    bind_job(lua);
    bind_worker(lua);
    bind_cursor(lua);
    lua_pushstring(lua, MOONSIFT_VERSION);
    lua_setfield(lua, -2, "version");
    return 0;
}

Script *instance_new_script(moonsift *sift) {
    return script_new(&sift->stop, open_engine);
}

moonsift *instance_of(lua_State *lua) {
    return (moonsift *)((char *)script_of(lua)->interrupted - offsetof(moonsift, stop));
}

const char *moonsift_version(void) {
    return MOONSIFT_VERSION;
}

moonsift *moonsift_open(void) {
    moonsift *sift = calloc(1, sizeof *sift);
    if (sift && (sift->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)) &&
        (sift->script = instance_new_script(sift)))
        return sift;
    moonsift_close(sift);
    return NULL;
}

void moonsift_close(moonsift *sift) {
    if (!sift)
        return;
    script_free(sift->script);
    failure_clear(&sift->failure);
    if (sift->c_locale)
        freelocale(sift->c_locale);
    free(sift);
}

const char *moonsift_error(const moonsift *sift) {
    return sift->failure.message ? sift->failure.message : sift->failure.code ? "out of memory" : "";
}

void moonsift_interrupt(moonsift *sift) {
    if (!sift->following || atomic_exchange(&sift->finishing, true))
        sift->stop = true;
}

void moonsift_finish(moonsift *sift) {
    sift->finishing = true;
}

/* A function of api.lua gets the strings, then an outlet or a console. It may return a code and a message. */
typedef struct {
    const char *function;
    const char *const *strings;
    int string_count;
    Outlet outlet;
    const moonsift_console *console;
} Call;

static void push_console(lua_State *lua, const moonsift_console *given) {
    moonsift_console console = {0};
    memcpy(&console, given, given->size < sizeof console ? given->size : sizeof console);
    lua_newtable(lua);
    push_outlet(lua, console.out, console.context);
    lua_setfield(lua, -2, "out");
    push_outlet(lua, console.err, console.context);
    lua_setfield(lua, -2, "err");
    lua_pushinteger(lua, console.columns);
    lua_setfield(lua, -2, "columns");
    lua_pushboolean(lua, console.colour);
    lua_setfield(lua, -2, "colour");
    lua_pushboolean(lua, console.unicode);
    lua_setfield(lua, -2, "unicode");
}

static int make_call(lua_State *lua) {
    const Call *call = lua_touserdata(lua, 1);
    script_push_function(lua, "engine.api", call->function);
    lua_createtable(lua, call->string_count, 0);
    for (int i = 0; i < call->string_count; i++) {
        lua_pushstring(lua, call->strings[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    if (call->console)
        push_console(lua, call->console);
    else
        push_outlet(lua, call->outlet.write, call->outlet.context);
    lua_call(lua, 2, 2);
    if (lua_tointeger(lua, -2) != MOONSIFT_OK)
        script_raise(lua, (int)lua_tointeger(lua, -2), "%s", lua_tostring(lua, -1));
    return 0;
}

static int enter(moonsift *sift, const Call *call) {
    locale_t host_locale = uselocale(sift->c_locale);
    sift->stop = sift->finishing = sift->following = false;
    failure_clear(&sift->failure);
    watchdog_start(&sift->watchdog, true);
    watchdog_add(&sift->watchdog, sift->script);
    int code = script_call(sift->script, make_call, (void *)call, &sift->failure);
    watchdog_remove(&sift->watchdog, sift->script);
    watchdog_stop(&sift->watchdog);
    uselocale(host_locale);
    return code;
}

int moonsift_set(moonsift *sift, const char *option, const char *value) {
    return enter(sift,
                 &(Call){.function = "set", .strings = (const char *[]){option, value}, .string_count = 2});
}

int moonsift_add_input(moonsift *sift, const char *path) {
    return enter(sift, &(Call){.function = "add_input", .strings = &path, .string_count = 1});
}

int moonsift_run(moonsift *sift, const char *report) {
    return enter(sift, &(Call){.function = "run", .strings = &report, .string_count = 1});
}

int moonsift_render(moonsift *sift, const char *output, moonsift_writer write, void *context) {
    return enter(sift, &(Call){.function = "render",
                               .strings = &output,
                               .string_count = 1,
                               .outlet = {write, context, NULL}});
}

int moonsift_command(moonsift *sift, int argc, const char *const *argv, const moonsift_console *console) {
    return enter(sift,
                 &(Call){.function = "command", .strings = argv, .string_count = argc, .console = console});
}
