/* A build tool: `embed OUT.c ROOT PATH...` writes the table that embedded.h declares. Lua files are also
 * compiled, because parsing them at each start would take longer than most small runs. With STRIP_CORE, the
 * modules that every run needs lose their line numbers and load twice as fast. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

static const char PROGRAM[] =
    "local target, root = ...\n"
    "local function literal(bytes)\n"
    "  local escaped = bytes:gsub('[^%w _.,(){}=]', function(c) return ('\\\\%03o'):format(c:byte()) end)\n"
    "  return ('\"%s\", %d'):format(escaped, #bytes)\n"
    "end\n"
    "local entries = {}\n"
    "for i, path in ipairs({select(3, ...)}) do\n"
    "  local file <close> = assert(io.open(root .. '/' .. path, 'rb'))\n"
    "  local text = file:read('a')\n"
    "  local lean = strip and path:find('^core/%a+/[^/]+$')\n"
    "  local code = path:find('%.lua$') and string.dump(assert(load(text, '@' .. path)), lean) or ''\n"
    "  entries[i] = ('{\"%s\", %s, %s},\\n'):format(path, literal(text), literal(code))\n"
    "end\n"
    "local out = assert(io.open(target, 'w'))\n"
    "assert(out:write('#include \"script/embedded.h\"\\nconst EmbeddedFile embedded_files[] = {\\n',\n"
    "                 table.concat(entries), '{0}};\\n'))\n"
    "assert(out:close())\n";

int main(int argc, char **argv) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    luaL_checkstack(lua, argc, NULL);
    lua_pushboolean(lua, STRIP_CORE);
    lua_setglobal(lua, "strip");
    int status = luaL_loadstring(lua, PROGRAM);
    for (int i = 1; i < argc; i++)
        lua_pushstring(lua, argv[i]);
    if (status != LUA_OK || (status = lua_pcall(lua, argc - 1, 0, 0)) != LUA_OK)
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    lua_close(lua);
    return status;
}
