/* Compression for reports that write their own bytes. */
#include "script/bindings.h"

#include <isa-l/igzip_lib.h>

enum { PIECE_SIZE = 64 * 1024 };

typedef struct {
    struct isal_zstream stream;
    uint8_t room[ISAL_DEF_LVL2_DEFAULT];
} Deflater;

/* gzip(text): one gzip member. Members written one after another make a valid file. */
static int gzip(lua_State *lua) {
    size_t length;
    const char *text = luaL_checklstring(lua, 1, &length);
    luaL_argcheck(lua, length <= UINT32_MAX, 1, "the text is longer than 4 GiB");
    Deflater *deflater = lua_newuserdatauv(lua, sizeof *deflater, 0);
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->level = 2;
    stream->level_buf = deflater->room;
    stream->level_buf_size = sizeof deflater->room;
    stream->next_in = (uint8_t *)text;
    stream->avail_in = (uint32_t)length;
    stream->end_of_stream = true;
    luaL_Buffer buffer;
    luaL_buffinit(lua, &buffer);
    while (stream->internal_state.state != ZSTATE_END) {
        stream->next_out = (uint8_t *)luaL_prepbuffsize(&buffer, PIECE_SIZE);
        stream->avail_out = PIECE_SIZE;
        if (isal_deflate(stream) != COMP_OK)
            return luaL_error(lua, "the text cannot be compressed");
        luaL_addsize(&buffer, PIECE_SIZE - stream->avail_out);
    }
    luaL_pushresult(&buffer);
    return 1;
}

void bind_gzip(lua_State *lua) {
    lua_pushcfunction(lua, gzip);
    lua_setfield(lua, -2, "gzip");
}
