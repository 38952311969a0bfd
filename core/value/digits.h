/* The commonest number in a log, read without a loop. */
#ifndef MOONSIFT_DIGITS_H
#define MOONSIFT_DIGITS_H

#include "value/value.h"

#include <endian.h>
#include <string.h>

/* False unless the text, which is padded, is one to eight digits. */
static inline bool digits_read(const Value *text, Value *number) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t word;
    if (text->length - 1 >= sizeof word)
        return false;
    memcpy(&word, text->text, sizeof word);
    word = (le64toh(word) ^ '0' * ones) << (8 * (sizeof word - text->length));
    if ((word | (word + 6 * ones)) & 0xf0 * ones)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *number = value_int((int64_t)((word * 10000 + (word >> 32)) & 0xffffffff));
    return true;
}

#endif
