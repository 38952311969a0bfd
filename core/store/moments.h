/* Sums, means and deviations that do not depend on the order of adding. */
#ifndef MOONSIFT_MOMENTS_H
#define MOONSIFT_MOMENTS_H

#include "value/value.h"

__extension__ typedef __int128 WideInteger __attribute__((aligned(8)));

/* A number held as the sum of two doubles, for about 32 digits. */
typedef struct {
    double high, low;
} Precise;

/* Integers and floats are summed apart, so that integers stay exact. */
typedef struct {
    WideInteger integers;
    Precise reals;
    int64_t count;
} Sum;

typedef struct {
    Precise sum, squares;
    int64_t count;
} Squares;

static inline void precise_add(Precise *total, double term) {
    double sum = total->high + term, taken = sum - total->high;
    total->low += (total->high - (sum - taken)) + (term - taken);
    total->high = sum;
}

static inline void sum_add(Sum *sum, const Value *number) {
    sum->count++;
    if (number->type == VALUE_INT)
        sum->integers += number->integer;
    else
        precise_add(&sum->reals, number->real);
}

/* Adds nothing, and returns false, unless the total is finite. */
bool sum_add_reals(Sum *sum, const double *reals, size_t count);
void sum_merge(Sum *into, const Sum *from);
/* Sets *estimated where integers add up to more than 64 bits hold. */
Value sum_total(const Sum *sum, bool *estimated);
Value sum_mean(const Sum *sum);

void squares_add(Squares *squares, const Value *number);
void squares_merge(Squares *into, const Squares *from);
Value squares_deviation(const Squares *squares);

#endif
