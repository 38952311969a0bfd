/* What the loops over a chunk's frames share. */
#ifndef MOONSIFT_SCANNING_H
#define MOONSIFT_SCANNING_H

#include "engine/job.h"

enum { SCRATCH_BETWEEN_FLUSHES = 8 * 1024 };

/* Tries a rule on the current frame, and returns whether it took it. */
bool apply_rule(Worker *worker, Rule *rule);

/* marked_lines.c. Scans the chunk, up to `end`, for a plan that has literals. */
void scan_by_literals(Worker *worker, const char *end, ArenaMark mark);

/* Records that wait in tables may have texts in the scratch arena, so it is emptied only now and then. */
static inline void end_frame(Worker *worker, ArenaMark mark) {
    Arena *scratch = &worker->reading.script->scratch;
    if (scratch->block != mark.block || scratch->used - mark.used > SCRATCH_BETWEEN_FLUSHES) {
        flush_tables(worker);
        arena_rewind(scratch, mark);
    }
}

static inline void begin_frame(Worker *worker, const char *start) {
    Reading *reading = &worker->reading;
    reading->frame_start = start;
    reading->frame_failed = false;
    reading->order.offset = reading->chunk.offset + (uint64_t)(start - reading->chunk.text);
    reading->order.serial = 0;
    worker->plan->frames.round++;
    guard_tick(reading->script);
}

/* Gives a split node its result for this round, as if it had just been evaluated. */
static inline void preset_split(Program *program, Node *node, bool matched, const Value *fields) {
    node->value = node_gives(node, value_bool(matched));
    node->round = program->round;
    for (size_t i = 0, count = matched ? node->splitter->count : 0; i < count; i++)
        node->splitter->fields[i] = fields[i];
}

#endif
