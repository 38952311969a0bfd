/* The commonest numbers in a log, read without a loop. */
#ifndef MOONSIFT_DIGITS_H
#define MOONSIFT_DIGITS_H

#include "value/value.h"

#include <endian.h>
#include <string.h>

/* `word` has a digit's value in each byte, the last digit in the highest. False if one is not a digit. */
static inline bool digits_combine(uint64_t word, int64_t *integer) {
    const uint64_t ones = 0x0101010101010101;
    if ((word | (word + 6 * ones)) & 0xf0 * ones)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *integer = (int64_t)((word * 10000 + (word >> 32)) & 0xffffffff);
    return true;
}

static inline uint64_t digits_load(const Value *text) {
    uint64_t word;
    memcpy(&word, text->text, sizeof word);
    return (le64toh(word) ^ '0' * UINT64_C(0x0101010101010101)) << (8 * (sizeof word - text->length));
}

/* False unless the text, which is padded, is one to eight digits. */
static inline bool digits_read(const Value *text, Value *number) {
    int64_t integer;
    if (text->length - 1 >= 8 || !digits_combine(digits_load(text), &integer))
        return false;
    *number = value_int(integer);
    return true;
}

/* False unless the text, which is padded, is at most eight bytes: digits, a full stop and digits. */
static inline bool digits_read_fraction(const Value *text, Value *number) {
    static const double SCALES[8] = {1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1};
    if (text->length - 1 >= 8)
        return false;
    uint64_t word = digits_load(text), marks = word & 0x1010101010101010;
    unsigned place = (unsigned)__builtin_ctzll(marks | UINT64_C(1) << 63) / 8;
    if (place == 7 || place <= 8 - text->length || (uint8_t)(word >> 8 * place) != ('.' ^ '0'))
        return false;
    uint64_t before = (UINT64_C(1) << 8 * place) - 1;
    int64_t integer;
    if (!digits_combine((word & before) << 8 | (word & ~before << 8), &integer))
        return false;
    *number = (Value){.type = VALUE_FLOAT, .real = (double)integer / SCALES[place]};
    return true;
}

#endif
