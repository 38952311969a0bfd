#include "scan/fields.h"

void *take_zeros(Arena *memory, size_t count, size_t size) {
    void *bytes = arena_take(memory, count * size);
    return bytes ? memset(bytes, 0, count * size) : NULL;
}

static void destroy(Splitter *splitter) {
    Arena memory = ((ArenaSplitter *)splitter)->memory;
    arena_free(&memory);
}

void *arena_splitter_new(size_t size, size_t count) {
    Arena memory = {};
    ArenaSplitter *self = take_zeros(&memory, 1, size);
    if (!self)
        return NULL;
    self->splitter = (Splitter){.destroy = destroy, .count = count};
    self->splitter.fields = take_zeros(&memory, count, sizeof(Value));
    self->splitter.seen = take_zeros(&memory, count, sizeof(bool));
    self->memory = memory;
    return arena_splitter_finish(self);
}

Splitter *arena_splitter_finish(ArenaSplitter *self) {
    if (!self->memory.failed)
        return &self->splitter;
    destroy(&self->splitter);
    return NULL;
}

FieldList *fields_prepend(Arena *memory, size_t field, FieldList *next) {
    FieldList *list = arena_take(memory, sizeof *list);
    if (list)
        *list = (FieldList){field, next};
    return list;
}
