#include "engine/host.h"

#include "engine/outlet.h"
#include "scan/json.h"
#include "script/bindings.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

static constexpr double LONGEST_NAP = 0.05;

static_assert((int)VALUE_BOOL == MOONSIFT_BOOL && (int)VALUE_JSON == MOONSIFT_JSON, "the types are the same");

moonsift_value value_for_host(const Value *value) {
    moonsift_value result = {.type = (int)value->type, .text = ""};
    if (value_has_text(value)) {
        result.text = value->text;
        result.length = value->length;
    } else if (value->type == VALUE_FLOAT) {
        result.number = value->real;
    } else if (value->type != VALUE_NULL) {
        result.integer = value->integer;
        result.number = (double)value->integer;
    }
    return result;
}

void host_enter(moonsift *sift) {
    pthread_mutex_lock(&sift->callback_lock);
    uselocale(sift->host_locale);
}

void host_leave(moonsift *sift) {
    uselocale(sift->c_locale);
    pthread_mutex_unlock(&sift->callback_lock);
}

struct moonsift_call {
    Arena *scratch;
    Value result;
    const char *problem;
};

static bool accept_event(void *, JsonEvent, const Value *) {
    return true;
}

static void return_text(moonsift_call *call, const moonsift_value *value) {
    const char *copy = arena_copy(call->scratch, value->length ? value->text : "", value->length);
    size_t stopped_at;
    if (!copy)
        return;
    call->result =
        value->type == MOONSIFT_TEXT ? value_text(copy, value->length) : value_json(copy, value->length);
    if (value->type == MOONSIFT_JSON &&
        json_walk(copy, value->length, call->scratch, accept_event, NULL, &stopped_at))
        call->problem = "its result is not valid JSON";
}

void moonsift_return(moonsift_call *call, const moonsift_value *value) {
    call->problem = NULL;
    switch (value->type) {
    case MOONSIFT_NULL: call->result = value_null(); break;
    case MOONSIFT_BOOL: call->result = value_bool(value->integer); break;
    case MOONSIFT_INT: call->result = value_int(value->integer); break;
    case MOONSIFT_FLOAT: call->result = value_float(value->number); break;
    case MOONSIFT_TEXT:
    case MOONSIFT_JSON:
        if (value->length > UINT32_MAX)
            call->problem = "its result is longer than 4 GiB";
        else
            return_text(call, value);
        break;
    default: call->problem = "its result has no known type";
    }
}

static int call_function(lua_State *lua) {
    const HostFunction *function = lua_touserdata(lua, lua_upvalueindex(1));
    const moonsift *sift = instance_of(lua);
    moonsift_call call = {.scratch = &script_of(lua)->scratch};
    ArenaMark mark = arena_mark(call.scratch);
    int count = lua_gettop(lua);
    moonsift_value *arguments = script_need(lua, arena_take(call.scratch, (count + 1) * sizeof *arguments));
    for (int i = 0; i < count; i++) {
        Value argument = to_value(lua, i + 1);
        arguments[i] = value_for_host(&argument);
    }
    uselocale(sift->host_locale);
    bool failed = function->call(function->context, &call, count, arguments);
    uselocale(sift->c_locale);
    if (call.scratch->failed)
        script_no_memory(lua);
    if (failed || call.problem) {
        const char *why = failed && call.result.type == VALUE_TEXT ? call.result.text : call.problem;
        luaL_where(lua, 1);
        lua_pushfstring(lua, "%s%s(): %s", lua_tostring(lua, -1), function->name, why ? why : "it failed");
        arena_rewind(call.scratch, mark);
        lua_error(lua);
    }
    push_value(lua, &call.result);
    arena_rewind(call.scratch, mark);
    return 1;
}

/* host_functions(): a new table of them, by name. */
static int host_functions(lua_State *lua) {
    lua_newtable(lua);
    for (HostFunction *function = instance_of(lua)->functions; function; function = function->next) {
        lua_pushlightuserdata(lua, function);
        lua_pushcclosure(lua, call_function, 1);
        lua_setfield(lua, -2, function->name);
    }
    return 1;
}

/* A function stays where it is once defined, because Lua points to it. */
static void define(moonsift *sift, const char *name, moonsift_function call, void *context) {
    HostFunction **link = &sift->functions;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    if (!*link && !(*link = calloc(1, sizeof **link + strlen(name) + 1))) {
        instance_fail(sift, MOONSIFT_NO_MEMORY, "out of memory");
        return;
    }
    memcpy((*link)->name, name, strlen(name));
    (*link)->call = call;
    (*link)->context = context;
}

