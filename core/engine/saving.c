/* A job's tables, on their way into a saved store and out of one. */
#include "engine/database.h"
#include "engine/job.h"
#include "script/bindings.h"
#include "store/packing.h"

enum { PIECE_SIZE = 1024 * 1024 };

static Table *check_table(lua_State *lua, const Job *job) {
    size_t index = (size_t)luaL_checkinteger(lua, 2) - 1;
    luaL_argcheck(lua, index < job->table_count, 2, "no such table");
    return job->workers->tables[index];
}

/* job:pack(table, take): calls the function with each piece. Returns how many kept records were dropped. */
int job_pack(lua_State *lua) {
    const Table *table = check_table(lua, check_job(lua, 1));
    for (TableCursor cursor = {};;) {
        Buffer *piece = begin_text(lua);
        rows_pack(table, &cursor, PIECE_SIZE, piece);
        if (!piece->length && !piece->failed)
            break;
        lua_pushvalue(lua, 3);
        push_text(lua);
        lua_call(lua, 1, 0);
    }
    lua_pushinteger(lua, (lua_Integer)table->dropped);
    return 1;
}

/* Item `i`, from 0, of the list on top of the stack, which counts from 1 up to `most`. */
static size_t index_at(lua_State *lua, size_t i, size_t most) {
    lua_rawgeti(lua, -1, (lua_Integer)i + 1);
    size_t index = (size_t)lua_tointeger(lua, -1) - 1;
    luaL_argcheck(lua, index < most, 4, "no such column");
    lua_pop(lua, 1);
    return index;
}

static void read_sources(lua_State *lua, const TableShape *shape, Unpacking *how) {
    size_t *keys = lua_newuserdatauv(lua, shape->key_count * sizeof *keys, 0);
    how->key_sources = keys;
    member_list(lua, 4, "key_sources");
    for (size_t i = 0; i < shape->key_count; i++)
        keys[i] = index_at(lua, i, how->saved.key_count);
    memset(how->targets, -1, sizeof how->targets);
    member_list(lua, 4, "accumulator_sources");
    for (size_t i = 0; i < shape->accumulator_count; i++) {
        size_t source = index_at(lua, i, how->saved.accumulator_count);
        luaL_argcheck(lua, how->saved.kinds[source] == shape->kinds[i], 4, "another kind of accumulator");
        how->targets[source] = (int)i;
    }
}

/* job:unpack(table, piece, {the saved shape, key_sources, accumulator_sources, first_rank}, dropped): whether
 * the piece was sound. */
int job_unpack(lua_State *lua) {
    Job *job = check_job(lua, 1);
    Table *table = check_table(lua, job);
    Arena *scratch = &script_of(lua)->scratch;
    ArenaMark mark = arena_mark(scratch);
    Value piece = check_text(lua, 3);
    table->dropped += (uint64_t)luaL_optinteger(lua, 5, 0);
    if (!job->saved_paths)
        job->saved_paths = script_need(lua, table_new(&(TableShape){.key_count = 1}, table->seed));
    Unpacking how = {.first_rank = (uint32_t)member_integer(lua, 4, "first_rank", 0),
                     .paths = job->saved_paths};
    read_shape(lua, 4, &how.saved);
    read_sources(lua, &table->shape, &how);
    ByteReader in = {.at = piece.text, .end = piece.text + piece.length};
    if (!rows_unpack(table, &how, &in))
        script_no_memory(lua);
    arena_rewind(scratch, mark);
    worker_check(job->workers);
    lua_pushboolean(lua, !in.failed);
    return 1;
}

/* job:tabulate(table, {nodes, columns, filter}, database, sql): runs the statement on each finished row. */
int job_tabulate(lua_State *lua) {
    Job *job = check_job(lua, 1);
    Table *table = check_table(lua, job);
    Database *database = database_prepare(lua, 4);
    Program *program = push_row_program(lua, job, 3);
    Node *filter = program_member(program, 3, "filter");
    size_t count;
    Node **columns = program_list(program, 3, "columns", &count);
    Arena *scratch = &script_of(lua)->scratch;
    ArenaMark mark = arena_mark(scratch);
    program->table = table;
    for (TableCursor cursor = {}; (program->row = table_next(table, &cursor)); arena_rewind(scratch, mark)) {
        program->round++;
        if (filter && !value_is_true(evaluate(program, filter)))
            continue;
        for (size_t i = 0; i < count; i++)
            database_bind(lua, database, (int)i + 1, evaluate(program, columns[i]));
        database_step(lua, database);
    }
    return 0;
}
