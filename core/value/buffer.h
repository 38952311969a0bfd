/* Growable bytes. A failed allocation is sticky, so a writer checks once, at the end. */
#ifndef MOONSIFT_BUFFER_H
#define MOONSIFT_BUFFER_H

#include "value/value.h"

#include <string.h>

/* All zeros is an empty buffer. TEXT_PADDING readable bytes follow its capacity. */
typedef struct {
    char *bytes;
    size_t length, capacity;
    bool failed;
} Buffer;

char *buffer_grow(Buffer *buffer, size_t extra);
void buffer_free(Buffer *buffer);

/* Room for `extra` bytes at the end, which the caller then adds to `length`; NULL without memory. */
static inline char *buffer_reserve(Buffer *buffer, size_t extra) {
    return extra < buffer->capacity - buffer->length ? buffer->bytes + buffer->length
                                                     : buffer_grow(buffer, extra);
}

static inline void buffer_add(Buffer *buffer, const void *bytes, size_t length) {
    char *room = buffer_reserve(buffer, length);
    if (room && length) {
        memcpy(room, bytes, length);
        buffer->length += length;
    }
}

static inline void buffer_add_byte(Buffer *buffer, char byte) {
    buffer_add(buffer, &byte, 1);
}

static inline void buffer_add_string(Buffer *buffer, const char *string) {
    buffer_add(buffer, string, strlen(string));
}

/* Saved bytes are little-endian on every machine. */
void buffer_add_u64(Buffer *buffer, uint64_t number);
void buffer_add_double(Buffer *buffer, double number);

/* Reads saved bytes. Reading past the end gives zeros (or NULL) and sets `failed`. */
typedef struct {
    const char *at, *end;
    bool failed;
} ByteReader;

const char *reader_take(ByteReader *reader, size_t length);
uint64_t reader_u64(ByteReader *reader);
double reader_double(ByteReader *reader);

#endif
