/* Counts of numbers in 64 equal buckets per power of two, so a bucket's middle is within 1/128 of each. */
#ifndef MOONSIFT_HISTOGRAM_H
#define MOONSIFT_HISTOGRAM_H

#include "value/buffer.h"

typedef struct Octave Octave;

/* All zeros is an empty one. `bytes` and failure work as in quantiles.h. */
typedef struct {
    uint64_t count;
    Value least, greatest;
    bool has_floats;
    int octave_count;
    Octave *octaves; /* those in use, ascending */
} Histogram;

/* 2 comes before 2.0, so that which of them is picked never depends on the order of arrival. */
static inline bool number_precedes(const Value *a, const Value *b) {
    if (a->type == b->type)
        return a->type == VALUE_INT ? a->integer < b->integer : a->real < b->real;
    int order = value_compare(a, b);
    return order ? order < 0 : a->type == VALUE_INT;
}

bool histogram_add(Histogram *histogram, const Value *number, size_t *bytes);
bool histogram_merge(Histogram *into, const Histogram *from, size_t *bytes);
void histogram_free(Histogram *histogram);

/* `rank` counts from 1. */
Value histogram_at(const Histogram *histogram, uint64_t rank);

/* Not for an empty one. */
void histogram_save(const Histogram *histogram, Buffer *out);
/* Fills an empty one. Damaged bytes set in->failed. */
bool histogram_load(Histogram *histogram, ByteReader *in, size_t *bytes);

#endif
