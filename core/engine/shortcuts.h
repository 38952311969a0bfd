/* Adding many records that share a key straight to their rows. Whatever depends on the key alone, which is
 * usually the row and which branch each expression takes, is worked out once for it. */
#ifndef MOONSIFT_SHORTCUTS_H
#define MOONSIFT_SHORTCUTS_H

#include "engine/job.h"
#include "script/spool_keys.h"

typedef struct {
    Worker *worker;
    const Route *route;
    bool *varies;     /* by node: it may differ between records of one key */
    Slot *slots;      /* by node: the spool's field that it reads, if any */
    Spool *additions; /* what a record adds to, one key after another */
    Spool *ends;      /* where each key's additions end */
    Operation choose, coalesce, convert, number;
} Shortcuts;

/* Pushes scratch spools. Call shortcuts_vary for each field that is not part of the key, then _possible. */
Shortcuts shortcuts_new(Worker *worker, const Route *route);
void shortcuts_vary(Shortcuts *shortcuts, const Node *member, const Slot *slot);
bool shortcuts_possible(Shortcuts *shortcuts);

/* For the first record of each key, in the order of the keys' numbers. It may leave texts in the scratch
 * arena.
 */
void shortcuts_learn(Shortcuts *shortcuts);

/* Adds the constants and the spool's own numbers for up to KEYS_AT_ONCE records of one key. Returns whether
 * there are also values to work out, for which shortcuts_add_computed must be called with each record set in
 * the program. */
bool shortcuts_add_plain(const Shortcuts *shortcuts, size_t key, const char *const *records, size_t count);
void shortcuts_add_computed(const Shortcuts *shortcuts, size_t key);

#endif
