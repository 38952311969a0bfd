#include "engine/years.h"

#include <time.h>

enum {
    FARTHEST_COLUMN = 64,
    COLUMN_SLACK = 6,
    DATE_PREFIX = 6, /* as much of a stamp as tells its day */
    PROBES = 64,
    PROBE_SIZE = 4096,
    DAY = 24 * 60 * 60,
    MAX_YEARS = 100,
};

static bool is_word_byte(char c) {
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* The line's first stamp, if that has no year. */
static const char *find_stamp(const Years *years, const Value *line, Stamp *stamp) {
    const char *layout = years->layout[0] ? years->layout : NULL;
    size_t farthest = years->active ? years->column + COLUMN_SLACK : FARTHEST_COLUMN;
    for (size_t i = 0; i <= farthest && i < line->length; i++) {
        bool starts_word = is_word_byte(line->text[i]) && (i == 0 || !is_word_byte(line->text[i - 1]));
        if (starts_word && stamp_read(line->text + i, line->length - i, layout, stamp) && !stamp->is_epoch)
            return stamp->has_year ? NULL : line->text + i;
    }
    return NULL;
}

static void add_marks(Years *years, const char *at, const char *end, Buffer *marks) {
    const char *known = NULL;
    size_t column = 0;
    DayMark mark = {0};
    while (at < end) {
        Value line;
        const char *start = at, *found;
        at = line_read(at, end, &line);
        if (known && line.length >= column + DATE_PREFIX &&
            memcmp(line.text + column, known, DATE_PREFIX) == 0)
            continue;
        Stamp stamp;
        if (!(found = find_stamp(years, &line, &stamp)))
            continue;
        known = found;
        column = (size_t)(found - line.text);
        if (!years->active) {
            years->active = true;
            years->column = column;
        }
        if (stamp.month != mark.stamp.month || stamp.day != mark.stamp.day) {
            mark = (DayMark){start, stamp, 0};
            buffer_add(marks, &mark, sizeof mark);
        }
    }
}

static int64_t instant_of(const Stamp *stamp, const Zone *zone, YearRule rule, int64_t reference) {
    Value instant = stamp_instant(stamp, &(Clock){zone, rule, reference});
    return value_is_number(&instant) ? (int64_t)value_real(&instant) : reference;
}

static int64_t follow_chain(const Buffer *marks, const Zone *zone, int64_t instant) {
    DayMark *mark = (DayMark *)marks->bytes;
    for (size_t left = marks->length / sizeof *mark; left--; mark++)
        instant = mark->instant =
            mark->line ? instant_of(&mark->stamp, zone, YEAR_NEAREST, instant) : instant;
    return instant;
}

/* Samples the rest of a plain file through to its end, closely enough to see each New Year. */
static void probe(Years *years, const Feed *feed, Buffer *marks) {
    const StreamInfo *info = stream_info(feed->stream);
    char text[PROBE_SIZE];
    for (uint64_t i = 1, done = HEAD_SIZE; info->plain && info->size > done && i <= PROBES; i++) {
        uint64_t end = HEAD_SIZE + (info->size - HEAD_SIZE) * i / PROBES;
        uint64_t start = end - done > PROBE_SIZE ? end - PROBE_SIZE : done;
        if (end - done < PROBE_SIZE / 2 && i < PROBES)
            continue;
        int64_t got = stream_read_at(feed->stream, text, (size_t)(end - start), start);
        const char *newline = got > 0 ? memchr(text, '\n', (size_t)got) : NULL;
        if (newline)
            add_marks(years, newline + 1, text + got, marks);
        done = end;
    }
}

static int64_t first_instant(const Buffer *marks, const Feed *feed, int year, const Zone *zone) {
    Stamp first = ((const DayMark *)marks->bytes)->stamp;
    const StreamInfo *info = stream_info(feed->stream);
    if (year) {
        Stamp midyear = {.year = year, .month = 7, .day = 2, .second_of_day = DAY / 2, .has_year = true};
        first.year = year;
        first.has_year = first.month != 2 || first.day != 29;
        return instant_of(&first, zone, YEAR_NEAREST, instant_of(&midyear, zone, YEAR_NEAREST, 0));
    }
    int64_t newest = info->regular ? info->modified : time(NULL);
    int64_t instant = instant_of(&first, zone, YEAR_LATEST, newest);
    for (int i = 0; info->regular && i < MAX_YEARS && follow_chain(marks, zone, instant) > newest + DAY; i++)
        instant = instant_of(&first, zone, YEAR_LATEST, instant - 2 * (int64_t)DAY);
    return instant;
}

bool years_start(Years *years, const Feed *feed, const char *layout, int year, const Zone *zone) {
    *years = (Years){0};
    memcpy(years->layout, layout, strlen(layout));
    Buffer marks = {0};
    add_marks(years, feed->head.bytes + feed->head_taken, feed->head.bytes + feed->head.length, &marks);
    if (marks.length) {
        probe(years, feed, &marks);
        years->latest = first_instant(&marks, feed, year, zone);
    }
    bool ok = !marks.failed;
    buffer_free(&marks);
    return ok;
}

void years_mark(Years *years, Feed *feed, const Chunk *chunk, const Zone *zone, Buffer *marks) {
    marks->length = 0;
    if (years->active) {
        buffer_add(marks, &(DayMark){0}, sizeof(DayMark));
        add_marks(years, chunk->text, chunk->text + chunk->length, marks);
        if (!feed_await(feed, TURN_YEARS, chunk->ticket))
            return;
        years->latest = follow_chain(marks, zone, years->latest);
        feed_pass(feed, TURN_YEARS);
    }
}
