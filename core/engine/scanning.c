/* The inner loop: frames to patterns, and records to their sinks. */
#include "engine/scanning.h"

#include <math.h>

enum { LINES_AT_ONCE = 64 };

static void write_record(Worker *worker, const Sink *sink) {
    Buffer *output = &worker->output;
    const Value *piece = sink->pieces;
    for (size_t i = 0; i < sink->key_count; i++, piece++) {
        buffer_add(output, piece->text, piece->length);
        encode_styled(output, &sink->key_values[i], sink->style);
    }
    buffer_add(output, piece->text, piece->length);
}

static inline void evaluate_keys(Program *program, const Sink *sink) {
    for (size_t i = 0; i < sink->key_count; i++)
        sink->key_values[i] = *evaluate(program, sink->keys[i]);
}

static bool keep_record(Program *program, const Sink *sink, Table *table) {
    const Order *order = &program->reading->order;
    Value sort =
        table->shape.keep_sort < 0 ? value_null() : *evaluate(program, sink->keys[table->shape.keep_sort]);
    if (!table_wants(table, &sort, order))
        return true;
    evaluate_keys(program, sink);
    return table_keep(table, sink->key_values, order);
}

static inline bool accumulate(Program *program, const Sink *sink, Table *table) {
    Order *order = sink->time ? &program->reading->order : NULL;
    if (order) {
        const Value *time = evaluate(program, sink->time);
        order->time = value_is_number(time) ? value_real(time) : -INFINITY;
    }
    Value *value = table_record(table);
    for (size_t i = 0; i < sink->key_count; i++)
        value_copy(value++, evaluate(program, sink->keys[i]));
    for (size_t i = 0; i < sink->argument_count; i++)
        value_copy(value++, evaluate(program, sink->arguments[i]));
    return table_add(table, order);
}

static inline void route_record(Worker *worker, Program *program, const Route *route) {
    worker->reading.tally.records++;
    worker->reading.order.serial++;
    worker->emitting = true;
    for (const Sink *sink = route->sinks; sink < route->sinks + route->count; sink++) {
        if (sink->filter && !value_is_true(evaluate(program, sink->filter)))
            continue;
        if (sink->table < 0) {
            evaluate_keys(program, sink);
            write_record(worker, sink);
            continue;
        }
        Table *table = worker->tables[sink->table];
        if (table->row_count > sink->most_rows)
            continue;
        if (!(table->shape.keeps ? keep_record(program, sink, table) : accumulate(program, sink, table)))
            script_no_memory(program->lua);
    }
    worker->emitting = false;
}

void flush_tables(Worker *worker) {
    for (size_t i = 0; i < worker->job->table_count; i++)
        if (worker->tables[i]->waiting_count && !table_flush(worker->tables[i]))
            script_no_memory(worker->reading.script->lua);
}

void deliver(Worker *worker, Program *program, const Route *route) {
    route_record(worker, program, route);
}

/* Whether the rule took the frame. */
static inline bool apply(Worker *worker, Rule *rule) {
    Program *program = &worker->plan->frames;
    Reading *reading = &worker->reading;
    if (!value_is_true(evaluate(program, rule->match)) ||
        (rule->condition && !value_is_true(evaluate(program, rule->condition))))
        return false;
    rule->lines += reading->frame.lines;
    if (rule->action)
        evaluate(program, rule->action);
    if (rule->yields && !reading->frame_failed)
        route_record(worker, program, &rule->route);
    if ((rule->yields || rule->action) && !reading->frame_failed)
        reading->tally.used += reading->frame.lines;
    return true;
}

bool apply_rule(Worker *worker, Rule *rule) {
    return apply(worker, rule);
}

static void reject_frame(Worker *worker) {
    const Plan *plan = worker->plan;
    if (!plan->every_line || line_is_blank(&worker->reading.frame.head))
        return;
    const Splitter *last = plan->rule_count ? plan->rules[plan->rule_count - 1].match->splitter : NULL;
    reading_fail(&worker->reading, last && last->problem ? last->problem : plan->unmatched);
}

