#include "scan/template.h"

#include "scan/byte_class.h"
#include "scan/masks.h"

#include <stdlib.h>

enum { STEADY = 32 };

typedef struct {
    StepKind kind;
    bool takes_rest, escaped;
    bool spelt;       /* the literal could start inside the type's spelling, so that is read first */
    bool blank_first; /* the literal starts with a blank; `text` is what follows that */
    bool blank_last;
    const char *text;
    size_t length;
    uint64_t word, mask; /* the first eight bytes of `text` */
    const TemplateStep *declared;
    /* The whole literal as it is usually written, with one space for each run of blanks, if it fits a word.
     */
    bool quick, ends_blank;
    char anchor, escape;
    uint8_t lead, size; /* its bytes before the anchor, and in all */
    uint64_t usual, usual_mask;
    ByteClass members;
    size_t last_length, steady; /* how many times in a row the field had that length */
} Step;

typedef struct {
    Splitter splitter;
    Arena memory;
    Step *steps;
} Template;

static inline const char *skip_blanks(const char *at, const char *end) {
    while (at < end && is_blank(*at))
        at++;
    return at;
}

static inline const char *back_over_blanks(const char *floor, const char *at) {
    while (at > floor && is_blank(at[-1]))
        at--;
    return at;
}

/* Returns how far the text agrees, and sets *whole if that is all of it. */
static const char *match_loosely(const Step *step, const char *at, const char *end, bool *whole) {
    *whole = false;
    for (size_t i = 0; i < step->length; i++) {
        bool blank = step->text[i] == ' ';
        if (at == end || (blank ? !is_blank(*at) : *at != step->text[i]))
            return at;
        at = blank ? skip_blanks(at, end) : at + 1;
    }
    *whole = true;
    return at;
}

/* The end of the step's text if it stands at `at`, or NULL. */
static inline const char *match_text(const Step *step, const char *at, const char *end) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    if ((word & step->mask) == step->word && step->length <= (size_t)(end - at) &&
        (step->length <= sizeof word || memcmp(at, step->text, step->length) == 0))
        return step->blank_last ? skip_blanks(at + step->length, end) : at + step->length;
    bool whole;
    at = match_loosely(step, at, end, &whole);
    return whole ? at : NULL;
}

static inline const char *match_literal(const Step *step, const char *at, const char *end) {
    if (step->blank_first) {
        if (at == end || !is_blank(*at))
            return NULL;
        at = skip_blanks(at + 1, end);
    }
    return match_text(step, at, end);
}

KERNEL const char *find_blanks(const Step *step, const char *from, const char *end, const char **field_end,
                               const bool wide) {
    const char *at = from;
    if (step->escaped)
        while (at < end && !is_blank(*at))
            at += *at == '\\' ? 2 : 1;
    else
        at = vector_find2(at, end, ' ', '\t', wide);
    *field_end = at;
    return at < end ? skip_blanks(at + 1, end) : NULL;
}

/* Finds the first place from `from` on where the literal stands, and returns its end, or NULL. Looking for
 * its first byte that is not a blank gives far fewer false starts. */
KERNEL const char *find_literal(const Step *step, const char *from, const char *end, const char **field_end,
                                const bool wide) {
    if (step->length == 0)
        return find_blanks(step, from, end, field_end, wide);
    char anchor = step->text[0], other = step->escaped ? '\\' : anchor;
    for (const char *at = from; (at = vector_find2(at, end, anchor, other, wide)) < end; at++) {
        if (*at != anchor) {
            at++;
            continue;
        }
        if (step->blank_first && (at == from || !is_blank(at[-1])))
            continue;
        const char *after = match_text(step, at, end);
        if (after) {
            *field_end = step->blank_first ? back_over_blanks(from, at - 1) : at;
            return after;
        }
    }
    return NULL;
}

