/* The typed value that flows from scanners through expressions into tables. */
#ifndef MOONSIFT_VALUE_H
#define MOONSIFT_VALUE_H

#include <stddef.h>
#include <stdint.h>

/* Vector loads run past the end of a text, so whatever holds one keeps this many readable bytes there. */
enum { TEXT_PADDING = 64 };

typedef enum {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_FLOAT, /* always finite */
    VALUE_TEXT,
    VALUE_JSON, /* valid JSON text: a list, a map, or a number that neither type above holds */
} ValueType;

/* A value borrows its text, which is bytes and has no terminator. */
typedef struct {
    ValueType type;
    uint32_t length;
    union {
        int64_t integer; /* also 0 or 1 for a boolean */
        double real;
        const char *text;
    };
} Value;

static inline Value value_null(void) {
    return (Value){.type = VALUE_NULL};
}

static inline Value value_bool(bool truth) {
    return (Value){.type = VALUE_BOOL, .integer = truth};
}

static inline Value value_int(int64_t integer) {
    return (Value){.type = VALUE_INT, .integer = integer};
}

/* Infinities and NaN are unknown, like a division by zero. */
static inline Value value_float(double real) {
    return __builtin_isfinite(real) ? (Value){.type = VALUE_FLOAT, .real = real} : value_null();
}

static inline Value value_text(const char *text, size_t length) {
    return (Value){.type = VALUE_TEXT, .length = (uint32_t)length, .text = text};
}

static inline Value value_json(const char *text, size_t length) {
    return (Value){.type = VALUE_JSON, .length = (uint32_t)length, .text = text};
}

/* Member by member: one wide load would stall on a value that was just stored in parts. */
static inline void value_copy(Value *into, const Value *from) {
    const volatile Value *source = from;
    *into = (Value){.type = source->type, .length = source->length, .integer = source->integer};
}

static inline bool value_is_number(const Value *value) {
    return value->type == VALUE_INT || value->type == VALUE_FLOAT;
}

static inline bool value_has_text(const Value *value) {
    return value->type >= VALUE_TEXT;
}

static inline bool value_is_true(const Value *value) {
    return value->type != VALUE_NULL && (value->type != VALUE_BOOL || value->integer);
}

/* For a number only. */
static inline double value_real(const Value *value) {
    return value->type == VALUE_INT ? (double)value->integer : value->real;
}

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Reads a number, a boolean (0 or 1) or text that is a decimal number. Null and blank text give null.
 * Anything else gives null and returns false. */
bool value_to_number(const Value *value, Value *number);

/* A total order: null, booleans, numbers (exactly, across both types), text bytewise, then JSON. */
int value_compare(const Value *a, const Value *b);

/* `operation` is one of + - * / % ^, or \ for floor division. Both operands are numbers.
 * Integers that overflow become floats; a division by zero is null. */
Value value_arithmetic(char operation, const Value *a, const Value *b);

#endif
