/* Sizes and durations. */
#ifndef MOONSIFT_UNITS_H
#define MOONSIFT_UNITS_H

#include "value/type.h"

/* Each reads the longest spelling at the start of the text and returns its length, or 0 if there is none.
 * An amount beyond a float's range is null. */
size_t units_read_size(const FieldType *type, const char *text, size_t length, Value *bytes);
size_t units_read_duration(const FieldType *type, const char *text, size_t length, Value *seconds);

/* The decimal mark of the number at the start of the text. */
static inline char units_decimal_mark(const FieldType *type, const char *text, size_t length) {
    if (!type->decimal_comma)
        return '.';
    size_t i = length && (*text == '-' || *text == '+');
    while (i < length && is_digit(text[i]))
        i++;
    return i < length && text[i] == ',' ? ',' : '.';
}

#endif
