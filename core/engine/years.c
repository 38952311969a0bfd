#include "engine/years.h"

#include <stdlib.h>
#include <time.h>

enum {
    FARTHEST_COLUMN = 256,
    COLUMN_SLACK = 24,
    FULL_STAMP = 19, /* the length of a date with its year and a time of day */
    FEWEST_PROBES = 64,
    MOST_PROBES = 2048,
    PROBE_SIZE = 4096,
    MOST_READ_TWICE = 4 * 1024 * 1024, /* of a compressed file, as stored */
    DAY = 24 * 60 * 60,
    ZONE_SLACK = 14 * 60 * 60, /* how far ahead of UTC a log's own zone can be */
    LEAP_JUMP = 190 * DAY,     /* only 29 February can be this far from the stamp before */
    LEAP_GAP = 8,
    MOST_YEARS = 100,
};

static const char TOO_LATE[] =
    "stamps with no year come out later than the file was written; check the first one's with --year";
static const char NO_LEAP_DAY[] =
    "29 February falls in a year that has none; give the first stamp's with --year";

static bool is_word_byte(char c) {
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static size_t mark_count(const Buffer *marks) {
    return marks->length / sizeof(DayMark);
}

static DayMark *mark_at(const Buffer *marks, size_t index) {
    return (DayMark *)marks->bytes + index;
}

/* The line's first stamp, or an empty text. One with a year counts only in the place of those without, as
 * where a log changed its style. */
static Value find_stamp(const Years *years, const Value *line, Stamp *stamp) {
    const char *layout = years->layout[0] ? years->layout : NULL;
    size_t farthest = years->active ? years->column + COLUMN_SLACK : FARTHEST_COLUMN;
    for (size_t i = 0; i <= farthest && i < line->length; i++) {
        const char *at = line->text + i;
        if (!is_word_byte(*at) || (i && is_word_byte(at[-1])))
            continue;
        size_t length = stamp_read(at, line->length - i, layout, stamp);
        if (!length && layout && is_digit(*at))
            length = stamp_read(at, line->length - i, NULL, stamp);
        if (length && !stamp->is_epoch) {
            bool counts = !stamp->has_year || (years->active && i == years->column && length >= FULL_STAMP);
            return value_text(at, counts ? length : 0);
        }
    }
    return value_text(line->text, 0);
}

/* How much of a stamp tells its day: up to the hour, or all of it unless the date comes first. */
static size_t date_length(const Value *stamp) {
    const char *colon = memchr(stamp->text, ':', stamp->length);
    return colon && colon - stamp->text >= 8 ? (size_t)(colon - stamp->text) - 2 : stamp->length;
}

static void add_marks(Years *years, const char *at, const char *end, Buffer *marks) {
    const char *known = NULL;
    size_t column = 0, length = 0;
    Stamp last = {0};
    while (at < end) {
        Value line;
        Stamp stamp;
        const char *start = at;
        at = line_read(at, end, &line);
        if (known && line.length >= column + length && memcmp(line.text + column, known, length) == 0)
            continue;
        Value found = find_stamp(years, &line, &stamp);
        if (!found.length)
            continue;
        known = found.text;
        column = (size_t)(known - line.text);
        length = date_length(&found);
        if (!years->active) {
            years->active = true;
            years->column = column;
        }
        if (stamp.month != last.month || stamp.day != last.day || stamp.year != last.year)
            buffer_add(marks, &(DayMark){.line = start, .stamp = stamp}, sizeof(DayMark));
        last = stamp;
    }
}

/* Going by whole days keeps the chain the same wherever in a day a chunk begins. */
static int64_t day_start(Stamp stamp, const Zone *zone, YearRule rule, int64_t reference) {
    stamp.second_of_day = stamp.nanosecond = 0;
    Value instant = stamp_instant(&stamp, &(Clock){zone, rule, reference});
    return instant.integer;
}

/* The stamp's day in that year or, for a 29 February that it lacks, the day after the 28th. */
static int64_t day_in(int year, Stamp stamp, const Zone *zone) {
    stamp.year = year;
    stamp.has_year = true;
    return day_start(stamp, zone, YEAR_NEAREST, 0);
}

/* Dates the marks, going on from `instant`, and returns the last one's day. */
static int64_t follow_chain(const Years *years, const Buffer *marks, const Zone *zone, int64_t instant) {
    for (size_t i = 0; i < mark_count(marks); i++) {
        DayMark *mark = mark_at(marks, i);
        mark->instant = mark->line ? day_start(mark->stamp, zone, YEAR_NEAREST, instant) : instant;
        mark->doubt = !mark->line || mark->stamp.has_year          ? NULL
                      : llabs(mark->instant - instant) > LEAP_JUMP ? NO_LEAP_DAY
                      : mark->instant > years->newest              ? TOO_LATE
                                                                   : NULL;
        instant = mark->instant;
    }
    return instant;
}

static bool is_over_a_month_on(const Buffer *marks, size_t index) {
    return index < mark_count(marks) &&
           (mark_at(marks, index)->stamp.month - mark_at(marks, index - 1)->stamp.month + 12) % 12 > 1;
}

/* Samples the rest of a plain file through to its end, more closely wherever the months go by quickly. */
static void probe(Years *years, const Stream *stream, Buffer *marks) {
    char text[PROBE_SIZE];
    uint64_t size = stream_info(stream)->size, usual = size / FEWEST_PROBES + PROBE_SIZE, stride = usual;
    for (uint64_t done = HEAD_SIZE, probes = 0; done < size; probes++) {
        uint64_t end = size - done > stride ? done + stride : size;
        int64_t got = stream_read_at(stream, text, PROBE_SIZE, end - PROBE_SIZE);
        const char *newline = got > 0 ? memchr(text, '\n', (size_t)got) : NULL;
        size_t before = mark_count(marks);
        if (newline)
            add_marks(years, newline + 1, end < size ? line_start(text, text + got) : text + got, marks);
        if (is_over_a_month_on(marks, before) && stride >= 2 * PROBE_SIZE && probes < MOST_PROBES) {
            marks->length = before * sizeof(DayMark);
            stride /= 2;
        } else {
            done = end;
            stride = stride < usual ? stride * 2 : stride;
        }
    }
}

/* A compressed file's end can only be reached by reading all of it. */
static void read_ahead(Years *years, const Feed *feed, const char *path, Buffer *marks) {
    Stream *stream = strcmp(path, "-") ? stream_open(path, feed->stop) : NULL;
    Buffer text = {0};
    if (stream && buffer_reserve(&text, HEAD_SIZE)) {
        stream_read(stream, text.bytes, HEAD_SIZE);
        for (size_t got; !*feed->stop && (got = stream_read(stream, text.bytes, HEAD_SIZE));) {
            const char *newline = memchr(text.bytes, '\n', got);
            if (newline)
                add_marks(years, newline + 1, line_start(text.bytes, text.bytes + got), marks);
        }
    }
    marks->failed |= text.failed;
    buffer_free(&text);
    stream_close(stream);
}

/* Follows the chain backwards from the first stamp that has a year. False if none has. */
static bool lead_up_to_year(const Buffer *marks, const Zone *zone, int64_t *instant) {
    size_t i = 0;
    while (i < mark_count(marks) && !mark_at(marks, i)->stamp.has_year)
        i++;
    if (i == mark_count(marks))
        return false;
    do
        *instant = day_start(mark_at(marks, i)->stamp, zone, YEAR_NEAREST, *instant);
    while (i--);
    return true;
}

static bool any_doubt(const Buffer *marks, const char *doubt) {
    for (size_t i = 0; i < mark_count(marks); i++)
        if (mark_at(marks, i)->doubt == doubt)
            return true;
    return false;
}

/* The latest first day from which the last is not too late, and any 29 February is in a leap year. */
static int64_t latest_first_day(const Years *years, const Buffer *marks, const Zone *zone) {
    const Stamp *first = &mark_at(marks, 0)->stamp;
    int64_t day = day_start(*first, zone, YEAR_LATEST, years->newest - DAY), fallback = day;
    for (int tried = 0, early_enough = 0; tried < MOST_YEARS && early_enough <= LEAP_GAP; tried++) {
        if (follow_chain(years, marks, zone, day) <= years->newest) {
            if (!any_doubt(marks, NO_LEAP_DAY))
                return day;
            fallback = early_enough++ ? fallback : day;
        }
        day = day_start(*first, zone, YEAR_LATEST, day - 2 * (int64_t)DAY);
    }
    return fallback;
}

static int64_t first_day(Years *years, const Feed *feed, const char *path, const Zone *zone, Buffer *marks) {
    const StreamInfo *info = stream_info(feed->stream);
    if (feed_is_long(feed) && info->plain)
        probe(years, feed->stream, marks);
    else if (feed_is_long(feed) && info->regular && info->size <= MOST_READ_TWICE)
        read_ahead(years, feed, path, marks);
    int64_t day = 0;
    if (lead_up_to_year(marks, zone, &day))
        return day;
    if (!info->regular) /* only the first is known to be past */
        marks->length = sizeof(DayMark);
    return latest_first_day(years, marks, zone);
}

bool years_start(Years *years, const Feed *feed, const char *path, const char *layout, int year,
                 const Zone *zone) {
    const StreamInfo *info = stream_info(feed->stream);
    *years = (Years){.newest = (info->regular ? info->modified : time(NULL)) + ZONE_SLACK};
    memcpy(years->layout, layout, strlen(layout));
    Buffer marks = {0};
    add_marks(years, feed->head.bytes + feed->head_taken, feed->head.bytes + feed->head.length, &marks);
    if (year) /* with no chain, each stamp is the one nearest to the year's middle */
        years->latest =
            day_in(year, marks.length ? mark_at(&marks, 0)->stamp : (Stamp){.month = 7, .day = 2}, zone);
    else if (marks.length)
        years->latest = first_day(years, feed, path, zone, &marks);
    years->doubted = feed->growing;
    bool ok = !marks.failed;
    buffer_free(&marks);
    return ok;
}

void years_mark(Years *years, Feed *feed, const Chunk *chunk, const Zone *zone, Buffer *marks) {
    marks->length = 0;
    if (!years->active) {
        if (years->latest)
            buffer_add(marks, &(DayMark){.instant = years->latest + DAY / 2}, sizeof(DayMark));
        return;
    }
    buffer_add(marks, &(DayMark){0}, sizeof(DayMark));
    add_marks(years, chunk->text, chunk->text + chunk->length, marks);
    if (!feed_await(feed, TURN_YEARS, chunk->ticket))
        return;
    years->latest = follow_chain(years, marks, zone, years->latest);
    for (size_t i = 0; i < mark_count(marks); i++) {
        DayMark *mark = mark_at(marks, i);
        mark->doubt = years->doubted ? NULL : mark->doubt;
        years->doubted |= mark->doubt != NULL;
    }
    feed_pass(feed, TURN_YEARS);
}
