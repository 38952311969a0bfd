/* Checks that quantiles and distinct counts share, through their saved forms. */
#ifndef MOONSIFT_SKETCH_SUPPORT_H
#define MOONSIFT_SKETCH_SUPPORT_H

#include "scan_support.h"
#include "value/buffer.h"

#include <math.h>

static inline ByteReader reader_of(const char *bytes, size_t length) {
    return (ByteReader){bytes, bytes + length, false};
}

/* `loads` says whether the bytes were accepted, and checks what it got. Frees the buffer. */
static inline void try_damage(Buffer *saved, bool (*loads)(ByteReader in)) {
    assert_true(loads(reader_of(saved->bytes, saved->length)));
    for (int round = 0; round < 300; round++) {
        assert_false(loads(reader_of(saved->bytes, random_below(saved->length))));
        char *byte = saved->bytes + random_below(round % 2 && saved->length > 24 ? 24 : saved->length);
        char original = *byte;
        *byte = (char)random_below(256);
        loads(reader_of(saved->bytes, saved->length));
        *byte = original;
    }
    buffer_free(saved);
}

#define EXPECT_SAVED(buffer, literal)                                     \
    do {                                                                  \
        assert_int_equal((buffer).length, sizeof literal - 1);            \
        assert_memory_equal((buffer).bytes, literal, sizeof literal - 1); \
        buffer_free(&(buffer));                                           \
    } while (0)

#endif
