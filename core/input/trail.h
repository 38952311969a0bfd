/* What a stream has given so far, in brief: enough to know the same content again, under another name or
 * compressed. */
#ifndef MOONSIFT_TRAIL_H
#define MOONSIFT_TRAIL_H

#include <stddef.h>
#include <stdint.h>

enum { TRAIL_START_SIZE = 128, TRAIL_SIZE = 4096, TRAIL_PRINT_SIZE = 33 };

/* All zeros is an empty one. */
typedef struct {
    uint64_t length;
    char first[TRAIL_SIZE], last[TRAIL_SIZE]; /* each holds trail_held bytes */
} Trail;

static inline size_t trail_held(const Trail *trail) {
    return trail->length < TRAIL_SIZE ? (size_t)trail->length : TRAIL_SIZE;
}

/* How many of its first bytes serve to look a file up by. */
static inline size_t trail_start_length(const Trail *trail) {
    return trail->length < TRAIL_START_SIZE ? (size_t)trail->length : TRAIL_START_SIZE;
}

void trail_add(Trail *trail, const char *bytes, size_t length);

/* Hashes of the first bytes and of the last, in 16 hexadecimal digits each, and a terminator. */
void trail_print(const Trail *trail, char print[TRAIL_PRINT_SIZE]);

#endif