/* Takes the step's field and literal, and returns where the next step starts, or NULL. */
KERNEL const char *take_step(const Step *step, const char *at, const char *end, const char **field_end,
                             const bool wide) {
    const char *start = at;
    if (step->kind == STEP_UNTIL) {
        if (step->takes_rest) {
            *field_end = back_over_blanks(at, end);
            return end;
        }
        if (step->spelt)
            at += type_spelling(&step->declared->type, at, (size_t)(end - at));
        if (step->length || step->blank_first)
            return find_literal(step, at, end, field_end, wide);
    } else if (step->kind == STEP_END) {
        *field_end = at;
        return skip_blanks(at, end) == end ? end : NULL;
    } else if (step->kind != STEP_NOTHING) {
        at = class_skip(&step->members, at, end, wide);
        if (at == start && step->kind == STEP_RUN)
            return NULL;
    }
    *field_end = at;
    return match_literal(step, at, end);
}

/* Each step starts where the last one ended, so a line costs the sum of their latencies. Where a field has
 * had one length for a while, a branch lets the processor run ahead on that length while the search confirms
 * it. */
static inline size_t predicted(Step *step, size_t length, const bool predicts) {
    if (!predicts)
        return length;
    if (step->steady >= STEADY) {
        size_t difference = length ^ step->last_length;
        __asm__("" : "+r"(difference)); /* or the compiler would see that both results are the same */
        if (__builtin_expect(!difference, true))
            return step->last_length;
    }
    step->steady = (step->steady + 1) * (length == step->last_length);
    step->last_length = length;
    return length;
}

/* Takes a step in the usual case: the first candidate is the literal, written as in the template. Returns
 * NULL to leave anything else to take_step. */
KERNEL const char *take_step_quickly(Step *step, const char *at, const char *end, const char **field_end,
                                     const bool predicts, const bool wide) {
    const char *literal = at;
    if (step->kind == STEP_UNTIL) {
        uint64_t found;
        while (!(found = mask_either(literal, step->anchor, step->escape, wide)))
            if ((literal += MASK_BYTES) >= end)
                return NULL;
        literal += predicted(step, (size_t)__builtin_ctzll(found), predicts);
        if (step->lead && (literal - at < 2 || is_blank(literal[-2])))
            return NULL;
        literal -= step->lead;
    } else if (step->kind == STEP_END) {
        return at == end ? end : NULL;
    } else if (step->kind != STEP_NOTHING) {
        literal += predicted(step, (size_t)(class_skip(&step->members, at, end, wide) - at), predicts);
        if (literal == at)
            return NULL;
    }
    const char *next = literal + step->size;
    if (next > end || (load_word(literal) & step->usual_mask) != step->usual ||
        (step->ends_blank && is_blank(*next)))
        return NULL;
    *field_end = literal;
    return next;
}

KERNEL SplitResult split(Splitter *splitter, const char *text, size_t length, const bool wide) {
    Step *step = ((Template *)splitter)->steps;
    const char *at = text, *end = text + length;
    for (Value *field = splitter->fields, *last = field + splitter->count; field < last; field++, step++) {
        const char *field_end = at;
        const char *next = step->quick ? take_step_quickly(step, at, end, &field_end, true, wide) : NULL;
        if (__builtin_expect(!next, false) && !(next = take_step(step, at, end, &field_end, wide))) {
            bool whole;
            if (step->kind == STEP_NOTHING && !step->blank_first)
                at = match_loosely(step, at, end, &whole);
            splitter->stopped_at = (size_t)(at - text);
            return SPLIT_NO_MATCH;
        }
        *field = value_text(at, (size_t)(field_end - at));
        at = next;
    }
    return SPLIT_MATCH;
}

/* Takes one step on all the texts before the next, so that no search has to wait for the one before it. */
KERNEL uint32_t split_many(Splitter *splitter, const Value *texts, size_t count, Value *rows,
                           const bool wide) {
    const char *places[SPLIT_BATCH], *ends[SPLIT_BATCH];
    size_t width = splitter->count;
    for (size_t i = 0; i < count; i++) {
        places[i] = texts[i].text;
        ends[i] = texts[i].text + texts[i].length;
    }
    uint32_t matching = (uint32_t)(((uint64_t)1 << count) - 1);
    for (size_t column = 0; column < width; column++) {
        const Step *step = ((Template *)splitter)->steps + column;
        Step in_registers = *step;
        uint32_t unusual = step->quick ? 0 : matching;
        for (uint32_t left = matching & ~unusual; left; left &= left - 1) {
            size_t i = (size_t)__builtin_ctz(left);
            const char *at = places[i], *field_end = at;
            const char *next = take_step_quickly(&in_registers, at, ends[i], &field_end, false, wide);
            if (__builtin_expect(!next, false)) {
                unusual |= left & -left;
                continue;
            }
            rows[i * width + column] = value_text(at, (size_t)(field_end - at));
            places[i] = next;
        }
        for (; unusual; unusual &= unusual - 1) {
            size_t i = (size_t)__builtin_ctz(unusual);
            const char *at = places[i], *field_end = at;
            if (!(places[i] = take_step(step, at, ends[i], &field_end, wide)))
                matching &= ~(unusual & -unusual);
            rows[i * width + column] = value_text(at, (size_t)(field_end - at));
        }
    }
    return matching;
}

