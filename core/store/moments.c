#include "store/moments.h"

#include <math.h>

static void precise_merge(Precise *into, Precise from) {
    precise_add(into, from.high);
    Precise total = {into->high, 0};
    precise_add(&total, into->low + from.low);
    *into = total;
}

static Precise precise_product(Precise a, Precise b) {
    double high = a.high * b.high;
    return (Precise){high, fma(a.high, b.high, -high) + a.high * b.low + a.low * b.high};
}

static Precise precise_integer(WideInteger integer) {
    double high = (double)integer;
    return (Precise){high, (double)(integer - (WideInteger)high)};
}

static double sum_real(const Sum *sum) {
    Precise total = precise_integer(sum->integers);
    precise_merge(&total, sum->reals);
    return total.high;
}

/* In several lanes, so that no addition waits for the one before. */
bool sum_add_reals(Sum *sum, const double *reals, size_t count) {
    enum { LANES = 4 };
    double high[LANES] = {}, low[LANES] = {};
    size_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            Precise part = {high[lane], low[lane]};
            precise_add(&part, reals[done + lane]);
            high[lane] = part.high;
            low[lane] = part.low;
        }
    }
    Precise total = sum->reals;
    for (size_t lane = 0; done && lane < LANES; lane++) {
        precise_add(&total, high[lane]);
        total.low += low[lane];
    }
    for (; done < count; done++)
        precise_add(&total, reals[done]);
    if (!isfinite(total.high))
        return false;
    sum->reals = total;
    sum->count += (int64_t)count;
    return true;
}

void sum_merge(Sum *into, const Sum *from) {
    into->count += from->count;
    into->integers += from->integers;
    precise_merge(&into->reals, from->reals);
}

Value sum_total(const Sum *sum, bool *estimated) {
    if (!sum->count)
        return value_null();
    if (sum->reals.high != 0 || sum->reals.low != 0)
        return value_float(sum_real(sum));
    if (sum->integers >= INT64_MIN && sum->integers <= INT64_MAX)
        return value_int((int64_t)sum->integers);
    *estimated = true;
    return value_float((double)sum->integers);
}

Value sum_mean(const Sum *sum) {
    return sum->count ? value_float(sum_real(sum) / (double)sum->count) : value_null();
}

void squares_add(Squares *squares, const Value *number) {
    Precise term = number->type == VALUE_INT ? precise_integer(number->integer) : (Precise){number->real, 0};
    squares_merge(squares, &(Squares){term, precise_product(term, term), 1});
}

void squares_merge(Squares *into, const Squares *from) {
    into->count += from->count;
    precise_merge(&into->sum, from->sum);
    precise_merge(&into->squares, from->squares);
}

Value squares_deviation(const Squares *squares) {
    if (squares->count < 2)
        return value_null();
    double count = (double)squares->count;
    Precise spread = precise_product(squares->squares, (Precise){count, 0});
    double noise = spread.high * 1e-28; /* what rounding leaves when all values are equal */
    precise_merge(&spread, precise_product(squares->sum, (Precise){-squares->sum.high, -squares->sum.low}));
    return value_float(spread.high <= noise ? 0 : sqrt(spread.high / (count * (count - 1))));
}
