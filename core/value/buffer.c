#include "value/buffer.h"

#include <endian.h>
#include <stdlib.h>

char *buffer_grow(Buffer *buffer, size_t extra) {
    char *bytes = NULL;
    size_t capacity = buffer->length + extra + 1;
    if (capacity < 2 * buffer->capacity + 64)
        capacity = 2 * buffer->capacity + 64;
    if (extra < SIZE_MAX / 4)
        bytes = realloc(buffer->bytes, capacity + TEXT_PADDING);
    if (!bytes) {
        buffer->failed = true;
        return NULL;
    }
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return bytes + buffer->length;
}

void buffer_free(Buffer *buffer) {
    free(buffer->bytes);
    *buffer = (Buffer){};
}

void buffer_add_u64(Buffer *buffer, uint64_t number) {
    number = htole64(number);
    buffer_add(buffer, &number, sizeof number);
}

void buffer_add_double(Buffer *buffer, double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    buffer_add_u64(buffer, bits);
}

const char *reader_take(ByteReader *reader, size_t length) {
    if (reader->failed || length > (size_t)(reader->end - reader->at)) {
        reader->failed = true;
        return NULL;
    }
    reader->at += length;
    return reader->at - length;
}

uint64_t reader_u64(ByteReader *reader) {
    uint64_t number = 0;
    const char *bytes = reader_take(reader, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return le64toh(number);
}

double reader_double(ByteReader *reader) {
    uint64_t bits = reader_u64(reader);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}