static uint32_t split_many_portable(Splitter *splitter, const Value *texts, size_t count, Value *rows) {
    return split_many(splitter, texts, count, rows, false);
}

WIDE static uint32_t split_many_wide(Splitter *splitter, const Value *texts, size_t count, Value *rows) {
    return split_many(splitter, texts, count, rows, true);
}

static SplitResult split_portable(Splitter *splitter, const char *text, size_t length, Arena *) {
    return split(splitter, text, length, false);
}

WIDE static SplitResult split_wide(Splitter *splitter, const char *text, size_t length, Arena *) {
    return split(splitter, text, length, true);
}

static void destroy(Splitter *splitter) {
    arena_free(&((Template *)splitter)->memory);
    free(splitter);
}

static void add_quick_way(Step *step, const char *literal, size_t length) {
    bool only_blank = step->blank_first && !step->length;
    bool plain_search = length && !step->spelt && !(only_blank && step->escaped);
    step->quick = step->kind != STEP_UNTIL || plain_search;
    step->lead = step->blank_first && !only_blank;
    step->size = (uint8_t)length;
    step->anchor = literal[step->lead];
    step->escape = (char)(only_blank ? '\t' : step->escaped ? '\\' : step->anchor);
    step->ends_blank = length && literal[length - 1] == ' ';
    for (size_t i = 0; i < length; i++) {
        step->usual |= (uint64_t)(uint8_t)literal[i] << 8 * i;
        step->usual_mask |= (uint64_t)0xff << 8 * i;
    }
}

static Step compile_step(const TemplateStep *declared, const char *literal, bool last) {
    size_t length = declared->literal.length;
    Step step = {.kind = declared->kind, .declared = declared};
    step.takes_rest = last && length == 0;
    step.escaped = declared->type.kind == TYPE_ESCAPED;
    step.spelt =
        declared->type.kind > TYPE_ESCAPED && (!length || type_may_hold(&declared->type, literal[0]));
    step.blank_first = literal[0] == ' ';
    step.text = literal + step.blank_first;
    step.length = length - step.blank_first;
    step.blank_last = step.length && step.text[step.length - 1] == ' ';
    size_t prefix = step.length < sizeof step.word ? step.length : sizeof step.word;
    memcpy(&step.word, step.text, prefix);
    memset(&step.mask, 0xff, prefix);
    step.members = class_of(declared->members);
    if (length <= sizeof step.usual)
        add_quick_way(&step, literal, length);
    return step;
}

Splitter *template_splitter(const TemplateStep *steps, size_t count, bool wide) {
    Template *template = calloc(1, sizeof *template);
    if (!template)
        return NULL;
    Arena *memory = &template->memory;
    template->splitter = (Splitter){.split = wide ? split_wide : split_portable,
                                    .split_many = wide ? split_many_wide : split_many_portable,
                                    .destroy = destroy,
                                    .fields = arena_take(memory, count * sizeof(Value)),
                                    .count = count};
    template->steps = arena_take(memory, count * sizeof(Step));
    const TemplateStep *declared = (void *)arena_copy(memory, (const char *)steps, count * sizeof *steps);
    for (size_t i = 0; i < count && !memory->failed; i++) {
        const char *literal = arena_copy(memory, steps[i].literal.text, steps[i].literal.length);
        if (literal)
            template->steps[i] = compile_step(&declared[i], literal, i + 1 == count);
    }
    if (memory->failed) {
        destroy(&template->splitter);
        return NULL;
    }
    return &template->splitter;
}
