#include "scan/backslash.h"

enum { UNIT_LENGTH = 6, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, REPLACEMENT = 0xfffd };

/* The byte that a two-byte escape stands for, or 0. */
static char short_escape(BackslashStyle style, char letter) {
    bool json = style == BACKSLASH_JSON;
    switch (letter) {
    case 't': return '\t';
    case 'n': return '\n';
    case 'r': return '\r';
    case '\\': return '\\';
    case 'b': return json ? '\b' : 0;
    case 'f': return json ? '\f' : 0;
    case '"': return json ? '"' : 0;
    case '/': return json ? '/' : 0;
    default: return 0;
    }
}

/* The value of the \uXXXX at `at`, or -1. */
static int read_unit(const char *at, const char *end) {
    if (end - at < UNIT_LENGTH || at[0] != '\\' || at[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < UNIT_LENGTH; i++) {
        int lower = at[i] | 0x20;
        if (!is_digit(at[i]) && (lower < 'a' || lower > 'f'))
            return -1;
        unit = unit * 16 + (is_digit(at[i]) ? at[i] - '0' : lower - 'a' + 10);
    }
    return unit;
}

size_t backslash_length(BackslashStyle style, const char *at, const char *end) {
    if (end - at >= 2 && short_escape(style, at[1]))
        return 2;
    return style == BACKSLASH_JSON && read_unit(at, end) >= 0 ? UNIT_LENGTH : 0;
}

/* Takes one \uXXXX, or a surrogate pair of them. */
static int take_code_point(const char **at, const char *end) {
    int unit = read_unit(*at, end);
    *at += UNIT_LENGTH;
    if ((unit & ~0x7ff) != HIGH_SURROGATE)
        return unit;
    int low = read_unit(*at, end);
    if (unit >= LOW_SURROGATE || (low & ~0x3ff) != LOW_SURROGATE)
        return REPLACEMENT;
    *at += UNIT_LENGTH;
    return 0x10000 + ((unit - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
}

static char *put_utf8(char *out, int code) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

Value backslash_undo(BackslashStyle style, const char *at, const char *end, Arena *scratch) {
    char *copy = arena_take(scratch, (size_t)(end - at)), *out = copy;
    if (!copy)
        return value_text(at, 0);
    while (at < end) {
        size_t length = *at == '\\' ? backslash_length(style, at, end) : 0;
        if (!length) {
            *out++ = *at++;
        } else if (length == UNIT_LENGTH) {
            out = put_utf8(out, take_code_point(&at, end));
        } else {
            *out++ = short_escape(style, at[1]);
            at += length;
        }
    }
    return value_text(copy, (size_t)(out - copy));
}
