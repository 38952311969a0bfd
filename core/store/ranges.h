/* A set of integers, held as ranges so that a wide one costs no more than a single number. */
#ifndef MOONSIFT_RANGES_H
#define MOONSIFT_RANGES_H

#include "value/arena.h"
#include "value/buffer.h"

/* Both ends are included, and `first` is not above `last`. */
typedef struct {
    int64_t first, last;
} Range;

/* NULL is an empty set. `bytes` and failure work as in quantiles.h. */
typedef struct Ranges Ranges;

bool ranges_add(Ranges **set, Range range, size_t *bytes);
bool ranges_merge(Ranges **into, const Ranges *from, size_t *bytes);
void ranges_free(Ranges *set);

/* Ascending and as short as can be, as in `3 5-8`. Null for an empty set, and if the arena fails. */
Value ranges_text(Ranges *set, Arena *arena);

void ranges_save(Ranges *set, Buffer *out);
/* Merges a saved set in. Damaged bytes set in->failed. */
bool ranges_load(Ranges **into, ByteReader *in, size_t *bytes);

#endif
