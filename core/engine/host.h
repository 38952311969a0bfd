/* What the host lends to a call: its callbacks, and its requests to stop. */
#ifndef MOONSIFT_HOST_H
#define MOONSIFT_HOST_H

#include "engine/instance.h"

void bind_host(lua_State *lua);

#endif
