/* Field types, zones and clocks for Lua. */
#include "scan/vector.h"
#include "script/bindings.h"
#include "script/threads.h"

#include <errno.h>
#include <time.h>

static const char TYPE[] = "type";

const FieldType *check_type(lua_State *lua, int index) {
    return luaL_checkudata(lua, index, TYPE);
}

/* type{kind, prefix, decimal_comma, unit, layout}: the type, or nil and what is wrong with its layout. */
static int new_type(lua_State *lua) {
    static const char *const kinds[] = {"text",     "escaped", "int",  "number", "size",
                                        "duration", "time",    "bool", NULL};
    static const char *const prefixes[] = {"binary", "decimal", "by-case", NULL};
    const char *layout = member_string(lua, 1, "layout");
    const char *problem = !layout                         ? NULL
                          : strlen(layout) >= LAYOUT_SIZE ? "its length"
                                                          : stamp_layout_problem(layout);
    if (problem) {
        luaL_pushfail(lua);
        lua_pushstring(lua, problem);
        return 2;
    }
    lua_getfield(lua, 1, "unit");
    FieldType *type = new_object(lua, TYPE, sizeof *type);
    type->kind = (TypeKind)member_option(lua, 1, "kind", kinds);
    type->prefix = (SizePrefix)member_option(lua, 1, "prefix", prefixes);
    type->decimal_comma = member_flag(lua, 1, "decimal_comma");
    type->bare_unit = lua_tonumber(lua, -2);
    if (layout)
        memcpy(type->layout, layout, strlen(layout));
    return 1;
}

/* type:convert(value): the converted value, and whether that worked. */
static int convert(lua_State *lua) {
    Script *script = script_of(lua);
    ArenaMark mark = arena_mark(&script->scratch);
    Value input = to_value(lua, 2), output;
    bool converted = type_convert(check_type(lua, 1), &script->clock, &input, &script->scratch, &output);
    if (script->scratch.failed)
        script_no_memory(lua);
    push_value(lua, &output);
    lua_pushboolean(lua, converted);
    arena_rewind(&script->scratch, mark);
    return 2;
}

/* type:spelling(text, position): the length of the type's longest spelling there. */
static int spelling(lua_State *lua) {
    size_t length, skip = (size_t)luaL_optinteger(lua, 3, 1) - 1;
    const char *text = luaL_checklstring(lua, 2, &length);
    const FieldType *type = check_type(lua, 1);
    lua_pushinteger(lua, skip < length ? (lua_Integer)type_spelling(type, text + skip, length - skip) : 0);
    return 1;
}

/* configure(zone, portable): for this state's later work. False if the zone is unknown. */
static int configure(lua_State *lua) {
    Script *script = script_of(lua);
    const char *name = luaL_optstring(lua, 1, NULL);
    Zone *zone = name ? zone_open(name) : NULL;
    if (name && !zone && errno == ENOMEM)
        script_no_memory(lua);
    zone_close(script->zone);
    script->zone = zone;
    script->clock = (Clock){zone, YEAR_LATEST, time(NULL), &script->zone_used};
    script->zone_used = false;
    script->wide = vector_available() && !lua_toboolean(lua, 2);
    lua_pushboolean(lua, zone || !name);
    return 1;
}

/* zone_used(): whether a stamp with no zone has been read since `configure`. */
static int zone_used(lua_State *lua) {
    lua_pushboolean(lua, script_of(lua)->zone_used);
    return 1;
}

/* date(layout, instant, zone): strftime in that zone, by default the run's; and the offset from UTC there. */
static int date(lua_State *lua) {
    const char *layout = luaL_checkstring(lua, 1), *name = luaL_optstring(lua, 3, NULL);
    lua_Number instant = luaL_checknumber(lua, 2);
    luaL_argcheck(lua, instant > -1e15 && instant < 1e15, 2, "not a time");
    time_t seconds = (time_t)instant - (instant < (lua_Number)(time_t)instant);
    Zone *zone = name ? zone_open(name) : NULL;
    int32_t offset = zone_offset(name ? zone : script_of(lua)->zone, seconds);
    zone_close(zone);
    seconds += offset;
    struct tm parts;
    char text[200];
    gmtime_r(&seconds, &parts);
    parts.tm_gmtoff = offset;
    lua_pushlstring(lua, text, strftime(text, sizeof text, layout, &parts));
    lua_pushinteger(lua, offset);
    return 2;
}

/* now(): Unix seconds, and a monotonic clock's. */
static int now(lua_State *lua) {
    lua_pushinteger(lua, time(NULL));
    lua_pushnumber(lua, monotonic_seconds());
    return 2;
}

void bind_types(lua_State *lua) {
    static const luaL_Reg methods[] = {{"convert", convert}, {"spelling", spelling}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"type", new_type}, {"configure", configure}, {"zone_used", zone_used}, {"date", date}, {"now", now},
        {NULL, NULL}};
    define_class(lua, TYPE, methods);
    luaL_setfuncs(lua, functions, 0);
}
