#include "engine/cursor.h"

#include "engine/job.h"
#include "script/bindings.h"

enum { PIECE_SIZE = 256 * 1024, SKIP_SIZE = 128 * 1024, AHEAD_SIZE = 8 * 1024 };

static const char CURSOR[] = "cursor";

/* Over a file, or over what a stretch of one inflates to: a member. */
typedef struct Cursor {
    Worker *worker; /* NULL once it is closed */
    uint64_t position;
    bool text; /* lines are counted */
    bool mid_line;

    struct Cursor *member; /* a file's, while that is open */
    uint64_t member_start, member_end;
    struct Cursor *file; /* a member's */
    Stream *inflated;
    bool file_ended;

    /* Small reads come from here, so that each is not a system call. */
    size_t taken, held;
    char ahead[AHEAD_SIZE];
} Cursor;

static size_t at_most(uint64_t wanted, size_t limit) {
    return wanted < limit ? (size_t)wanted : limit;
}

static size_t fetch(Cursor *cursor, char *bytes, size_t length) {
    return cursor->file ? stream_read(cursor->inflated, bytes, length)
                        : feed_read(cursor->worker->input->feed, bytes, length);
}

/* Returns how many bytes are ahead, which is less than `wanted` only at the end. */
static size_t look_ahead(Cursor *cursor, size_t wanted) {
    size_t left = cursor->held - cursor->taken;
    if (left >= wanted)
        return left;
    memmove(cursor->ahead, cursor->ahead + cursor->taken, left);
    cursor->taken = 0;
    return cursor->held = left + fetch(cursor, cursor->ahead + left, AHEAD_SIZE - left);
}

static void count_in_tally(Cursor *cursor, const char *bytes, size_t length) {
    Reading *reading = &cursor->worker->reading;
    reading->tally.bytes += length;
    if (length && cursor->text) {
        uint64_t begun = count_newlines(bytes, length - 1, reading->script->wide) + !cursor->mid_line;
        cursor->mid_line = bytes[length - 1] != '\n';
        reading->tally.lines += begun;
        reading->tally.used += begun;
    }
}

/* Never raises, because a member's stream calls it. */
static size_t advance(Cursor *cursor, char *bytes, size_t length) {
    size_t got = at_most(length, look_ahead(cursor, length < AHEAD_SIZE ? length : 0));
    memcpy(bytes, cursor->ahead + cursor->taken, got);
    cursor->taken += got;
    if (got < length)
        got += fetch(cursor, bytes + got, length - got);
    cursor->position += got;
    if (!cursor->file)
        count_in_tally(cursor, bytes, got);
    if (got)
        guard_tick(cursor->worker->reading.script);
    return got;
}

static size_t read_for_member(void *source, void *bytes, size_t length) {
    Cursor *member = source;
    size_t got = advance(member->file, bytes, length);
    member->file_ended |= got < length;
    return got;
}

static const char *problem_of(const Cursor *cursor, char *room, size_t size) {
    return cursor->file ? stream_problem(cursor->inflated)
                        : feed_problem(cursor->worker->input->feed, room, size);
}

/* Gives up on the file, because the cursor has run out of bytes. */
[[noreturn]] static void refuse_end(lua_State *lua, const Cursor *cursor) {
    char room[128];
    worker_check(cursor->worker);
    cursor = cursor->file_ended ? cursor->file : cursor;
    const char *problem = problem_of(cursor, room, sizeof room);
    lua_Integer end = (lua_Integer)(cursor->position + cursor->held - cursor->taken);
    if (cursor->file) {
        lua_Integer start = (lua_Integer)cursor->file->member_start;
        if (problem)
            script_raise(lua, MOONSIFT_INPUT, "corrupt: from byte %I, %s", start, problem);
        script_raise(lua, MOONSIFT_INPUT, "corrupt: from byte %I, zlib data inflates to only %I bytes", start,
                     end);
    }
    if (problem && !strstr(problem, "ends early"))
        script_raise(lua, MOONSIFT_INPUT, "corrupt: after byte %I, %s", end, problem);
    script_raise(lua, MOONSIFT_INPUT, "truncated: the input ends early at byte %I", end);
}

