/* Buckets are numbered in the order of their values. Zero has bucket 134400. A number whose magnitude is
 * (1 + f) * 2^e, with 0 <= f < 1, lies 64 * (e + 1075) + floor(64 * f) buckets above that, or below if it is
 * negative.
 *
 * The saved form, with varints as in varint.h:
 *
 *     varint    1 if any number was a float, else 0
 *     twice     the least number, then the greatest: varint 0 and a signed varint, or varint 1 and a double
 *     repeated  for each bucket in use, from the least number's to the greatest's: a varint of its distance
 *               from the previous one (0 for the first), and a varint of its count
 */
#include "store/histogram.h"

#include "store/varint.h"

#include <math.h>
#include <stdlib.h>

enum {
    STEP_BITS = 6,
    STEPS = 1 << STEP_BITS,
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023 + FRACTION_BITS,
    ZERO_BUCKET = 2100 * STEPS,
};

struct Octave {
    int number; /* its buckets' numbers divided by STEPS */
    uint64_t *counts;
};

static inline int bucket_of(const Value *number) {
    double real = value_real(number), magnitude = fabs(real);
    if (magnitude == 0)
        return ZERO_BUCKET;
    bool subnormal = magnitude < 0x1p-1022;
    if (subnormal)
        magnitude *= 0x1p52;
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    int distance = (int)(bits >> (FRACTION_BITS - STEP_BITS)) + (subnormal ? 0 : FRACTION_BITS * STEPS);
    return real < 0 ? ZERO_BUCKET - distance : ZERO_BUCKET + distance;
}

static double middle_of(int bucket) {
    int distance = abs(bucket - ZERO_BUCKET);
    double magnitude = ldexp(1 + (distance % STEPS + 0.5) / (double)STEPS, distance / STEPS - EXPONENT_BIAS);
    return bucket == ZERO_BUCKET ? 0 : bucket < ZERO_BUCKET ? -magnitude : magnitude;
}

static uint64_t *insert_octave(Histogram *histogram, int place, int number, size_t *bytes) {
    uint64_t *counts = calloc(STEPS, sizeof *counts);
    Octave *octaves =
        counts ? realloc(histogram->octaves, (histogram->octave_count + 1) * sizeof *octaves) : NULL;
    if (!octaves) {
        free(counts);
        return NULL;
    }
    memmove(octaves + place + 1, octaves + place, (histogram->octave_count++ - place) * sizeof *octaves);
    octaves[place] = (Octave){number, counts};
    histogram->octaves = octaves;
    *bytes += sizeof *octaves + STEPS * sizeof *counts;
    return counts;
}

/* Adds the octave if it is new; NULL without memory. */
static inline uint64_t *counts_of(Histogram *histogram, int number, size_t *bytes) {
    const Octave *octaves = histogram->octaves;
    int count = histogram->octave_count, place = 0;
    if (!count)
        return insert_octave(histogram, 0, number, bytes);
    int guess = count - 1 - (octaves[count - 1].number - number); /* right unless there is a gap above it */
    if (guess >= 0 && guess < count && octaves[guess].number == number)
        return octaves[guess].counts;
    for (int span = count; span > 1; span -= span / 2)
        place += octaves[place + span / 2].number <= number ? span / 2 : 0;
    if (octaves[place].number == number)
        return octaves[place].counts;
    return insert_octave(histogram, place + (octaves[place].number < number), number, bytes);
}

static inline bool add_to_bucket(Histogram *histogram, int bucket, uint64_t count, size_t *bytes) {
    uint64_t *counts = counts_of(histogram, bucket >> STEP_BITS, bytes);
    if (!counts)
        return false;
    counts[bucket & (STEPS - 1)] += count;
    histogram->count += count;
    return true;
}

static inline void widen(Histogram *histogram, const Value *least, const Value *greatest) {
    if (!histogram->count || number_precedes(least, &histogram->least))
        histogram->least = *least;
    if (!histogram->count || number_precedes(&histogram->greatest, greatest))
        histogram->greatest = *greatest;
}

