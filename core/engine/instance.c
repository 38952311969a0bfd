/* An instance's life. Each call is handed, protected and in the C locale, to a function of api.lua. */
#include "engine/instance.h"

#include "engine/database.h"
#include "engine/host.h"
#include "engine/job.h"
#include "script/bindings.h"

#include <stdlib.h>

static int open_engine(lua_State *lua) {
    bind_host(lua);
    bind_pushing(lua);
    bind_outlet(lua);
    bind_plan(lua);
    bind_job(lua);
    bind_database(lua);
    bind_worker(lua);
    bind_spooling(lua);
    bind_emission(lua);
    bind_cursor(lua);
    set_string(lua, "version", MOONSIFT_VERSION);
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

moonsift *moonsift_open(unsigned flags) {
    moonsift *sift = flags & ~(MOONSIFT_NO_THREADS | MOONSIFT_NO_SITE_RULES) ? NULL : calloc(1, sizeof *sift);
    if (!sift)
        return NULL;
    sift->flags = flags;
    pthread_mutex_init(&sift->callback_lock, NULL);
    relay_init(&sift->relay);
    if ((sift->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)) &&
        (sift->script = instance_new_script(sift)))
        return sift;
    moonsift_close(sift);
    return NULL;
}

void moonsift_close(moonsift *sift) {
    if (!sift)
        return;
    pushing_clear(sift);
    script_free(sift->script);
    failure_clear(&sift->failure);
    for (HostFunction *function = sift->functions, *next; function; function = next) {
        next = function->next;
        free(function);
    }
    if (sift->c_locale)
        freelocale(sift->c_locale);
    pthread_mutex_destroy(&sift->callback_lock);
    relay_destroy(&sift->relay);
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

static void take_answer(lua_State *lua, int index, moonsift_value *answer) {
    size_t length;
    Value value = lua_type(lua, index) == LUA_TSTRING ? value_null() : to_value(lua, index);
    *answer = value_for_host(&value);
    if (lua_type(lua, index) == LUA_TSTRING) {
        answer->type = lua_toboolean(lua, index + 1) ? MOONSIFT_JSON : MOONSIFT_TEXT;
        answer->text = lua_tolstring(lua, index, &length);
        answer->length = length;
    }
    answer->estimated = lua_toboolean(lua, index + 2);
}

static int make_request(lua_State *lua) {
    const Request *request = lua_touserdata(lua, 1);
    script_push_function(lua, "engine.api", request->function);
    lua_createtable(lua, request->string_count, 0);
    for (int i = 0; i < request->string_count; i++) {
        lua_pushstring(lua, request->strings[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    if (request->push_more)
        request->push_more(lua, request->more);
    lua_call(lua, lua_gettop(lua) - 2, 5);
    if (lua_tointeger(lua, 2) != MOONSIFT_OK)
        script_raise(lua, (int)lua_tointeger(lua, 2), "%s", lua_tostring(lua, 3));
    if (request->answer)
        take_answer(lua, 4, request->answer);
    return 0;
}

static int ask_script(moonsift *sift, Script *script, const Request *request) {
    sift->host_locale = uselocale(sift->c_locale);
    if (!sift->pushing.open || sift->shaken)
        guard_make_room(script);
    watchdog_start(&sift->watchdog, !(sift->flags & MOONSIFT_NO_THREADS));
    watchdog_add(&sift->watchdog, script);
    int code = script_call(script, make_request, (void *)request,
                           request->failure ? request->failure : &sift->failure);
    watchdog_remove(&sift->watchdog, script);
    watchdog_stop(&sift->watchdog);
    uselocale(sift->host_locale);
    sift->shaken |= code >= MOONSIFT_LIMIT;
    sift->in_use |= code == MOONSIFT_OK;
    return code;
}

int instance_ask(moonsift *sift, const Request *request) {
    return ask_script(sift, sift->script, request);
}

/* Carries what the host has set up to a new script. This also frees whatever a runaway rule holds on to. */
static void replace_script(moonsift *sift) {
    moonsift_value setup = {.text = NULL};
    if (sift->in_use && instance_ask(sift, &(Request){.function = "export", .answer = &setup}))
        return;
    Script *fresh = instance_new_script(sift), *spare = fresh;
    if (!fresh) {
        instance_fail(sift, MOONSIFT_NO_MEMORY, "out of memory");
    } else if (!ask_script(sift, fresh,
                           &(Request){.function = "import", .strings = &setup.text, .string_count = 1})) {
        spare = sift->script;
        sift->script = fresh;
        sift->shaken = false;
    }
    script_free(spare);
}

void instance_fail(moonsift *sift, int code, const char *message) {
    failure_set(&sift->failure, code, message);
}

int instance_enter(moonsift *sift, Occasion occasion) {
    if (atomic_exchange(&sift->busy, true))
        return MOONSIFT_USAGE;
    if (occasion == ANY_TIME)
        pushing_wait(sift);
    if (!sift->pushing.reading && (sift->stop || sift->finishing || sift->following))
        sift->stop = sift->finishing = sift->following = false;
    failure_clear(&sift->failure);
    if (occasion == BETWEEN_RUNS && sift->pushing.open)
        instance_fail(sift, MOONSIFT_USAGE, "a run is taking pushed bytes; call moonsift_end first");
    else if (occasion == WHILE_PUSHING && !sift->pushing.open)
        instance_fail(sift, MOONSIFT_USAGE, "no run is taking pushed bytes; call moonsift_begin first");
    else if (occasion != WHILE_PUSHING && sift->shaken && (occasion == BETWEEN_RUNS || !sift->in_use))
        replace_script(sift);
    return sift->failure.code ? instance_leave(sift) : MOONSIFT_OK;
}

int instance_leave(moonsift *sift) {
    int code = sift->failure.code;
    atomic_store_explicit(&sift->busy, false, memory_order_release);
    return code;
}