static void refuse_if_damaged(lua_State *lua, const Cursor *cursor) {
    char room[128];
    if (problem_of(cursor, room, sizeof room))
        refuse_end(lua, cursor);
}

/* The engine reports a file's damage when it closes it, but nothing else would report a member's. */
static size_t read_piece(lua_State *lua, Cursor *cursor, char *bytes, size_t length) {
    size_t got = advance(cursor, bytes, length);
    guard_grant(cursor->worker->reading.script, got);
    worker_check(cursor->worker);
    if (got < length && cursor->file)
        refuse_if_damaged(lua, cursor);
    return got;
}

static void skip_bytes(lua_State *lua, Cursor *cursor, uint64_t count) {
    char *room = script_need(lua, buffer_reserve(begin_text(lua), at_most(count, SKIP_SIZE) + 1));
    for (size_t wanted; (wanted = at_most(count, SKIP_SIZE)); count -= wanted) {
        if (advance(cursor, room, wanted) < wanted)
            refuse_end(lua, cursor);
        worker_check(cursor->worker);
    }
}

static void shut(Cursor *cursor) {
    if (cursor->member)
        shut(cursor->member);
    if (cursor->file)
        cursor->file->member = NULL;
    stream_close(cursor->inflated);
    cursor->inflated = NULL;
    cursor->file = NULL;
    cursor->worker = NULL;
}

/* Going back to a file closes its member, and passes over what that left unread. */
static Cursor *check_cursor(lua_State *lua, int index) {
    Cursor *cursor = luaL_checkudata(lua, index, CURSOR);
    luaL_argcheck(lua, cursor->worker, index, "the cursor is closed");
    if (cursor->member)
        shut(cursor->member);
    if (cursor->position < cursor->member_end)
        skip_bytes(lua, cursor, cursor->member_end - cursor->position);
    return cursor;
}

static uint64_t check_count(lua_State *lua, int index) {
    lua_Integer count = luaL_checkinteger(lua, index);
    luaL_argcheck(lua, count >= 0, index, "the count is negative");
    return (uint64_t)count;
}

size_t cursor_read(lua_State *lua, int index, void *bytes, size_t length) {
    return read_piece(lua, check_cursor(lua, index), bytes, length);
}

/* Returns whether there were that many. Memory follows the bytes that are there, whatever the count claims.
 */
static bool push_bytes(lua_State *lua, Cursor *cursor, uint64_t count) {
    luaL_Buffer buffer;
    luaL_buffinit(lua, &buffer);
    for (size_t wanted = 0, got = 0; count && got == wanted; count -= got) {
        wanted = at_most(count, PIECE_SIZE);
        got = read_piece(lua, cursor, luaL_prepbuffsize(&buffer, wanted), wanted);
        luaL_addsize(&buffer, got);
    }
    luaL_pushresult(&buffer);
    return count == 0;
}

/* cursor:read(count): that many bytes, or fewer at the end; with no count, all the rest. */
static int read_bytes(lua_State *lua) {
    push_bytes(lua, check_cursor(lua, 1), lua_isnoneornil(lua, 2) ? UINT64_MAX : check_count(lua, 2));
    return 1;
}

/* cursor:take(count): exactly that many bytes. */
static int take(lua_State *lua) {
    Cursor *cursor = check_cursor(lua, 1);
    if (!push_bytes(lua, cursor, check_count(lua, 2)))
        refuse_end(lua, cursor);
    return 1;
}

/* cursor:skip(count) */
static int skip(lua_State *lua) {
    skip_bytes(lua, check_cursor(lua, 1), check_count(lua, 2));
    return 0;
}

/* cursor:peek(count): the next bytes, or fewer at a clean end, without moving on. */
static int peek(lua_State *lua) {
    Cursor *cursor = check_cursor(lua, 1);
    uint64_t count = check_count(lua, 2);
    luaL_argcheck(lua, count <= AHEAD_SIZE, 2, "a cursor sees only 8 KiB ahead");
    size_t got = at_most(count, look_ahead(cursor, (size_t)count));
    if (got < count)
        refuse_if_damaged(lua, cursor);
    lua_pushlstring(lua, cursor->ahead + cursor->taken, got);
    return 1;
}

