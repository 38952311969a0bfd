/* The paths wanted from JSON, as steps from one to another by key. */
#ifndef MOONSIFT_JSON_PATHS_H
#define MOONSIFT_JSON_PATHS_H

#include "scan/json_skeleton.h"
#include "scan/keys.h"

/* A wanted path, or the part of one before a dot. */
typedef struct JsonPath {
    struct JsonPath *parent;
    struct JsonPath *child, *sibling;
    size_t length;
    FieldList *fields;
    uint64_t bit;   /* stands for its number of parts */
    uint64_t route; /* the bits of the paths stepped through on the last way here: {"a.b":1} skips `a` */
    uint64_t text;  /* the number of the last text that had it */
} JsonPath;

typedef struct {
    ArenaSplitter base;
    KeyTable steps; /* scoped by the path that they start from */
    JsonPath root;
    uint64_t text;
    Skeleton skeleton;
} JsonSplitter;

/* Lacks only its functions that split. NULL without memory. */
JsonSplitter *json_paths_new(const char *const *paths, size_t count, bool fold_case);

/* The path of item `index` in the list at `from`, or NULL. */
JsonPath *json_paths_item(const JsonSplitter *self, const JsonPath *from, size_t index);

/* A key has come again, so the fields found within its earlier value are null again. */
void json_paths_forget(JsonSplitter *self, const JsonPath *repeated, const JsonPath *within);

#endif
