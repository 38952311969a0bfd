#include "store/table.h"

#include "store/key.h"
#include "store/moments.h"
#include "store/ranking.h"
#include "value/memory.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* A row's place is its page and its offset there in units of eight bytes, in 32 bits together. */
enum {
    OFFSET_BITS = 18,
    LARGEST_PAGE = 8 << OFFSET_BITS,
    SMALLEST_PAGE = 4096,
    MAX_PAGES = (1 << (32 - OFFSET_BITS)) - 1,
    FIRST_SLOT_COUNT = 64,
    ROOMY_SLOT_COUNT = 64 * 1024, /* up to here, a quarter full at most, which spares most second probes */
    MERGE_BATCH = 16,
};

Table *table_new(const TableShape *shape, uint64_t seed) {
    Table *table = calloc(1, sizeof *table);
    size_t width = shape->keeps ? 0 : shape->key_count + shape->accumulator_count;
    if (!table || !(table->waiting = calloc(TABLE_BATCH * width + 1, sizeof(Value)))) {
        free(table);
        return NULL;
    }
    table->shape = *shape;
    table->seed = seed;
    table->state_size = shape->keeps ? sizeof(Order) : 0;
    for (size_t i = 0; i < shape->accumulator_count; i++) {
        table->offsets[i] = table->state_size;
        table->state_size += accumulator_size(shape->kinds[i]);
    }
    return table;
}

void table_clear(Table *table) {
    for (size_t i = 0; i < table->shape.accumulator_count; i++) {
        AccumulatorKind kind = table->shape.kinds[i];
        TableCursor cursor = {};
        for (Row *row; accumulator_owns_memory(kind) && (row = table_next(table, &cursor));)
            accumulator_free(kind, row_state(table, row, i));
    }
    for (size_t i = 0; i < table->page_count; i++)
        free(table->pages[i].bytes);
    free(table->pages);
    free(table->slots);
    table->pages = NULL;
    table->slots = NULL;
    table->worst = NULL;
    table->waiting_count = 0;
    table->page_count = table->slot_count = table->row_count = table->dropped = table->bytes = 0;
}

void table_free(Table *table) {
    if (!table)
        return;
    table_clear(table);
    free(table->waiting);
    free(table);
}

static size_t aligned_row_size(size_t size) {
    return size ? (size + 7) & ~(size_t)7 : 8;
}

Row *table_next(const Table *table, TableCursor *cursor) {
    if (cursor->page < table->page_count && cursor->offset == table->pages[cursor->page].used)
        *cursor = (TableCursor){cursor->page + 1, 0};
    if (cursor->page >= table->page_count)
        return NULL;
    Row *row = table->pages[cursor->page].bytes + cursor->offset;
    const char *end = row_key(table, row);
    Value part;
    for (size_t i = 0; i < table->shape.key_count; i++)
        end = key_read(end, &part);
    cursor->offset += aligned_row_size((size_t)(end - row));
    return row;
}

static bool add_page(Table *table, size_t least) {
    size_t size = table->page_count < 9 ? (size_t)SMALLEST_PAGE << table->page_count : LARGEST_PAGE;
    size -= TEXT_PADDING;
    size = size < least ? least : size;
    Page *pages =
        table->page_count < MAX_PAGES ? realloc(table->pages, (table->page_count + 1) * sizeof *pages) : NULL;
    if (!pages)
        return false;
    table->pages = pages;
    pages[table->page_count] = (Page){.bytes = allocate_large(size + TEXT_PADDING), .size = size};
    if (!pages[table->page_count].bytes)
        return false;
    table->page_count++;
    table->bytes += size;
    return true;
}

static Row *append_row(Table *table, const Value *keys) {
    size_t size = table->state_size;
    for (size_t i = 0; i < table->shape.key_count; i++)
        size += key_part_size(&keys[i]);
    size = aligned_row_size(size);
    const Page *last = table->page_count ? &table->pages[table->page_count - 1] : NULL;
    if ((!last || last->size - last->used < size) && !add_page(table, size))
        return NULL;
    Page *page = &table->pages[table->page_count - 1];
    Row *row = memset(page->bytes + page->used, 0, table->state_size);
    char *at = row + table->state_size;
    for (size_t i = 0; i < table->shape.key_count; i++)
        at = key_write(at, &keys[i]);
    page->used += size;
    table->row_count++;
    return row;
}

static inline Row *slot_row(const Table *table, uint64_t slot) {
    uint32_t place = (uint32_t)slot;
    return table->pages[(place >> OFFSET_BITS) - 1].bytes + (size_t)(place & ((1 << OFFSET_BITS) - 1)) * 8;
}

