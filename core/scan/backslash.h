/* Backslash escapes, as JSON and tab-separated values write them. */
#ifndef MOONSIFT_BACKSLASH_H
#define MOONSIFT_BACKSLASH_H

#include "value/arena.h"

typedef enum { BACKSLASH_JSON, BACKSLASH_TSV } BackslashStyle;

/* The length of the escape whose backslash is at `at`, or 0 if the style has no such escape. */
size_t backslash_length(BackslashStyle style, const char *at, const char *end);

/* A copy in `scratch` with the escapes undone, or empty text without memory. An unknown escape stays as
 * written, and half a surrogate pair becomes U+FFFD. */
Value backslash_undo(BackslashStyle style, const char *at, const char *end, Arena *scratch);

#endif
