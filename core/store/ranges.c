/* Ranges are appended as they come, and are sorted and joined only when there is no room for more. */
#include "store/ranges.h"

#include "store/varint.h"
#include "value/number.h"

#include <stdlib.h>

struct Ranges {
    size_t count, capacity;
    Range ranges[];
};

static int compare_firsts(const void *left, const void *right) {
    const Range *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

/* Extends `range` by one that starts within it or just after it. */
static bool join(Range *range, Range next) {
    if (next.first < range->first || (next.first > range->last && next.first - 1 != range->last))
        return false;
    range->last = next.last > range->last ? next.last : range->last;
    return true;
}

/* Returns how many ranges there then are. */
static size_t tidy(Ranges *set) {
    if (!set)
        return 0;
    qsort(set->ranges, set->count, sizeof(Range), compare_firsts);
    size_t last = 0;
    for (size_t i = 1; i < set->count; i++)
        if (!join(&set->ranges[last], set->ranges[i]))
            set->ranges[++last] = set->ranges[i];
    return set->count = last + 1;
}

/* With half of the room left free, sorting stays rare. */
static bool make_room(Ranges **set, size_t *bytes) {
    size_t count = tidy(*set), held = *set ? (*set)->capacity : 0, capacity = held ? 2 * held : 1;
    if (2 * count < held)
        return true;
    Ranges *grown = realloc(*set, sizeof *grown + capacity * sizeof(Range));
    if (!grown)
        return false;
    *bytes += (held ? 0 : sizeof *grown) + (capacity - held) * sizeof(Range);
    grown->count = count;
    grown->capacity = capacity;
    *set = grown;
    return true;
}

bool ranges_add(Ranges **set, Range range, size_t *bytes) {
    if (*set && join(&(*set)->ranges[(*set)->count - 1], range))
        return true;
    if ((!*set || (*set)->count == (*set)->capacity) && !make_room(set, bytes))
        return false;
    (*set)->ranges[(*set)->count++] = range;
    return true;
}

bool ranges_merge(Ranges **into, const Ranges *from, size_t *bytes) {
    for (size_t i = 0; from && i < from->count; i++)
        if (!ranges_add(into, from->ranges[i], bytes))
            return false;
    return true;
}

void ranges_free(Ranges *set) {
    free(set);
}

static char *write_integer(char *at, int64_t integer) {
    Value number = value_int(integer);
    return at + number_write(&number, at);
}

Value ranges_text(Ranges *set, Arena *arena) {
    size_t count = tidy(set), room = count * 2 * NUMBER_TEXT_SIZE;
    arena->failed |= room > UINT32_MAX;
    char *text = count && !arena->failed ? arena_take(arena, room) : NULL, *at = text;
    if (!text)
        return value_null();
    for (const Range *range = set->ranges; range < set->ranges + count; range++) {
        at = write_integer(at, range->first);
        if (range->last > range->first) {
            *at++ = '-';
            at = write_integer(at, range->last);
        }
        *at++ = ' ';
    }
    return value_text(text, (size_t)(at - text) - 1);
}

void ranges_save(Ranges *set, Buffer *out) {
    size_t count = tidy(set);
    varint_add(out, count);
    for (size_t i = 0; i < count; i++) {
        varint_add_signed(out, set->ranges[i].first);
        varint_add(out, (uint64_t)set->ranges[i].last - (uint64_t)set->ranges[i].first);
    }
}

bool ranges_load(Ranges **into, ByteReader *in, size_t *bytes) {
    for (uint64_t count = varint_read(in, UINT64_MAX); count && !in->failed; count--) {
        int64_t first = varint_read_signed(in);
        uint64_t width = varint_read(in, (uint64_t)INT64_MAX - (uint64_t)first);
        if (!in->failed && !ranges_add(into, (Range){first, (int64_t)((uint64_t)first + width)}, bytes))
            return false;
    }
    return true;
}
