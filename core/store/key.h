/* A row's key: values packed one after another, each a type byte and then eight bytes, or a length and text.
 */
#ifndef MOONSIFT_KEY_H
#define MOONSIFT_KEY_H

#include "value/value.h"

#include <string.h>

static inline size_t key_part_size(const Value *value) {
    return 1 + (value_has_text(value) ? sizeof value->length + value->length : sizeof value->integer);
}

static inline char *key_write(char *at, const Value *value) {
    *at++ = (char)value->type;
    if (!value_has_text(value)) {
        int64_t bits = value->type == VALUE_NULL ? 0 : value->integer;
        return mempcpy(at, &bits, sizeof bits);
    }
    at = mempcpy(at, &value->length, sizeof value->length);
    return value->length ? mempcpy(at, value->text, value->length) : at;
}

/* Returns the next part. */
static inline const char *key_read(const char *at, Value *value) {
    *value = (Value){.type = (ValueType)*at++};
    if (!value_has_text(value)) {
        memcpy(&value->integer, at, sizeof value->integer);
        return at + sizeof value->integer;
    }
    memcpy(&value->length, at, sizeof value->length);
    value->text = at + sizeof value->length;
    return value->text + value->length;
}

static inline Value key_part(const char *key, size_t index) {
    Value value;
    do
        key = key_read(key, &value);
    while (index--);
    return value;
}

#endif
