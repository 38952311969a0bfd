/* Seeded random texts with hostile padding, and splitter results as strings. */
#ifndef MOONSIFT_SCAN_SUPPORT_H
#define MOONSIFT_SCAN_SUPPORT_H

#include "scan/splitter.h"
#include "scan/vector.h"
#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    char text[8192];
    size_t length;
} Note;

static inline void note(Note *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    out->length +=
        (size_t)vsnprintf(out->text + out->length, sizeof out->text - out->length, format, arguments);
    va_end(arguments);
    assert_true(out->length < sizeof out->text);
}

static inline void note_value(Note *out, const Value *value) {
    switch (value->type) {
    case VALUE_NULL: note(out, "null "); break;
    case VALUE_BOOL: note(out, value->integer ? "true " : "false "); break;
    case VALUE_INT: note(out, "%lld ", (long long)value->integer); break;
    case VALUE_FLOAT: note(out, "%gf ", value->real); break;
    case VALUE_TEXT: note(out, "<%.*s> ", (int)value->length, value->text); break;
    case VALUE_JSON: note(out, "`%.*s` ", (int)value->length, value->text); break;
    }
}

static inline bool note_entry(void *out, const Value *key, const Value *value) {
    note_value(out, key);
    note_value(out, value);
    return true;
}

/* A copy to free, followed by exactly TEXT_PADDING bytes that look like more of it. */
static inline char *padded(const char *text) {
    size_t length = strlen(text);
    char *copy = malloc(length + TEXT_PADDING);
    memcpy(copy, text, length);
    for (size_t i = 0; i < TEXT_PADDING; i++)
        copy[length + i] = length ? text[random_below(length)] : '"';
    return copy;
}

/* The fields, or all entries, each followed by a space; or "OFFSET: problem". */
static inline Note outcome(Splitter *splitter, const char *text, bool entries) {
    Note out = {};
    Arena scratch = {};
    char *copy = padded(text);
    SplitResult result = entries ? splitter->entries(splitter, copy, strlen(text), &scratch, note_entry, &out)
                                 : splitter->split(splitter, copy, strlen(text), &scratch);
    if (result != SPLIT_MATCH) {
        out.length = 0;
        note(&out, "%zu: %s", splitter->stopped_at, splitter->problem);
    }
    for (size_t i = 0; result == SPLIT_MATCH && !entries && i < splitter->count; i++)
        note_value(&out, &splitter->fields[i]);
    free(copy);
    arena_free(&scratch);
    return out;
}

/* Checks the portable splitter and the wide one, and destroys them. */
static inline void expect_both(Splitter *portable, Splitter *wide, const char *text, bool entries,
                               const char *expected) {
    Splitter *splitters[] = {portable, wide};
    for (size_t i = 0; i < COUNT(splitters); i++) {
        Note got = outcome(splitters[i], text, entries);
        if (strcmp(got.text, expected))
            fail_msg("path %zu on [%s] gave [%s], not [%s]", i, text, got.text, expected);
        splitters[i]->destroy(splitters[i]);
    }
}

#endif
