#include "scan/shape.h"

#include "value/cursor.h"

#include <stdint.h>
#include <string.h>

enum { LONGEST_WORD = 40, LONGEST_QUOTE = 2048 };

/* A word runs up to a blank or a mark, and is variable if any byte of it is. */
enum { PLAIN, VARIABLE = 1, BLANK = 2, MARK = 4 };

static const uint8_t CLASSES[256] = {['0'] = VARIABLE, ['1'] = VARIABLE, ['2'] = VARIABLE, ['3'] = VARIABLE,
                                     ['4'] = VARIABLE, ['5'] = VARIABLE, ['6'] = VARIABLE, ['7'] = VARIABLE,
                                     ['8'] = VARIABLE, ['9'] = VARIABLE, ['/'] = VARIABLE, ['@'] = VARIABLE,
                                     ['*'] = VARIABLE, [0] = VARIABLE,   [' '] = BLANK,    ['\t'] = BLANK,
                                     ['\r'] = BLANK,   ['\n'] = BLANK,   ['='] = MARK,     [','] = MARK,
                                     [';'] = MARK,     ['|'] = MARK,     ['"'] = MARK,     ['('] = MARK,
                                     [')'] = MARK,     ['['] = MARK,     [']'] = MARK,     ['{'] = MARK,
                                     ['}'] = MARK,     ['<'] = MARK,     ['>'] = MARK};

static bool names_day_or_month(const char *word) {
    static const char NAMES[] = "JanFebMarAprMayJunJulAugSepOctNovDecMonTueWedThuFriSatSun";
    for (const char *name = NAMES; *word < 'a' && *name; name += 3)
        if (memcmp(name, word, 3) == 0)
            return true;
    return false;
}

/* Whether a short word is a unit of size or time, such as kB, GiB or ms. */
static bool names_unit(const char *word, size_t length) {
    bool prefixed = length == 2 || (length == 3 && word[1] == 'i');
    if (word[length - 1] == 'B')
        return length == 1 || (prefixed && strchr("kKMGTP", word[0]));
    return word[length - 1] == 's' && (length == 1 || (length == 2 && strchr("mun", word[0])));
}

/* The quote that closes a value; NULL if there is none, or if the quoted text is a key, as in JSON. */
static const char *closing_quote(const char *opening, const char *end, bool *key) {
    end = end - opening > LONGEST_QUOTE ? opening + LONGEST_QUOTE : end;
    const char *at = opening;
    do
        at = memchr(at + 1, *opening, (size_t)(end - at - 1));
    while (at && at[-1] == '\\');
    *key = at && at + 1 < end && at[1] == ':' && at - opening <= LONGEST_WORD && *at == '"' &&
           !memchr(opening, ' ', (size_t)(at - opening));
    return at;
}

/* Each of these takes one token at `at`, adds its shape at *out, and returns where the next one starts. */
static const char *take_quoted(const char *at, const char *end, char **out) {
    bool key;
    const char *closing = closing_quote(at, end, &key);
    if (!closing) {
        *(*out)++ = *at;
        return at + 1;
    }
    *out = key ? mempcpy(*out, at, (size_t)(closing + 1 - at)) : mempcpy(*out, (char[]){*at, '*', *at}, 3);
    return closing + 1;
}

static inline const char *take_word(const char *text, const char *at, const char *end, char **out) {
    const char *start = at;
    unsigned classes = at > text && at[-1] == '=' ? VARIABLE : PLAIN;
    for (unsigned next; at < end && (next = CLASSES[(uint8_t)*at]) <= VARIABLE; at++)
        classes |= next;
    at -= at - start > 1 && (at[-1] == ':' || at[-1] == '.');
    size_t length = (size_t)(at - start);
    if (classes || length > LONGEST_WORD || (length == 3 && names_day_or_month(start)))
        *(*out)++ = '*';
    else if (length <= 3 && start - text >= 2 && start[-1] == ' ' && is_digit(start[-2]) &&
             names_unit(start, length))
        --*out; /* the number before it stands for both */
    else
        *out = mempcpy(*out, start, length);
    return at;
}

size_t shape_of(const char *text, size_t length, char shape[SHAPE_SIZE]) {
    const char *at = text, *end = text + length, *full = shape + SHAPE_SIZE - LONGEST_WORD - sizeof "...";
    char *out = shape;
    while (at < end && out < full) {
        unsigned class = CLASSES[(uint8_t)*at];
        if (class == BLANK) {
            while (++at < end && CLASSES[(uint8_t)*at] == BLANK)
                continue;
            *out = ' ';
            out += at < end && (out == shape || out[-1] != '['); /* there it pads a number */
        } else if (*at == '"' || *at == '\'') {
            at = take_quoted(at, end, &out);
        } else if (class == MARK || *at == ':') {
            *out++ = *at++;
        } else {
            at = take_word(text, at, end, &out);
        }
    }
    return (size_t)((at < end ? (char *)mempcpy(out, "...", 3) : out) - shape);
}
