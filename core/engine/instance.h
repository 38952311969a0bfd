/* What a moonsift handle is. */
#ifndef MOONSIFT_INSTANCE_H
#define MOONSIFT_INSTANCE_H

#include "script/guard.h"

struct moonsift {
    Script *script; /* holds the rules, the options and the last report; also serves the first worker */
    Failure failure;
    Watchdog watchdog;
    locale_t c_locale;
    atomic_bool stop; /* set by an interrupt, and by a worker that fails so that the others end too */
    atomic_bool following, finishing;
};

/* A script with the engine's bindings, for the instance or one of its workers. NULL without memory. */
Script *instance_new_script(moonsift *sift);

moonsift *instance_of(lua_State *lua);

#endif
