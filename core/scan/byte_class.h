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
/* How many of the first 16 bytes are ASCII members, up to the first that is not. */
WIDE_TARGET static inline size_t wide_run(const ByteClass *set, const char *at) {
    __m128i bytes = _mm_loadu_si128((const __m128i *)at);
    __m128i rows = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)set->ascii), bytes);
    __m128i high = _mm_and_si128(_mm_srli_epi16(bytes, 4), _mm_set1_epi8(7));
    __m128i bits = _mm_shuffle_epi8(_mm_set1_epi64x((long long)0x8040201008040201), high);
    int outside = _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_and_si128(rows, bits), _mm_setzero_si128()));
    return (size_t)__builtin_ctz((unsigned)outside | 1U << 16);
}
#else
#define wide_run(set, at) 0
#endif

/* The end of the run of members that starts at `at`. The text is padded. */
KERNEL const char *class_skip(const ByteClass *set, const char *at, const char *end, const bool wide) {
    if (wide && (at += wide_run(set, at)) > end)
        return end;
    while (at < end && set->members[(uint8_t)*at])
        at++;
    return at;
}

#endif
