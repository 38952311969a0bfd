/* Scanning in which a pattern is tried only on the lines that hold its literal. */
#include "engine/scanning.h"

enum { LONGEST_RUN = 64 };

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
static inline const char *mark_next_line(const Plan *plan, const char *at) {
    for (size_t word = 0; word <= plan->literal_count / 64; word++)
        plan->literals_found[word] = 0;
    return literals_find(plan->search, at, plan->literals_found);
}

static inline void read_line(Worker *worker, const char *end) {
    Frame *frame = &worker->reading.frame;
    frame->rest = frame->next = line_read(worker->reading.frame_start, end, &frame->head);
}

/* Tries the rules that have no literal and, on a marked line, the marked ones, all in their order. */
static inline void apply_in_order(Worker *worker, bool is_marked) {
    const Plan *plan = worker->plan;
    const size_t *index = plan->unfiltered_rules, *last = index + plan->unfiltered_count;
    Rule *marked = is_marked ? first_marked_rule(plan, true) : NULL;
    while (marked || index < last) {
        bool takes_marked = marked && (index == last || marked < &plan->rules[*index]);
        if (apply_rule(worker, takes_marked ? marked : &plan->rules[*index++]))
            return;
        marked = takes_marked ? first_marked_rule(plan, true) : marked;
    }
}

static inline void scan_marked_line(Worker *worker, const char *end, ArenaMark mark) {
    read_line(worker, end);
    apply_in_order(worker, true);
    end_frame(worker, mark);
}

/* Whether the line gives the pattern's every field. */
static bool fills(const Worker *worker, const Rule *rule, const char *within, const char *end) {
    Splitter *splitter = rule->match->splitter;
    Value line;
    line_read(line_start(worker->reading.frame.next, within), end, &line);
    bool full =
        splitter->split(splitter, line.text, line.length, &worker->reading.script->scratch) == SPLIT_MATCH;
    for (size_t i = 0; full && i < splitter->count; i++)
        full = splitter->fields[i].type != VALUE_NULL;
    return full;
}

/* Lists a byte of each marked line, from the one at run[0], for as long as the rule is sure to take them. */
static size_t list_run(const Worker *worker, const Rule *rule, const char **run, const char *end) {
    size_t count = 0;
    while (rule->literal_suffices || fills(worker, rule, run[count], end)) {
        const char *found = mark_next_line(worker->plan, worker->plan->search->line_end);
        if (++count == LONGEST_RUN || first_marked_rule(worker->plan, false) != rule)
            break;
        run[count] = found;
    }
    return count;
}

/* Of a run of a `latest` rule's lines, scans the last that gives every field, which makes those before it
 * needless. Returns a byte of the run's last line; any others are left to the caller. */
static const char *scan_run(Worker *worker, Rule *rule, const char *start, const char *end, ArenaMark mark) {
    const char *run[LONGEST_RUN] = {start};
    size_t count = list_run(worker, rule, run, end), taken = count;
    while (taken && !fills(worker, rule, run[taken - 1], end))
        taken--;
    if (taken) {
        rule->lines += taken - 1;
        worker->reading.tally.used += taken - 1;
        begin_frame(worker, line_start(start, run[taken - 1]));
        read_line(worker, end);
        preset_split(&worker->plan->frames, rule->match, true, rule->match->splitter->fields);
        apply_rule(worker, rule);
        end_frame(worker, mark);
    }
    return run[count ? count - 1 : 0];
}

static void scan_wanted_lines(Worker *worker, const char *end, ArenaMark mark) {
    const Frame *frame = &worker->reading.frame;
    for (const char *found, *run_end = NULL; (found = mark_next_line(worker->plan, frame->next)) < end;) {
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
        mark_next_line(worker->plan, reading->frame.next);
        scan_marked_line(worker, end, mark);
    }
}

static void scan_all_lines(Worker *worker, const char *end, ArenaMark mark) {
    const Frame *frame = &worker->reading.frame;
    while (frame->next < end) {
        const char *found = mark_next_line(worker->plan, frame->next);
        while (frame->next <= found && frame->next < end) {
            begin_frame(worker, frame->next);
            read_line(worker, end);
            apply_in_order(worker, found < frame->next);
            end_frame(worker, mark);
        }
    }
}

void scan_by_literals(Worker *worker, const char *end, ArenaMark mark) {
    literals_begin(worker->plan->search, worker->plan->literals, worker->reading.chunk.text, end);
    if (worker->reading.chunk.is_digest)
        scan_digest(worker, end, mark);
    else if (worker->plan->unfiltered_count)
        scan_all_lines(worker, end, mark);
    else
        scan_wanted_lines(worker, end, mark);
}
