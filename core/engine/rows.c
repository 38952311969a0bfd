/* A finished table as Lua rows. Ranking happens here, so that only the rows to be shown are ever made. */
#include "engine/job.h"

#include "script/bindings.h"
#include "store/ranking.h"

#include <stdlib.h>

static const char SELECTION[] = "selection";

enum { ROWS_AHEAD = 8, MANY_ROWS = 4096, SPARE_KILOBYTES = 8192 };

typedef struct {
    Program program;
    Ranking ranking;
    bool pauses_collector; /* which would go over the rows again and again, and find no garbage */
} Selection;

static int close_selection(lua_State *lua) {
    Selection *selection = luaL_checkudata(lua, 1, SELECTION);
    if (selection->pauses_collector) {
        lua_gc(lua, LUA_GCRESTART);
        /* Many reports end before they have made that much garbage. */
        lua_gc(lua, LUA_GCSTEP, -(lua_gc(lua, LUA_GCCOUNT) / 4 + SPARE_KILOBYTES));
    }
    selection->pauses_collector = false;
    program_free(&selection->program);
    free(selection->ranking.rows);
    selection->ranking.rows = NULL;
    return 0;
}

static const Value *evaluate_on(Program *program, Row *row, Node *node) {
    program->row = row;
    program->round++;
    program->estimated = false;
    return evaluate(program, node);
}

/* Returns how many rows pass the filter. */
static uint64_t rank(Selection *selection, Node *sort, Node *filter) {
    Program *program = &selection->program;
    uint64_t total = program->table->dropped;
    TableCursor cursor = {};
    for (Row *row; (row = table_next(program->table, &cursor));) {
        guard_tick(program->reading->script);
        if (filter && !value_is_true(evaluate_on(program, row, filter)))
            continue;
        total++;
        if (!ranking_offer(&selection->ranking,
                           (Ranked){sort ? *evaluate_on(program, row, sort) : value_null(), .row = row}))
            script_no_memory(program->lua);
    }
    ranking_finish(&selection->ranking);
    return total;
}

/* Sets row._estimated[name], with the row below the name on the stack. */
static void mark_estimate(lua_State *lua) {
    luaL_getsubtable(lua, -2, "_estimated");
    lua_pushvalue(lua, -2);
    lua_pushboolean(lua, true);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
}

static void push_row(Program *program, Row *row, Node **columns, size_t count, int names) {
    lua_State *lua = program->lua;
    Script *script = program->reading->script;
    ArenaMark mark = arena_mark(&script->scratch);
    guard_tick(script);
    lua_createtable(lua, 0, (int)count);
    for (size_t i = 0; i < count; i++) {
        const Value *value = evaluate_on(program, row, columns[i]);
        lua_rawgeti(lua, names, (lua_Integer)i + 1);
        if (program->estimated)
            mark_estimate(lua);
        push_value(lua, value);
        lua_rawset(lua, -3);
    }
    arena_rewind(&script->scratch, mark);
}

/* job:rows(table, {nodes, columns, names, sort, ascending, limit, filter, metatable}): the rows, and how many
 * there would be with no limit. */
int job_rows(lua_State *lua) {
    static const luaL_Reg methods[] = {{"close", close_selection}, {NULL, NULL}};
    Worker *worker = check_job(lua, 1)->workers;
    Table *table = worker->tables[luaL_checkinteger(lua, 2) - 1];
    /* With no keys there is always one row, so that a count of nothing is 0. */
    if (!table->shape.keeps && !table->shape.key_count)
        script_need(lua, table_row(table, &(Value){}));
    define_class(lua, SELECTION, methods);
    Selection *selection = new_object(lua, SELECTION, sizeof *selection);
    lua_toclose(lua, -1);
    Program *program = &selection->program;
    lua_getfield(lua, 3, "nodes");
    program_build(program, lua, -1);
    worker->reading.order = (Order){};
    program->reading = &worker->reading;
    program->table = table;
    selection->ranking = (Ranking){.table = table,
                                   .limit = (size_t)member_integer(lua, 3, "limit", 0),
                                   .ascending = member_flag(lua, 3, "ascending")};
    uint64_t total =
        rank(selection, program_member(program, 3, "sort"), program_member(program, 3, "filter"));
    size_t count;
    Node **columns = program_list(program, 3, "columns", &count);
    lua_getfield(lua, 3, "metatable");
    lua_getfield(lua, 3, "names");
    int names = lua_gettop(lua);
    selection->pauses_collector = selection->ranking.count > MANY_ROWS;
    if (selection->pauses_collector)
        lua_gc(lua, LUA_GCSTOP);
    lua_createtable(lua, (int)selection->ranking.count, 2);
    for (size_t i = 0; i < selection->ranking.count; i++) {
        if (i + ROWS_AHEAD < selection->ranking.count) {
            __builtin_prefetch(selection->ranking.rows[i + ROWS_AHEAD].row);
            __builtin_prefetch(row_key(table, selection->ranking.rows[i + ROWS_AHEAD].row) + 32);
        }
        push_row(program, selection->ranking.rows[i].row, columns, count, names);
        lua_pushvalue(lua, names - 1);
        lua_setmetatable(lua, -2);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    lua_pushinteger(lua, (lua_Integer)total);
    return 2;
}
