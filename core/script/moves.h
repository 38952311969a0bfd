/* Filling packed records from the fields of others. */
#ifndef MOONSIFT_MOVES_H
#define MOONSIFT_MOVES_H

#include "script/packed.h"

enum { MOST_SOURCES = 4, MOVED_AT_ONCE = 256 };

typedef struct {
    int source; /* which of the records, or -1 for the number */
    Slot from, to;
    bool same; /* the bytes can be copied, and may be those of several fields */
} Move;

typedef struct {
    size_t count;
    Move moves[MOST_SLOTS];
} Moves;

/* Reads a table of {target = "field", "source.field" or "#"} at a stack index, which may hold nil. `sources`
 * ends with NULL, and a plain field is the first one's. With `by_name`, a target that is not in the table
 * takes the field of its own name, if there is one. */
Moves moves_read(lua_State *lua, int index, const Layout *from, const Layout *to, const char *const *sources,
                 bool by_name);

/* Records to fill, each with its sources and its number. A move is made for all before the next. */
typedef struct {
    size_t count;
    char *targets[MOVED_AT_ONCE];
    const char *sources[MOST_SOURCES][MOVED_AT_ONCE];
    uint32_t numbers[MOVED_AT_ONCE];
} MoveBatch;

/* Leaves the batch empty. */
void moves_apply(lua_State *lua, const Moves *moves, MoveBatch *batch);

#endif
