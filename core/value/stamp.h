/* Time stamps: their spellings, and the instants that they stand for. */
#ifndef MOONSIFT_STAMP_H
#define MOONSIFT_STAMP_H

#include "value/value.h"
#include "value/zone.h"

/* A stamp as written. */
typedef struct {
    int64_t epoch; /* whole seconds, if is_epoch */
    int32_t year, month, day, second_of_day, nanosecond;
    int32_t offset; /* seconds east of UTC, if has_offset */
    bool is_epoch, has_year, has_offset;
} Stamp;

typedef enum {
    YEAR_LATEST,  /* the latest year that does not put the stamp over a day after `reference` */
    YEAR_NEAREST, /* the year that puts it nearest to `reference` */
} YearRule;

/* What a stamp leaves unsaid. Only years in which the date exists are considered. */
typedef struct {
    const Zone *zone;
    YearRule year_rule;
    int64_t reference; /* an instant */
    bool *zone_used;   /* if not NULL, it is set by a stamp that has no zone */
} Clock;

/* Reads the longest valid stamp at the start of the text and returns its length, or 0 if there is none.
 * A NULL layout takes the ISO, syslog, access-log, ctime and epoch spellings; a layout has strptime's
 * conversions. Never reads past `length`. */
size_t stamp_read(const char *text, size_t length, const char *layout, Stamp *stamp);

/* NULL if stamp_read understands the layout, or else the conversion that it does not. */
const char *stamp_layout_problem(const char *layout);

/* Unix seconds: an integer unless the stamp has a fraction. */
Value stamp_instant(const Stamp *stamp, const Clock *clock);

/* A count since 1970 in seconds, or from 1e11 milliseconds, from 1e14 microseconds, from 1e17 nanoseconds. */
Value stamp_from_epoch(const Value *count);

#endif
