/* The best rows of a table by some value, in memory that depends on how many are wanted. */
#ifndef MOONSIFT_RANKING_H
#define MOONSIFT_RANKING_H

#include "store/table.h"

typedef struct {
    Value sort;
    Row *row;
    uint64_t lead; /* if not 0, the start of its first key, which spares most ties a look at the rows */
} Ranked;

/* Nulls come last either way. Ties go by key, or for kept records by their place in the input.
 * Set the first three members; free `rows` afterwards. */
typedef struct {
    const Table *table;
    size_t limit; /* 0 for all */
    bool ascending;
    Ranked *rows;
    size_t count, capacity;
    bool full; /* rows[limit - 1] is the row to beat */
} Ranking;

bool ranking_precedes(const Ranking *ranking, Ranked a, Ranked b);

/* False without memory. */
bool ranking_offer(Ranking *ranking, Ranked candidate);

/* Sorts the rows and applies the limit. */
void ranking_finish(Ranking *ranking);

#endif