static bool grow_slots(Table *table) {
    size_t count = table->slot_count ? 2 * table->slot_count : FIRST_SLOT_COUNT;
    uint64_t *slots = allocate_zeros(count * sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; table->slots && i < table->slot_count; i++) {
        uint64_t slot = table->slots[i];
        size_t at = (slot >> 32) & (count - 1);
        while (slot && slots[at])
            at = (at + 1) & (count - 1);
        slots[at] |= slot;
    }
    free(table->slots);
    table->bytes += (count - table->slot_count) * sizeof *slots;
    table->slots = slots;
    table->slot_count = count;
    return true;
}

/* XXH3 branches on the length, which varies from key to key, so short texts are first padded with zeros. */
static inline uint64_t hash_text(const Value *key, uint64_t seed) {
    enum { SHORT = 48 };
    static const uint64_t KEEP[2 * SHORT / 8] = {~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL};
    if (key->length > SHORT)
        return XXH3_64bits_withSeed(key->text, key->length, seed);
    uint64_t words[SHORT / 8], masks[SHORT / 8];
    memcpy(words, key->text, SHORT);
    memcpy(masks, (const char *)KEEP + SHORT - key->length, SHORT);
    for (size_t i = 0; i < SHORT / 8; i++)
        words[i] &= masks[i];
    return XXH3_64bits_withSeed(words, SHORT, seed + key->length);
}

static inline uint32_t hash_keys(const Table *table, Value *keys) {
    uint64_t hash = table->seed;
    for (Value *key = keys; key < keys + table->shape.key_count; key++) {
        if (key->type == VALUE_FLOAT && key->real >= -0x1p63 && key->real < 0x1p63 &&
            key->real == (double)(int64_t)key->real)
            *key = value_int((int64_t)key->real);
        else if (key->type == VALUE_NULL)
            key->integer = 0;
        hash = value_has_text(key) ? hash_text(key, hash)
                                   : XXH3_64bits_withSeed(&key->integer, sizeof key->integer, hash);
    }
    return (uint32_t)(hash >> 32);
}

static inline bool has_keys(const Table *table, const Row *row, const Value *keys) {
    const char *at = row_key(table, row);
    for (const Value *key = keys; key < keys + table->shape.key_count; key++) {
        Value part;
        at = key_read(at, &part);
        if (part.type != key->type)
            return false;
        if (value_has_text(key) ? part.length != key->length || memcmp(part.text, key->text, key->length) != 0
                                : part.integer != key->integer)
            return false;
    }
    return true;
}

static inline Row *find_row(Table *table, const Value *keys, uint32_t hash) {
    bool crowded = table->row_count * 4 >= table->slot_count * (table->slot_count > ROOMY_SLOT_COUNT ? 3 : 1);
    if ((crowded || !table->slots) && !grow_slots(table))
        return NULL;
    size_t mask = table->slot_count - 1, at = hash & mask;
    for (uint64_t slot; (slot = table->slots[at]); at = (at + 1) & mask)
        if (slot >> 32 == hash && has_keys(table, slot_row(table, slot), keys))
            return slot_row(table, slot);
    Row *row = append_row(table, keys);
    if (row) {
        size_t offset = (size_t)(row - table->pages[table->page_count - 1].bytes);
        table->slots[at] = (uint64_t)hash << 32 | table->page_count << OFFSET_BITS | offset / 8;
    }
    return row;
}

Row *table_row(Table *table, Value *keys) {
    return find_row(table, keys, hash_keys(table, keys));
}

static inline bool accumulate(Table *table, Row *row, const Value *values, const Order *order) {
    for (size_t i = 0; i < table->shape.accumulator_count; i++) {
        AccumulatorKind kind = table->shape.kinds[i];
        void *state = row_state(table, row, i);
        if (values[i].type == VALUE_NULL)
            continue;
        if (kind == ACCUMULATE_COUNT)
            ++*(int64_t *)state;
        else if (kind == ACCUMULATE_SUM)
            sum_add(state, &values[i]);
        else if (!accumulator_add(kind, state, &values[i], order, &table->bytes))
            return false;
    }
    return true;
}

/* The row that the hash most likely leads to, or NULL. */
static inline Row *likely_row(const Table *table, uint32_t hash) {
    size_t mask = table->slot_count - 1, at = hash & mask;
    for (uint64_t slot; table->slots && (slot = table->slots[at]); at = (at + 1) & mask)
        if (slot >> 32 == hash)
            return slot_row(table, slot);
    return NULL;
}

