/* Text for outputs: encodings, and widths on a terminal. */
#include "scan/plain_text.h"
#include "script/bindings.h"
#include "value/cell.h"

#include <wchar.h>

/* encode(value, style) */
static int encode_value(lua_State *lua) {
    CellStyle style = (CellStyle)luaL_checkoption(lua, 2, "json", CELL_STYLES);
    Arena *scratch = &script_of(lua)->scratch;
    ArenaMark mark = arena_mark(scratch);
    Value value = to_value(lua, 1);
    encode_styled(begin_text(lua), &value, style);
    arena_rewind(scratch, mark);
    return push_text(lua);
}

static void add_piece(lua_State *lua, Buffer *out, int pieces, size_t index) {
    size_t length;
    lua_rawgeti(lua, pieces, (lua_Integer)index + 1);
    const char *piece = luaL_checklstring(lua, -1, &length);
    buffer_add(out, piece, length);
    lua_pop(lua, 1);
}

/* encode_row(row, names, pieces, style): pieces[1], the first name's cell, pieces[2], and so on. */
static int encode_row(lua_State *lua) {
    for (int i = 1; i <= 3; i++)
        luaL_checktype(lua, i, LUA_TTABLE);
    CellStyle style = (CellStyle)luaL_checkoption(lua, 4, NULL, CELL_STYLES);
    Arena *scratch = &script_of(lua)->scratch;
    ArenaMark mark = arena_mark(scratch);
    size_t count = lua_rawlen(lua, 2);
    Value *cells = script_need(lua, arena_take(scratch, count * sizeof *cells));
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, 2, (lua_Integer)i + 1);
        lua_rawget(lua, 1);
        cells[i] = to_value(lua, -1);
        lua_pop(lua, 1);
    }
    Buffer *out = begin_text(lua);
    for (size_t i = 0; i < count; i++) {
        add_piece(lua, out, 3, i);
        encode_styled(out, &cells[i], style);
    }
    add_piece(lua, out, 3, count);
    arena_rewind(scratch, mark);
    return push_text(lua);
}

static int recode(lua_State *lua, void (*encoder)(Buffer *, const char *, size_t)) {
    size_t length;
    const char *text = luaL_checklstring(lua, 1, &length);
    encoder(begin_text(lua), text, length);
    return push_text(lua);
}

static int printable(lua_State *lua) {
    return recode(lua, encode_printable);
}

static int valid_utf8(lua_State *lua) {
    return recode(lua, encode_utf8);
}

/* plain_text(text): with its no-break spaces as spaces, and without colour codes; nothing if it has neither.
 */
static int plain_text(lua_State *lua) {
    size_t length;
    const char *given = luaL_checklstring(lua, 1, &length);
    if (!may_be_made_plain(given, length))
        return 0;
    Buffer *text = begin_text(lua);
    buffer_add(text, given, length);
    if (!text->failed)
        text->length = shorten_to_plain(text->bytes, length);
    return push_text(lua);
}

/* character_width(code point): the columns that it takes. */
static int character_width(lua_State *lua) {
    Script *script = script_of(lua);
    wchar_t character = (wchar_t)luaL_checkinteger(lua, 1);
    if (!script->utf8)
        script->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t old = uselocale(script->utf8);
    int width = wcwidth(character);
    uselocale(old);
    lua_pushinteger(lua, width < 0 ? 1 : width);
    return 1;
}

void bind_text(lua_State *lua) {
    static const luaL_Reg functions[] = {{"encode", encode_value},
                                         {"encode_row", encode_row},
                                         {"printable", printable},
                                         {"valid_utf8", valid_utf8},
                                         {"plain_text", plain_text},
                                         {"character_width", character_width},
                                         {NULL, NULL}};
    luaL_setfuncs(lua, functions, 0);
}
