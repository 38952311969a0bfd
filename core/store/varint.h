/* Saved numbers that are usually small: seven bits a byte, lowest first, the top bit set if more follow. */
#ifndef MOONSIFT_VARINT_H
#define MOONSIFT_VARINT_H

#include "value/buffer.h"

static inline void varint_add(Buffer *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        buffer_add_byte(out, (char)(number | 0x80));
    buffer_add_byte(out, (char)number);
}

/* A number above `most` is damage, and reads as 0. */
static inline uint64_t varint_read(ByteReader *in, uint64_t most) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const uint8_t *byte = (const uint8_t *)reader_take(in, 1);
        if (!byte || (shift == 63 && *byte > 1))
            break;
        number |= (uint64_t)(*byte & 0x7f) << shift;
        if (number > most)
            break;
        if (*byte < 0x80)
            return number;
    }
    in->failed = true;
    return 0;
}

/* 0, -1, 1, -2... are saved as 0, 1, 2, 3... */
static inline void varint_add_signed(Buffer *out, int64_t number) {
    varint_add(out, (uint64_t)number << 1 ^ -(uint64_t)(number < 0));
}

static inline int64_t varint_read_signed(ByteReader *in) {
    uint64_t folded = varint_read(in, UINT64_MAX);
    return (int64_t)(folded >> 1 ^ -(folded & 1));
}

#endif
