#include "value/decimal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXACT_POWERS = 22, KEPT_DIGITS = 19 };

static const double POWERS[EXACT_POWERS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
#define E18 UINT64_C(1000000000000000000)
#define E36 ((Wide)E18 * E18)

static const char *read_digits(const char *at, const char *end, bool is_fraction, Decimal *decimal) {
    uint64_t digits = (uint64_t)decimal->digits;
    const char *start = at;
    for (; at < end && is_digit(*at) && digits < E18; at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    const char *kept = at;
    for (; at < end && is_digit(*at); at++)
        decimal->is_cut |= *at != '0';
    ptrdiff_t places = is_fraction ? kept - start : at - kept;
    decimal->exponent += (is_fraction ? -1 : 1) * (int)(places < INT32_MAX / 4 ? places : INT32_MAX / 4);
    decimal->digits = digits;
    return at;
}

static const char *read_exponent(const char *mark, const char *end, Decimal *decimal) {
    const char *at = mark + 1;
    bool negative = at < end && *at == '-';
    at += negative || (at < end && *at == '+');
    if (at == end || !is_digit(*at))
        return mark;
    int exponent = 0;
    for (; at < end && is_digit(*at); at++)
        if (exponent < INT32_MAX / 20)
            exponent = exponent * 10 + (*at - '0');
    decimal->exponent += negative ? -exponent : exponent;
    return at;
}

size_t decimal_read(const char *text, size_t length, char point, Decimal *decimal) {
    if (!length)
        return 0;
    *decimal = (Decimal){.negative = *text == '-'};
    const char *start = text + (*text == '-' || *text == '+'), *end = text + length;
    const char *at = read_digits(start, end, false, decimal);
    if (end - at > 1 && *at == point && is_digit(at[1]))
        at = read_digits(at + 1, end, true, decimal);
    if (at == start)
        return 0;
    if (at < end && (*at | 0x20) == 'e')
        at = read_exponent(at, end, decimal);
    if (!decimal->digits)
        decimal->exponent = 0;
    return (size_t)(at - text);
}

/* The quotient has at least 64 bits, and its lowest records any remainder, so it rounds correctly. */
static double divide_exactly(uint64_t dividend, uint64_t divisor) {
    int shift = __builtin_clzll(dividend);
    Wide scaled = (Wide)(dividend << shift) << 64;
    Wide quotient = scaled / divisor;
    quotient |= quotient * divisor != scaled;
    return (double)quotient * 0x1p-64 / (double)(UINT64_C(1) << shift);
}

static double nearest_magnitude(Wide digits, int exponent) {
    if (digits <= UINT64_C(1) << DBL_MANT_DIG && abs(exponent) <= EXACT_POWERS) {
        double exact = (double)(int64_t)digits;
        return exponent < 0 ? exact / POWERS[-exponent] : exact * POWERS[exponent];
    }
    if (digits <= UINT64_MAX && exponent <= 0 && exponent >= -KEPT_DIGITS)
        return divide_exactly((uint64_t)digits, (uint64_t)POWERS[-exponent]);
    char text[80];
    snprintf(text, sizeof text, "%" PRIu64 "%018" PRIu64 "%018" PRIu64 "e%d", (uint64_t)(digits / E36),
             (uint64_t)(digits / E18 % E18), (uint64_t)(digits % E18), exponent);
    return strtod(text, NULL);
}

double decimal_real(const Decimal *decimal) {
    double magnitude = nearest_magnitude(decimal->digits, decimal->exponent);
    return decimal->negative ? -magnitude : magnitude;
}

Wide decimal_truncate(const Decimal *decimal, int places) {
    Wide digits = decimal->digits;
    int exponent = decimal->exponent + places;
    for (; exponent > 0 && digits && digits <= E36 * 10; exponent--)
        digits *= 10;
    for (; exponent < 0 && digits > UINT64_MAX; exponent++)
        digits /= 10;
    if (exponent >= 0)
        return digits;
    return exponent < -KEPT_DIGITS ? 0 : (uint64_t)digits / (uint64_t)POWERS[-exponent];
}

static bool ends_in_zero(Wide digits) {
    return digits <= UINT64_MAX ? (uint64_t)digits % 10 == 0 : digits % 10 == 0;
}

Value decimal_value(Decimal decimal) {
    if (!decimal.digits)
        return value_int(0);
    for (; decimal.exponent < 0 && ends_in_zero(decimal.digits); decimal.exponent++)
        decimal.digits = decimal.digits <= UINT64_MAX ? (uint64_t)decimal.digits / 10 : decimal.digits / 10;
    if (decimal.exponent >= 0) {
        Wide whole = decimal_truncate(&decimal, 0);
        if (whole <= (Wide)INT64_MAX + decimal.negative)
            return value_int((int64_t)(decimal.negative ? -whole : whole));
    }
    return value_float(decimal_real(&decimal));
}

/* Gives both the same exponent, at the cost of the finer one's last digits if need be. */
static void align(Decimal *coarse, Decimal *fine) {
    if (!coarse->digits)
        coarse->exponent = fine->exponent;
    for (; coarse->exponent > fine->exponent && coarse->digits < E36; coarse->exponent--)
        coarse->digits *= 10;
    fine->digits = decimal_truncate(fine, -coarse->exponent);
    fine->exponent = coarse->exponent;
}

void decimal_add(Decimal *sum, Decimal term) {
    if (sum->exponent > term.exponent)
        align(sum, &term);
    else if (sum->exponent < term.exponent)
        align(&term, sum);
    sum->digits += term.digits;
}

/* Tries more and more decimal places, in exact arithmetic, until rounding there stays within half the gap to
 * the next double. The magnitude is mantissa / 2^shift. */
static bool shortest_by_places(double magnitude, Decimal *decimal) {
    const uint64_t top = UINT64_C(1) << (DBL_MANT_DIG - 1);
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    int shift = 1075 - (int)(bits / top);
    if (shift < 0 || shift > 120)
        return false;
    Wide scaled = bits % top + top, gap = 1, one = (Wide)1 << shift;
    for (int places = 0; places <= EXACT_POWERS; places++, scaled *= 10, gap *= 10) {
        Wide below = scaled & (one - 1), above = one - below;
        /* The gap below a power of two is half as wide. */
        if (above * 2 >= gap && below * (bits % top ? 2 : 4) >= gap)
            continue;
        Wide digits = scaled >> shift;
        decimal->digits = digits + (above < below || (above == below && digits % 2));
        decimal->exponent = -places;
        return true;
    }
    return false;
}

static void shortest_by_printing(double magnitude, Decimal *decimal) {
    for (int count = magnitude < DBL_MIN ? 1 : DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
        char text[32];
        int length = snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
        decimal_read(text, (size_t)length, '.', decimal);
        double read_back = decimal_real(decimal);
        /* Above a power of two, the farther neighbour may read back although the nearer does not. */
        decimal->digits += read_back < magnitude;
        if (read_back == magnitude || decimal_real(decimal) == magnitude)
            break;
    }
    for (; ends_in_zero(decimal->digits); decimal->exponent++)
        decimal->digits /= 10;
}

Decimal decimal_from_number(const Value *number) {
    Decimal decimal = {};
    if (number->type == VALUE_INT)
        decimal.digits = number->integer < 0 ? 0 - (uint64_t)number->integer : (uint64_t)number->integer;
    else if (number->real != 0 && !shortest_by_places(fabs(number->real), &decimal))
        shortest_by_printing(fabs(number->real), &decimal);
    decimal.negative = value_real(number) < 0;
    return decimal;
}
