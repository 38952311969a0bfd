/* Filling spools from a format's input. */
#include "engine/cursor.h"
#include "script/bindings.h"
#include "script/spool.h"

#include <stdlib.h>

enum { PIECE_SIZE = 128 * 1024, MOST_TAGS = 256 };

/* Whether the argument, string.pack's "<" or ">", says big-endian. */
static bool check_order(lua_State *lua, int index) {
    return luaL_checkoption(lua, index, "<", (const char *[]){"<", ">", NULL});
}

/* spools.read(input, spool, order, count): how many records it added, and the bytes of any part of one. */
static int read_array(lua_State *lua) {
    Spool *spool = check_spool(lua, 2);
    bool big_endian = check_order(lua, 3);
    lua_Integer left = luaL_optinteger(lua, 4, LUA_MAXINTEGER);
    luaL_argcheck(lua, left >= 0, 4, "the count is negative");
    size_t size = spool->layout.size, before = spool->count, got = 0;
    for (size_t wanted = 0; left && got == wanted * size; left -= (lua_Integer)wanted) {
        wanted = left < (lua_Integer)(PIECE_SIZE / size) ? (size_t)left : PIECE_SIZE / size;
        spool_make_room(lua, spool, spool->count + wanted);
        got = cursor_read(lua, 1, spool_at(spool, spool->count), wanted * size);
        for (size_t i = 0; i < got / size; i++)
            record_tidy(&spool->layout, spool_at(spool, spool->count++), big_endian);
    }
    lua_pushinteger(lua, (lua_Integer)(spool->count - before));
    lua_pushlstring(lua, got % size ? spool_at(spool, spool->count) : "", got % size);
    return 2;
}

typedef struct {
    uint64_t tag;
    Filler filler; /* with no room unless the stencil serves */
    size_t size;
    Stencil stencil;
} Case;

typedef struct {
    Case cases[MOST_TAGS];
    size_t count, tag_size;
    uint64_t mask;
    bool big_endian;
} Tags;

static void read_tags(lua_State *lua, int index, Tags *tags) {
    luaL_checktype(lua, index, LUA_TTABLE);
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
        size_t size = lua_type(lua, -2) == LUA_TSTRING ? lua_rawlen(lua, -2) : 0;
        if (!size || size > sizeof(uint64_t) || (tags->count && size != tags->tag_size) ||
            tags->count == MOST_TAGS)
            luaL_error(lua, "there are at most %d tags, all strings of one length from 1 to 8", MOST_TAGS);
        Case *added = &tags->cases[tags->count++];
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): luaL_error does not return
        memcpy(&added->tag, lua_tostring(lua, -2), tags->tag_size = size);
        Spool *spool = added->filler.spool = check_spool(lua, -1);
        added->size = spool->layout.size;
        added->stencil = stencil_of(&spool->layout, tags->big_endian);
        for (Case *other = tags->cases; other < added; other++)
            if (other->filler.spool == spool) /* which can have only one filler */
                other->stencil.by_mask = added->stencil.by_mask = false;
    }
    memset(&tags->mask, 0xff, tags->tag_size);
}

static int by_falling_count(const void *left, const void *right) {
    size_t a = ((const Case *)left)->filler.spool->count, b = ((const Case *)right)->filler.spool->count;
    return (a < b) - (a > b);
}

static inline Case *case_of(Case *found, const Case *last, uint64_t tag) {
    while (found < last && found->tag != tag)
        found++;
    return found;
}

/* The usual records, in a loop with no call and no look at the spools. Returns where it met another. */
__attribute__((noinline)) static const char *deal_plain_records(Tags *tags, const char *at, const char *end) {
    const Case *last = tags->cases + tags->count;
    const size_t tag_size = tags->tag_size;
    for (uint64_t tag, mask = tags->mask; end - at >= (ptrdiff_t)(sizeof tag + STENCIL_SIZE);) {
        memcpy(&tag, at, sizeof tag);
        Case *found = case_of(tags->cases, last, tag & mask);
        if (found == last || found->filler.next == found->filler.end)
            break;
        char *to = found->filler.next;
        size_t size = found->size;
        found->filler.next = to + size;
        stencil_copy(&found->stencil, to, at + tag_size, size);
        at += tag_size + size;
    }
    return at;
}

static void open_case(Case *opened) {
    if (opened->stencil.by_mask && opened->filler.spool->room)
        opened->filler = filler_open(opened->filler.spool);
}

static void deal_other_record(lua_State *lua, Case *found, const char *record, bool big_endian) {
    Spool *spool = found->filler.spool;
    filler_close(&found->filler);
    record_tidy(&spool->layout, memcpy(spool_extend(lua, spool), record, found->size), big_endian);
    open_case(found);
}

/* Moves *rest past the whole records. False if it met a tag that is not known. */
static bool deal_records(lua_State *lua, Tags *tags, const char **rest, const char *end) {
    Case *last = tags->cases + tags->count, *found = tags->cases;
    qsort(tags->cases, tags->count, sizeof *tags->cases, by_falling_count);
    for (Case *each = tags->cases; each < last; each++)
        open_case(each);
    while ((size_t)(end - (*rest = deal_plain_records(tags, *rest, end))) >= tags->tag_size) {
        uint64_t tag;
        memcpy(&tag, *rest, sizeof tag);
        found = case_of(tags->cases, last, tag & tags->mask);
        if (found == last || (size_t)(end - *rest) < tags->tag_size + found->size)
            break;
        deal_other_record(lua, found, *rest + tags->tag_size, tags->big_endian);
        *rest += tags->tag_size + found->size;
    }
    for (Case *each = tags->cases; each < last; each++)
        filler_close(&each->filler);
    return found < last;
}

/* spools.read_tagged(input, cases, order, pending): the bytes that it read past the last record. */
static int read_tagged(lua_State *lua) {
    Tags tags = {.big_endian = check_order(lua, 3)};
    size_t length = 0;
    const char *pending = luaL_optlstring(lua, 4, "", &length), *at = pending;
    read_tags(lua, 2, &tags);
    size_t capacity = length > PIECE_SIZE ? length : PIECE_SIZE;
    char *buffer = push_scratch(lua, 1, capacity + sizeof(uint64_t))->bytes;
    for (bool more = true; more;) {
        memmove(buffer, at, length);
        length += cursor_read(lua, 1, buffer + length, capacity - length);
        memset(buffer + length, 0, sizeof(uint64_t));
        at = buffer;
        more = deal_records(lua, &tags, &at, buffer + length) && length == capacity;
        length -= (size_t)(at - buffer);
    }
    lua_pushlstring(lua, at, length);
    return 1;
}

void bind_spooling(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"read_spool", read_array}, {"read_tagged", read_tagged}, {NULL, NULL}};
    bind_spools(lua);
    luaL_setfuncs(lua, functions, 0);
}
