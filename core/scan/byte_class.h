/* A set of bytes, and runs of them. */
#ifndef MOONSIFT_BYTE_CLASS_H
#define MOONSIFT_BYTE_CLASS_H

#include "scan/vector.h"

typedef struct {
    const bool *members; /* for each of the 256 bytes */
    uint8_t ascii[16];   /* by a byte's low half, a bit for each high half up to 7 */
} ByteClass;

static inline ByteClass class_of(const bool *members) {
    ByteClass set = {.members = members};
    for (int byte = 0; byte < 128; byte++)
        set.ascii[byte & 15] |= (uint8_t)(members[byte] << (byte >> 4));
    return set;
}

#if defined(__x86_64__)
/* How many of the first 32 bytes are ASCII members, up to the first that is not. */
WIDE_TARGET static inline size_t wide_run(const ByteClass *set, const char *at) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)at);
    __m256i table = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)set->ascii));
    __m256i high = _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(7);
    __m256i bits = _mm256_shuffle_epi8(_mm256_set1_epi64x((long long)0x8040201008040201), high);
    __m256i outside = _mm256_cmpeq_epi8(_mm256_shuffle_epi8(table, bytes) & bits, _mm256_setzero_si256());
    return _tzcnt_u32((uint32_t)_mm256_movemask_epi8(outside));
}
#else
#define wide_run(set, at) 0
#endif

/* The end of the run of members that starts at `at`. The text is padded. */
KERNEL const char *class_skip(const ByteClass *set, const char *at, const char *end, const bool wide) {
    for (size_t run = VECTOR_SIZE; wide && run == VECTOR_SIZE;) {
        run = wide_run(set, at);
        if ((at += run) >= end)
            return end;
    }
    while (at < end && set->members[(uint8_t)*at])
        at++;
    return at;
}

#endif
