#include "engine/database.h"

#include "script/bindings.h"
#include "script/guard.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char DATABASE[] = "database", NO_LOCKS[] = "unix-none";

static void check(lua_State *lua, const Database *database, int result) {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return;
    if (result == SQLITE_NOMEM)
        script_no_memory(lua);
    char reason[128];
    int error = result == SQLITE_FULL ? ENOSPC : 0;
    if (result == SQLITE_IOERR)
        sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_LAST_ERRNO, &error);
    else if (result == SQLITE_CANTOPEN)
        error = sqlite3_system_errno(database->handle);
    script_raise(lua, database->code, "%s: %s", database->blame,
                 error ? strerror_r(error, reason, sizeof reason) : sqlite3_errmsg(database->handle));
}

/* SQLite takes an immutable file as it is, even if someone's queries have left it in WAL mode. */
static const char *push_uri(lua_State *lua, const char *path, bool writes) {
    path = luaL_gsub(lua, luaL_gsub(lua, luaL_gsub(lua, path, "%", "%25"), "?", "%3f"), "#", "%23");
    return lua_pushfstring(lua, "file:%s%s%s", *path == '/' ? "//" : "./", path,
                           writes ? "" : "?immutable=1");
}

/* SQLite would blame something else. It wants room for the name of a journal too. */
static void check_length(lua_State *lua, const char *path, int code) {
    char full[PATH_MAX];
    const sqlite3_vfs *system = sqlite3_vfs_find(NO_LOCKS);
    if (system && realpath(path, full) && strlen(full) + strlen("-journal") > (size_t)system->mxPathname)
        script_raise(lua, code, "%s: the full path is too long for SQLite", full);
}

/* database(path, blame) reads a file, and database(replacement, blame) writes one. A store is replaced whole
 * and never changed, so it needs no locks, which some cluster file systems lack. */
static int open_database(lua_State *lua) {
    static const int forbidden[] = {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW,
                                    SQLITE_DBCONFIG_ENABLE_TRIGGER};
    bool writes = lua_isuserdata(lua, 1);
    const char *path = writes ? replace_temporary_path(check_replacement(lua, 1)) : luaL_checkstring(lua, 1);
    const char *uri = push_uri(lua, path, writes);
    Database *database = new_object(lua, DATABASE, sizeof *database);
    database->blame = luaL_checkstring(lua, 2);
    database->code = writes ? MOONSIFT_OUTPUT : MOONSIFT_INPUT;
    lua_pushvalue(lua, 2);
    lua_setiuservalue(lua, -2, 1);
    int flags =
        (writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY) | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI;
    check_length(lua, path, database->code);
    check(lua, database, sqlite3_open_v2(uri, &database->handle, flags, NO_LOCKS));
    for (size_t i = 0; i < sizeof forbidden / sizeof *forbidden; i++)
        sqlite3_db_config(database->handle, forbidden[i], 0, NULL);
    struct stat status;
    if (!writes && !stat(path, &status)) /* a generated column could make a value of any size */
        sqlite3_limit(database->handle, SQLITE_LIMIT_LENGTH,
                      status.st_size < INT_MAX ? (int)status.st_size : INT_MAX);
    return 1;
}

Database *database_prepare(lua_State *lua, int index) {
    Database *database = luaL_checkudata(lua, index, DATABASE);
    const char *sql = luaL_checkstring(lua, index + 1);
    luaL_argcheck(lua, database->handle, index, "the database is closed");
    sqlite3_finalize(database->statement);
    check(lua, database, sqlite3_prepare_v2(database->handle, sql, -1, &database->statement, NULL));
    return database;
}

void database_bind(lua_State *lua, Database *database, int parameter, const Value *value) {
    sqlite3_stmt *statement = database->statement;
    int result;
    if (value_has_text(value))
        result = sqlite3_bind_text64(statement, parameter, value->length ? value->text : "", value->length,
                                     SQLITE_STATIC, SQLITE_UTF8);
    else if (value->type == VALUE_FLOAT)
        result = sqlite3_bind_double(statement, parameter, value->real);
    else if (value->type == VALUE_NULL)
        result = sqlite3_bind_null(statement, parameter);
    else
        result = sqlite3_bind_int64(statement, parameter, value->integer);
    check(lua, database, result);
}

bool database_step(lua_State *lua, Database *database) {
    int result = sqlite3_step(database->statement);
    guard_tick(script_of(lua));
    check(lua, database, result);
    if (result == SQLITE_DONE)
        sqlite3_reset(database->statement);
    return result == SQLITE_ROW;
}

/* database:run(sql, text, bytes): the first row's columns, as strings. */
static int run(lua_State *lua) {
    Database *database = database_prepare(lua, 1);
    sqlite3_stmt *statement = database->statement;
    size_t length;
    const char *bytes = luaL_optlstring(lua, 3, NULL, &length);
    if (bytes)
        check(lua, database, sqlite3_bind_text64(statement, 1, bytes, length, SQLITE_STATIC, SQLITE_UTF8));
    if ((bytes = luaL_optlstring(lua, 4, NULL, &length)))
        check(lua, database, sqlite3_bind_blob64(statement, 2, bytes, length, SQLITE_STATIC));
    int count = database_step(lua, database) ? sqlite3_column_count(statement) : 0;
    for (int i = 0; i < count; i++) {
        bytes = sqlite3_column_blob(statement, i);
        if (!bytes && sqlite3_errcode(database->handle) == SQLITE_NOMEM)
            script_no_memory(lua);
        lua_pushlstring(lua, bytes, bytes ? (size_t)sqlite3_column_bytes(statement, i) : 0);
    }
    return count;
}

static int close_database(lua_State *lua) {
    Database *database = luaL_checkudata(lua, 1, DATABASE);
    sqlite3_finalize(database->statement);
    sqlite3_close(database->handle);
    *database = (Database){};
    return 0;
}

void bind_database(lua_State *lua) {
    static const luaL_Reg methods[] = {{"run", run}, {"close", close_database}, {NULL, NULL}};
    define_class(lua, DATABASE, methods);
    lua_pushcfunction(lua, open_database);
    lua_setfield(lua, -2, "database");
}
