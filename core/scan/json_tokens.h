/* JSON's strings, numbers and words. Each `take` moves past its token, or stops at a problem and is false. */
#ifndef MOONSIFT_JSON_TOKENS_H
#define MOONSIFT_JSON_TOKENS_H

#include "scan/backslash.h"
#include "scan/masks.h"
#include "value/digits.h"
#include "value/number.h"

#define RARELY(condition) __builtin_expect(!!(condition), 0)

typedef struct {
    const char *at, *end;
    const char *block; /* where `stops` starts */
    uint64_t stops;    /* the quotes, backslashes and control bytes there */
    bool escaped;      /* whether the last string held a backslash */
    const char *problem;
} JsonCursor;

static inline JsonCursor json_cursor(const char *text, size_t length) {
    return (JsonCursor){.at = text, .end = text + length, .block = text};
}

KERNEL bool json_fail(JsonCursor *cursor, const char *problem) {
    cursor->problem = problem;
    return false;
}

KERNEL bool json_take_byte(JsonCursor *cursor, char byte) {
    if (RARELY(cursor->at >= cursor->end) || *cursor->at != byte)
        return false;
    cursor->at++;
    return true;
}

KERNEL void json_skip_space(JsonCursor *cursor) {
    while (cursor->at < cursor->end && (is_blank(*cursor->at) || *cursor->at == '\n' || *cursor->at == '\r'))
        cursor->at++;
}

/* Takes the byte if it is next but for white space. */
KERNEL bool json_take_mark(JsonCursor *cursor, char mark) {
    if (json_take_byte(cursor, mark))
        return true;
    if (!RARELY((uint8_t)*cursor->at <= ' '))
        return false;
    json_skip_space(cursor);
    return json_take_byte(cursor, mark);
}

KERNEL uint64_t json_stops(const char *at, const bool wide) {
    return vector_equal(at, '"', wide) | vector_equal(at, '\\', wide) | vector_control(at, wide);
}

/* The next quote, backslash or control byte; at or past the end if there is none. */
KERNEL const char *json_next_stop(JsonCursor *cursor, const bool wide) {
    const char *at = cursor->at;
    size_t offset = (size_t)(at - cursor->block);
    uint64_t ahead = offset < MASK_BYTES ? cursor->stops >> offset : 0;
    while (!ahead) {
        if (RARELY(at >= cursor->end))
            return at;
        cursor->block = at;
        cursor->stops = ahead = json_stops(at, wide) | json_stops(at + VECTOR_SIZE, wide) << VECTOR_SIZE;
        if (RARELY(!ahead))
            at += MASK_BYTES;
    }
    return at + __builtin_ctzll(ahead);
}

/* Starts after the opening quote. */
KERNEL bool json_take_string(JsonCursor *cursor, const bool wide) {
    cursor->escaped = false;
    for (;;) {
        cursor->at = json_next_stop(cursor, wide);
        if (!RARELY(!json_take_byte(cursor, '"')))
            return true;
        if (cursor->at >= cursor->end) {
            cursor->at = cursor->end;
            return json_fail(cursor, "the string has no closing quote");
        }
        if (*cursor->at != '\\')
            return json_fail(cursor, "the string holds a control character that is not escaped");
        size_t length = backslash_length(BACKSLASH_JSON, cursor->at, cursor->end);
        if (!length)
            return json_fail(cursor, "the string holds an invalid escape");
        cursor->at += length;
        cursor->escaped = true;
    }
}

/* Eight bytes at a time, since a loop over each would end where the processor cannot foresee. */
KERNEL bool json_take_digits(JsonCursor *cursor) {
    const uint64_t ones = 0x0101010101010101;
    if (RARELY(cursor->at >= cursor->end || !is_digit(*cursor->at)))
        return json_fail(cursor, "the number lacks a digit");
    uint64_t others;
    do {
        uint64_t word = load_word(cursor->at) ^ '0' * ones;
        others = (word | (word + (0x80 - 10) * ones)) & 0x80 * ones;
        cursor->at += others ? __builtin_ctzll(others) / 8 : 8;
    } while (!others && cursor->at < cursor->end);
    if (RARELY(cursor->at > cursor->end))
        cursor->at = cursor->end;
    return true;
}

KERNEL bool json_take_number(JsonCursor *cursor) {
    json_take_byte(cursor, '-');
    const char *digits = cursor->at;
    if (!json_take_digits(cursor))
        return false;
    if (RARELY((*digits == '0') & (cursor->at > digits + 1))) {
        cursor->at = digits;
        return json_fail(cursor, "the number has a leading zero");
    }
    if (json_take_byte(cursor, '.') && !json_take_digits(cursor))
        return false;
    if (!RARELY((*cursor->at | 0x20) == 'e' && cursor->at < cursor->end))
        return true;
    cursor->at++;
    if (!json_take_byte(cursor, '-'))
        json_take_byte(cursor, '+');
    return json_take_digits(cursor);
}

KERNEL bool json_take_word(JsonCursor *cursor, const char *word, size_t length) {
    if ((size_t)(cursor->end - cursor->at) < length || memcmp(cursor->at, word, length) != 0)
        return false;
    cursor->at += length;
    return true;
}

/* A number, true, false or null. */
KERNEL bool json_take_bare(JsonCursor *cursor) {
    if (cursor->at < cursor->end && (is_digit(*cursor->at) || *cursor->at == '-'))
        return json_take_number(cursor);
    return json_take_word(cursor, "true", 4) || json_take_word(cursor, "false", 5) ||
           json_take_word(cursor, "null", 4) || json_fail(cursor, "a JSON value was expected");
}

static inline Value json_number(const char *start, size_t length) {
    Value number, text = value_text(start, length);
    if (digits_read(&text, &number) || digits_read_fraction(&text, &number))
        return number;
    number_read(start, length, '.', &number);
    if (number.type == VALUE_INT || (number.type == VALUE_FLOAT && __builtin_fabs(number.real) < 0x1p63))
        return number;
    size_t digits = 1;
    while (digits < length && is_digit(start[digits]))
        digits++;
    return number.type == VALUE_NULL || digits == length ? value_json(start, length) : number;
}

/* The string that started at `start` and has just been taken. */
KERNEL Value json_string(const JsonCursor *cursor, const char *start, Arena *scratch) {
    const char *end = cursor->at - 1;
    return RARELY(cursor->escaped) ? backslash_undo(BACKSLASH_JSON, start, end, scratch)
                                   : value_text(start, (size_t)(end - start));
}

/* The value that started at `start` and has just been taken. */
KERNEL Value json_value(const JsonCursor *cursor, const char *start, Arena *scratch) {
    size_t length = (size_t)(cursor->at - start);
    switch (*start) {
    case '"': return json_string(cursor, start + 1, scratch);
    case '[':
    case '{': return value_json(start, length);
    case 't':
    case 'f': return value_bool(*start == 't');
    case 'n': return value_null();
    default: return json_number(start, length);
    }
}

#endif
