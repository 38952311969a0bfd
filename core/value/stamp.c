/* The instants that stamps stand for. */
#include "value/decimal.h"
#include "value/stamp_parts.h"

/* Leap years are at most eight years apart. */
enum { NANOSECONDS = 1000000000, LEAP_GAP = 8 };

static void scale_to_seconds(Decimal *count) {
    Wide whole = decimal_truncate(count, 0);
    count->exponent -= whole < 100000000000         ? 0
                       : whole < 100000000000000    ? 3
                       : whole < 100000000000000000 ? 6
                                                    : 9;
}

Value stamp_from_epoch(const Value *count) {
    if (!value_is_number(count))
        return value_null();
    Decimal seconds = decimal_from_number(count);
    scale_to_seconds(&seconds);
    return decimal_value(seconds);
}

bool stamp_take_epoch(Cursor *in, Stamp *stamp) {
    Decimal count;
    size_t used = decimal_read(in->at, cursor_left(in), '.', &count);
    if (!used || decimal_truncate(&count, 0) > INT64_MAX)
        return false;
    scale_to_seconds(&count);
    int64_t whole = (int64_t)decimal_truncate(&count, 0);
    int32_t part =
        count.exponent < 0 ? (int32_t)(decimal_truncate(&count, 9) - (Wide)whole * NANOSECONDS) : 0;
    stamp->epoch = count.negative ? -whole - (part > 0) : whole;
    stamp->nanosecond = count.negative && part ? NANOSECONDS - part : part;
    in->at += used;
    return stamp->is_epoch = true;
}

static int64_t wall_seconds(const Stamp *stamp, int32_t year) {
    return calendar_days(year, stamp->month ? stamp->month : 1, stamp->day) * DAY_SECONDS +
           stamp->second_of_day;
}

static int64_t from_wall(const Stamp *stamp, const Clock *clock, int64_t wall) {
    return stamp->has_offset ? wall - stamp->offset : zone_instant(clock->zone, wall);
}

/* The latest instant that is not after the limit, and its year. */
static int64_t latest_until(const Stamp *stamp, const Clock *clock, int64_t limit, int32_t *year) {
    int32_t last = calendar_rough_year(limit + 4 * DAY_SECONDS);
    for (*year = last; *year > last - LEAP_GAP - 1; --*year) {
        int64_t wall = wall_seconds(stamp, *year);
        if (wall - 2 * DAY_SECONDS > limit || !stamp_exists_in(stamp, *year))
            continue;
        int64_t instant = from_wall(stamp, clock, wall);
        if (instant < limit || (instant == limit && !stamp->nanosecond))
            return instant;
    }
    return from_wall(stamp, clock, wall_seconds(stamp, *year));
}

static int64_t guess_year(const Stamp *stamp, const Clock *clock) {
    const int64_t far = INT64_MAX / 4;
    int64_t reference = clock->reference < -far ? -far : clock->reference > far ? far : clock->reference;
    int32_t year;
    if (clock->year_rule == YEAR_LATEST)
        return latest_until(stamp, clock, reference + DAY_SECONDS, &year);
    int64_t before = latest_until(stamp, clock, reference, &year);
    if (reference - before < 180 * DAY_SECONDS)
        return before;
    int32_t next = year + 1;
    while (next < year + LEAP_GAP && !stamp_exists_in(stamp, next))
        next++;
    int64_t after = from_wall(stamp, clock, wall_seconds(stamp, next));
    return after - reference < reference - before ? after : before;
}

static Value with_fraction(int64_t seconds, int32_t nanosecond) {
    /* A double holds a count of microseconds exactly for 285 years around 1970. */
    int32_t microsecond = nanosecond / 1000;
    if (nanosecond % 1000 == 0 && seconds > -9000000000 && seconds < 9000000000)
        return value_float((double)(seconds * 1000000 + microsecond) / 1e6);
    __int128_t total = (__int128_t)seconds * NANOSECONDS + nanosecond;
    Decimal exact = {.digits = (Wide)(total < 0 ? -total : total), .exponent = -9, .negative = total < 0};
    return value_float(decimal_real(&exact));
}

Value stamp_instant(const Stamp *stamp, const Clock *clock) {
    if (!stamp->is_epoch && !stamp->has_offset && clock->zone_used)
        *clock->zone_used = true;
    int64_t seconds = stamp->is_epoch   ? stamp->epoch
                      : stamp->has_year ? from_wall(stamp, clock, wall_seconds(stamp, stamp->year))
                                        : guess_year(stamp, clock);
    return stamp->nanosecond ? with_fraction(seconds, stamp->nanosecond) : value_int(seconds);
}
