#include "engine/cursor.h"

#include "engine/job.h"
#include "script/bindings.h"

enum { PIECE_SIZE = 256 * 1024 };

static const char CURSOR[] = "cursor";

typedef struct {
    Worker *worker; /* NULL once the file is done with */
    bool text;      /* lines are counted */
    bool mid_line;
} Cursor;

static Cursor *check_cursor(lua_State *lua, int index) {
    Cursor *cursor = luaL_checkudata(lua, index, CURSOR);
    luaL_argcheck(lua, cursor->worker, index, "the file is closed");
    return cursor;
}

static size_t read_piece(Cursor *cursor, char *bytes, size_t length) {
    Reading *reading = &cursor->worker->reading;
    size_t got = feed_read(cursor->worker->input->feed, bytes, length);
    if (got)
        guard_tick(reading->script);
    guard_grant(reading->script, got);
    worker_check(cursor->worker);
    reading->tally.bytes += got;
    if (got && cursor->text) {
        uint64_t begun = count_newlines(bytes, got - 1, reading->script->wide) + !cursor->mid_line;
        cursor->mid_line = bytes[got - 1] != '\n';
        reading->tally.lines += begun;
        reading->tally.used += begun;
    }
    return got;
}

size_t cursor_read(lua_State *lua, int index, void *bytes, size_t length) {
    return read_piece(check_cursor(lua, index), bytes, length);
}

/* cursor:read(count): that many bytes, or fewer at the end; with no count, all the rest. Memory follows the
 * bytes that are really there, whatever the count claims. */
static int read_bytes(lua_State *lua) {
    Cursor *cursor = check_cursor(lua, 1);
    lua_Integer left = luaL_optinteger(lua, 2, LUA_MAXINTEGER);
    luaL_argcheck(lua, left >= 0, 2, "the count is negative");
    luaL_Buffer buffer;
    luaL_buffinit(lua, &buffer);
    for (size_t wanted = 0, got = 0; left && got == wanted; left -= (lua_Integer)got) {
        wanted = left < PIECE_SIZE ? (size_t)left : PIECE_SIZE;
        got = read_piece(cursor, luaL_prepbuffsize(&buffer, wanted), wanted);
        luaL_addsize(&buffer, got);
    }
    luaL_pushresult(&buffer);
    return 1;
}

static int close_cursor(lua_State *lua) {
    ((Cursor *)luaL_checkudata(lua, 1, CURSOR))->worker = NULL;
    return 0;
}

/* cursor(is_text) */
static int new_cursor(lua_State *lua) {
    Cursor cursor = {.worker = current_worker(lua, "cursor"), .text = lua_toboolean(lua, 1)};
    *(Cursor *)new_object(lua, CURSOR, sizeof cursor) = cursor;
    return 1;
}

void bind_cursor(lua_State *lua) {
    static const luaL_Reg methods[] = {{"read", read_bytes}, {"close", close_cursor}, {NULL, NULL}};
    define_class(lua, CURSOR, methods);
    lua_pushcfunction(lua, new_cursor);
    lua_setfield(lua, -2, "cursor");
}
