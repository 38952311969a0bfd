/* POSIX time zone rules, such as CET-1CEST,M3.5.0,M10.5.0/3. */
#ifndef MOONSIFT_ZONE_RULE_H
#define MOONSIFT_ZONE_RULE_H

#include "value/cursor.h"

/* When in a year the clocks change. */
typedef struct {
    char form; /* M: a weekday of a month; J: a day from 1, skipping 29 February; 0: a day from 0 */
    int32_t month, week, day, second;
} RuleDate;

typedef struct {
    int32_t standard, summer; /* seconds east of UTC */
    bool has_summer;
    RuleDate start, end;
} ZoneRule;

typedef struct {
    int64_t instant;
    int32_t offset; /* from then on */
} ZoneChange;

/* False unless the whole text is a rule. */
bool zone_rule_read(Cursor in, ZoneRule *rule);

/* The year's two changes, in order, for a rule that has a summer. */
void zone_rule_changes(const ZoneRule *rule, int32_t year, ZoneChange changes[2]);

#endif
