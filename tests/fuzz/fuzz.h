/* What the fuzz targets share. */
#ifndef MOONSIFT_FUZZ_H
#define MOONSIFT_FUZZ_H

#include "scan/splitter.h"
#include "scan/vector.h"
#include "value/buffer.h"
#include "value/encode.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds) {
    if (!holds)
        abort();
}

/* An exact copy, so that reading past the padding is caught. No result may depend on the filler. */
static inline char *padded(const uint8_t *data, size_t size, char filler) {
    char *text = malloc(size + TEXT_PADDING);
    memset(mempcpy(text, data, size), filler, TEXT_PADDING);
    return text;
}

static inline bool describe_entry(void *out, const Value *key, const Value *value) {
    encode_json_bytes(out, key);
    encode_json_bytes(out, value);
    return true;
}

static inline Buffer describe_split(Splitter *splitter, const uint8_t *data, size_t size, char filler) {
    Buffer out = {};
    Arena scratch = {};
    char *text = padded(data, size, filler);
    bool matched = splitter->split(splitter, text, size, &scratch) == SPLIT_MATCH;
    buffer_add_byte(&out, (char)matched);
    for (size_t i = 0; matched && i < splitter->count; i++)
        encode_json_bytes(&out, &splitter->fields[i]);
    if (splitter->entries && matched)
        splitter->entries(splitter, text, size, &scratch, describe_entry, &out);
    splitter->destroy(splitter);
    arena_free(&scratch);
    free(text);
    return out;
}

/* Frees both. */
static inline void require_same(Buffer a, Buffer b) {
    require(a.length == b.length && (!a.length || memcmp(a.bytes, b.bytes, a.length) == 0));
    buffer_free(&a);
    buffer_free(&b);
}

/* The vector and portable forms of one splitter must agree. Destroys both. */
static inline void compare_splitters(Splitter *wide, Splitter *portable, const uint8_t *data, size_t size,
                                     char filler) {
    require_same(describe_split(wide, data, size, filler), describe_split(portable, data, size, '\0'));
}

#endif
