/* Expressions over rows that are already finished. */
#include "engine/job.h"

#include "script/bindings.h"

static const char ROW_PROGRAM[] = "row program";

static int close_program(lua_State *lua) {
    program_free(luaL_checkudata(lua, 1, ROW_PROGRAM));
    return 0;
}

Program *push_row_program(lua_State *lua, Job *job, int description) {
    static const luaL_Reg methods[] = {{"close", close_program}, {NULL, NULL}};
    define_class(lua, ROW_PROGRAM, methods);
    Program *program = new_object(lua, ROW_PROGRAM, sizeof *program);
    lua_toclose(lua, -1);
    lua_getfield(lua, description, "nodes");
    program_build(program, lua, -1);
    program->reading = &job->workers->reading;
    program->reading->order = (Order){};
    return program;
}

/* job:matching(rows, {nodes, filter}): those of a list of Lua rows that pass the filter. */
int job_matching(lua_State *lua) {
    Program *program = push_row_program(lua, check_job(lua, 1), 3);
    Node *filter = program_member(program, 3, "filter");
    Script *script = script_of(lua);
    ArenaMark mark = arena_mark(&script->scratch);
    lua_newtable(lua);
    program->record = lua_gettop(lua) + 1;
    for (lua_Integer i = 1, count = 0; lua_rawgeti(lua, 2, i) == LUA_TTABLE; i++) {
        guard_tick(script);
        program->round++;
        if (value_is_true(evaluate(program, filter)))
            lua_rawseti(lua, -2, ++count);
        else
            lua_pop(lua, 1);
        arena_rewind(&script->scratch, mark);
    }
    lua_pop(lua, 1);
    return 1;
}
