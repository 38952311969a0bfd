/* What the splitters of JSON, pairs and columns share: their memory, their fields and their complaints. */
#ifndef MOONSIFT_FIELDS_H
#define MOONSIFT_FIELDS_H

#include "scan/splitter.h"

#include <string.h>

typedef struct {
    Splitter splitter;
    Arena memory; /* holds the splitter and all that it owns */
} ArenaSplitter;

/* A zeroed struct of `size` bytes that starts with an ArenaSplitter, with its fields and its `destroy`.
 * NULL without memory. */
void *arena_splitter_new(size_t size, size_t count);

/* The splitter; or NULL, having destroyed it, if an allocation in its memory has failed. */
Splitter *arena_splitter_finish(ArenaSplitter *self);

void *take_zeros(Arena *memory, size_t count, size_t size);

/* A list of the fields that get one value, since a field may be asked for twice. */
typedef struct FieldList {
    size_t field;
    struct FieldList *next;
} FieldList;

FieldList *fields_prepend(Arena *memory, size_t field, FieldList *next);

static inline void fields_set(Splitter *splitter, const FieldList *list, Value value) {
    for (; list; list = list->next) {
        splitter->fields[list->field] = value;
        splitter->seen[list->field] = true;
    }
}

static inline void fields_clear(Splitter *splitter) {
    memset(splitter->fields, 0, splitter->count * sizeof(Value));
}

static inline SplitResult split_refuse(Splitter *splitter, const char *problem, size_t stopped_at) {
    splitter->problem = problem;
    splitter->stopped_at = stopped_at;
    return SPLIT_NO_MATCH;
}

#endif
