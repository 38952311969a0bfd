#include "value/zone_rule.h"

#include "value/calendar.h"

#include <string.h>

static bool take_name(Cursor *in) {
    if (cursor_take(in, '<')) {
        const char *close = memchr(in->at, '>', cursor_left(in));
        if (close)
            in->at = close + 1;
        return close != NULL;
    }
    size_t letters = cursor_count_letters(in);
    in->at += letters;
    return letters >= 3;
}

static bool take_between(Cursor *in, int32_t least, int32_t most, int32_t *number) {
    return cursor_take_digits(in, 1, 3, number) && *number >= least && *number <= most;
}

static bool take_seconds(Cursor *in, int32_t most_hours, int32_t *total) {
    int32_t hours, minutes = 0, seconds = 0;
    bool negative = !cursor_take(in, '+') && cursor_take(in, '-');
    if (!take_between(in, 0, most_hours, &hours) ||
        (cursor_take(in, ':') && !take_between(in, 0, 59, &minutes)) ||
        (cursor_take(in, ':') && !take_between(in, 0, 59, &seconds)))
        return false;
    *total = (hours * 3600 + minutes * 60 + seconds) * (negative ? -1 : 1);
    return true;
}

/* A rule counts westwards. */
static bool take_offset(Cursor *in, int32_t *east) {
    int32_t west;
    if (!take_seconds(in, 24, &west))
        return false;
    *east = -west;
    return true;
}

static bool take_day(Cursor *in, RuleDate *date) {
    date->form = cursor_take(in, 'M') ? 'M' : cursor_take(in, 'J') ? 'J' : 0;
    if (date->form != 'M')
        return take_between(in, date->form == 'J', 365, &date->day);
    return take_between(in, 1, 12, &date->month) && cursor_take(in, '.') &&
           take_between(in, 1, 5, &date->week) && cursor_take(in, '.') && take_between(in, 0, 6, &date->day);
}

static bool take_date(Cursor *in, RuleDate *date) {
    return cursor_take(in, ',') && take_day(in, date) &&
           (!cursor_take(in, '/') || take_seconds(in, 167, &date->second));
}

bool zone_rule_read(Cursor in, ZoneRule *rule) {
    /* A rule with no dates has those of the United States, as in the C library. */
    *rule = (ZoneRule){.start = {'M', 3, 2, 0, 7200}, .end = {'M', 11, 1, 0, 7200}};
    if (!take_name(&in) || !take_offset(&in, &rule->standard))
        return false;
    if (in.at == in.end)
        return true;
    rule->has_summer = true;
    rule->summer = rule->standard + 3600;
    if (!take_name(&in) || (in.at < in.end && *in.at != ',' && !take_offset(&in, &rule->summer)))
        return false;
    return in.at == in.end || (take_date(&in, &rule->start) && take_date(&in, &rule->end) && in.at == in.end);
}

static int64_t day_in_year(const RuleDate *date, int32_t year) {
    if (date->form == 'J')
        return calendar_days(year, 1, date->day + (date->day >= 60 && calendar_is_leap(year)));
    if (date->form != 'M')
        return calendar_days(year, 1, date->day + 1);
    int64_t first = calendar_days(year, date->month, 1);
    int64_t later = (date->day - (first + 4) % 7 + 7) % 7 + 7 * (date->week - 1); /* day 0 is a Thursday */
    return first + (later < calendar_month_days(year, date->month) ? later : later - 7);
}

static ZoneChange change_at(const RuleDate *date, int32_t year, int32_t before, int32_t after) {
    return (ZoneChange){day_in_year(date, year) * DAY_SECONDS + date->second - before, after};
}

void zone_rule_changes(const ZoneRule *rule, int32_t year, ZoneChange changes[2]) {
    ZoneChange start = change_at(&rule->start, year, rule->standard, rule->summer);
    ZoneChange end = change_at(&rule->end, year, rule->summer, rule->standard);
    bool southern = end.instant < start.instant;
    changes[southern] = start;
    changes[!southern] = end;
}
