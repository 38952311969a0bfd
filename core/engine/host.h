/* What the host lends to a call: its callbacks, its bytes, and its requests to stop. */
#ifndef MOONSIFT_HOST_H
#define MOONSIFT_HOST_H

#include "engine/instance.h"

/* host.c */
void bind_host(lua_State *lua);
/* The result borrows the value's text, which must have a terminator. */
moonsift_value value_for_host(const Value *value);
/* Brackets a callback that overlaps no other. */
void host_enter(moonsift *sift);
void host_leave(moonsift *sift);
/* Hands over records: maps in JSON, each ended by a NUL. Returns whether the host wants more. */
bool host_give_records(lua_State *lua, const char *bytes, size_t length);

/* pushing.c */
void bind_pushing(lua_State *lua);
/* Waits for any round that is going on. */
void pushing_wait(moonsift *sift);
/* Stops it, and forgets the run. */
void pushing_clear(moonsift *sift);

#endif
