#include "value_support.h"

TEST(order_is_total_and_exact) {
    const Value rising[] = {value_null(),         value_bool(false),    value_bool(true),
                            value_float(-1e19),   value_int(INT64_MIN), value_float(-0.5),
                            value_int(0),         value_float(0x1p53),  value_int(9007199254740993),
                            value_int(INT64_MAX), value_float(0x1p63),  text_of(""),
                            text_of("a"),         text_of("ab"),        text_of("\xff"),
                            value_json("[]", 2)};
    for (size_t i = 0; i < COUNT(rising); i++)
        for (size_t j = 0; j < COUNT(rising); j++)
            assert_int_equal(value_compare(&rising[i], &rising[j]), (i > j) - (i < j));
    Value two = value_int(2), real_two = value_float(2);
    assert_int_equal(value_compare(&two, &real_two), 0);
}

static void check(Value a, char operation, Value b, Value wanted) {
    assert_value((char[]){operation, 0}, value_arithmetic(operation, &a, &b), wanted);
}

TEST(arithmetic_never_wraps) {
    check(value_int(INT64_MAX), '+', value_int(1), value_float(0x1p63));
    check(value_int(INT64_MIN), '-', value_int(1), value_float(-0x1p63));
    check(value_int(INT64_MAX), '*', value_int(2), value_float(0x1p64));
    check(value_int(INT64_MIN), '\\', value_int(-1), value_float(0x1p63));
    check(value_int(INT64_MIN), '%', value_int(-1), value_int(0));
    check(value_int(3), '^', value_int(39), value_int(4052555153018976267));
    check(value_int(2), '^', value_int(64), value_float(0x1p64));
    check(value_int(2), '^', value_int(-1), value_float(0.5));
}

TEST(division_floors_and_zero_is_unknown) {
    check(value_int(7), '/', value_int(2), value_float(3.5));
    check(value_int(-7), '\\', value_int(2), value_int(-4));
    check(value_int(-7), '%', value_int(2), value_int(1));
    check(value_float(7.5), '%', value_int(-2), value_float(-0.5));
    for (const char *operation = "/%\\"; *operation; operation++)
        check(value_int(1), *operation, value_int(0), value_null());
}

TEST(text_counts_only_as_a_decimal_number) {
    const struct {
        Value input;
        bool converts;
        Value wanted;
    } cases[] = {{text_of(" 08 "), true, value_int(8)},      {text_of("1.5"), true, value_float(1.5)},
                 {text_of(" "), true, value_null()},         {value_bool(true), true, value_int(1)},
                 {text_of("0x10"), false, value_null()},     {text_of("1e999"), false, value_null()},
                 {value_json("[1]", 3), false, value_null()}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        Value number;
        assert_int_equal(value_to_number(&cases[i].input, &number), cases[i].converts);
        assert_value("number", number, cases[i].wanted);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_is_total_and_exact),
        cmocka_unit_test(arithmetic_never_wraps),
        cmocka_unit_test(division_floors_and_zero_is_unknown),
        cmocka_unit_test(text_counts_only_as_a_decimal_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
