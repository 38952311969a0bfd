/* A build tool: `embed OUT.c ROOT PATH...` writes the table that embedded.h declares, and beside it the bytes
 * that it embeds. Lua files are also compiled, because parsing them at each start would take longer than most
 * small runs. With STRIP_CORE, the modules that every run needs lose their line numbers and load twice as
 * fast. */
#include "embedded.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

static const char PROGRAM[] =
    "local target, root = ...\n"
    "local function write(path, ...)\n"
    "  local out = assert(io.open(path, 'wb'))\n"
    "  assert(assert(out:write(...)):close())\n"
    "end\n"
    "local paths, texts, codes, entries, text_at, code_at = {select(3, ...)}, {}, {}, {}, 0, 0\n"
    "table.sort(paths)\n"
    "for i, path in ipairs(paths) do\n"
    "  assert(#path < path_size, path .. ': the path is too long')\n"
    "  local file <close> = assert(io.open(root .. '/' .. path, 'rb'))\n"
    "  local text = file:read('a')\n"
    "  local lean = strip and path:find('^core/%a+/[^/]+$')\n"
    "  local code = path:find('%.lua$') and string.dump(assert(load(text, '@' .. path)), lean) or ''\n"
    "  entries[i] = ('{%q, (const char *)texts + %d, %d, (const char *)codes + %d, %d},\\n')\n"
    "    :format(path, text_at, #text, code_at, #code)\n"
    "  texts[i], codes[i], text_at, code_at = text, code, text_at + #text, code_at + #code\n"
    "end\n"
    "write(target .. '.texts', table.concat(texts))\n"
    "write(target .. '.codes', table.concat(codes))\n"
    "write(target, '#include \"script/embedded.h\"\\n',\n"
    "      'static const unsigned char texts[] = {\\n#embed \"', target, '.texts\"\\n};\\n',\n"
    "      'static const unsigned char codes[] = {\\n#embed \"', target, '.codes\"\\n};\\n',\n"
    "      'const EmbeddedFile embedded_files[] = {\\n', table.concat(entries), '};\\n',\n"
    "      'const size_t embedded_file_count = ', #paths, ';\\n')\n";

int main(int argc, char **argv) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    luaL_checkstack(lua, argc, NULL);
    lua_pushboolean(lua, STRIP_CORE);
    lua_setglobal(lua, "strip");
    lua_pushinteger(lua, EMBEDDED_PATH_SIZE);
    lua_setglobal(lua, "path_size");
    int status = luaL_loadstring(lua, PROGRAM);
    for (int i = 1; i < argc; i++)
        lua_pushstring(lua, argv[i]);
    if (status != LUA_OK || (status = lua_pcall(lua, argc - 1, 0, 0)) != LUA_OK)
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    lua_close(lua);
    return status;
}
