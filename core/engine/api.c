/* The functions of moonsift.h that api.lua carries out. */
#include "engine/host.h"
#include "engine/outlet.h"
#include "script/bindings.h"

#define STRINGS(...)                          \
    .strings = (const char *[]){__VA_ARGS__}, \
    .string_count = sizeof(const char *[]){__VA_ARGS__} / sizeof(char *)

static int call(moonsift *sift, Occasion occasion, const Request *request) {
    if (request->answer)
        *request->answer = (moonsift_value){.text = ""};
    int refusal = instance_enter(sift, occasion);
    if (refusal)
        return refusal;
    instance_ask(sift, request);
    return instance_leave(sift);
}

int moonsift_set(moonsift *sift, const char *option, const char *value) {
    return call(sift, BETWEEN_RUNS, &(Request){"set", STRINGS(option, value)});
}

int moonsift_load_rules(moonsift *sift, const char *path) {
    return call(sift, BETWEEN_RUNS, &(Request){"load_rules", STRINGS(path)});
}

int moonsift_load_rule(moonsift *sift, const char *name, const char *source) {
    return call(sift, BETWEEN_RUNS, &(Request){"load_rule", STRINGS(name, source)});
}

int moonsift_add_input(moonsift *sift, const char *path) {
    return call(sift, BETWEEN_RUNS, &(Request){"add_input", STRINGS(path)});
}

int moonsift_run(moonsift *sift, const char *report) {
    return call(sift, BETWEEN_RUNS, &(Request){"run", STRINGS(report)});
}

int moonsift_fact(moonsift *sift, const char *name, moonsift_value *value) {
    return call(sift, ANY_TIME, &(Request){"fact", STRINGS(name), .answer = value});
}

int moonsift_rows(moonsift *sift, const char *table, size_t *count) {
    moonsift_value answer;
    int code = call(sift, ANY_TIME, &(Request){"rows", STRINGS(table), .answer = &answer});
    *count = (size_t)answer.integer;
    return code;
}

static void push_row_number(lua_State *lua, const void *row) {
    lua_pushinteger(lua, (lua_Integer)(*(const size_t *)row));
}

int moonsift_cell(moonsift *sift, const char *table, size_t row, const char *column, moonsift_value *value) {
    return call(sift, ANY_TIME,
                &(Request){"cell", STRINGS(table, column), push_row_number, &row, .answer = value});
}

static void push_writer(lua_State *lua, const void *outlet) {
    push_outlet(lua, ((const Outlet *)outlet)->write, ((const Outlet *)outlet)->context);
}

int moonsift_render(moonsift *sift, const char *output, moonsift_writer write, void *context) {
    Outlet outlet = {.write = write, .context = context};
    return call(sift, ANY_TIME, &(Request){"render", STRINGS(output), push_writer, &outlet});
}

int moonsift_eval(moonsift *sift, const char *source, moonsift_value *result) {
    return call(sift, ANY_TIME, &(Request){"eval", STRINGS(source), .answer = result});
}

static void push_console(lua_State *lua, const void *more) {
    const moonsift_console *given = more;
    moonsift_console console = {};
    if (given)
        memcpy(&console, given, given->size < sizeof console ? given->size : sizeof console);
    lua_newtable(lua);
    push_outlet(lua, console.out, console.context);
    lua_setfield(lua, -2, "out");
    push_outlet(lua, console.err, console.context);
    lua_setfield(lua, -2, "err");
    set_integer(lua, "columns", console.columns);
    set_flag(lua, "colour", console.colour);
    set_flag(lua, "unicode", console.unicode);
}

int moonsift_command(moonsift *sift, int argc, const char *const *argv, const moonsift_console *console) {
    return call(sift, BETWEEN_RUNS, &(Request){"command", argv, argc, push_console, .more = console});
}
