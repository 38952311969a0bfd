/* The inner loop: frames to patterns, and records to their sinks. */
#include "engine/job.h"

#include <math.h>

enum { SCRATCH_BETWEEN_FLUSHES = 8 * 1024, LINES_AT_ONCE = 64, LONGEST_RUN = 64 };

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

/* Gives a split node its result for this round, as if it had just been evaluated. */
static inline void preset_split(Program *program, Node *node, bool matched, const Value *fields) {
    node->value = node_gives(node, value_bool(matched));
    node->round = program->round;
    for (size_t i = 0, count = matched ? node->splitter->count : 0; i < count; i++)
        node->splitter->fields[i] = fields[i];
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

/* The first rule of those still marked, or NULL. Literals are in the order of their rules. */
static inline Rule *first_marked_rule(const Plan *plan, bool unmark) {
    for (size_t word = 0; word <= plan->literal_count / 64; word++) {
        uint64_t bits = plan->literals_found[word];
        if (bits) {
            plan->literals_found[word] = bits & (bits - unmark);
            return &plan->rules[plan->literal_rules[word * 64 + (size_t)__builtin_ctzll(bits)]];
        }
    }
    return NULL;
}

/* Finds the next line with some literal, and marks the rules whose literals it has. */
static inline const char *mark_next_line(const Plan *plan, const char *at, const char *end) {
    for (size_t word = 0; word <= plan->literal_count / 64; word++)
        plan->literals_found[word] = 0;
    return literals_find(plan->literals, at, end, plan->literals_found);
}

static inline void read_marked_line(Worker *worker, const char *end) {
    Frame *frame = &worker->reading.frame;
    frame->rest = frame->next = line_read(worker->reading.frame_start, end, &frame->head);
}

static inline void scan_marked_line(Worker *worker, const char *end, ArenaMark mark) {
    read_marked_line(worker, end);
    Rule *rule;
    do
        rule = first_marked_rule(worker->plan, true);
    while (rule && !apply(worker, rule));
    end_frame(worker, mark);
}

/* Whether the line gives the pattern's every field. */
static bool fills(const Worker *worker, const Rule *rule, const char *start, const char *end) {
    Splitter *splitter = rule->match->splitter;
    Value line;
    line_read(start, end, &line);
    bool full =
        splitter->split(splitter, line.text, line.length, &worker->reading.script->scratch) == SPLIT_MATCH;
    for (size_t i = 0; full && i < splitter->count; i++)
        full = splitter->fields[i].type != VALUE_NULL;
    return full;
}

/* Lists the marked lines, from the one at run[0], for as long as the rule is sure to take them. */
static size_t list_run(const Worker *worker, const Rule *rule, const char **run, const char *end) {
    size_t count = 0;
    while (rule->literal_suffices || fills(worker, rule, run[count], end)) {
        Value line;
        const char *next = line_read(run[count++], end, &line),
                   *found = mark_next_line(worker->plan, next, end);
        if (count == LONGEST_RUN || first_marked_rule(worker->plan, false) != rule)
            break;
        run[count] = line_start(next, found);
    }
    return count;
}

/* Of a run of a `latest` rule's lines, scans the last that gives every field, which makes those before it
 * needless. Returns the start of the run's last line; any others are left to the caller. */
static const char *scan_run(Worker *worker, Rule *rule, const char *start, const char *end, ArenaMark mark) {
    const char *run[LONGEST_RUN] = {start};
    size_t count = list_run(worker, rule, run, end), taken = count;
    while (taken && !fills(worker, rule, run[taken - 1], end))
        taken--;
    if (taken) {
        rule->lines += taken - 1;
        worker->reading.tally.used += taken - 1;
        begin_frame(worker, run[taken - 1]);
        read_marked_line(worker, end);
        preset_split(&worker->plan->frames, rule->match, true, rule->match->splitter->fields);
        apply(worker, rule);
        end_frame(worker, mark);
    }
    return run[count ? count - 1 : 0];
}

static void scan_wanted_lines(Worker *worker, const char *end, ArenaMark mark) {
    const Frame *frame = &worker->reading.frame;
    for (const char *found, *run_end = NULL;
         (found = mark_next_line(worker->plan, frame->next, end)) < end;) {
        const char *start = line_start(frame->next, found);
        Rule *rule = first_marked_rule(worker->plan, false);
        if (rule->latest && (!run_end || start > run_end)) {
            run_end = scan_run(worker, rule, start, end, mark);
        } else {
            begin_frame(worker, start);
            scan_marked_line(worker, end, mark);
        }
    }
}

static void scan_digest(Worker *worker, const char *end, ArenaMark mark) {
    Reading *reading = &worker->reading;
    for (const Origin *origin = (const Origin *)reading->chunk.origins.bytes; reading->frame.next < end;
         origin++) {
        begin_frame(worker, reading->counted_to = reading->frame.next);
        reading->counted_line = origin->line;
        reading->order.offset = origin->offset;
        mark_next_line(worker->plan, reading->frame.next, end);
        scan_marked_line(worker, end, mark);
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
    if (chunk->is_digest)
        scan_digest(worker, end, mark);
    else if (worker->plan->literals)
        scan_wanted_lines(worker, end, mark);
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
