#include "scan/json_paths.h"

#include "value/number.h"

/* Any run of a path's parts may be a single key. */
static size_t count_steps(const char *const *paths, size_t count) {
    size_t steps = 0;
    for (size_t i = 0; i < count; i++) {
        size_t parts = 1;
        for (const char *at = paths[i]; *at; at++)
            parts += *at == '.';
        steps += parts * (parts + 1) / 2;
    }
    return steps;
}

/* The path spelt by the first `length` bytes of `text`, which is one part longer than `parent`. */
static JsonPath *add_part(JsonSplitter *self, JsonPath *parent, const char *text, size_t length) {
    JsonPath *path = keys_find(&self->steps, &self->root, text, length);
    if (path || !(path = arena_take(&self->base.memory, sizeof *path)))
        return path;
    *path = (JsonPath){.parent = parent, .sibling = parent->child, .length = length, .bit = parent->bit << 1};
    parent->child = path;
    for (const JsonPath *from = parent; from; from = from->parent) {
        size_t skipped = from->parent ? from->length + 1 : 0;
        *keys_place(&self->steps, from, text + skipped, length - skipped) = path;
    }
    return path;
}

static void add_path(JsonSplitter *self, const char *spelling, size_t field) {
    size_t length = strlen(spelling);
    const char *text = arena_copy(&self->base.memory, spelling, length);
    JsonPath *path = text ? &self->root : NULL;
    for (size_t i = 0; path && length && i <= length; i++)
        if (i == length || text[i] == '.')
            path = add_part(self, path, text, i);
    if (path)
        path->fields = fields_prepend(&self->base.memory, field, path->fields);
}

JsonSplitter *json_paths_new(const char *const *paths, size_t count, bool fold_case) {
    JsonSplitter *self = arena_splitter_new(sizeof *self, count);
    if (!self)
        return NULL;
    self->root.bit = 1;
    if (keys_init(&self->steps, count_steps(paths, count), fold_case, &self->base.memory))
        for (size_t i = 0; i < count; i++)
            add_path(self, paths[i], i);
    return (JsonSplitter *)arena_splitter_finish(&self->base);
}

JsonPath *json_paths_item(const JsonSplitter *self, const JsonPath *from, size_t index) {
    char key[NUMBER_TEXT_SIZE] = {};
    Value number = value_int((int64_t)index);
    return keys_find(&self->steps, from, key, number_write(&number, key));
}

void json_paths_forget(JsonSplitter *self, const JsonPath *repeated, const JsonPath *within) {
    for (const JsonPath *path = within->child; path; path = path->sibling) {
        if ((path->route & (2 * repeated->bit - 1)) == repeated->route)
            for (const FieldList *list = path->fields; list; list = list->next)
                self->base.splitter.fields[list->field] = value_null();
        json_paths_forget(self, repeated, path);
    }
}
