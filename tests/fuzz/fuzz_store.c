/* Saved stores: whole files, and any other bytes as the packed rows inside one. */
#include "store/packing.h"
#include "whole_run.h"

#include <unistd.h>

static void open_store(const uint8_t *data, size_t size) {
    char path[] = "/tmp/moonsift-fuzz-XXXXXX";
    int file = mkstemp(path);
    require(write(file, data, size) == (ssize_t)size && close(file) == 0);
    moonsift *sift = shared_instance();
    checked(sift, moonsift_add_input(sift, path));
    render_report(sift, moonsift_run(sift, NULL), size);
    unlink(path);
}

static void read_every_value(Table *table) {
    TableCursor cursor = {};
    Buffer out = {};
    Arena arena = {};
    bool estimated = false;
    for (Row *row; (row = table_next(table, &cursor));) {
        for (size_t i = 0; i < table->shape.accumulator_count; i++) {
            Value value =
                accumulator_read(table->shape.kinds[i], row_state(table, row, i), 500000, &arena, &estimated);
            encode_json(&out, &value);
        }
    }
    rows_pack(table, &(TableCursor){}, SIZE_MAX, &out);
    buffer_free(&out);
    arena_free(&arena);
}

static void unpack_rows(const uint8_t *data, size_t size) {
    static const size_t sources[] = {0, 1};
    TableShape shape = {.key_count = data[0] % 3, .keeps = data[0] & 64, .keep_sort = -1};
    shape.accumulator_count = shape.keeps ? 0 : 2;
    shape.kinds[0] = (AccumulatorKind)((data[1] & 15) % (ACCUMULATE_RANGES + 1));
    shape.kinds[1] = (AccumulatorKind)((data[1] >> 4) % (ACCUMULATE_RANGES + 1));
    Table *table = table_new(&shape, 1), *paths = table_new(&(TableShape){.key_count = 1}, 1);
    Unpacking unpacking = {
        .saved = shape, .key_sources = sources, .targets = {0, data[0] & 128 ? -1 : 1}, .paths = paths};
    char *bytes = padded(data + 2, size - 2, 0);
    for (int twice = 0; twice < 2; twice++)
        require(rows_unpack(table, &unpacking, &(ByteReader){bytes, bytes + size - 2, false}));
    read_every_value(table);
    table_free(table);
    table_free(paths);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 16 && memcmp(data, "SQLite format 3", 16) == 0)
        open_store(data, size);
    else if (size > 2)
        unpack_rows(data, size);
    return 0;
}
