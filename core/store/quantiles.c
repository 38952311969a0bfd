/* The saved form, with varints as in varint.h, is one of:
 *
 *     varint 0, a varint count of integers, each as a signed varint, a varint count of floats, each as a
 * double varint 1, a histogram (see histogram.c) of more numbers than are kept exactly
 */
#include "store/quantiles.h"

#include "store/histogram.h"
#include "store/varint.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 2, MILLION = 1000000 };
enum { FORM_EXACT, FORM_HISTOGRAM };

typedef union {
    int64_t integer;
    double real;
} Slot;

/* Integers fill the slots from the front and floats from the back, so no number needs a tag. With no
 * capacity, a Histogram takes the slots' place. */
struct Quantiles {
    uint16_t integers, floats, capacity;
    bool sorted;
    Slot slots[];
};

static Histogram *histogram_of(const Quantiles *summary) {
    return summary && !summary->capacity ? (Histogram *)(void *)summary->slots : NULL;
}

static Slot *floats_of(const Quantiles *summary) {
    return (Slot *)summary->slots + summary->capacity - summary->floats;
}

static uint64_t count_of(const Quantiles *summary) {
    if (!summary)
        return 0;
    return summary->capacity ? (uint64_t)summary->integers + summary->floats : histogram_of(summary)->count;
}

static size_t size_for(size_t capacity) {
    return sizeof(Quantiles) + (capacity ? capacity * sizeof(Slot) : sizeof(Histogram));
}

void quantiles_free(Quantiles *summary) {
    if (histogram_of(summary))
        histogram_free(histogram_of(summary));
    free(summary);
}

static bool add_exact_values(Quantiles **into, const Quantiles *from, size_t *bytes) {
    for (size_t i = 0; from && i < count_of(from); i++) {
        Value number = i < from->integers ? value_int(from->slots[i].integer)
                                          : value_float(floats_of(from)[i - from->integers].real);
        if (!quantiles_add(into, &number, bytes))
            return false;
    }
    return true;
}

/* Moves exact values to a summary with this capacity: 0 for a histogram. */
static bool rebuild(Quantiles **summary, size_t capacity, size_t *bytes) {
    size_t size = size_for(capacity);
    Quantiles *old = *summary, *fresh = calloc(1, size);
    if (!fresh)
        return false;
    fresh->capacity = (uint16_t)capacity;
    if (!add_exact_values(&fresh, old, &size)) {
        quantiles_free(fresh);
        return false;
    }
    *bytes += size - (old ? size_for(old->capacity) : 0);
    free(old);
    *summary = fresh;
    return true;
}

bool quantiles_add(Quantiles **summary, const Value *number, size_t *bytes) {
    if (!*summary || ((*summary)->capacity && count_of(*summary) == (*summary)->capacity)) {
        size_t capacity = *summary ? 2 * (size_t)(*summary)->capacity : FIRST_CAPACITY;
        if (!rebuild(summary, capacity > QUANTILES_EXACT_LIMIT ? 0 : capacity, bytes))
            return false;
    }
    Quantiles *held = *summary;
    static const Value zero = {.type = VALUE_FLOAT};
    if (number->type == VALUE_FLOAT && number->real == 0)
        number = &zero; /* -0.0 would tie with 0.0 and print differently */
    if (!held->capacity)
        return histogram_add(histogram_of(held), number, bytes);
    if (number->type == VALUE_INT)
        held->slots[held->integers++].integer = number->integer;
    else
        held->slots[held->capacity - ++held->floats].real = number->real;
    held->sorted = false;
    return true;
}

static bool merge_histogram(Quantiles **into, const Histogram *from, size_t *bytes) {
    return (histogram_of(*into) || rebuild(into, 0, bytes)) &&
           histogram_merge(histogram_of(*into), from, bytes);
}

bool quantiles_merge(Quantiles **into, const Quantiles *from, size_t *bytes) {
    const Histogram *histogram = histogram_of(from);
    return histogram ? merge_histogram(into, histogram, bytes) : add_exact_values(into, from, bytes);
}

static int compare_integers(const void *a, const void *b) {
    const Slot *left = a, *right = b;
    return (left->integer > right->integer) - (left->integer < right->integer);
}

static int compare_floats(const void *a, const void *b) {
    const Slot *left = a, *right = b;
    return (left->real > right->real) - (left->real < right->real);
}

static Value exact_at(Quantiles *summary, uint64_t rank) {
    Slot *integers = summary->slots, *floats = floats_of(summary);
    if (!summary->sorted) {
        qsort(integers, summary->integers, sizeof(Slot), compare_integers);
        qsort(floats, summary->floats, sizeof(Slot), compare_floats);
        summary->sorted = true;
    }
    size_t i = 0, f = 0;
    for (; i < summary->integers && f < summary->floats; rank--) {
        Value integer = value_int(integers[i].integer), real = value_float(floats[f].real);
        bool integer_first = number_precedes(&integer, &real);
        if (rank == 1)
            return integer_first ? integer : real;
        i += integer_first;
        f += !integer_first;
    }
    return i < summary->integers ? value_int(integers[i + rank - 1].integer)
                                 : value_float(floats[f + rank - 1].real);
}

Value quantiles_at(Quantiles *summary, uint32_t millionths, bool *estimated) {
    uint64_t count = count_of(summary), share = millionths < MILLION ? millionths : MILLION;
    *estimated = histogram_of(summary) != NULL;
    if (!count)
        return value_null();
    uint64_t rank = count / MILLION * share + (count % MILLION * share + MILLION - 1) / MILLION;
    rank += !rank;
    return *estimated ? histogram_at(histogram_of(summary), rank) : exact_at(summary, rank);
}

void quantiles_save(const Quantiles *summary, Buffer *out) {
    const Histogram *histogram = histogram_of(summary);
    varint_add(out, histogram ? FORM_HISTOGRAM : FORM_EXACT);
    if (histogram) {
        histogram_save(histogram, out);
        return;
    }
    size_t integers = summary ? summary->integers : 0, floats = count_of(summary) - integers;
    varint_add(out, integers);
    for (size_t i = 0; i < integers; i++)
        varint_add_signed(out, summary->slots[i].integer);
    varint_add(out, floats);
    for (size_t i = 0; i < floats; i++)
        buffer_add_double(out, floats_of(summary)[i].real);
}

static bool load_numbers(Quantiles **into, ValueType type, ByteReader *in, size_t *bytes) {
    for (uint64_t left = varint_read(in, QUANTILES_EXACT_LIMIT); left && !in->failed; left--) {
        Value number = type == VALUE_INT ? value_int(varint_read_signed(in)) : value_float(reader_double(in));
        in->failed |= number.type == VALUE_NULL;
        if (!in->failed && !quantiles_add(into, &number, bytes))
            return false;
    }
    return true;
}

bool quantiles_load(Quantiles **into, ByteReader *in, size_t *bytes) {
    if (varint_read(in, FORM_HISTOGRAM) == FORM_EXACT)
        return load_numbers(into, VALUE_INT, in, bytes) && load_numbers(into, VALUE_FLOAT, in, bytes);
    Histogram saved = {};
    size_t passing_bytes = 0;
    bool had_memory = histogram_load(&saved, in, &passing_bytes);
    if (had_memory && (saved.count <= QUANTILES_EXACT_LIMIT || count_of(*into) > INT64_MAX - saved.count))
        in->failed = true;
    had_memory = had_memory && (in->failed || merge_histogram(into, &saved, bytes));
    histogram_free(&saved);
    return had_memory;
}
