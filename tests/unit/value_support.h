/* What the tests of core/value share. */
#ifndef MOONSIFT_VALUE_SUPPORT_H
#define MOONSIFT_VALUE_SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"
#include "value/value.h"

#define TEST(name) static void name(void **)

static inline Value text_of(const char *string) {
    return value_text(string, strlen(string));
}

/* A copy with nothing after it, so that the address sanitizer sees a read past the end. */
static inline char *bare_copy(const char *text, size_t length) {
    char *copy = malloc(length ? length : 1);
    assert_non_null(copy);
    return memcpy(copy, text, length);
}

static inline void assert_value(const char *label, Value got, Value wanted) {
    if (got.type != wanted.type || value_compare(&got, &wanted) != 0)
        fail_msg("%s: got %.17g of type %d, wanted %.17g of type %d", label, value_real(&got), got.type,
                 value_real(&wanted), wanted.type);
}

#endif