/* cursor:position(): how many bytes lie behind it. */
static int position(lua_State *lua) {
    lua_pushinteger(lua, (lua_Integer)check_cursor(lua, 1)->position);
    return 1;
}

/* cursor:read_until(byte, most): what comes before that byte, which is passed over; nil if the next `most`
 * bytes do not hold it. */
static int read_until(lua_State *lua) {
    Cursor *cursor = check_cursor(lua, 1);
    size_t length;
    const char *byte = luaL_checklstring(lua, 2, &length), *found = NULL;
    luaL_argcheck(lua, length == 1, 2, "it must be one byte");
    uint64_t left = check_count(lua, 3);
    luaL_Buffer buffer;
    luaL_buffinit(lua, &buffer);
    for (; left && !found; left -= length) {
        if (!(length = at_most(left, look_ahead(cursor, 1))))
            refuse_end(lua, cursor);
        const char *start = cursor->ahead + cursor->taken;
        found = memchr(start, *byte, length);
        length = found ? (size_t)(found + 1 - start) : length;
        read_piece(lua, cursor, luaL_prepbuffsize(&buffer, length), length);
        luaL_addsize(&buffer, length - (found != NULL));
    }
    luaL_pushresult(&buffer);
    if (!found)
        lua_pushnil(lua);
    return 1;
}

static void push_layout_method(lua_State *lua, const char *name) {
    lua_getfield(lua, 2, name);
    lua_pushvalue(lua, 2);
}

/* cursor:unpack(layout): the values of a string.unpack layout that has a fixed size. */
static int unpack(lua_State *lua) {
    Cursor *cursor = check_cursor(lua, 1);
    luaL_checktype(lua, 2, LUA_TSTRING);
    lua_settop(lua, 2);
    push_layout_method(lua, "packsize");
    lua_call(lua, 1, 1);
    push_layout_method(lua, "unpack");
    if (!push_bytes(lua, cursor, check_count(lua, 3)))
        refuse_end(lua, cursor);
    lua_call(lua, 2, LUA_MULTRET);
    lua_pop(lua, 1);
    return lua_gettop(lua) - 3;
}

/* cursor:inflate(length): a cursor over what the next `length` bytes, a zlib stream, inflate to. */
static int inflate_member(lua_State *lua) {
    Cursor *file = check_cursor(lua, 1);
    luaL_argcheck(lua, !file->file, 1, "it is inflated already");
    uint64_t length = check_count(lua, 2);
    Cursor *member = new_object(lua, CURSOR, sizeof *member);
    lua_pushvalue(lua, 1);
    lua_setiuservalue(lua, -2, 1);
    member->inflated = script_need(lua, stream_inflate(read_for_member, member, length));
    member->worker = file->worker;
    member->file = file;
    file->member = member;
    file->member_start = file->position;
    file->member_end = file->position + length;
    return 1;
}

static int close_cursor(lua_State *lua) {
    shut(luaL_checkudata(lua, 1, CURSOR));
    return 0;
}

/* cursor(is_text) */
static int new_cursor(lua_State *lua) {
    Worker *worker = current_worker(lua, "cursor");
    bool text = lua_toboolean(lua, 1);
    Cursor *cursor = new_object(lua, CURSOR, sizeof *cursor);
    cursor->worker = worker;
    cursor->text = text;
    return 1;
}

void bind_cursor(lua_State *lua) {
    static const luaL_Reg methods[] = {{"read", read_bytes},    {"take", take},
                                       {"skip", skip},          {"peek", peek},
                                       {"position", position},  {"read_until", read_until},
                                       {"unpack", unpack},      {"inflate", inflate_member},
                                       {"close", close_cursor}, {NULL, NULL}};
    define_class(lua, CURSOR, methods);
    lua_pushcfunction(lua, new_cursor);
    lua_setfield(lua, -2, "cursor");
}
