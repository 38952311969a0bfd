#include "fuzz.h"
#include "scan/json.h"

static bool accept(void *context, JsonEvent event, const Value *value) {
    (void)context, (void)event, (void)value;
    return true;
}

static bool is_valid(const void *bytes, size_t size) {
    Arena scratch = {0};
    size_t stopped_at;
    char *text = padded(bytes, size, '"');
    bool valid = !json_walk(text, size, &scratch, accept, NULL, &stopped_at);
    require(valid || stopped_at <= size);
    arena_free(&scratch);
    free(text);
    return valid;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const paths[] = {"a", "a.b", "a.1", "time", "http.status", "1", ""};
    size_t count = sizeof paths / sizeof *paths - size % 2;
    compare_splitters(json_splitter(paths, count, size % 3, vector_available()),
                      json_splitter(paths, count, size % 3, false), data, size, '}');
    /* Whatever we write as JSON must be JSON. */
    char *text = padded(data, size, '\\');
    Value value = is_valid(data, size) ? value_json(text, size) : value_text(text, size);
    Buffer out = {0};
    encode_json(&out, &value);
    require(is_valid(out.bytes, out.length) && !memchr(out.bytes, '\n', out.length));
    buffer_free(&out);
    free(text);
    return 0;
}
