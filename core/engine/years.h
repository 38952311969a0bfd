/* Years for stamps that have none. Each is the year that puts it nearest to the stamp before, so the chain is
 * followed through every line, whichever lines a report goes on to read. */
#ifndef MOONSIFT_YEARS_H
#define MOONSIFT_YEARS_H

#include "engine/feed.h"
#include "value/type.h"

/* What the rule and the user say of a feed's stamps. */
typedef struct {
    const char *layout; /* empty for the usual spellings */
    int year;           /* of the first stamp, or 0 */
    bool in_order;      /* only from January to December does a stamp go back into the year before */
} YearHints;

/* A feed's chain. `latest`, `month` and `doubted` belong to whoever has TURN_YEARS. */
typedef struct {
    bool active, in_order;
    char layout[LAYOUT_SIZE];
    size_t column;  /* where the first stamp with no year stood in its line */
    int64_t newest; /* no line can have been written later */
    int64_t latest;
    int32_t month;
    bool doubted;
} Years;

/* A line whose stamp is on another day than the one before. */
typedef struct {
    const char *line;
    Stamp stamp;
    int64_t instant;   /* the start of that day */
    const char *doubt; /* why its year may be wrong; a feed has at most one */
} DayMark;

/* Makes the chain active if the head has a stamp without a year. Unless its year is given, the first one is
 * as late as keeps the last from being newer than the file, or than a stamp after it that has a year. False
 * without memory. */
bool years_start(Years *years, const Feed *feed, const char *path, const YearHints *given, const Zone *zone);

/* Fills `marks` with the chunk's DayMarks, the first of which stands for the end of the chunk before. */
void years_mark(Years *years, Feed *feed, const Chunk *chunk, const Zone *zone, Buffer *marks);

#endif
