/* A vector filter for the places where some literal may be. Each literal has a window of a few bytes in one
 * of eight buckets, and each byte of the text is looked up in a table of the buckets that allow it there. */
#ifndef MOONSIFT_BUCKETS_H
#define MOONSIFT_BUCKETS_H

#include "scan/masks.h"

enum { BUCKETS = 8, SHORTEST_WINDOW = 3, LONGEST_WINDOW = 5 };

/* For one place in a window, a bit for each bucket that allows a part of a byte. */
typedef struct {
    uint8_t low[64], high[16];
} BucketBits;

typedef struct {
    size_t depth; /* how many bytes of a window are tested */
    bool sextets; /* with AVX-512, bytes go by their low six bits, and not by their two halves */
    BucketBits places[LONGEST_WINDOW];
} Buckets;

/* For a place in a bucket: about what share of the text passes, and what each further part would add. */
typedef struct {
    float share, with_low[64], with_high[16];
} Passing;

/* The members after `shares` start as zeros. */
typedef struct {
    Buckets *buckets;
    const Value *sample;
    const float *shares; /* of the sample, for each byte */
    size_t passed;       /* places in the sample */
    Passing passing[BUCKETS][LONGEST_WINDOW];
} Dealer;

/* Adds the window of a literal that lets the least more text pass, and returns its offset. */
size_t buckets_deal(Dealer *dealer, const Value *literal);

/* Bit i is set where a window may start at at[i]. The depth is given so that it can be a constant. */
typedef uint64_t (*BucketFilter)(const Buckets *buckets, const char *at, size_t depth);

#if defined(__x86_64__)
/* The buckets that do not allow each nibble. A byte with its top bit set gives none, so the low halves need
 * no mask. */
WIDE_TARGET KERNEL __m256i refusing(const uint8_t table[16], __m256i nibbles) {
    return _mm256_shuffle_epi8(~_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)),
                               nibbles);
}

WIDE_TARGET KERNEL uint64_t nibble_half(const Buckets *buckets, const char *at, const size_t depth) {
    __m256i refused = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (size_t i = 0; i < depth; i++) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(at + i));
        refused |= refusing(buckets->places[i].low, bytes) |
                   refusing(buckets->places[i].high, _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(15));
    }
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(refused, _mm256_set1_epi8(-1)));
}

WIDE_TARGET static inline uint64_t nibble_places(const Buckets *buckets, const char *at, const size_t depth) {
    return nibble_half(buckets, at, depth) | nibble_half(buckets, at + VECTOR_SIZE, depth) << VECTOR_SIZE;
}

WIDEST_TARGET static inline uint64_t sextet_places(const Buckets *buckets, const char *at,
                                                   const size_t depth) {
    __m512i all = _mm512_set1_epi8(-1);
#pragma GCC unroll 8
    for (size_t i = 0; i < depth; i++)
        all &=
            _mm512_permutexvar_epi8(_mm512_loadu_si512(at + i), _mm512_loadu_si512(buckets->places[i].low));
    return _mm512_test_epi8_mask(all, all);
}
#else
#define nibble_places NULL
#define sextet_places NULL
#endif

#endif
