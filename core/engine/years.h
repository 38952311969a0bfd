/* Years for stamps that have none. Each is the year that puts it nearest to the stamp before, so the chain is
 * followed through every line, whichever lines a report goes on to read. */
#ifndef MOONSIFT_YEARS_H
#define MOONSIFT_YEARS_H

#include "engine/feed.h"
#include "value/type.h"

/* A feed's chain. `latest` and `doubted` belong to whoever has TURN_YEARS. */
typedef struct {
    bool active;
    char layout[LAYOUT_SIZE];
    size_t column;  /* where the first stamp with no year stood in its line */
    int64_t newest; /* no line can have been written later */
    int64_t latest;
    bool doubted;
} Years;

/* A line whose stamp is on another day than the one before. */
typedef struct {
    const char *line;
    Stamp stamp;
    int64_t instant;   /* the start of that day */
    const char *doubt; /* why its year may be wrong; a feed has at most one */
} DayMark;

/* Makes the chain active if the head has a stamp without a year. The first one is in `year`. If that is 0, it
 * leads up to a stamp that has a year, or else is as late as keeps the last one from being newer than the
 * file. False without memory. */
bool years_start(Years *years, const Feed *feed, const char *path, const char *layout, int year,
                 const Zone *zone);

/* Fills `marks` with the chunk's DayMarks, the first of which stands for the end of the chunk before. */
void years_mark(Years *years, Feed *feed, const Chunk *chunk, const Zone *zone, Buffer *marks);

#endif
