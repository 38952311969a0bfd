/* Values between C and Lua, with lists and maps carried as JSON. */
#include "scan/json.h"
#include "script/bindings.h"
#include "value/encode.h"

#include <stdlib.h>

/* The metatable that tells an empty list from an empty map. */
static const char LIST[] = "list";

Buffer *begin_text(lua_State *lua) {
    Buffer *text = &script_of(lua)->text;
    text->length = 0;
    return text;
}

int push_text(lua_State *lua) {
    const Buffer *text = &script_of(lua)->text;
    if (text->failed)
        script_no_memory(lua);
    lua_pushlstring(lua, text->bytes, text->length);
    return 1;
}

Value scratch_text(lua_State *lua, const char *text, size_t length) {
    if (length > UINT32_MAX)
        script_raise(lua, MOONSIFT_LIMIT, "a value is longer than 4 GiB");
    return value_text(script_need(lua, arena_copy(&script_of(lua)->scratch, text, length)), length);
}

static Value scratch_json(lua_State *lua, const Buffer *json) {
    if (json->failed)
        script_no_memory(lua);
    return value_json(scratch_text(lua, json->bytes, json->length).text, json->length);
}

Value check_text(lua_State *lua, int index) {
    size_t length;
    const char *text = luaL_checklstring(lua, index, &length);
    return scratch_text(lua, text, length);
}

static void push_scalar(lua_State *lua, const Value *value) {
    switch (value->type) {
    case VALUE_NULL: lua_pushnil(lua); break;
    case VALUE_BOOL: lua_pushboolean(lua, (int)value->integer); break;
    case VALUE_INT: lua_pushinteger(lua, value->integer); break;
    case VALUE_FLOAT: lua_pushnumber(lua, value->real); break;
    default: lua_pushlstring(lua, value->text, value->length);
    }
}

/* On the stack, each open table is followed by the key that its next value goes under. */
typedef struct {
    lua_State *lua;
    int base;
} Decoder;

static void store_decoded(const Decoder *decoder) {
    lua_State *lua = decoder->lua;
    if (lua_gettop(lua) == decoder->base + 1)
        return;
    lua_Integer position = lua_isinteger(lua, -2) ? lua_tointeger(lua, -2) : 0;
    lua_rawset(lua, -3);
    lua_pushinteger(lua, position + 1);
}

static bool decode_event(void *context, JsonEvent event, const Value *value) {
    const Decoder *decoder = context;
    lua_State *lua = decoder->lua;
    if (event == JSON_OPEN_LIST || event == JSON_OPEN_MAP) {
        luaL_checkstack(lua, 6, NULL);
        lua_newtable(lua);
        if (event == JSON_OPEN_LIST)
            luaL_setmetatable(lua, LIST);
        lua_pushinteger(lua, 1);
        return true;
    }
    if (event != JSON_SCALAR)
        lua_pop(lua, 1);
    if (event == JSON_SCALAR && value->type == VALUE_NULL)
        lua_pushlightuserdata(lua, NULL);
    else if (event != JSON_CLOSE)
        push_scalar(lua, value);
    if (event != JSON_KEY)
        store_decoded(decoder);
    return true;
}

static const char *push_json(lua_State *lua, const Value *json, size_t *stopped_at) {
    Arena *scratch = &script_of(lua)->scratch;
    Decoder decoder = {lua, lua_gettop(lua)};
    const char *problem = json_walk(json->text, json->length, scratch, decode_event, &decoder, stopped_at);
    if (scratch->failed)
        script_no_memory(lua);
    return problem;
}

void push_value(lua_State *lua, const Value *value) {
    size_t stopped_at;
    if (value->type != VALUE_JSON)
        push_scalar(lua, value);
    else if (push_json(lua, value, &stopped_at))
        luaL_error(lua, "a value is nested too deeply");
}

/* Borrows a string's bytes. */
static Value to_scalar(lua_State *lua, int index) {
    size_t length;
    switch (lua_type(lua, index)) {
    case LUA_TNIL:
    case LUA_TNONE:
    case LUA_TLIGHTUSERDATA: return value_null();
    case LUA_TBOOLEAN: return value_bool(lua_toboolean(lua, index));
    case LUA_TNUMBER:
        return lua_isinteger(lua, index) ? value_int(lua_tointeger(lua, index))
                                         : value_float(lua_tonumber(lua, index));
    case LUA_TSTRING: {
        const char *text = lua_tolstring(lua, index, &length);
        return value_text(text, length);
    }
    default: luaL_error(lua, "%s: a %s cannot be a value", script_of(lua)->rule, luaL_typename(lua, index));
    }
    return value_null();
}

static void encode_any(lua_State *lua, Buffer *out, int depth);

static void encode_key(Buffer *out, const Value *key) {
    if (key->type != VALUE_TEXT)
        buffer_add_byte(out, '"');
    encode_json_bytes(out, key);
    buffer_add_string(out, key->type == VALUE_TEXT ? ":" : "\":");
}

static int compare_keys(const void *a, const void *b) {
    return value_compare(a, b);
}

