/* A cursor over an input's bytes, for formats that read a file themselves. */
#ifndef MOONSIFT_ENGINE_CURSOR_H
#define MOONSIFT_ENGINE_CURSOR_H

#include <lua.h>
#include <stddef.h>

/* Reads on from the cursor at a stack index, giving fewer bytes than asked only at the end. Raises an error
 * if no open cursor is there, or if the run has to stop. */
size_t cursor_read(lua_State *lua, int index, void *bytes, size_t length);

#endif