int moonsift_define(moonsift *sift, const char *name, moonsift_function function, void *context) {
    int refusal = instance_enter(sift, BETWEEN_RUNS);
    if (refusal)
        return refusal;
    if (!function)
        instance_fail(sift, MOONSIFT_USAGE, "the function is NULL");
    else if (!instance_ask(sift, &(Request){"check_function_name", &name, .string_count = 1}))
        define(sift, name, function, context);
    return instance_leave(sift);
}

int moonsift_on_record(moonsift *sift, moonsift_record_reader read, void *context) {
    int refusal = instance_enter(sift, BETWEEN_RUNS);
    if (refusal)
        return refusal;
    sift->read_record = read;
    sift->record_context = context;
    return instance_leave(sift);
}

typedef struct {
    Arena *scratch;
    Buffer names, values;
} Record;

static bool add_field(void *context, const Value *key, const Value *value) {
    Record *record = context;
    const char *name = arena_copy(record->scratch, key->text, key->length);
    moonsift_value field = value_for_host(value);
    if (value_has_text(value))
        field.text = arena_copy(record->scratch, value->text, value->length);
    buffer_add(&record->names, (const void *)&name, sizeof name);
    buffer_add(&record->values, &field, sizeof field);
    return true;
}

/* MOONSIFT_OK if the host took it. */
static int give_record(moonsift *sift, Splitter *splitter, Record *record, const char *json, size_t length) {
    const char *padded = arena_copy(record->scratch, json, length);
    record->names.length = record->values.length = 0;
    if (padded)
        splitter->entries(splitter, padded, length, record->scratch, add_field, record);
    if (record->scratch->failed || record->names.failed || record->values.failed)
        return MOONSIFT_NO_MEMORY;
    host_enter(sift);
    int refusal = sift->read_record(sift->record_context, record->values.length / sizeof(moonsift_value),
                                    (const char *const *)record->names.bytes,
                                    (const moonsift_value *)record->values.bytes);
    host_leave(sift);
    return refusal ? MOONSIFT_OUTPUT : sift->stop ? MOONSIFT_INTERRUPTED : MOONSIFT_OK;
}

bool host_give_records(lua_State *lua, const char *bytes, size_t length) {
    Script *script = script_of(lua);
    Splitter *splitter = script_need(lua, json_splitter(NULL, 0, false, script->wide));
    Record record = {.scratch = &script->scratch};
    ArenaMark mark = arena_mark(record.scratch);
    int code = MOONSIFT_OK;
    for (size_t at = 0, size; at < length && code == MOONSIFT_OK; at += size + 1) {
        size = strnlen(bytes + at, length - at);
        code = give_record(instance_of(lua), splitter, &record, bytes + at, size);
        arena_rewind(record.scratch, mark);
    }
    splitter->destroy(splitter);
    buffer_free(&record.names);
    buffer_free(&record.values);
    if (code == MOONSIFT_NO_MEMORY)
        script_no_memory(lua);
    if (code == MOONSIFT_INTERRUPTED)
        script_raise(lua, code, "interrupted");
    return code == MOONSIFT_OK;
}

/* record_outlet(): one that leads to the host's record reader, if it has one. */
static int record_outlet(lua_State *lua) {
    push_outlet(lua, NULL, NULL);
    check_outlet(lua, -1)->takes_records = true;
    return instance_of(lua)->read_record != NULL;
}

/* wait(seconds): sleeps. Returns true, at once, if the host has asked to finish. */
static int wait_for_finish(lua_State *lua) {
    moonsift *sift = instance_of(lua);
    double until = monotonic_seconds() + luaL_checknumber(lua, 1);
    for (double left; !sift->finishing && !sift->stop && (left = until - monotonic_seconds()) > 0;)
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(left, LONGEST_NAP) * 1e9)}, NULL);
    guard_tick(script_of(lua));
    if (sift->stop)
        script_raise(lua, MOONSIFT_INTERRUPTED, "interrupted");
    lua_pushboolean(lua, sift->finishing);
    return 1;
}

/* following(on): while it is on, the first interrupt only asks to finish. It ends with the host's call. */
static int following(lua_State *lua) {
    instance_of(lua)->following = lua_toboolean(lua, 1);
    return 0;
}

void bind_host(lua_State *lua) {
    static const luaL_Reg functions[] = {{"host_functions", host_functions},
                                         {"record_outlet", record_outlet},
                                         {"wait", wait_for_finish},
                                         {"following", following},
                                         {NULL, NULL}};
    luaL_setfuncs(lua, functions, 0);
    set_flag(lua, "no_site_rules", (instance_of(lua)->flags & MOONSIFT_NO_SITE_RULES) != 0);
    set_flag(lua, "no_threads", (instance_of(lua)->flags & MOONSIFT_NO_THREADS) != 0);
}