static inline void apply_first_rule(Worker *worker) {
    Rule *rule = worker->plan->rules, *last = rule + worker->plan->rule_count;
    while (rule < last && !apply(worker, rule))
        rule++;
    if (rule == last)
        reject_frame(worker);
}

static inline void scan_batch(Worker *worker, const char **stops, size_t count, const char *end,
                              ArenaMark mark) {
    Plan *plan = worker->plan;
    Frame *frame = &worker->reading.frame;
    Value heads[SPLIT_BATCH];
    const char *starts[SPLIT_BATCH + 1];
    starts[0] = frame->next;
    for (size_t i = 0; i < count; i++)
        starts[i + 1] = line_up_to(starts[i], stops[i], end, &heads[i]);
    Node *first = plan->split_ahead ? plan->rules[0].match : NULL;
    uint32_t matched =
        first ? first->splitter->split_many(first->splitter, heads, count, plan->split_ahead) : 0;
    for (size_t i = 0; i < count; i++) {
        begin_frame(worker, starts[i]);
        frame->head = heads[i];
        frame->rest = frame->next = starts[i + 1];
        if (first && (matched >> i & 1 || !first->splitter->many_miss_some))
            preset_split(&plan->frames, first, matched >> i & 1,
                         plan->split_ahead + i * first->splitter->count);
        apply_first_rule(worker);
        end_frame(worker, mark);
    }
}

__attribute__((flatten)) static void scan_every_line(Worker *worker, const char *end, ArenaMark mark) {
    const Frame *frame = &worker->reading.frame;
    const char *stops[LINES_AT_ONCE + LINE_STOPS_SLACK];
    while (frame->next < end) {
        size_t count = find_line_stops(frame->next, end, stops, LINES_AT_ONCE, worker->plan->framing.wide);
        for (size_t i = 0; i < count; i += SPLIT_BATCH)
            scan_batch(worker, stops + i, count - i < SPLIT_BATCH ? count - i : SPLIT_BATCH, end, mark);
    }
}

static void scan_every_frame(Worker *worker, const char *end, ArenaMark mark) {
    Frame *frame = &worker->reading.frame;
    while (frame->next < end) {
        begin_frame(worker, frame->next);
        frame_advance(&worker->plan->framing, frame, end);
        if (frame->problem)
            script_raise(worker->reading.script->lua, MOONSIFT_LIMIT, "%s: a block's starts or ends: %s",
                         worker->reading.script->rule, frame->problem);
        apply_first_rule(worker);
        end_frame(worker, mark);
    }
}

void scan_chunk(Worker *worker) {
    Reading *reading = &worker->reading;
    const Chunk *chunk = &reading->chunk;
    const char *end = chunk->text + chunk->length;
    reading->tally.bytes += chunk->length + chunk->lost_bytes;
    reading->tally.lines += chunk->lines;
    reading->frame = (Frame){.next = chunk->text, .lines = 1};
    reading->counted_to = chunk->text;
    reading->counted_line = chunk->first_line;
    reading->day_mark = 0;
    Arena *scratch = &reading->script->scratch;
    script_need(reading->script->lua, arena_take(scratch, 0));
    ArenaMark mark = arena_mark(scratch);
    if (worker->plan->literals)
        scan_by_literals(worker, end, mark);
    else if (frames_are_lines(&worker->plan->framing, chunk->text, end))
        scan_every_line(worker, end, mark);
    else
        scan_every_frame(worker, end, mark);
    flush_tables(worker);
    arena_rewind(scratch, mark);
    if (chunk->lost_lines) {
        reading->frame_start = reading->counted_to = end;
        reading->counted_line = chunk->first_line + chunk->lines - chunk->lost_lines;
        reading->tally.failed += chunk->lost_lines;
        reading_note(reading, NOTE_FAILED, chunk->loss, chunk->lost_lines, NULL);
    }
    reading->frame_start = NULL;
}
