/* A table's rows as bytes that mean the same on every machine. docs/stores.md describes them. */
#ifndef MOONSIFT_PACKING_H
#define MOONSIFT_PACKING_H

#include "store/table.h"
#include "value/buffer.h"

/* Packs rows from the cursor on, until `out` holds about `size` bytes. Adds nothing after the last row. */
void rows_pack(const Table *table, TableCursor *cursor, size_t size, Buffer *out);

/* How packed rows go into a table, which may want only some of their keys and accumulators. */
typedef struct {
    TableShape saved;
    const size_t *key_sources;           /* for each of the table's keys, which saved one it is */
    int targets[TABLE_MAX_ACCUMULATORS]; /* for each saved accumulator, the table's, or -1 */
    uint32_t first_rank;                 /* where the saved inputs start among the table's */
    Table *paths;                        /* has one key, and holds the paths that rows refer to */
} Unpacking;

/* Merges packed rows in, from padded bytes. Damaged bytes set in->failed. False without memory. */
bool rows_unpack(Table *table, const Unpacking *unpacking, ByteReader *in);

#endif
