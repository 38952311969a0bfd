#include "value/number.h"

#include "value/decimal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Later digits matter to rounding only in whether they are all zero. */
enum { DECISIVE_DIGITS = 780, SAFE_DIGITS = 18 };

/* For a number whose digits did not all fit in its Decimal, which holds the first 19. */
static double read_long_real(const char *at, const char *end, const Decimal *decimal) {
    char copy[DECISIVE_DIGITS + 16];
    int count = 0;
    for (; at < end && (*at | 0x20) != 'e' && count <= DECISIVE_DIGITS; at++) {
        bool zero_counts = count > 0 && count < DECISIVE_DIGITS;
        if (is_digit(*at) && (*at != '0' || zero_counts))
            copy[count++] = *at;
    }
    snprintf(copy + count, sizeof copy - (size_t)count, "e%d", decimal->exponent + 19 - count);
    double magnitude = strtod(copy, NULL);
    return decimal->negative ? -magnitude : magnitude;
}

static size_t read_any_number(const char *text, size_t length, char point, size_t whole_length,
                              Value *number) {
    Decimal decimal;
    size_t used = decimal_read(text, length, point, &decimal);
    if (!used)
        *number = value_null();
    else if (decimal.is_cut)
        *number = value_float(read_long_real(text, text + used, &decimal));
    else
        *number = used == whole_length ? decimal_value(decimal) : value_float(decimal_real(&decimal));
    return used;
}

size_t number_read(const char *text, size_t length, char point, Value *number) {
    size_t sign = length && (*text == '-' || *text == '+'), used = sign;
    uint64_t digits = 0;
    for (; used < length && is_digit(text[used]); used++)
        digits = digits * 10 + (uint64_t)(text[used] - '0');
    bool goes_on = used < length && (text[used] == point || (text[used] | 0x20) == 'e');
    if (goes_on || used == sign || used > SAFE_DIGITS)
        return read_any_number(text, length, point, used, number);
    *number = value_int(*text == '-' ? -(int64_t)digits : (int64_t)digits);
    return used;
}

static int count_digits(uint64_t digits) {
    int count = 1;
    for (uint64_t limit = 10; count < 19 && digits >= limit; limit *= 10)
        count++;
    return count;
}

/* Writes the last `count` digits, padded with zeros, and returns the digits before those. */
static uint64_t write_digits(char *text, int count, uint64_t digits) {
    for (; count >= 2; count -= 2, digits /= 100) {
        unsigned pair = (unsigned)(digits % 100);
        text[count - 2] = (char)('0' + pair / 10);
        text[count - 1] = (char)('0' + pair % 10);
    }
    if (!count)
        return digits;
    text[0] = (char)('0' + digits % 10);
    return digits / 10;
}

static char *write_fixed(char *at, uint64_t digits, int places) {
    int count = count_digits(digits), whole = count > places ? count - places : 1;
    if (places) {
        at[whole] = '.';
        digits = write_digits(at + whole + 1, places, digits);
    }
    write_digits(at, whole, digits);
    return at + whole + (places ? places + 1 : 0);
}

static char *write_real(char *at, const Value *number) {
    Decimal decimal = decimal_from_number(number);
    uint64_t digits = (uint64_t)decimal.digits;
    double magnitude = __builtin_fabs(number->real);
    if (!digits || (magnitude >= 1e-6 && magnitude < 0x1p53))
        return write_fixed(at, digits, -decimal.exponent);
    int places = count_digits(digits) - 1, exponent = decimal.exponent + places;
    at = write_fixed(at, digits, places);
    *at++ = 'e';
    *at++ = exponent < 0 ? '-' : '+';
    return write_fixed(at, (uint64_t)abs(exponent), 0);
}

size_t number_write(const Value *number, char text[NUMBER_TEXT_SIZE]) {
    bool negative = value_real(number) < 0;
    if (negative)
        text[0] = '-';
    if (number->type == VALUE_FLOAT)
        return (size_t)(write_real(text + negative, number) - text);
    uint64_t digits = (uint64_t)number->integer;
    return (size_t)(write_fixed(text + negative, negative ? -digits : digits, 0) - text);
}
