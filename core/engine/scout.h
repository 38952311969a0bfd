/* A format with state takes its lines in order, on one thread. With a core to spare, a scout runs ahead of
 * that thread: it reads the input, and passes on only the lines that hold one of the plan's literals. */
#ifndef MOONSIFT_SCOUT_H
#define MOONSIFT_SCOUT_H

#include "engine/plan.h"

typedef struct Scout Scout;

/* The plan has literals. NULL if there is no memory or thread for a scout. */
Scout *scout_start(Feed *feed, const Plan *plan);

/* As feed_next, but it gives a digest. The chunk's buffers are exchanged for the scout's. */
bool scout_next(Scout *scout, Chunk *digest);

/* Once scout_next has returned false or the run has been stopped. NULL is harmless. */
void scout_end(Scout *scout);

#endif
