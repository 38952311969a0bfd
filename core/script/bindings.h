/* The C half of the Lua border. Each bind_ function adds to the `native` module, which is on top of the
 * stack. */
#ifndef MOONSIFT_BINDINGS_H
#define MOONSIFT_BINDINGS_H

#include "input/replace.h"
#include "scan/delimited.h"
#include "script/script.h"
#include "value/type.h"

void bind_guard(lua_State *lua);
void bind_values(lua_State *lua);
void bind_types(lua_State *lua);
void bind_splitters(lua_State *lua);
void bind_text(lua_State *lua);
void bind_gzip(lua_State *lua);
void bind_files(lua_State *lua);
void bind_tracking(lua_State *lua);

/* Null is nil; lists and maps become tables. */
void push_value(lua_State *lua, const Value *value);

/* Text, and the JSON of a table, are copied to the script's scratch arena. */
Value to_value(lua_State *lua, int index);

/* A string argument, copied to the scratch arena so that it is padded. */
Value check_text(lua_State *lua, int index);

/* Empties the script's text buffer and returns it. push_text pushes what it then holds. */
Buffer *begin_text(lua_State *lua);
/* A copy in the scratch arena. */
Value scratch_text(lua_State *lua, const char *text, size_t length);
int push_text(lua_State *lua);

/* Pushes nil and what an errno means, and returns 2. */
int push_failure(lua_State *lua, int error);

/* Every entry of the text as a JSON map, in the scratch arena; null if the text does not match. */
Value entries_as_json(lua_State *lua, Splitter *splitter, const Value *text);

Splitter *check_splitter(lua_State *lua, int index);
const FieldType *check_type(lua_State *lua, int index);
Replacement *check_replacement(lua_State *lua, int index);
DelimitedStyle check_delimited_style(lua_State *lua, int index);

/* Members of a table that the core's Lua made. A string lives as long as the table, and is NULL if absent. */
lua_Integer member_integer(lua_State *lua, int table, const char *name, lua_Integer otherwise);
bool member_flag(lua_State *lua, int table, const char *name);
const char *member_string(lua_State *lua, int table, const char *name);
int member_option(lua_State *lua, int table, const char *name, const char *const *choices);
/* Pushes the member and returns its length, which is 0 if it is absent. */
size_t member_list(lua_State *lua, int table, const char *name);

/* These set a member of the table on top of the stack. */
void set_integer(lua_State *lua, const char *name, lua_Integer integer);
void set_flag(lua_State *lua, const char *name, bool flag);
void set_string(lua_State *lua, const char *name, const char *string);
void set_text(lua_State *lua, const char *name, const char *text, size_t length);

/* Registers a class whose objects have these methods. A method named `close` also runs at collection. */
void define_class(lua_State *lua, const char *name, const luaL_Reg *methods);
/* Pushes a zeroed object with one user value. */
void *new_object(lua_State *lua, const char *name, size_t size);

#endif
