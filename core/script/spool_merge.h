/* Going through several spools at once, always taking the least of their next records. */
#ifndef MOONSIFT_SPOOL_MERGE_H
#define MOONSIFT_SPOOL_MERGE_H

#include "script/spool.h"

/* A rank and then the spool's place in the list, so that one comparison with no branch orders two records. */
__extension__ typedef unsigned __int128 Ticket __attribute__((aligned(8)));

typedef struct {
    const Layout *layout;
    size_t left; /* records */
    Slot by;
    struct Run *runs;
    size_t run_count;
    Ticket *tree; /* from 1, each node the lesser of its two; those from run_count on are the runs' */
} Merger;

/* For the list of spools at a stack index, which must stay as they are. Pushes scratch spools. */
Merger merger_new(lua_State *lua, int list, const char *field);

/* Points to up to `most` of the next records, and returns to how many. */
size_t merger_next(Merger *merger, const char **records, size_t most);

void spools_empty(lua_State *lua, int list);

#endif
