#include "scan/pairs.h"

#include "scan/backslash.h"
#include "scan/fields.h"
#include "scan/keys.h"

typedef struct {
    ArenaSplitter base;
    PairStyle style;
    char separator_twin, assign_twin; /* a tab for a space, else the same byte */
    bool is_padding[256];             /* the blanks that do not end a value */
    KeyTable keys;
} PairSplitter;

typedef struct {
    const char *start, *end;
    const char *closing_quote; /* or NULL */
} RawValue;

KERNEL const char *skip_blanks(const PairSplitter *self, const char *at, const char *end) {
    while (self->is_padding[(uint8_t)*at] && at < end)
        at++;
    return at;
}

/* The end of [start, at) without its trailing blanks, or the CR of a line's end. */
KERNEL const char *trim(const PairSplitter *self, const char *start, const char *at, bool ends_piece) {
    if (ends_piece && self->style.separator == '\n' && at > start && at[-1] == '\r')
        at--;
    while (at > start && is_blank(at[-1]))
        at--;
    return at;
}

KERNEL const char *find_key_end(const PairSplitter *self, const char *at, const char *end, const bool wide) {
    for (; at < end; at += VECTOR_SIZE) {
        uint32_t mask =
            vector_equal(at, self->style.assign, wide) | vector_equal(at, self->assign_twin, wide) |
            vector_equal(at, self->style.separator, wide) | vector_equal(at, self->separator_twin, wide);
        if (mask) {
            at += __builtin_ctz(mask);
            break;
        }
    }
    return at < end ? at : end;
}

/* `end` if there is none. */
KERNEL const char *find_closing_quote(const PairSplitter *self, const char *opening, const char *end,
                                      const bool wide) {
    char escape = self->style.quotes == QUOTES_JSON ? '\\' : *opening;
    const char *at = vector_find2(opening + 1, end, *opening, escape, wide);
    while (at < end && *at != *opening)
        at = vector_find2(at + 2, end, *opening, escape, wide);
    return at;
}

/* False if a quote is not closed. */
KERNEL bool find_value(const PairSplitter *self, const char *at, const char *end, RawValue *raw,
                       const bool wide) {
    const PairStyle *style = &self->style;
    at = skip_blanks(self, at, end);
    while (style->assign == ' ' && style->separator == ' ' && at < end && is_blank(*at))
        at++;
    *raw = (RawValue){.start = at};
    if (style->quotes != QUOTES_NONE && at < end &&
        (*at == '"' || (*at == '\'' && style->quotes == QUOTES_PLAIN))) {
        raw->closing_quote = at = find_closing_quote(self, at, end, wide);
        if (at++ == end)
            return false;
    }
    raw->end = vector_find2(at, end, style->separator, self->separator_twin, wide);
    return true;
}

/* A value that goes on after its closing quote is not a quoted string, so it stays as written. */
KERNEL Value decode(const PairSplitter *self, const RawValue *raw, Arena *scratch, const bool wide) {
    const char *start = raw->start, *end = trim(self, start, raw->end, true);
    if (raw->closing_quote && raw->closing_quote + 1 == end) {
        start++, end--;
        if (self->style.quotes == QUOTES_JSON && vector_find(start, end, '\\', wide) < end)
            return backslash_undo(BACKSLASH_JSON, start, end, scratch);
    }
    return value_text(start, (size_t)(end - start));
}

/* Sets the wanted fields, or with `visit` calls it for every pair. */
KERNEL SplitResult read_pairs(Splitter *splitter, const char *text, size_t length, Arena *scratch,
                              EntryVisitor visit, void *context, const bool wide) {
    const PairSplitter *self = (const PairSplitter *)splitter;
    const char *end = text + length;
    bool any_assigned = false;
    for (const char *at = text; at < end; at++) {
        const char *key = skip_blanks(self, at, end);
        at = find_key_end(self, key, end, wide);
        bool assigned = at < end && (*at == self->style.assign || *at == self->assign_twin) &&
                        (at > key || (*at != self->style.separator && *at != self->separator_twin));
        size_t key_length = (size_t)(trim(self, key, at, !assigned) - key);
        RawValue raw = {at, at, NULL};
        if (assigned && !find_value(self, at + 1, end, &raw, wide))
            return split_refuse(splitter, "the value has no closing quote", (size_t)(raw.start - text));
        if (!assigned && (!self->style.lone_keys || !key_length))
            continue;
        any_assigned |= assigned;
        at = raw.end;
        if (visit) {
            Value name = value_text(key, key_length), value = decode(self, &raw, scratch, wide);
            if (!visit(context, &name, &value))
                return SPLIT_MATCH;
        } else {
            const FieldList *fields = keys_find(&self->keys, NULL, key, key_length);
            if (fields)
                fields_set(splitter, fields, decode(self, &raw, scratch, wide));
        }
    }
    return any_assigned ? SPLIT_MATCH : split_refuse(splitter, "the text has no key with a value", 0);
}

static SplitResult entries_portable(Splitter *splitter, const char *text, size_t length, Arena *scratch,
                                    EntryVisitor visit, void *context) {
    return read_pairs(splitter, text, length, scratch, visit, context, false);
}

WIDE static SplitResult entries_wide(Splitter *splitter, const char *text, size_t length, Arena *scratch,
                                     EntryVisitor visit, void *context) {
    return read_pairs(splitter, text, length, scratch, visit, context, true);
}

static SplitResult split(Splitter *splitter, const char *text, size_t length, Arena *scratch) {
    fields_clear(splitter);
    return splitter->entries(splitter, text, length, scratch, NULL, NULL);
}

static void add_key(PairSplitter *self, const char *spelling, size_t field) {
    size_t length = strlen(spelling);
    const char *key = arena_copy(&self->base.memory, spelling, length);
    if (key) {
        void **fields = keys_place(&self->keys, NULL, key, length);
        *fields = fields_prepend(&self->base.memory, field, *fields);
    }
}

Splitter *pairs_splitter(const PairStyle *style, const char *const *keys, size_t count, bool wide) {
    PairSplitter *self = arena_splitter_new(sizeof *self, count);
    if (!self)
        return NULL;
    self->base.splitter.split = split;
    self->base.splitter.entries = wide ? entries_wide : entries_portable;
    self->style = *style;
    self->separator_twin = style->separator == ' ' ? '\t' : style->separator;
    self->assign_twin = style->assign == ' ' && style->separator != '\t' ? '\t' : style->assign;
    self->is_padding['\0'] = style->separator == '\n'; /* as rotation leaves before a line */
    self->is_padding[' '] = style->separator != ' ';
    self->is_padding['\t'] = !is_blank(style->separator);
    if (keys_init(&self->keys, count, style->fold_case, &self->base.memory))
        for (size_t i = 0; i < count; i++)
            add_key(self, keys[i], i);
    return arena_splitter_finish(&self->base);
}
