/* Stamps in a layout of strptime's conversions. */
#include "value/stamp_parts.h"

#include <string.h>

typedef struct {
    Cursor *in;
    Stamp *stamp;
    int32_t hour, minute, second, day_of_year;
    bool is_twelve_hour, is_afternoon;
} Reading;

static bool take_layout(Reading *reading, const char *layout, const char *then);

static bool take_between(Cursor *in, size_t width, int32_t least, int32_t most, int32_t *number) {
    return cursor_take_digits(in, 1, width, number) && *number >= least && *number <= most;
}

static bool take_short_year(Cursor *in, Stamp *stamp) {
    stamp->has_year = cursor_take_digits(in, 2, 2, &stamp->year);
    stamp->year += stamp->year < 69 ? 2000 : 1900;
    return stamp->has_year;
}

/* A decimal mark that the layout spells out next is left for it. */
static bool take_seconds(Reading *reading, char next) {
    if (!take_between(reading->in, 2, 0, 60, &reading->second))
        return false;
    if (cursor_peek(reading->in, 0) != next)
        stamp_take_fraction(reading->in, reading->stamp);
    return true;
}

static bool take_epoch(Cursor *in, Stamp *stamp, char next) {
    Cursor count = {in->at, next == '.' ? in->at + cursor_count_digits(in) : in->end};
    bool found = stamp_take_epoch(&count, stamp);
    in->at = count.at;
    return found;
}

static bool take_numeric_zone(Cursor *in, Stamp *stamp) {
    stamp->offset = 0;
    return stamp->has_offset = cursor_take(in, 'Z') || cursor_take_offset(in, &stamp->offset);
}

static bool take_conversion(Reading *reading, char conversion, const char *next) {
    Cursor *in = reading->in;
    Stamp *stamp = reading->stamp;
    switch (conversion) {
    case 'Y': return stamp->has_year = cursor_take_digits(in, 4, 4, &stamp->year);
    case 'y': return take_short_year(in, stamp);
    case 'm': return take_between(in, 2, 1, 12, &stamp->month);
    case 'd':
    case 'e': cursor_take(in, ' '); return take_between(in, 2, 1, 31, &stamp->day);
    case 'j': return take_between(in, 3, 1, 366, &reading->day_of_year);
    case 'b':
    case 'B': return stamp_take_month(in, stamp);
    case 'a':
    case 'A': return stamp_take_weekday(in);
    case 'H': return take_between(in, 2, 0, 23, &reading->hour);
    case 'I': return reading->is_twelve_hour = take_between(in, 2, 1, 12, &reading->hour);
    case 'p': return (reading->is_afternoon = cursor_take_word(in, "pm")) || cursor_take_word(in, "am");
    case 'M': return take_between(in, 2, 0, 59, &reading->minute);
    case 'S': return take_seconds(reading, *next);
    case 'f': return stamp_take_nanoseconds(in, stamp);
    case 'z': return take_numeric_zone(in, stamp);
    case 'Z': return stamp_take_zone(in, stamp);
    case 's': return take_epoch(in, stamp, *next);
    case 'T': return take_layout(reading, "%H:%M:%S", next);
    case 'F': return take_layout(reading, "%Y-%m-%d", next);
    case '%': return cursor_take(in, '%');
    default: return false;
    }
}

/* `then` is what follows this part of the layout. */
static bool take_layout(Reading *reading, const char *layout, const char *then) {
    for (; *layout; layout++) {
        if (*layout == '%') {
            layout++;
            if (!*layout || !take_conversion(reading, *layout, layout[1] ? layout + 1 : then))
                return false;
        } else if (is_blank(*layout)) {
            if (!is_blank(layout[1]) && !cursor_take_blanks(reading->in))
                return false;
        } else if (!cursor_take(reading->in, *layout)) {
            return false;
        }
    }
    return true;
}

static void set_day_of_year(Stamp *stamp, int32_t day) {
    int32_t month = stamp->has_year;
    for (; month && month < 12 && day > calendar_month_days(stamp->year, month); month++)
        day -= calendar_month_days(stamp->year, month);
    stamp->month = month;
    stamp->day = day;
}

bool stamp_take_layout(Cursor *in, const char *layout, Stamp *stamp) {
    Reading reading = {.in = in, .stamp = stamp};
    const char *start = in->at;
    stamp->month = stamp->day = 1;
    if (!take_layout(&reading, layout, "") || in->at == start)
        return false;
    if (is_digit(in->at[-1]) && is_digit(cursor_peek(in, 0)))
        return false;
    if (reading.is_twelve_hour || reading.is_afternoon)
        reading.hour = reading.hour % 12 + 12 * reading.is_afternoon;
    if (reading.day_of_year)
        set_day_of_year(stamp, reading.day_of_year);
    stamp->second_of_day = reading.hour * 3600 + reading.minute * 60 + reading.second;
    return stamp_exists(stamp);
}

const char *stamp_layout_problem(const char *layout) {
    for (; (layout = strchr(layout, '%')); layout += 2)
        if (!layout[1] || !strchr("YymdejbBaAHIpMSfzZsTF%", layout[1]))
            return layout;
    return NULL;
}
