#include "sketch_support.h"

#include "store/packing.h"

#include <stdlib.h>

enum { KINDS = ACCUMULATE_QUANTILES + 1, RECORDS = 60, MUTATIONS = 20000 };

static TableShape every_kind(void) {
    TableShape shape = {.key_count = 1, .accumulator_count = KINDS};
    for (int kind = 0; kind < KINDS; kind++)
        shape.kinds[kind] = (AccumulatorKind)kind;
    return shape;
}

static Buffer packed(const Table *table) {
    Buffer bytes = {};
    rows_pack(table, &(TableCursor){}, SIZE_MAX, &bytes);
    return bytes;
}

static Table *filled(void) {
    TableShape shape = every_kind();
    Table *table = table_new(&shape, 1);
    static const char text[TEXT_PADDING + 3] = "a\0b";
    Value keys[] = {value_null(), value_bool(true), value_int(-5), value_float(0.5), value_text(text, 3)};
    for (int i = 0; i < RECORDS; i++) {
        Row *row = table_row(table, &keys[i % 5]);
        Value number = i % 3 ? value_int(i % 2 ? INT64_MAX : INT64_MIN + i) : value_float(i / 7.0);
        Order order = {.time = i % 4, .path = i % 7 ? "one" : "two", .offset = (uint64_t)i << 50};
        for (size_t kind = 0; kind < KINDS; kind++)
            accumulator_add(shape.kinds[kind], row_state(table, row, kind), &number, &order, &table->bytes);
    }
    return table;
}

/* Whether the bytes were sound. */
static bool unpack_into(Table *table, Table *paths, const char *bytes, size_t length, bool skips) {
    Unpacking how = {.saved = every_kind(), .key_sources = (size_t[]){0}, .paths = paths};
    for (int kind = 0; kind < KINDS; kind++)
        how.targets[kind] = skips ? -1 : kind;
    ByteReader in = {.at = bytes, .end = bytes + length};
    assert_true(rows_unpack(table, &how, &in));
    return !in.failed;
}

static void values_survive(void **) {
    Table *table = filled(), *copy = table_new(&table->shape, 2);
    Table *paths = table_new(&(TableShape){.key_count = 1}, 3);
    Buffer bytes = packed(table);
    assert_true(unpack_into(copy, paths, bytes.bytes, bytes.length, false));
    assert_int_equal(copy->row_count, 5);
    TableCursor in_table = {}, in_copy = {};
    for (Row *row, *twin; (row = table_next(table, &in_table)) && (twin = table_next(copy, &in_copy));) {
        for (size_t kind = 0; kind < KINDS; kind++) {
            bool estimated = false;
            Value saved =
                accumulator_read(table->shape.kinds[kind], row_state(table, row, kind), 0, NULL, &estimated);
            Value loaded =
                accumulator_read(table->shape.kinds[kind], row_state(copy, twin, kind), 0, NULL, &estimated);
            assert_int_equal(value_compare(&saved, &loaded), 0);
        }
    }
    buffer_free(&bytes);
    table_free(table);
    table_free(copy);
    table_free(paths);
}

static void any_bytes_are_safe(void **) {
    Table *table = filled(), *paths = table_new(&(TableShape){.key_count = 1}, 3);
    Buffer sound = packed(table);
    unsigned seed = 1, refused = 0;
    for (int i = 0; i < MUTATIONS; i++) {
        size_t length = i % 4 ? sound.length : 1 + rand_r(&seed) % sound.length;
        char *bytes = memcpy(calloc(1, length + TEXT_PADDING), sound.bytes, length);
        for (int change = 0; change <= i % 3; change++)
            bytes[rand_r(&seed) % length] = (char)rand_r(&seed);
        table_clear(table);
        refused += !unpack_into(table, paths, bytes, length, i % 5 == 0);
        unpack_into(table, paths, bytes, length, false);
        Buffer again = packed(table);
        buffer_free(&again);
        free(bytes);
    }
    assert_in_range(refused, MUTATIONS / 10, MUTATIONS - 1);
    buffer_free(&sound);
    table_free(table);
    table_free(paths);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_survive),
                                       cmocka_unit_test(any_bytes_are_safe)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
