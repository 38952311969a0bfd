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
    YEAR = 365 * DAY,
    LEAP_GAP = 8,
    MOST_YEARS = 100,
    BEFORE_COLON = 32,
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
    size_t first = 0;
    if (!layout) {
        /* The usual spellings have a colon soon after their start, which rules out most words and lines. */
        const char *colon = memchr(
            line->text, ':', line->length < farthest + BEFORE_COLON ? line->length : farthest + BEFORE_COLON);
        size_t column = colon ? (size_t)(colon - line->text) : SIZE_MAX;
        first = column > BEFORE_COLON ? column - BEFORE_COLON : 0;
    }
    for (size_t i = first; i <= farthest && i < line->length; i++) {
        const char *at = line->text + i;
        if (!is_word_byte(*at) || (i && is_word_byte(at[-1])) || (i > 1 && at[-1] == '/' && is_digit(at[-2])))
            continue;
        size_t length = stamp_read(at, line->length - i, layout, stamp);
        if (!length && layout && is_digit(*at))
            length = stamp_read(at, line->length - i, NULL, stamp);
        if (length && !stamp->is_epoch) {
            bool counts = !stamp->has_year || (years->active && !i == !years->column && length >= FULL_STAMP);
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
    Stamp last = {};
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
    Value instant = stamp_instant(&stamp, &(Clock){zone, rule, reference, NULL});
    return instant.integer;
}

/* The stamp's day in that year or, for a 29 February that it lacks, the day after the 28th. */
static int64_t day_in(int year, Stamp stamp, const Zone *zone) {
    stamp.year = year;
    stamp.has_year = true;
    return day_start(stamp, zone, YEAR_NEAREST, 0);
}

static int64_t next_day(const Years *years, const Stamp *stamp, const Zone *zone, int64_t day,
                        int32_t month) {
    int64_t nearest = day_start(*stamp, zone, YEAR_NEAREST, day);
    bool too_early = years->in_order && nearest < day && stamp->month > month && stamp->month - month < 11;
    return too_early ? day_start(*stamp, zone, YEAR_NEAREST, day + YEAR / 2) : nearest;
}

/* Dates the marks, going on from `day`, which is in the month of the first. Returns the last one's day. */
static int64_t follow_chain(const Years *years, const Buffer *marks, const Zone *zone, int64_t day) {
    for (size_t i = 0; i < mark_count(marks); i++) {
        DayMark *mark = mark_at(marks, i);
        const Stamp *stamp = &mark->stamp;
        mark->instant = i ? next_day(years, stamp, zone, day, mark[-1].stamp.month) : day;
        bool leapt = stamp->month == 2 && stamp->day == 29 && llabs(mark->instant - day) > YEAR / 2 + DAY;
        mark->doubt = !mark->line || stamp->has_year  ? NULL
                      : leapt                         ? NO_LEAP_DAY
                      : mark->instant > years->newest ? TOO_LATE
                                                      : NULL;
        day = mark->instant;
    }
    return day;
}

static bool is_over_a_week_on(const Buffer *marks, size_t index) {
    if (index == mark_count(marks))
        return false;
    const Stamp *stamp = &mark_at(marks, index)->stamp, *before = &mark_at(marks, index - 1)->stamp;
    return abs((stamp->month - before->month) * 31 + stamp->day - before->day) > 7;
}

/* Samples the rest of a plain file through to its end, more closely wherever the days go by quickly. */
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
        if (is_over_a_week_on(marks, before) && stride >= 2 * PROBE_SIZE && probes < MOST_PROBES) {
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
    Buffer text = {};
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

/* Drops the marks from the first that has a year, and returns how late those before it can be. */
static int64_t limit_of(const Years *years, Buffer *marks, const Zone *zone) {
    for (size_t i = 1; i < mark_count(marks); i++) {
        const Stamp *stamp = &mark_at(marks, i)->stamp;
        if (stamp->has_year) {
            marks->length = i * sizeof(DayMark);
            return day_start(*stamp, zone, YEAR_NEAREST, 0) + 2 * (int64_t)DAY;
        }
    }
    return years->newest;
}

static bool any_doubt(const Buffer *marks, const char *doubt) {
    for (size_t i = 0; i < mark_count(marks); i++)
        if (mark_at(marks, i)->doubt == doubt)
            return true;
    return false;
}

/* The latest first day from which the last is not too late, and any 29 February is in a leap year. */
static int64_t latest_first_day(const Years *years, const Buffer *marks, const Zone *zone, int64_t limit) {
    const Stamp *first = &mark_at(marks, 0)->stamp;
    int64_t day = day_start(*first, zone, YEAR_LATEST, limit - DAY), fallback = day;
    for (int tried = 0, early_enough = 0; tried < MOST_YEARS && early_enough <= LEAP_GAP; tried++) {
        if (follow_chain(years, marks, zone, day) <= limit) {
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
    int64_t limit = limit_of(years, marks, zone);
    if (!info->regular &&
        limit == years->newest) /* on a pipe, the first stamp is the latest not in the future */
        marks->length = sizeof(DayMark);
    return latest_first_day(years, marks, zone, limit);
}

bool years_start(Years *years, const Feed *feed, const char *path, const YearHints *given, const Zone *zone) {
    const StreamInfo *info = stream_info(feed->stream);
    *years = (Years){.in_order = given->in_order, .doubted = feed->growing};
    years->newest = (info->regular ? info->modified : time(NULL)) + ZONE_SLACK;
    memcpy(years->layout, given->layout, strlen(given->layout));
    Buffer marks = {};
    add_marks(years, feed->head.bytes + feed->head_taken, feed->head.bytes + feed->head.length, &marks);
    /* With no chain, a given year makes each stamp the one nearest to that year's middle. */
    Stamp first = marks.length ? mark_at(&marks, 0)->stamp : (Stamp){.month = 7, .day = 2};
    years->month = first.month;
    if (given->year)
        years->latest = day_in(given->year, first, zone);
    else if (marks.length)
        years->latest = first_day(years, feed, path, zone, &marks);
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
    buffer_add(marks, &(DayMark){}, sizeof(DayMark));
    add_marks(years, chunk->text, chunk->text + chunk->length, marks);
    if (!feed_await(feed, TURN_YEARS, chunk->ticket))
        return;
    if (marks->length) {
        mark_at(marks, 0)->stamp.month = years->month;
        years->latest = follow_chain(years, marks, zone, years->latest);
        years->month = mark_at(marks, mark_count(marks) - 1)->stamp.month;
    }
    for (size_t i = 0; i < mark_count(marks); i++) {
        DayMark *mark = mark_at(marks, i);
        mark->doubt = years->doubted ? NULL : mark->doubt;
        years->doubted |= mark->doubt != NULL;
    }
    feed_pass(feed, TURN_YEARS);
}
