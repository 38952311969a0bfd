/* A search for many literals at once, to pass over the lines that no pattern can want. */
#ifndef MOONSIFT_LITERALS_H
#define MOONSIFT_LITERALS_H

#include "scan/vector.h"

enum { LITERAL_MIN_LENGTH = 3 };

typedef struct LiteralSet LiteralSet;

/* Copies the literals: texts of at least LITERAL_MIN_LENGTH bytes, which may repeat. `sample` is text like
 * that to be searched, perhaps empty, and only guides speed. NULL without memory. */
LiteralSet *literals_new(const Value *literals, size_t count, const Value *sample, VectorWidth width);
void literals_free(LiteralSet *set);

enum { LITERAL_HITS = 256 };

/* A pass over one padded text. Literals are found a stretch at a time, ahead of the lines that are asked for,
 * which takes far fewer branches than stopping at each. */
typedef struct {
    const LiteralSet *set;
    const char *start, *end;
    const char *from, *to; /* the stretch */
    size_t count, next;
    struct {
        const char *at;
        const struct Window *window;
    } hits[LITERAL_HITS];
    const char *line_end; /* after the line that was found last */
} LiteralSearch;

void literals_begin(LiteralSearch *search, const LiteralSet *set, const char *start, const char *end);

/* A byte of some occurrence in the first line from `at` on that holds a literal, or the text's end. `at` is
 * any line's start, and no literal holds a newline. Unless `found` is NULL, its bit i is set for each literal
 * i in that line. */
const char *literals_find(LiteralSearch *search, const char *at, uint64_t *found);

#endif
