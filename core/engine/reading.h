/* A worker's place in the input, and what it has counted and noted so far. */
#ifndef MOONSIFT_READING_H
#define MOONSIFT_READING_H

#include "engine/notes.h"
#include "engine/years.h"
#include "store/accumulator.h"

typedef struct {
    uint64_t files, bytes, lines;
    uint64_t used, failed; /* lines; the others are ignored */
    uint64_t records;
    uint64_t undated; /* records that a time filter dropped for having no time */
} Tally;

typedef struct {
    Script *script;
    Tally tally;
    Notes notes;
    Order order; /* of the current record, but for its time */
    Chunk chunk;
    Frame frame;
    const char *frame_start; /* NULL between frames */
    bool frame_failed;
    const char *counted_to; /* line numbers are counted only when asked for, on from here */
    uint64_t counted_line;
    Buffer day_marks;
    size_t day_mark;
    int state; /* a reference to the format's state for this file or run */
} Reading;

void tally_add(Tally *into, const Tally *from);

/* The current frame's first line, or 0. */
uint64_t reading_line(Reading *reading);

/* The script's clock, set for stamps in the current frame. */
const Clock *reading_clock(Reading *reading);

/* Notes something at the current place. `sample` may be NULL. */
void reading_note(Reading *reading, NoteKind kind, const char *message, uint64_t count, const Value *sample);

/* Warns of the new chunk's doubtful years. */
void reading_note_years(Reading *reading);

/* Counts the current frame's lines as failed, once. */
void reading_fail(Reading *reading, const char *why);

/* Fails only the line of the frame that has this index, from 0. */
void reading_fail_within(Reading *reading, const char *why, uint64_t index, const Value *sample);

#endif
