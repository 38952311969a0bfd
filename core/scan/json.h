/* The JSON reader. It validates all of RFC 8259, except that strings may hold bytes which are not UTF-8. */
#ifndef MOONSIFT_JSON_H
#define MOONSIFT_JSON_H

#include "scan/splitter.h"

enum { JSON_MAX_DEPTH = 200 };

/* Field i is the value at paths[i], and nothing else is converted. In `a.b`, the dot steps into a map (or a
 * list, from 1: `tags.1`) or is part of a key; the empty path is the whole value. Of repeated keys the last
 * wins. Lists and maps come as VALUE_JSON. `entries` visits the members of a map, or the items of a list with
 * integer keys from 1, and does not match any other value. NULL without memory. */
Splitter *json_splitter(const char *const *paths, size_t count, bool fold_case, bool wide);

typedef enum { JSON_SCALAR, JSON_KEY, JSON_OPEN_LIST, JSON_OPEN_MAP, JSON_CLOSE } JsonEvent;

/* `value` is set for a scalar and a key. Returns false to stop. It may longjmp: the walk owns no memory. */
typedef bool (*JsonVisitor)(void *context, JsonEvent event, const Value *value);

/* Visits one whole document in order. Returns NULL, or what is wrong at *stopped_at. The text is padded. */
const char *json_walk(const char *text, size_t length, Arena *scratch, JsonVisitor visit, void *context,
                      size_t *stopped_at);

#endif
