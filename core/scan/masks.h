/* Bit masks that stand for 64 bytes of a padded text, a bit for each byte. */
#ifndef MOONSIFT_MASKS_H
#define MOONSIFT_MASKS_H

#include "scan/vector.h"

enum { MASK_BYTES = 2 * VECTOR_SIZE };

static inline uint64_t load_word(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

static inline uint32_t portable_control(const char *at) {
    char high[VECTOR_SIZE];
    for (int i = 0; i < VECTOR_SIZE; i++)
        high[i] = (char)(at[i] & 0xe0);
    return portable_equal(high, 0);
}

static inline uint64_t portable_parity(uint64_t mask) {
    for (int shift = 1; shift < 64; shift *= 2)
        mask ^= mask << shift;
    return mask;
}

static inline int portable_nth(uint64_t mask, size_t n) {
    for (; n; n--)
        mask &= mask - 1;
    return __builtin_ctzll(mask);
}

#if defined(__x86_64__)
WIDE_TARGET static inline uint32_t wide_control(const char *at) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)at);
    __m256i capped = _mm256_min_epu8(bytes, _mm256_set1_epi8(0x1f));
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, capped));
}

WIDE_TARGET static inline uint32_t wide_either(const char *at, char first, char second) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)at);
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(first)),
                        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(second))));
}

WIDE_TARGET static inline bool wide_same(const char *a, const char *b, uint32_t length) {
    __m256i same =
        _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)a), _mm256_loadu_si256((const __m256i *)b));
    return !_bzhi_u32(~(uint32_t)_mm256_movemask_epi8(same), length);
}

WIDE_TARGET static inline uint64_t wide_parity(uint64_t mask) {
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)mask), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

WIDE_TARGET static inline int wide_nth(uint64_t mask, size_t n) {
    return __builtin_ctzll(_pdep_u64((uint64_t)1 << n, mask));
}
#else
#define wide_control portable_control
#define wide_either(at, first, second) 0
#define wide_same(a, b, length) false
#define wide_parity portable_parity
#define wide_nth portable_nth
#endif

/* Bit i is set where at[i] is below 0x20, for 32 bytes. */
KERNEL uint32_t vector_control(const char *at, const bool wide) {
    return wide ? wide_control(at) : portable_control(at);
}

/* Whether two padded texts start with the same bytes, up to 32 of them. */
KERNEL bool vector_same(const char *a, const char *b, uint32_t length, const bool wide) {
    return wide ? wide_same(a, b, length) : memcmp(a, b, length) == 0;
}

KERNEL uint64_t mask_equal(const char *at, char byte, const bool wide) {
    return vector_equal(at, byte, wide) | (uint64_t)vector_equal(at + VECTOR_SIZE, byte, wide) << VECTOR_SIZE;
}

KERNEL uint64_t mask_either(const char *at, char first, char second, const bool wide) {
    return wide ? wide_either(at, first, second) | (uint64_t)wide_either(at + VECTOR_SIZE, first, second)
                                                       << VECTOR_SIZE
                : mask_equal(at, first, false) | mask_equal(at, second, false);
}

/* The bytes before `end`, which is not before `at`. */
KERNEL uint64_t mask_before(const char *at, const char *end) {
    size_t left = (size_t)(end - at);
    return (((uint64_t)1 << (left & 63)) - 1) | -(uint64_t)(left >= MASK_BYTES);
}

/* Bit i is set where bits 0 to i hold an odd number of ones. */
KERNEL uint64_t mask_parity(uint64_t mask, const bool wide) {
    return wide ? wide_parity(mask) : portable_parity(mask);
}

/* The place of set bit n, counted from 0. There must be one. */
KERNEL int mask_nth(uint64_t mask, size_t n, const bool wide) {
    return wide ? wide_nth(mask, n) : portable_nth(mask, n);
}

#endif
