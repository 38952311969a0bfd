/* A build tool: `embed OUT.c ROOT PATH...` writes the table that embedded.h declares. Lua files are also
 * compiled, because parsing them at each start would take longer than most small runs. With STRIP_CORE, the
 * modules that every run needs lose their line numbers and load twice as fast. */
#include "embedded.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

static const char PROGRAM[] =
    "local target, root = ...\n"
    "local function literal(bytes)\n"
    "  local escaped = bytes:gsub('[^%w _.,(){}=]', function(c) return ('\\\\%03o'):format(c:byte()) end)\n"
    "  return '\"' .. escaped .. '\"'\n"
    "end\n"
    "local paths, codes, entries = {select(3, ...)}, {}, {}\n"
    "table.sort(paths)\n"
    "for i, path in ipairs(paths) do\n"
    "  assert(#path < path_size, path .. ': the path is too long')\n"
    "  local file <close> = assert(io.open(root .. '/' .. path, 'rb'))\n"
    "  local text = file:read('a')\n"
    "  local lean = strip and path:find('^core/%a+/[^/]+$')\n"
    "  local code = path:find('%.lua$') and string.dump(assert(load(text, '@' .. path)), lean) or ''\n"
    "  codes[i] = ('static const char code%d[] = %s;\\n'):format(i, literal(code))\n"
    "  entries[i] = ('{%s, %s, %d, code%d, %d},\\n'):format(literal(path), literal(text), #text, i, #code)\n"
    "end\n"
    "local out = assert(io.open(target, 'w'))\n"
    "assert(out:write('#include \"script/embedded.h\"\\n', table.concat(codes),\n"
    "                 'const EmbeddedFile embedded_files[] = {\\n', table.concat(entries), '};\\n',\n"
    "                 'const size_t embedded_file_count = ', #paths, ';\\n'))\n"
    "assert(out:close())\n";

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
