/* Limits on a script's memory and time. A count hook would halve Lua's speed, so a watchdog thread looks for
 * scripts that have stopped ticking, and only then sets one. */
#ifndef MOONSIFT_GUARD_H
#define MOONSIFT_GUARD_H

#include "script/script.h"
#include "script/threads.h"

void *guard_allocate(void *script, void *block, size_t old_size, size_t size);

/* Whether the script may take this much more. Its limit grows as far as it has earned. */
bool guard_has_room(Script *script, size_t bytes);

/* What a run's tables may take by default, and a rule may earn. The first call asks the system, which is slow
 * for a small run. */
size_t guard_default_ceiling(Script *script);

/* Forgets a limit that was reached. */
void guard_reset(Script *script);

/* Lets the core's own Lua run, however small the last rule's limits were or however much it left behind. */
void guard_make_room(Script *script);

/* Shows progress, which renews the time budget. */
static inline void guard_tick(Script *script) {
    unsigned ticks = atomic_load_explicit(&script->guard.ticks, memory_order_relaxed);
    atomic_store_explicit(&script->guard.ticks, ticks + 1, memory_order_relaxed);
}

/* Raises the limits for a rule that keeps state over this many more bytes of input. */
void guard_grant(Script *script, size_t bytes);

typedef struct Watchdog {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_t thread;
    Script *scripts;
    bool running;
    atomic_bool may_start;
} Watchdog;

/* Scripts watch the clock themselves until one has run long enough to repay a thread, and for good if none is
 * allowed or can be had. */
void watchdog_start(Watchdog *watchdog, bool use_thread);
void watchdog_stop(Watchdog *watchdog);

/* On the script's own thread, or while it is idle. */
void watchdog_add(Watchdog *watchdog, Script *script);
void watchdog_remove(Watchdog *watchdog, Script *script);

#endif
