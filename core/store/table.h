/* A table: rows of accumulators found by key, or whole records kept in the order of the input. */
#ifndef MOONSIFT_TABLE_H
#define MOONSIFT_TABLE_H

#include "store/accumulator.h"

enum { TABLE_MAX_ACCUMULATORS = 128, TABLE_BATCH = 32 };

typedef struct {
    size_t key_count;
    size_t accumulator_count;
    AccumulatorKind kinds[TABLE_MAX_ACCUMULATORS];
    /* A table that keeps records has their columns as keys, no accumulators, and an Order as each row's
     * state. */
    bool keeps;
    size_t keep_limit; /* rows that cannot be among the best this many are dropped; 0 keeps all */
    int keep_sort;     /* the key that says which are best, or -1 for the earliest */
    bool keep_ascending;
} TableShape;

/* A row is its accumulators' states and then its key. It never moves, except when kept rows are dropped. */
typedef char Row;

typedef struct {
    char *bytes;
    size_t used, size;
} Page;

typedef struct {
    TableShape shape;
    size_t offsets[TABLE_MAX_ACCUMULATORS], state_size;
    uint64_t seed;
    uint64_t *slots; /* the hash's high half, then the row's place in the pages; 0 is free */
    size_t slot_count;
    Page *pages;
    size_t page_count;
    size_t row_count;
    uint64_t dropped; /* kept rows past the limit */
    const Row *worst; /* the last of the best kept rows, once there are enough of them */
    size_t bytes;
    /* Records wait here, so that their slots and rows are fetched from memory side by side. */
    Value *waiting; /* for each, its keys and then a value for each accumulator */
    size_t waiting_count;
    Order orders[TABLE_BATCH];
} Table;

/* `seed` should be unpredictable, so that no input can be made to collide. NULL without memory. */
Table *table_new(const TableShape *shape, uint64_t seed);
void table_free(Table *table);
void table_clear(Table *table);

/* Finds the row with these keys, or adds it. Their texts are padded, and whole floats become integers. NULL
 * without memory. */
Row *table_row(Table *table, Value *keys);

/* To add a record, fill in its keys and values here, and call table_add. Null values are skipped. The texts
 * must stay valid, and nothing else may be done with the table, until table_flush. False without memory. */
static inline Value *table_record(const Table *table) {
    return table->waiting + table->waiting_count * (table->shape.key_count + table->shape.accumulator_count);
}
bool table_flush(Table *table);

static inline bool table_add(Table *table, const Order *order) {
    if (order)
        table->orders[table->waiting_count] = *order;
    return ++table->waiting_count < TABLE_BATCH || table_flush(table);
}

/* Whether a record with this sort value and place could be among the rows to keep. If not, it is counted. */
bool table_wants(Table *table, const Value *sort, const Order *order);
bool table_keep(Table *table, const Value *columns, const Order *order);

/* Adds the rows of a table of the same shape. False without memory. */
bool table_merge(Table *into, const Table *from);

typedef struct {
    size_t page, offset;
} TableCursor;

/* Start with a cursor of zeros; NULL after the last row. */
Row *table_next(const Table *table, TableCursor *cursor);

static inline void *row_state(const Table *table, Row *row, size_t accumulator) {
    return row + table->offsets[accumulator];
}

static inline const char *row_key(const Table *table, const Row *row) {
    return row + table->state_size;
}

#endif