/* Keys are sorted, because the order of `pairs` changes from run to run. */
static void encode_map(lua_State *lua, Buffer *out, size_t count, int depth) {
    Value *keys = script_need(lua, arena_take(&script_of(lua)->scratch, count * sizeof *keys));
    lua_pushnil(lua);
    for (Value *key = keys; lua_next(lua, -2); lua_pop(lua, 1))
        *key++ = to_scalar(lua, -2);
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++) {
        if (i)
            buffer_add_byte(out, ',');
        encode_key(out, &keys[i]);
        push_scalar(lua, &keys[i]);
        lua_rawget(lua, -2);
        encode_any(lua, out, depth + 1);
    }
}

static bool is_marked_list(lua_State *lua) {
    if (!lua_getmetatable(lua, -1))
        return false;
    luaL_getmetatable(lua, LIST);
    bool marked = lua_rawequal(lua, -1, -2);
    lua_pop(lua, 2);
    return marked;
}

static void encode_table(lua_State *lua, Buffer *out, int depth) {
    if (depth >= JSON_MAX_DEPTH)
        luaL_error(lua, "%s: a table holds itself, or is nested too deeply", script_of(lua)->rule);
    luaL_checkstack(lua, 6, NULL);
    size_t count = 0, length = lua_rawlen(lua, -1);
    bool list = length > 0 || is_marked_list(lua);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1), count++)
        list = list && lua_isinteger(lua, -2) && (lua_Unsigned)lua_tointeger(lua, -2) - 1 < length;
    list = list && count == length;
    buffer_add_byte(out, list ? '[' : '{');
    for (size_t i = 1; list && i <= length; i++) {
        if (i > 1)
            buffer_add_byte(out, ',');
        lua_rawgeti(lua, -1, (lua_Integer)i);
        encode_any(lua, out, depth + 1);
    }
    if (!list)
        encode_map(lua, out, count, depth);
    buffer_add_byte(out, list ? ']' : '}');
}

/* Encodes and pops the top of the stack. */
static void encode_any(lua_State *lua, Buffer *out, int depth) {
    if (lua_istable(lua, -1)) {
        encode_table(lua, out, depth);
    } else {
        Value value = to_scalar(lua, -1);
        encode_json_bytes(out, &value);
    }
    lua_pop(lua, 1);
}

Value to_value(lua_State *lua, int index) {
    if (lua_istable(lua, index)) {
        Buffer *json = begin_text(lua);
        lua_pushvalue(lua, index);
        encode_any(lua, json, 0);
        return scratch_json(lua, json);
    }
    Value value = to_scalar(lua, index);
    return value.type == VALUE_TEXT ? scratch_text(lua, value.text, lua_rawlen(lua, index)) : value;
}

static bool add_entry(void *out, const Value *key, const Value *value) {
    if (((Buffer *)out)->length > 1)
        buffer_add_byte(out, ',');
    encode_key(out, key);
    encode_json_bytes(out, value);
    return true;
}

Value entries_as_json(lua_State *lua, Splitter *splitter, const Value *text) {
    Buffer *json = begin_text(lua);
    buffer_add_byte(json, '{');
    if (splitter->entries(splitter, text->text, text->length, &script_of(lua)->scratch, add_entry, json) !=
        SPLIT_MATCH)
        return value_null();
    buffer_add_byte(json, '}');
    return scratch_json(lua, json);
}

/* decode(text): the value, or nil, what is wrong and the byte where. */
static int decode(lua_State *lua) {
    Arena *scratch = &script_of(lua)->scratch;
    ArenaMark mark = arena_mark(scratch);
    Value text = check_text(lua, 1);
    size_t stopped_at;
    const char *problem = push_json(lua, &text, &stopped_at);
    arena_rewind(scratch, mark);
    if (!problem)
        return 1;
    luaL_pushfail(lua);
    lua_pushstring(lua, problem);
    lua_pushinteger(lua, (lua_Integer)stopped_at + 1);
    return 3;
}

/* serialize(value): JSON that keeps every byte, to hand a value to another Lua state. */
static int serialize(lua_State *lua) {
    Arena *scratch = &script_of(lua)->scratch;
    ArenaMark mark = arena_mark(scratch);
    lua_settop(lua, 1);
    encode_any(lua, begin_text(lua), 0);
    arena_rewind(scratch, mark);
    return push_text(lua);
}

/* new_table(items, keys): an empty table with room for that many. */
static int new_table(lua_State *lua) {
    lua_Integer items = luaL_checkinteger(lua, 1), keys = luaL_optinteger(lua, 2, 0);
    luaL_argcheck(lua, 0 <= items && items <= INT_MAX, 1, "out of range");
    luaL_argcheck(lua, 0 <= keys && keys <= INT_MAX, 2, "out of range");
    lua_createtable(lua, (int)items, (int)keys);
    return 1;
}

void bind_values(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"decode", decode}, {"serialize", serialize}, {"new_table", new_table}, {NULL, NULL}};
    luaL_setfuncs(lua, functions, 0);
    luaL_newmetatable(lua, LIST);
    lua_pushstring(lua, LIST);
    lua_setfield(lua, -2, "__metatable");
    lua_setfield(lua, -2, "list_metatable");
    lua_pushlightuserdata(lua, NULL);
    lua_setfield(lua, -2, "null");
}
