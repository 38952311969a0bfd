/* A splitter takes a text apart into fields. Templates, regexes, JSON, pairs and delimited columns are all
 * one. */
#ifndef MOONSIFT_SPLITTER_H
#define MOONSIFT_SPLITTER_H

#include "value/arena.h"

typedef enum {
    SPLIT_MATCH,
    SPLIT_NO_MATCH,
    SPLIT_GAVE_UP, /* a limit was reached, so it is unknown whether the text matches */
} SplitResult;

/* Returns false to stop. */
typedef bool (*EntryVisitor)(void *context, const Value *key, const Value *value);

enum { SPLIT_BATCH = 32 };

typedef struct Splitter Splitter;

/* One thread uses a splitter at a time. Texts are padded (TEXT_PADDING) and shorter than 4 GiB. */
struct Splitter {
    /* On a match, sets every field: null if absent, else borrowed from the text or from `scratch`.
     * A failed allocation shows in scratch->failed. */
    SplitResult (*split)(Splitter *splitter, const char *text, size_t length, Arena *scratch);
    /* Only where it is quicker than `split` on each, and never gives up: splits up to SPLIT_BATCH texts into
     * a row of fields for each, and returns a bit for each that matched. */
    uint32_t (*split_many)(Splitter *splitter, const Value *texts, size_t count, Value *rows);
    /* Only where the text names its own fields: visits them all, in order, repeats included. */
    SplitResult (*entries)(Splitter *splitter, const char *text, size_t length, Arena *scratch,
                           EntryVisitor visit, void *context);
    void (*destroy)(Splitter *splitter);
    Value *fields; /* never moves */
    bool *seen;    /* only with `entries`: whether any text so far had the field, even as null */
    size_t count;
    bool many_miss_some; /* `split` may still match a text that `split_many` did not */
    const char *problem; /* why the last text did not match, or NULL if there is nothing to add */
    size_t stopped_at;   /* and how far into it matching got */
};

#endif