__attribute__((flatten)) bool table_flush(Table *table) {
    size_t count = table->waiting_count, width = table->shape.key_count + table->shape.accumulator_count;
    Row *rows[TABLE_BATCH];
    uint32_t hashes[TABLE_BATCH];
    table->waiting_count = 0;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_keys(table, table->waiting + i * width);
        if (table->slots)
            __builtin_prefetch(&table->slots[hashes[i] & (table->slot_count - 1)]);
    }
    for (size_t i = 0; i < count; i++) {
        if ((rows[i] = likely_row(table, hashes[i]))) {
            __builtin_prefetch(rows[i]);
            __builtin_prefetch(row_key(table, rows[i]) + 24);
        }
    }
    const Value *keys = table->waiting;
    for (size_t i = 0; i < count; i++, keys += width) {
        Row *row = rows[i] && has_keys(table, rows[i], keys) ? rows[i] : find_row(table, keys, hashes[i]);
        if (!row || !accumulate(table, row, keys + table->shape.key_count, &table->orders[i]))
            return false;
    }
    return true;
}

static void read_keys(const Table *table, const Row *row, Value *keys) {
    const char *at = row_key(table, row);
    for (size_t i = 0; i < table->shape.key_count; i++)
        at = key_read(at, &keys[i]);
}

static Ranked ranked_row(const Table *table, Row *row) {
    int sort = table->shape.keep_sort;
    return (Ranked){sort < 0 ? value_null() : key_part(row_key(table, row), (size_t)sort), .row = row};
}

static bool append_kept(Table *table, const Value *columns, const Order *order) {
    Row *row = append_row(table, columns);
    return row && memcpy(row, order, sizeof *order);
}

static bool drop_worst_rows(Table *table) {
    Ranking ranking = {
        .table = table, .limit = table->shape.keep_limit, .ascending = table->shape.keep_ascending};
    Table *best = table_new(&table->shape, table->seed);
    Value *columns = calloc(table->shape.key_count + 1, sizeof *columns);
    bool ok = best && columns;
    TableCursor cursor = {};
    for (Row *row; ok && (row = table_next(table, &cursor));)
        ok = ranking_offer(&ranking, ranked_row(table, row));
    ranking_finish(&ranking);
    for (size_t i = 0; ok && i < ranking.count; i++) {
        read_keys(table, ranking.rows[i].row, columns);
        ok = append_kept(best, columns, (const Order *)ranking.rows[i].row);
    }
    if (ok) {
        cursor = (TableCursor){};
        for (const Row *row; (row = table_next(best, &cursor));)
            best->worst = row;
        best->dropped = table->dropped + table->row_count - best->row_count;
        Table old = *table;
        *table = *best;
        *best = old;
    }
    table_free(best);
    free(columns);
    free(ranking.rows);
    return ok;
}

bool table_wants(Table *table, const Value *sort, const Order *order) {
    Ranking ranking = {.table = table, .ascending = table->shape.keep_ascending};
    if (!table->worst || ranking_precedes(&ranking, (Ranked){*sort, .row = (Row *)order},
                                          ranked_row(table, (Row *)table->worst)))
        return true;
    table->dropped++;
    return false;
}

bool table_keep(Table *table, const Value *columns, const Order *order) {
    size_t limit = table->shape.keep_limit;
    return append_kept(table, columns, order) &&
           (!limit || table->row_count < 2 * limit + 64 || drop_worst_rows(table));
}

static bool merge_row(Table *into, Row *source, const Value *keys, uint32_t hash) {
    if (into->shape.keeps)
        return table_keep(into, keys, (const Order *)source);
    Row *row = find_row(into, keys, hash);
    for (size_t i = 0; row && i < into->shape.accumulator_count; i++)
        if (!accumulator_merge(into->shape.kinds[i], row_state(into, row, i), row_state(into, source, i),
                               &into->bytes))
            return false;
    return row != NULL;
}

/* Rows go in batches, so that their slots are fetched from memory side by side. */
bool table_merge(Table *into, const Table *from) {
    size_t width = into->shape.key_count, count;
    Value *keys = calloc(MERGE_BATCH * width + 1, sizeof *keys);
    TableCursor cursor = {};
    bool ok = keys != NULL;
    do {
        Row *rows[MERGE_BATCH];
        uint32_t hashes[MERGE_BATCH] = {};
        for (count = 0; ok && count < MERGE_BATCH && (rows[count] = table_next(from, &cursor)); count++) {
            read_keys(from, rows[count], keys + count * width);
            if (!from->shape.keeps)
                hashes[count] = hash_keys(into, keys + count * width);
            if (into->slots)
                __builtin_prefetch(&into->slots[hashes[count] & (into->slot_count - 1)]);
        }
        for (size_t i = 0; ok && i < count; i++)
            ok = merge_row(into, rows[i], keys + i * width, hashes[i]);
    } while (ok && count == MERGE_BATCH);
    into->dropped += from->dropped;
    free(keys);
    return ok;
}
