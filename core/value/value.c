#include "value/value.h"

#include "value/cursor.h"
#include "value/number.h"

#include <math.h>
#include <stdckdint.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

bool value_to_number(const Value *value, Value *number) {
    if (!value_has_text(value)) {
        *number = value->type == VALUE_BOOL ? value_int(value->integer) : *value;
        return true;
    }
    Cursor in = cursor_trimmed(value);
    if (number_read(in.at, cursor_left(&in), '.', number) == cursor_left(&in))
        return number->type != VALUE_NULL || in.at == in.end;
    *number = value_null();
    return false;
}

/* Rounding keeps order, so only a tie needs the exact comparison. */
static int compare_int_with_real(int64_t integer, double real) {
    if ((double)integer != real)
        return ORDER((double)integer, real);
    return real >= 0x1p63 ? -1 : ORDER(integer, (int64_t)real);
}

static int compare_texts(const Value *a, const Value *b) {
    size_t shared = a->length < b->length ? a->length : b->length;
    int order = shared ? memcmp(a->text, b->text, shared) : 0;
    return order ? ORDER(order, 0) : ORDER(a->length, b->length);
}

int value_compare(const Value *a, const Value *b) {
    if (a->type == VALUE_INT && b->type == VALUE_FLOAT)
        return compare_int_with_real(a->integer, b->real);
    if (a->type == VALUE_FLOAT && b->type == VALUE_INT)
        return -compare_int_with_real(b->integer, a->real);
    if (a->type != b->type || a->type == VALUE_NULL)
        return ORDER(a->type, b->type);
    if (value_has_text(a))
        return compare_texts(a, b);
    return a->type == VALUE_FLOAT ? ORDER(a->real, b->real) : ORDER(a->integer, b->integer);
}

static bool integer_power(int64_t base, int64_t exponent, int64_t *result) {
    for (*result = 1; exponent > 0; exponent /= 2) {
        if (exponent % 2 && ckd_mul(result, *result, base))
            return false;
        if (exponent > 1 && ckd_mul(&base, base, base))
            return false;
    }
    return exponent == 0;
}

/* The remainder has the divisor's sign. */
static int64_t integer_modulo(int64_t a, int64_t b) {
    int64_t rest = b == -1 ? 0 : a % b;
    return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* False if the result is no 64-bit integer. */
static bool integer_arithmetic(char operation, int64_t a, int64_t b, int64_t *result) {
    switch (operation) {
    case '+': return !ckd_add(result, a, b);
    case '-': return !ckd_sub(result, a, b);
    case '*': return !ckd_mul(result, a, b);
    case '^': return integer_power(a, b, result);
    case '%':
        if (b)
            *result = integer_modulo(a, b);
        return b != 0;
    case '\\':
        if (!b || (a == INT64_MIN && b == -1))
            return false;
        *result = a / b - (a % b && (a < 0) != (b < 0));
        return true;
    default: return false;
    }
}

static double real_modulo(double a, double b) {
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double real_arithmetic(char operation, double a, double b) {
    switch (operation) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return a / b;
    case '%': return real_modulo(a, b);
    case '^': return pow(a, b);
    default: return floor(a / b);
    }
}

Value value_arithmetic(char operation, const Value *a, const Value *b) {
    int64_t result;
    if (a->type == VALUE_INT && b->type == VALUE_INT &&
        integer_arithmetic(operation, a->integer, b->integer, &result))
        return value_int(result);
    return value_float(real_arithmetic(operation, value_real(a), value_real(b)));
}
