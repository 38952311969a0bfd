/* What the unit tests share: cmocka, and random numbers that are the same in every run. */
#ifndef MOONSIFT_SUPPORT_H
#define MOONSIFT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(array) (array)[random_below(COUNT(array))]

/* The high bits are the most random. */
static inline uint64_t random_bits(void) {
    static uint64_t state = 1;
    return state = state * 6364136223846793005u + 1442695040888963407u;
}

static inline size_t random_below(size_t limit) {
    return (size_t)(random_bits() >> 33) % limit;
}

#endif
