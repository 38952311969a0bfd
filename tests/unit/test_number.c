#include "value_support.h"

#include "value/number.h"

#include <math.h>

static void check_read(const char *text, size_t used, Value wanted) {
    char *copy = bare_copy(text, strlen(text));
    Value number;
    assert_int_equal(number_read(copy, strlen(text), '.', &number), used);
    assert_value(text, number, wanted);
    free(copy);
}

TEST(reads_the_longest_number) {
    check_read("08", 2, value_int(8));
    check_read("+5.", 2, value_int(5));
    check_read("5e+", 1, value_int(5));
    check_read("0x10", 1, value_int(0));
    check_read("-.5x", 3, value_float(-0.5));
    check_read("1E3", 3, value_float(1000));
    check_read("9223372036854775807", 19, value_int(INT64_MAX));
    check_read("-9223372036854775808", 20, value_int(INT64_MIN));
    check_read("9223372036854775808", 19, value_float(0x1p63));
    check_read("0000000000000000000000007", 25, value_int(7));
    check_read("1e99999999999", 13, value_null());
    check_read("1e-99999999999", 14, value_float(0));
    const char *none[] = {"", "-", ".", "-.e1", "inf", "nan", " 1"};
    for (size_t i = 0; i < COUNT(none); i++)
        check_read(none[i], 0, value_null());
}

TEST(a_far_digit_breaks_a_tie) {
    char text[1100];
    check_read("9007199254740993.0", 18, value_float(9007199254740992.0));
    size_t length = (size_t)snprintf(text, sizeof text, "9007199254740993.%01000d", 1);
    check_read(text, length, value_float(9007199254740994.0));
}

TEST(reading_agrees_with_strtod) {
    for (int i = 0; i < 50000; i++) {
        char text[64];
        size_t length = 2 + random_below(25);
        for (size_t j = 0; j < length; j++)
            text[j] = (char)('0' + random_below(10));
        text[random_below(length - 1)] = '.';
        text[length] = '\0';
        if (i % 3 == 0)
            snprintf(text + length, 8, "e%d", (int)random_below(700) - 350);
        check_read(text, strlen(text), value_float(strtod(text, NULL)));
    }
}

static const char *written(Value number, char text[NUMBER_TEXT_SIZE + 1]) {
    text[number_write(&number, text)] = '\0';
    return text;
}

TEST(writes_json_numbers) {
    const struct {
        Value number;
        const char *text;
    } cases[] = {{value_int(0), "0"},
                 {value_int(INT64_MIN), "-9223372036854775808"},
                 {value_float(-0.0), "0"},
                 {value_float(1500), "1500"},
                 {value_float(-2.02), "-2.02"},
                 {value_float(0.1 + 0.2), "0.30000000000000004"},
                 {value_float(1e-6), "0.000001"},
                 {value_float(1.5e-7), "1.5e-7"},
                 {value_float(1e23), "1e+23"},
                 {value_float(0x1p53 - 1), "9007199254740991"},
                 {value_float(0x1p53), "9.007199254740992e+15"},
                 {value_float(5e-324), "5e-324"},
                 {value_float(0x1p-44), "5.684341886080802e-14"},
                 {value_float(1798875635.95935), "1798875635.95935"}};
    char text[NUMBER_TEXT_SIZE + 1];
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(written(cases[i].number, text), cases[i].text);
}

TEST(writing_reads_back_with_no_spare_digit) {
    for (int i = 0; i < 50000; i++) {
        int power = i % 4 ? (int)random_below(90) - 90 : (int)random_below(2000) - 1074;
        double real = ldexp((double)(random_bits() >> 11 | 1), power);
        if (i % 5 == 0)
            real = (double)(random_below(100000000) + 1) / 1000;
        char text[NUMBER_TEXT_SIZE + 1], shorter[40];
        assert_true(strtod(written(value_float(real), text), NULL) == real);
        int seen = 0, significant = 0;
        for (const char *at = text + strspn(text, "0."); *at && *at != 'e'; at++)
            if (*at != '.' && ++seen && *at != '0')
                significant = seen;
        snprintf(shorter, sizeof shorter, "%.*e", significant > 1 ? (significant - 2) % 17 : 0, real);
        assert_true(significant == 1 || strtod(shorter, NULL) != real);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_longest_number),
        cmocka_unit_test(a_far_digit_breaks_a_tie),
        cmocka_unit_test(reading_agrees_with_strtod),
        cmocka_unit_test(writes_json_numbers),
        cmocka_unit_test(writing_reads_back_with_no_spare_digit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
