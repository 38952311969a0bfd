#include "engine/reading.h"

#include "value/number.h"

void tally_add(Tally *into, const Tally *from) {
    into->files += from->files;
    into->bytes += from->bytes;
    into->lines += from->lines;
    into->used += from->used;
    into->failed += from->failed;
    into->records += from->records;
    into->undated += from->undated;
}

/* Counts from the nearer of the last place that was asked about and the chunk's end. */
uint64_t reading_line(Reading *reading) {
    const Chunk *chunk = &reading->chunk;
    if (!reading->frame_start)
        return 0;
    const char *at = reading->frame_start, *end = chunk->text + chunk->length;
    bool wide = reading->script->wide;
    if (at - reading->counted_to <= end - at)
        reading->counted_line +=
            count_newlines(reading->counted_to, (size_t)(at - reading->counted_to), wide);
    else if (at == end)
        reading->counted_line = chunk->first_line + chunk->lines - chunk->lost_lines;
    else
        reading->counted_line = chunk->first_line + chunk->lines - chunk->lost_lines - 1 -
                                count_newlines(at, (size_t)(end - 1 - at), wide);
    reading->counted_to = at;
    return reading->counted_line;
}

const Clock *reading_clock(Reading *reading) {
    Clock *clock = &reading->script->clock;
    const DayMark *marks = (const DayMark *)reading->day_marks.bytes;
    size_t count = reading->day_marks.length / sizeof *marks;
    if (count && reading->frame_start) {
        while (reading->day_mark + 1 < count && marks[reading->day_mark + 1].line <= reading->frame_start)
            reading->day_mark++;
        clock->year_rule = YEAR_NEAREST;
        clock->reference = marks[reading->day_mark].instant;
    }
    return clock;
}

static void note_at(Reading *reading, uint64_t line, NoteKind kind, const char *message, uint64_t count,
                    const Value *sample) {
    Place place = {.path = reading->order.path, .input = reading->order.input, .line = line};
    if (sample && value_is_number(sample)) {
        place.sample_length = number_write(sample, place.sample);
    } else if (sample && value_has_text(sample)) {
        place.sample_length = sample->length < NOTE_SAMPLE_SIZE ? sample->length : NOTE_SAMPLE_SIZE;
        memcpy(place.sample, sample->text, place.sample_length);
    }
    if (!notes_add(&reading->notes, kind, message, count, &place))
        script_no_memory(reading->script->lua);
}

void reading_note(Reading *reading, NoteKind kind, const char *message, uint64_t count, const Value *sample) {
    note_at(reading, reading_line(reading), kind, message, count, sample);
}

void reading_fail_within(Reading *reading, const char *why, uint64_t index, const Value *sample) {
    reading->tally.used--; /* the whole frame is about to be counted as used */
    reading->tally.failed++;
    note_at(reading, reading_line(reading) + index, NOTE_FAILED, why, 1, sample);
}

void reading_note_years(Reading *reading) {
    const DayMark *mark = (const DayMark *)reading->day_marks.bytes;
    reading->counted_to = reading->chunk.text;
    reading->counted_line = reading->chunk.first_line;
    for (size_t left = reading->day_marks.length / sizeof *mark; left--; mark++) {
        reading->frame_start = mark->line;
        if (mark->doubt)
            reading_note(reading, NOTE_WARNING, mark->doubt, 1, NULL);
    }
    reading->frame_start = NULL;
}

void reading_fail(Reading *reading, const char *why) {
    bool framed = reading->frame_start != NULL;
    if (framed && reading->frame_failed)
        return;
    uint64_t lines = framed ? reading->frame.lines : 1;
    reading->frame_failed = true;
    reading->tally.failed += lines;
    reading_note(reading, NOTE_FAILED, why, lines, framed ? &reading->frame.head : NULL);
}
