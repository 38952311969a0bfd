/* The Gregorian calendar, for years from -399. Days and seconds count from the start of 1970. */
#ifndef MOONSIFT_CALENDAR_H
#define MOONSIFT_CALENDAR_H

#include <stdint.h>

enum { DAY_SECONDS = 86400, CYCLE_YEARS = 400, CYCLE_DAYS = 146097, LAST_YEAR = 9999 };

static inline bool calendar_is_leap(int32_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int32_t calendar_month_days(int32_t year, int32_t month) {
    return month == 2 ? 28 + calendar_is_leap(year) : 30 + ((month + month / 8) & 1);
}

/* A day past the month's end runs on into the next months. */
static inline int64_t calendar_days(int32_t year, int32_t month, int32_t day) {
    /* Years start in March here, which puts the leap day last. */
    uint32_t years = (uint32_t)(year + CYCLE_YEARS - (month < 3));
    uint32_t months = (uint32_t)(month < 3 ? month + 9 : month - 3);
    uint32_t days = years * 365 + years / 4 - years / 100 + years / 400 + (months * 153 + 2) / 5;
    return (int64_t)days + day - 719469 - CYCLE_DAYS;
}

/* The year of an instant, kept within 0 and LAST_YEAR. It can be off by one within two days of a new year. */
static inline int32_t calendar_rough_year(int64_t instant) {
    int64_t year = (instant / DAY_SECONDS + 719528) * CYCLE_YEARS / CYCLE_DAYS;
    return year < 0 ? 0 : year > LAST_YEAR ? LAST_YEAR : (int32_t)year;
}

#endif
