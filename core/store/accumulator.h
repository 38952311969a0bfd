/* What a row remembers of its records. Every accumulator merges, in any order, to the same value. */
#ifndef MOONSIFT_ACCUMULATOR_H
#define MOONSIFT_ACCUMULATOR_H

#include "value/arena.h"

typedef enum {
    ACCUMULATE_COUNT,
    ACCUMULATE_SUM,
    ACCUMULATE_SQUARES,
    ACCUMULATE_MIN,
    ACCUMULATE_MAX,
    ACCUMULATE_FIRST,
    ACCUMULATE_LAST,
    ACCUMULATE_DISTINCT,
    ACCUMULATE_QUANTILES,
    ACCUMULATE_RANGES,
} AccumulatorKind;

/* Where a record stands among all records. */
typedef struct {
    double time;      /* -INFINITY if it has none */
    const char *path; /* outlives the table */
    uint64_t offset;
    uint32_t input;  /* the path's place among the inputs */
    uint32_t serial; /* among the records that one frame gave */
} Order;

/* The first or last value so far. Like a minimum or maximum, it owns its text. */
typedef struct {
    Value value;
    Order order;
} Placed;

/* A state starts as this many zero bytes, aligned to 8. */
size_t accumulator_size(AccumulatorKind kind);
bool accumulator_owns_memory(AccumulatorKind kind);

/* The value is not null, and is a number for sums, squares and quantiles. For ranges, its text is an aligned
 * Range. Memory taken is added to *bytes. These return false without memory. */
bool accumulator_add(AccumulatorKind kind, void *state, const Value *value, const Order *order,
                     size_t *bytes);
bool accumulator_merge(AccumulatorKind kind, void *into, const void *from, size_t *bytes);
void accumulator_free(AccumulatorKind kind, void *state);

enum { READ_MEAN = 1 };

/* `variant` is READ_MEAN for a sum's mean, and the rank in millionths for quantiles. Squares read as the
 * sample standard deviation. Sets *estimated if the value is not exact, and otherwise leaves it alone. Ranges
 * read as a text in the arena. */
Value accumulator_read(AccumulatorKind kind, void *state, uint32_t variant, Arena *arena, bool *estimated);

#endif
