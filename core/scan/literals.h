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

/* A byte of some occurrence in the first line of [at, end) that holds a literal, or `end`. No literal holds a
 * newline. The text is padded. Unless `found` is NULL, its bit i is set for each literal i in that line. */
const char *literals_find(const LiteralSet *set, const char *at, const char *end, uint64_t *found);

#endif
