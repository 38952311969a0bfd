#include "store/distinct.h"

#include "sketch_support.h"

static void add_range(Distinct **summary, int64_t from, int64_t to, bool as_text) {
    size_t bytes = 0;
    for (int64_t i = from; i < to; i++) {
        char text[32];
        Value value = as_text ? value_text(text, sprintf(text, "node%lld", (long long)i)) : value_int(i);
        assert_true(distinct_add(summary, &value, &bytes));
    }
}

static void equal_numbers_are_one_value(void **) {
    const Value values[] = {value_int(2),         value_float(2),      value_text("2", 1),
                            value_json("2", 1),   value_int(0),        value_float(-0.0),
                            value_bool(false),    value_text("", 0),   value_float(0.5),
                            value_int(INT64_MAX), value_float(0x1p63), value_int(INT64_MIN),
                            value_float(-0x1p63)};
    const int64_t counts[] = {1, 1, 2, 3, 4, 4, 5, 6, 7, 8, 9, 10, 10};
    Distinct *summary = NULL;
    size_t bytes = 0;
    for (size_t i = 0; i < COUNT(values); i++) {
        assert_true(distinct_add(&summary, &values[i], &bytes));
        assert_int_equal(distinct_count(summary, &(bool){false}), counts[i]);
        assert_in_range(bytes, 8 * counts[i], 24 * counts[i]);
    }
    distinct_free(summary);
}

static void exact_then_within_two_percent(void **) {
    for (int64_t seed = 0; seed < 4; seed++) {
        Distinct *summary = NULL;
        for (int64_t count = 0, step; count < 1000000; count += step) {
            bool estimated;
            int64_t got = distinct_count(summary, &estimated), start = (seed << 32) + count;
            assert_int_equal(estimated, count > DISTINCT_EXACT_LIMIT);
            assert_in_range(llabs(got - count), 0, estimated ? count / 50 : 0);
            step = count < DISTINCT_EXACT_LIMIT + 10 ? 1 : count / 10;
            add_range(&summary, count ? start - 1 : start, start + step, seed == 0);
        }
        distinct_free(summary);
    }
}

static void merging_equals_adding(void **) {
    const int64_t counts[] = {1, 50, DISTINCT_EXACT_LIMIT, DISTINCT_EXACT_LIMIT + 1, 30000};
    for (size_t round = 0; round < 4 * COUNT(counts); round++) {
        Distinct *added = NULL, *merged = NULL;
        int64_t count = counts[round % COUNT(counts)];
        add_range(&added, 0, count, true);
        for (int64_t to = count, from; to; to = from) {
            Distinct *part = NULL;
            Buffer saved = {};
            from = (int64_t)random_below(to);
            add_range(&part, from - from / 10, to, true);
            distinct_save(part, &saved);
            ByteReader in = reader_of(saved.bytes, saved.length);
            if (random_below(2))
                assert_true(distinct_merge(&merged, part, &(size_t){}));
            else
                assert_true(distinct_load(&merged, &in, &(size_t){}) && !in.failed && in.at == in.end);
            buffer_free(&saved);
            distinct_free(part);
        }
        bool estimated;
        assert_int_equal(distinct_count(added, &estimated), distinct_count(merged, &estimated));
        distinct_free(added);
        distinct_free(merged);
    }
}

static void the_saved_form_is_fixed(void **) {
    Distinct *summary = NULL;
    Buffer saved = {};
    Value empty = value_text("", 0); /* whose XXH3 hash is 0x2d06800538d394c2 */
    distinct_save(summary, &saved);
    assert_true(distinct_add(&summary, &empty, &(size_t){}));
    distinct_save(summary, &saved);
    EXPECT_SAVED(saved, "\0\0\0\1\xc2\x94\xd3\x38\x05\x80\x06\x2d");
    distinct_free(summary);
}

static bool loads(ByteReader in) {
    Distinct *summary = NULL;
    assert_true(distinct_load(&summary, &in, &(size_t){}));
    assert_in_range(distinct_count(summary, &(bool){false}), 0, 6000);
    distinct_free(summary);
    return !in.failed;
}

static void damaged_bytes_are_safe(void **) {
    for (int64_t count = 5; count <= 5000; count *= 1000) {
        Distinct *summary = NULL;
        Buffer saved = {};
        add_range(&summary, 0, count, false);
        distinct_save(summary, &saved);
        try_damage(&saved, loads);
        distinct_free(summary);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_numbers_are_one_value), cmocka_unit_test(exact_then_within_two_percent),
        cmocka_unit_test(merging_equals_adding),       cmocka_unit_test(the_saved_form_is_fixed),
        cmocka_unit_test(damaged_bytes_are_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
