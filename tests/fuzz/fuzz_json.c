#include "fuzz.h"
#include "scan/json.h"

static bool accept(void *, JsonEvent, const Value *) {
    return true;
}

static bool is_valid(const void *bytes, size_t size) {
    Arena scratch = {};
    size_t stopped_at;
    char *text = padded(bytes, size, '"');
    bool valid = !json_walk(text, size, &scratch, accept, NULL, &stopped_at);
    require(valid || stopped_at <= size);
    arena_free(&scratch);
    free(text);
    return valid;
}

static Buffer describe_fields(const Value *fields, size_t count) {
    Buffer out = {};
    for (size_t i = 0; i < count; i++)
        encode_json_bytes(&out, &fields[i]);
    return out;
}

enum { MOST_PATHS = 8 };

/* A line that fits the skeleton learnt from earlier ones must be read as the grammar reads it. */
static void check_line(Splitter *learner, Splitter *plain, const uint8_t *data, size_t size) {
    Arena scratch = {};
    char *text = padded(data, size, '"');
    Value line = value_text(text, size), row[MOST_PATHS];
    if (learner->split_many(learner, &line, 1, row)) {
        require(plain->split(plain, text, size, &scratch) == SPLIT_MATCH);
        require_same(describe_fields(row, plain->count), describe_fields(plain->fields, plain->count));
    } else {
        learner->split(learner, text, size, &scratch);
    }
    arena_free(&scratch);
    free(text);
}

/* Twice over, so that each line also meets the skeleton of a later one. */
static void check_lines(Splitter *learner, Splitter *plain, const uint8_t *data, size_t size) {
    for (int pass = 0; pass < 2; pass++) {
        for (size_t at = 0, length; at < size; at += length + 1) {
            const uint8_t *newline = memchr(data + at, '\n', size - at);
            length = newline ? (size_t)(newline - data) - at : size - at;
            check_line(learner, plain, data + at, length);
        }
    }
    learner->destroy(learner);
    plain->destroy(plain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const paths[] = {"a", "a.b", "a.1", "time", "http.status", "1", ""};
    size_t count = sizeof paths / sizeof *paths - size % 2;
    compare_splitters(json_splitter(paths, count, size % 3, vector_available()),
                      json_splitter(paths, count, size % 3, false), data, size, '}');
    check_lines(json_splitter(paths, count, false, size % 3 && vector_available()),
                json_splitter(paths, count, false, false), data, size);
    /* Whatever we write as JSON must be JSON. */
    char *text = padded(data, size, '\\');
    Value value = is_valid(data, size) ? value_json(text, size) : value_text(text, size);
    Buffer out = {};
    encode_json(&out, &value);
    require(is_valid(out.bytes, out.length) && !memchr(out.bytes, '\n', out.length));
    buffer_free(&out);
    free(text);
    return 0;
}
