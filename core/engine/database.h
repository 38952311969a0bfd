/* SQLite files, for the core's own Lua. */
#ifndef MOONSIFT_DATABASE_H
#define MOONSIFT_DATABASE_H

#include "script/script.h"

#include <sqlite3.h>

typedef struct {
    sqlite3 *handle;
    sqlite3_stmt *statement; /* the one in use, which an error may leave behind */
    const char *blame;       /* what an error's message starts with */
    int code;                /* and its MOONSIFT_ code */
} Database;

void bind_database(lua_State *lua);

/* Makes the SQL at index + 1 the statement of the database at `index`. These all raise on an error. */
Database *database_prepare(lua_State *lua, int index);
/* Parameters count from 1. A text must last until the step. */
void database_bind(lua_State *lua, Database *database, int parameter, const Value *value);
/* Whether there is a row. If not, the statement can be bound and stepped again. */
bool database_step(lua_State *lua, Database *database);

#endif
