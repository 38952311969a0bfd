/* The pieces that the usual spellings and layouts share. A piece that fails may have moved the cursor. */
#ifndef MOONSIFT_STAMP_PARTS_H
#define MOONSIFT_STAMP_PARTS_H

#include "value/calendar.h"
#include "value/cursor.h"
#include "value/stamp.h"

/* English names in any case, in full or as three letters. */
bool stamp_take_month(Cursor *in, Stamp *stamp);
bool stamp_take_weekday(Cursor *in);

/* A numeric offset or an abbreviation. One that is unknown or ambiguous gives no offset. */
bool stamp_take_zone(Cursor *in, Stamp *stamp);

/* The digits after a decimal mark. */
bool stamp_take_nanoseconds(Cursor *in, Stamp *stamp);

/* Takes a decimal mark and its digits, if they are there. */
void stamp_take_fraction(Cursor *in, Stamp *stamp);

bool stamp_take_epoch(Cursor *in, Stamp *stamp);
bool stamp_take_layout(Cursor *in, const char *layout, Stamp *stamp);

/* Month 0 means that the day counts from the start of the year. */
static inline bool stamp_exists_in(const Stamp *stamp, int32_t year) {
    int32_t days = stamp->month ? calendar_month_days(year, stamp->month) : 365 + calendar_is_leap(year);
    return stamp->month <= 12 && stamp->day >= 1 && stamp->day <= days;
}

static inline bool stamp_exists(const Stamp *stamp) {
    return stamp_exists_in(stamp, stamp->has_year ? stamp->year : 2000);
}

#endif
