/* Byte tests on 32 bytes at once, with AVX2 where the processor has it and portable code elsewhere.
 *
 * A kernel is written once, as a KERNEL function whose last parameter is `const bool wide`, and is called
 * from two wrappers: a plain one that passes false and a WIDE one that passes true. */
#ifndef MOONSIFT_VECTOR_H
#define MOONSIFT_VECTOR_H

#include "value/value.h"

#include <endian.h>
#include <string.h>

enum { VECTOR_SIZE = 32 };

typedef enum { WIDTH_PORTABLE, WIDTH_32, WIDTH_64 } VectorWidth;

#define KERNEL static inline __attribute__((always_inline))

static inline uint32_t portable_equal(const char *at, char byte) {
    const uint64_t ones = 0x0101010101010101, low = 0x7f * ones;
    uint32_t mask = 0;
    for (int i = 0; i < VECTOR_SIZE; i += 8) {
        uint64_t word;
        memcpy(&word, at + i, sizeof word);
        word = le64toh(word) ^ (ones * (uint8_t)byte);
        uint64_t zeros = ~(((word & low) + low) | word | low);
        mask |= (uint32_t)((zeros >> 7) * 0x0102040810204080 >> 56) << i;
    }
    return mask;
}

#if defined(__x86_64__)
#include <immintrin.h>

#define WIDE_TARGET __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))
#define WIDEST_TARGET __attribute__((target("avx2,bmi,bmi2,avx512f,avx512bw,avx512vbmi")))
#define WIDE WIDE_TARGET __attribute__((flatten))

/* Asking the processor again is slow in a virtual machine, so the C library's answer comes first. */
#if __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#define CPU_HAS(feature, name) CPU_FEATURE_ACTIVE(feature)
#else
#define CPU_HAS(feature, name) __builtin_cpu_supports(name)
#endif

static inline bool vector_available(void) {
    return CPU_HAS(AVX2, "avx2") && CPU_HAS(BMI2, "bmi2") && CPU_HAS(PCLMULQDQ, "pclmul");
}

/* For the few kernels that also have an AVX-512 form. */
static inline VectorWidth vector_width(void) {
    bool widest = CPU_HAS(AVX512BW, "avx512bw") && CPU_HAS(AVX512_VBMI, "avx512vbmi");
    return !vector_available() ? WIDTH_PORTABLE : widest ? WIDTH_64 : WIDTH_32;
}

WIDE_TARGET static inline uint32_t wide_equal(const char *at, char byte) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)at);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)));
}
#else
#define WIDE
#define wide_equal portable_equal

static inline bool vector_available(void) {
    return false;
}

static inline VectorWidth vector_width(void) {
    return WIDTH_PORTABLE;
}
#endif

/* Bit i is set where at[i] is the byte. */
KERNEL uint32_t vector_equal(const char *at, char byte, const bool wide) {
    return wide ? wide_equal(at, byte) : portable_equal(at, byte);
}

/* The first of two bytes in [at, end), or `end`. The text is padded. */
KERNEL const char *vector_find2(const char *at, const char *end, char first, char second, const bool wide) {
    for (; at < end; at += VECTOR_SIZE) {
        uint32_t mask = vector_equal(at, first, wide) | vector_equal(at, second, wide);
        if (mask) {
            at += __builtin_ctz(mask);
            break;
        }
    }
    return at < end ? at : end;
}

KERNEL const char *vector_find(const char *at, const char *end, char byte, const bool wide) {
    return vector_find2(at, end, byte, byte, wide);
}

#endif