bool histogram_add(Histogram *histogram, const Value *number, size_t *bytes) {
    widen(histogram, number, number);
    histogram->has_floats |= number->type == VALUE_FLOAT;
    return add_to_bucket(histogram, bucket_of(number), 1, bytes);
}

/* Starts as zeros. */
typedef struct {
    int next, bucket;
    uint64_t count;
} Cursor;

static bool next_bucket(const Histogram *histogram, Cursor *cursor) {
    while (cursor->next < histogram->octave_count * STEPS) {
        const Octave *octave = &histogram->octaves[cursor->next / STEPS];
        int step = cursor->next++ % STEPS;
        cursor->bucket = octave->number * STEPS + step;
        cursor->count = octave->counts[step];
        if (cursor->count)
            return true;
    }
    return false;
}

bool histogram_merge(Histogram *into, const Histogram *from, size_t *bytes) {
    if (from->count)
        widen(into, &from->least, &from->greatest);
    into->has_floats |= from->has_floats;
    for (Cursor cursor = {}; next_bucket(from, &cursor);)
        if (!add_to_bucket(into, cursor.bucket, cursor.count, bytes))
            return false;
    return true;
}

void histogram_free(Histogram *histogram) {
    for (int i = 0; i < histogram->octave_count; i++)
        free(histogram->octaves[i].counts);
    free(histogram->octaves);
}

Value histogram_at(const Histogram *histogram, uint64_t rank) {
    if (rank == 1 || rank >= histogram->count)
        return rank == 1 ? histogram->least : histogram->greatest;
    Cursor cursor = {};
    while (next_bucket(histogram, &cursor) && cursor.count < rank)
        rank -= cursor.count;
    Value middle = value_float(middle_of(cursor.bucket));
    if (!number_precedes(&histogram->least, &middle))
        return histogram->least;
    if (!number_precedes(&middle, &histogram->greatest))
        return histogram->greatest;
    /* Below 128 a bucket holds one integer, at its end nearer to zero. Above, its middle is an integer. */
    return histogram->has_floats ? middle : value_int((int64_t)middle.real);
}

static void save_number(const Value *number, Buffer *out) {
    varint_add(out, number->type == VALUE_FLOAT);
    if (number->type == VALUE_FLOAT)
        buffer_add_double(out, number->real);
    else
        varint_add_signed(out, number->integer);
}

void histogram_save(const Histogram *histogram, Buffer *out) {
    varint_add(out, histogram->has_floats);
    save_number(&histogram->least, out);
    save_number(&histogram->greatest, out);
    int previous = bucket_of(&histogram->least);
    for (Cursor cursor = {}; next_bucket(histogram, &cursor); previous = cursor.bucket) {
        varint_add(out, cursor.bucket - previous);
        varint_add(out, cursor.count);
    }
}

static Value load_number(ByteReader *in, bool may_be_float) {
    Value number =
        varint_read(in, may_be_float) ? value_float(reader_double(in)) : value_int(varint_read_signed(in));
    in->failed |= number.type == VALUE_NULL;
    return number;
}

bool histogram_load(Histogram *histogram, ByteReader *in, size_t *bytes) {
    histogram->has_floats = varint_read(in, 1);
    histogram->least = load_number(in, histogram->has_floats);
    histogram->greatest = load_number(in, histogram->has_floats);
    in->failed = in->failed || number_precedes(&histogram->greatest, &histogram->least);
    if (in->failed)
        return true;
    int bucket = bucket_of(&histogram->least), last = bucket_of(&histogram->greatest);
    do {
        int distance = (int)varint_read(in, last - bucket);
        uint64_t count = varint_read(in, INT64_MAX - histogram->count);
        in->failed |= !count || (distance == 0) != (histogram->count == 0);
        bucket += distance;
        if (!in->failed && !add_to_bucket(histogram, bucket, count, bytes))
            return false;
    } while (bucket < last && !in->failed);
    return true;
}
