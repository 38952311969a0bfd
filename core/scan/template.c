#include "scan/template.h"

#include "scan/vector.h"

#include <stdlib.h>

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
        const bool *members = step->declared->members;
        while (at < end && members[(uint8_t)*at])
            at++;
        if (at == start && step->kind == STEP_RUN)
            return NULL;
    }
    *field_end = at;
    return match_literal(step, at, end);
}

KERNEL SplitResult split(Splitter *splitter, const char *text, size_t length, const bool wide) {
    const Step *step = ((Template *)splitter)->steps;
    const char *at = text, *end = text + length;
    for (Value *field = splitter->fields, *last = field + splitter->count; field < last; field++, step++) {
        const char *field_end = at;
        const char *next = take_step(step, at, end, &field_end, wide);
        if (!next) {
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

static SplitResult split_portable(Splitter *splitter, const char *text, size_t length, Arena *scratch) {
    (void)scratch;
    return split(splitter, text, length, false);
}

WIDE static SplitResult split_wide(Splitter *splitter, const char *text, size_t length, Arena *scratch) {
    (void)scratch;
    return split(splitter, text, length, true);
}

static void destroy(Splitter *splitter) {
    arena_free(&((Template *)splitter)->memory);
    free(splitter);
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
    return step;
}

Splitter *template_splitter(const TemplateStep *steps, size_t count, bool wide) {
    Template *template = calloc(1, sizeof *template);
    if (!template)
        return NULL;
    Arena *memory = &template->memory;
    template->splitter = (Splitter){.split = wide ? split_wide : split_portable,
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
