/* Small steps through a text that has no terminator. A step that fails leaves the cursor where it was. */
#ifndef MOONSIFT_CURSOR_H
#define MOONSIFT_CURSOR_H

#include "value/value.h"

typedef struct {
    const char *at, *end;
} Cursor;

static inline bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* Bytes beyond ASCII count as letters. */
static inline bool is_word_byte(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || (c & 0x80);
}

/* The text of a value, less the blanks around it. */
static inline Cursor cursor_trimmed(const Value *value) {
    Cursor in = {value->text, value->text + value->length};
    while (in.at < in.end && is_blank(*in.at))
        in.at++;
    while (in.at < in.end && is_blank(in.end[-1]))
        in.end--;
    return in;
}

static inline size_t cursor_left(const Cursor *in) {
    return (size_t)(in->end - in->at);
}

/* Zero past the end. */
static inline char cursor_peek(const Cursor *in, size_t ahead) {
    return ahead < cursor_left(in) ? in->at[ahead] : '\0';
}

static inline bool cursor_at_word_end(const Cursor *in) {
    return !is_word_byte(cursor_peek(in, 0));
}

static inline size_t cursor_count_letters(const Cursor *in) {
    size_t count = 0;
    while (is_letter(cursor_peek(in, count)))
        count++;
    return count;
}

static inline size_t cursor_count_digits(const Cursor *in) {
    size_t count = 0;
    while (is_digit(cursor_peek(in, count)))
        count++;
    return count;
}

static inline bool cursor_take(Cursor *in, char byte) {
    bool found = in->at < in->end && *in->at == byte;
    in->at += found;
    return found;
}

static inline bool cursor_take_blanks(Cursor *in) {
    const char *start = in->at;
    while (is_blank(cursor_peek(in, 0)))
        in->at++;
    return in->at != start;
}

/* Takes a word, given in lower case, in any case. */
static inline bool cursor_take_word(Cursor *in, const char *word) {
    size_t count = 0;
    for (; word[count]; count++) {
        char byte = cursor_peek(in, count);
        if ((is_letter(byte) ? byte | 0x20 : byte) != word[count])
            return false;
    }
    in->at += count;
    return true;
}

/* Takes from `fewest` to `most` digits, which is at most 9. */
static inline bool cursor_take_digits(Cursor *in, size_t fewest, size_t most, int32_t *number) {
    size_t count = 0;
    int32_t digits = 0;
    for (; count < most && is_digit(cursor_peek(in, count)); count++)
        digits = digits * 10 + (in->at[count] - '0');
    if (count < fewest)
        return false;
    in->at += count;
    *number = digits;
    return true;
}

/* Takes +01, +0100 or +01:00, as seconds east of UTC. */
static inline bool cursor_take_offset(Cursor *in, int32_t *offset) {
    Cursor ahead = *in;
    int32_t hours, minutes = 0;
    bool west = cursor_take(&ahead, '-');
    if (!(west || cursor_take(&ahead, '+')) || !cursor_take_digits(&ahead, 2, 2, &hours))
        return false;
    bool colon = is_digit(cursor_peek(&ahead, 1)) && cursor_take(&ahead, ':');
    if (!cursor_take_digits(&ahead, 2, 2, &minutes) && colon)
        return false;
    if (hours > 23 || minutes > 59 || is_digit(cursor_peek(&ahead, 0)))
        return false;
    *offset = (hours * 3600 + minutes * 60) * (west ? -1 : 1);
    *in = ahead;
    return true;
}

#endif
