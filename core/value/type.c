#include "value/type.h"

#include "value/cursor.h"
#include "value/number.h"
#include "value/units.h"

#include <string.h>

static const char *layout_of(const FieldType *type) {
    return type->layout[0] ? type->layout : NULL;
}

static size_t int_spelling(const char *text, size_t length) {
    size_t sign = length && (*text == '-' || *text == '+');
    size_t digits = cursor_count_digits(&(Cursor){text + sign, text + length});
    return digits ? sign + digits : 0;
}

static size_t read_bool(const char *text, size_t length, Value *truth) {
    static const char WORDS[][6] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++) {
        Cursor in = {text, text + length};
        if (cursor_take_word(&in, WORDS[i]) && cursor_at_word_end(&in)) {
            *truth = value_bool(i % 2);
            return (size_t)(in.at - text);
        }
    }
    return 0;
}

/* For the types whose value needs nothing but the text. */
static inline size_t read_spelling(const FieldType *type, const char *text, size_t length, Value *value) {
    switch (type->kind) {
    case TYPE_INT: return number_read(text, length, '.', value);
    case TYPE_NUMBER: return number_read(text, length, units_decimal_mark(type, text, length), value);
    case TYPE_SIZE: return units_read_size(type, text, length, value);
    case TYPE_DURATION: return units_read_duration(type, text, length, value);
    case TYPE_BOOL: return read_bool(text, length, value);
    default: return 0;
    }
}

size_t type_spelling(const FieldType *type, const char *text, size_t length) {
    Stamp stamp;
    Value value;
    if (type->kind == TYPE_INT)
        return int_spelling(text, length);
    if (type->kind == TYPE_TIME)
        return stamp_read(text, length, layout_of(type), &stamp);
    return read_spelling(type, text, length, &value);
}

static bool is_among(char byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

bool type_may_hold(const FieldType *type, char byte) {
    bool in_int = is_digit(byte) || byte == '-' || byte == '+';
    bool in_number = in_int || is_among(byte, type->decimal_comma ? ".,eE" : ".eE");
    bool in_words = in_number || is_blank(byte) || is_letter(byte);
    switch (type->kind) {
    case TYPE_INT: return in_int;
    case TYPE_NUMBER: return in_number;
    case TYPE_SIZE: return in_number || is_among(byte, " \tkmgtpibysKMGTPIBYS");
    case TYPE_DURATION: return in_words || is_among(byte, ":\xc2\xb5\xce\xbc");
    case TYPE_TIME:
        return in_words || is_among(byte, ":,") || is_among(byte, type->layout[0] ? type->layout : "/");
    case TYPE_BOOL: return is_among(byte, "01truefalsynoTRUEFALSYNO");
    default: return true;
    }
}

static int hex_digit(char c) {
    return is_digit(c) ? c - '0' : (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

/* The byte that the escape after a backslash stands for; the backslash itself if there is none. */
static char take_escape(Cursor *in) {
    static const char LETTERS[] = "\"\\nrtbfv", BYTES[] = "\"\\\n\r\t\b\f\v";
    char letter = cursor_peek(in, 0);
    if (is_among(letter, LETTERS)) {
        in->at++;
        return BYTES[strchr(LETTERS, letter) - LETTERS];
    }
    int high = hex_digit(cursor_peek(in, 1)), low = hex_digit(cursor_peek(in, 2));
    if (letter != 'x' || high < 0 || low < 0)
        return '\\';
    in->at += 3;
    return (char)(high * 16 + low);
}

static Value unescape(const Value *input, Arena *scratch) {
    char *text = arena_take(scratch, input->length), *at = text;
    if (!text)
        return value_null();
    for (Cursor in = {input->text, input->text + input->length}; in.at < in.end;)
        *at++ = cursor_take(&in, '\\') ? take_escape(&in) : *in.at++;
    return value_text(text, (size_t)(at - text));
}

static Value to_text(const FieldType *type, const Value *input, Arena *scratch) {
    if (value_has_text(input)) {
        bool escaped = type->kind == TYPE_ESCAPED && input->type == VALUE_TEXT && input->length &&
                       memchr(input->text, '\\', input->length);
        return escaped ? unescape(input, scratch) : value_text(input->text, input->length);
    }
    if (input->type == VALUE_BOOL) {
        size_t length = input->integer ? 4 : 5;
        const char *copy = arena_copy(scratch, input->integer ? "true" : "false", length);
        return copy ? value_text(copy, length) : value_null();
    }
    char *text = arena_take(scratch, NUMBER_TEXT_SIZE);
    return text ? value_text(text, number_write(input, text)) : value_null();
}

static inline Value from_text(const FieldType *type, const Clock *clock, const char *text, size_t length) {
    if (type->kind == TYPE_TIME) {
        Stamp stamp;
        bool whole = stamp_read(text, length, layout_of(type), &stamp) == length;
        return whole ? stamp_instant(&stamp, clock) : value_null();
    }
    Value value;
    if (read_spelling(type, text, length, &value) != length)
        return value_null();
    return type->kind == TYPE_INT && value.type != VALUE_INT ? value_null() : value;
}

static Value to_int(const Value *number) {
    if (number->type == VALUE_INT)
        return *number;
    bool fits = number->real >= -0x1p63 && number->real < 0x1p63;
    return fits && (double)(int64_t)number->real == number->real ? value_int((int64_t)number->real)
                                                                 : value_null();
}

static Value from_number(const FieldType *type, const Clock *clock, const Value *number) {
    if (type_keeps_number(type, number->type == VALUE_INT))
        return *number;
    if (type->kind == TYPE_DURATION && type->bare_unit == 0)
        return to_int(number).type == VALUE_INT ? to_int(number) : *number;
    if (type->kind == TYPE_INT)
        return to_int(number);
    if (type->kind == TYPE_TIME && !layout_of(type))
        return stamp_from_epoch(number);
    /* Going through the digits scales and rounds a number exactly as its text would be. */
    char text[NUMBER_TEXT_SIZE];
    Value value = from_text(type, clock, text, number_write(number, text));
    return type->kind == TYPE_TIME && value.type == VALUE_NULL ? stamp_from_epoch(number) : value;
}

static Value from_bool(const FieldType *type, const Value *truth) {
    if (type->kind == TYPE_INT || type->kind == TYPE_NUMBER)
        return value_int(truth->integer);
    return type->kind == TYPE_BOOL ? *truth : value_null();
}

bool type_convert(const FieldType *type, const Clock *clock, const Value *input, Arena *scratch,
                  Value *output) {
    bool is_absent = input->type == VALUE_NULL;
    if (is_absent) {
        *output = value_null();
    } else if (type->kind <= TYPE_ESCAPED) {
        *output = to_text(type, input, scratch);
    } else if (value_has_text(input)) {
        Cursor in = cursor_trimmed(input);
        is_absent = in.at == in.end;
        *output = is_absent ? value_null() : from_text(type, clock, in.at, cursor_left(&in));
    } else {
        *output = input->type == VALUE_BOOL ? from_bool(type, input) : from_number(type, clock, input);
    }
    return is_absent || output->type != VALUE_NULL;
}
