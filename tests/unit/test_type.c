#include "value_support.h"

#include "value/type.h"

static const FieldType INT = {.kind = TYPE_INT}, SIZE = {.kind = TYPE_SIZE},
                       DURATION = {.kind = TYPE_DURATION};

/* Null is wanted from input that will not convert. */
static void check_value(FieldType type, const char *label, Value input, Value wanted) {
    Arena scratch = {};
    Value output;
    bool converts = type_convert(&type, &(Clock){}, &input, &scratch, &output);
    assert_value(label, output, wanted);
    assert_int_equal(converts, wanted.type != VALUE_NULL);
    arena_free(&scratch);
}

static void check(FieldType type, const char *text, Value wanted) {
    for (size_t cut = 0; cut <= strlen(text); cut++) {
        char *copy = bare_copy(text, cut);
        size_t spelt = type_spelling(&type, copy, cut);
        assert_true(spelt <= cut);
        for (size_t i = 0; i < spelt; i++)
            // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a failed assertion does not return
            assert_true(type_may_hold(&type, copy[i]));
        free(copy);
    }
    check_value(type, text, text_of(text), wanted);
}

static void check_spelling(FieldType type, const char *text, size_t length) {
    assert_int_equal(type_spelling(&type, text, strlen(text)), length);
}

TEST(ints_are_whole_and_fit) {
    check(INT, " -42\t", value_int(-42));
    check(INT, "1.5", value_null());
    check(INT, "9223372036854775808", value_null());
    check_value(INT, "whole", value_float(3), value_int(3));
    check_value(INT, "fraction", value_float(3.5), value_null());
    check_value(INT, "large", value_float(0x1p63), value_null());
    check_spelling(INT, "12.5", 2);
    Value blank = text_of("  ");
    assert_true(type_convert(&INT, NULL, &blank, NULL, &blank));
    assert_int_equal(blank.type, VALUE_NULL);
}

TEST(sizes) {
    FieldType by_case = {.kind = TYPE_SIZE, .prefix = PREFIX_BY_CASE, .decimal_comma = true};
    FieldType decimal = {.kind = TYPE_SIZE, .prefix = PREFIX_DECIMAL, .bare_unit = 1024};
    check(SIZE, "1.5 GiB", value_int(1610612736));
    check(SIZE, "13.152M", value_int(13790872));
    check(SIZE, "4kb", value_int(4096));
    check(SIZE, "2.5 bytes", value_int(3));
    check(SIZE, "9007199254740993", value_int(9007199254740993));
    check(SIZE, "7E", value_int(INT64_C(7) << 60));
    check(SIZE, "16EiB", value_float(0x1p64));
    check(SIZE, "16?", value_null());
    check(SIZE, "1e400K", value_null());
    check(by_case, "1,5k", value_int(1500));
    check(by_case, "1.5K", value_int(1536));
    check(decimal, "1.0005KB", value_int(1001));
    check(decimal, "1KiB", value_int(1024));
    check(decimal, "2B", value_int(2));
    check_value(decimal, "bare", value_float(1.5), value_int(1536));
    check_spelling(SIZE, "5 Monkeys", 1);
    check_spelling(SIZE, "5 MB/s", 4);
}

TEST(durations) {
    FieldType milliseconds = {.kind = TYPE_DURATION, .bare_unit = 0.001};
    check(DURATION, "1m30s", value_int(90));
    check(DURATION, "-1h 5m", value_int(-3900));
    check(DURATION, "1w 2 Days", value_int(777600));
    check(DURATION, "1.1h", value_int(3960));
    check(DURATION, "1s250ms", value_float(1.25));
    check(DURATION, "1.7\xc2\xb5s", value_float(1.7e-6));
    check(DURATION, "12.30 sec.", value_float(12.3));
    check(DURATION, "00:02.020", value_float(2.02));
    check(DURATION, "100:00:00", value_int(360000));
    check(DURATION, "2-03:04:05.5", value_float(183845.5));
    check(DURATION, "-1+00:00:01", value_int(-86401));
    check(DURATION, "1-12:30", value_int(131400));
    check(DURATION, "10.000", value_int(10));
    check(DURATION, "1h1e-300s", value_int(3600));
    check(DURATION, "1m30", value_null());
    check(DURATION, "UNLIMITED", value_null());
    check(milliseconds, "3s", value_int(3));
    check_value(milliseconds, "bare", value_int(9), value_float(0.009));
    check_spelling(DURATION, "5 mice", 1);
    check_spelling(DURATION, "5s 200 ok", 2);
    check_spelling(DURATION, "5s 3s", 2);
    check_spelling(DURATION, "1-2", 1);
}

TEST(texts_booleans_and_times) {
    check((FieldType){.kind = TYPE_ESCAPED}, "\\\"a\\x41\\n\\\\\\q\\x4\\", text_of("\"aA\n\\\\q\\x4\\"));
    check_value((FieldType){.kind = TYPE_TEXT}, "number", value_float(1.5), text_of("1.5"));
    check((FieldType){.kind = TYPE_NUMBER, .decimal_comma = true}, "-1,5", value_float(-1.5));
    check((FieldType){.kind = TYPE_BOOL}, "YES", value_bool(true));
    check((FieldType){.kind = TYPE_BOOL}, "nope", value_null());
    check_value((FieldType){.kind = TYPE_BOOL}, "zero", value_int(0), value_bool(false));
    check((FieldType){.kind = TYPE_TIME}, "1970/01/02 00:00:01,5", value_float(86401.5));
    check_value((FieldType){.kind = TYPE_TIME}, "ms", value_int(1798875635123), value_float(1798875635.123));
    check_value((FieldType){.kind = TYPE_TIME, .layout = "%Y%m%d"}, "date", value_int(19700102),
                value_int(86400));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ints_are_whole_and_fit),
        cmocka_unit_test(sizes),
        cmocka_unit_test(durations),
        cmocka_unit_test(texts_booleans_and_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
