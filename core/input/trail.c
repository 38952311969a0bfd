#include "input/trail.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

void trail_add(Trail *trail, const char *bytes, size_t length) {
    size_t held = trail_held(trail), room = TRAIL_SIZE - held;
    memcpy(trail->first + held, bytes, length < room ? length : room);
    trail->length += length;
    size_t taken = length < TRAIL_SIZE ? length : TRAIL_SIZE, kept = trail_held(trail) - taken;
    memmove(trail->last, trail->last + held - kept, kept);
    memcpy(trail->last + kept, bytes + length - taken, taken);
}

void trail_print(const Trail *trail, char print[TRAIL_PRINT_SIZE]) {
    uint64_t first = XXH3_64bits(trail->first, trail_held(trail));
    uint64_t last = XXH3_64bits(trail->last, trail_held(trail));
    snprintf(print, TRAIL_PRINT_SIZE, "%016" PRIx64 "%016" PRIx64, first, last);
}
