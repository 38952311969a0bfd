#include "store/quantiles.h"

#include "sketch_support.h"

#include <float.h>

typedef enum { SMALL_INTEGERS, ANY_INTEGERS, ANY_FLOATS, TIES, EXTREMES, SHAPES } Shape;

static Value draw(Shape shape) {
    const Value ties[] = {value_int(2), value_float(2), value_float(0.0), value_float(-0.0), value_int(0)};
    const Value extremes[] = {value_int(INT64_MAX), value_int(INT64_MIN), value_int(INT64_MAX - 1),
                              value_int(0)};
    int sign = random_below(3) ? 1 : -1;
    int64_t mantissa = sign * (int64_t)random_below(1 << 30);
    switch (shape) {
    case SMALL_INTEGERS: return value_int(mantissa % 300);
    case ANY_INTEGERS: return value_int(mantissa * ((int64_t)1 << random_below(33)));
    case ANY_FLOATS:
        return value_float(random_below(99) ? ldexp((double)mantissa, (int)random_below(2090) - 1100)
                                            : sign * DBL_MAX);
    case TIES: return PICK(ties);
    default: return PICK(extremes);
    }
}

static int compare(const void *a, const void *b) {
    return value_compare(a, b);
}

static Quantiles *summary_of(const Value *values, size_t count) {
    Quantiles *summary = NULL;
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        assert_true(quantiles_add(&summary, &values[i], &bytes));
    return summary;
}

/* Last piece first, some by way of the saved form. */
static Quantiles *merged_from_pieces(const Value *values, size_t count) {
    Quantiles *whole = NULL;
    for (size_t bytes = 0, piece; count; count -= piece) {
        piece = 1 + random_below(count);
        Quantiles *part = summary_of(values + count - piece, piece);
        Buffer saved = {};
        quantiles_save(part, &saved);
        ByteReader in = reader_of(saved.bytes, saved.length);
        if (random_below(2))
            assert_true(quantiles_merge(&whole, part, &bytes));
        else
            assert_true(quantiles_load(&whole, &in, &bytes) && !in.failed && in.at == in.end);
        buffer_free(&saved);
        quantiles_free(part);
    }
    return whole;
}

static void check(Shape shape, size_t count) {
    static Value values[20000];
    for (size_t i = 0; i < count; i++)
        values[i] = draw(shape);
    Quantiles *added = summary_of(values, count), *merged = merged_from_pieces(values, count);
    qsort(values, count, sizeof *values, compare);
    for (uint32_t millionths = 0; millionths <= 1000000; millionths += 2500) {
        bool estimated, merged_estimated;
        size_t rank = (count * millionths + 999999) / 1000000;
        Value truth = values[rank - (rank > 0)], got = quantiles_at(added, millionths, &estimated);
        Value other = quantiles_at(merged, millionths, &merged_estimated);
        assert_true(got.type == other.type && got.integer == other.integer && estimated == merged_estimated);
        assert_int_equal(estimated, count > QUANTILES_EXACT_LIMIT);
        assert_true(shape == TIES || got.type == truth.type);
        if (!estimated || rank <= 1 || rank == count)
            assert_int_equal(value_compare(&got, &truth), 0);
        assert_true(value_real(&truth) ? fabs(value_real(&got) / value_real(&truth) - 1) < 0.01
                                       : !value_real(&got));
    }
    quantiles_free(added);
    quantiles_free(merged);
}

static void exact_then_within_one_percent_in_any_order(void **) {
    const size_t counts[] = {1, 2, 3, 100, QUANTILES_EXACT_LIMIT, QUANTILES_EXACT_LIMIT + 1, 20000};
    for (Shape shape = 0; shape < SHAPES; shape++)
        for (size_t i = 0; i < COUNT(counts); i++)
            check(shape, counts[i]);
    assert_int_equal(quantiles_at(NULL, 500000, &(bool){false}).type, VALUE_NULL);
}

static void memory_follows_the_need(void **) {
    Quantiles *summary = NULL;
    size_t bytes = 0;
    for (int i = 1; i <= 10000; i++) {
        Value value = value_float(i % 2 ? 1e-300 : 1e300);
        assert_true(quantiles_add(&summary, &value, &bytes));
        assert_in_range(bytes, 16, i <= QUANTILES_EXACT_LIMIT ? 8 + 16 * i : 1200);
    }
    quantiles_free(summary);
}

static Buffer saved_form(const Value *values, size_t count) {
    Buffer saved = {};
    Quantiles *summary = summary_of(values, count);
    quantiles_save(summary, &saved);
    quantiles_free(summary);
    return saved;
}

static void the_saved_form_is_fixed(void **) {
    static Value values[3000];
    Buffer saved = saved_form((Value[]){value_int(-3), value_float(0.5), value_int(64)}, 3);
    EXPECT_SAVED(saved, "\0\2\5\x80\1\1\0\0\0\0\0\0\xe0\x3f");
    saved = saved_form(NULL, 0);
    EXPECT_SAVED(saved, "\0\0\0");
    for (size_t i = 0; i < COUNT(values); i++)
        values[i] = value_int(i ? 3 : 0);
    saved = saved_form(values, COUNT(values));
    EXPECT_SAVED(saved, "\1\0\0\0\0\6\0\1\xa0\x9a\4\xb7\x17");
}

static bool loads(ByteReader in) {
    Quantiles *summary = NULL;
    assert_true(quantiles_load(&summary, &in, &(size_t){}));
    Value low = quantiles_at(summary, 100000, &(bool){false}),
          high = quantiles_at(summary, 900000, &(bool){false});
    assert_true(value_compare(&low, &high) <= 0);
    quantiles_free(summary);
    return !in.failed;
}

static void damaged_bytes_are_safe(void **) {
    static Value values[2100];
    for (Shape shape = 0; shape < SHAPES; shape++) {
        for (size_t i = 0; i < COUNT(values); i++)
            values[i] = draw(shape);
        Buffer exact = saved_form(values, 20), sketched = saved_form(values, COUNT(values));
        try_damage(&exact, loads);
        try_damage(&sketched, loads);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_then_within_one_percent_in_any_order),
        cmocka_unit_test(memory_follows_the_need),
        cmocka_unit_test(the_saved_form_is_fixed),
        cmocka_unit_test(damaged_bytes_are_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
