#include "store/ranking.h"

#include "store/key.h"

#include <endian.h>
#include <stdlib.h>

static int compare_places(const Order *a, const Order *b) {
    if (a->input != b->input)
        return a->input < b->input ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static int compare_nulls_last(const Value *a, const Value *b, bool ascending) {
    if (a->type == VALUE_INT && b->type == VALUE_INT)
        return ((a->integer > b->integer) - (a->integer < b->integer)) * (ascending ? 1 : -1);
    if (a->type == VALUE_NULL || b->type == VALUE_NULL)
        return (a->type == VALUE_NULL) - (b->type == VALUE_NULL);
    return ascending ? value_compare(a, b) : value_compare(b, a);
}

static int compare(const void *left, const void *right, void *context) {
    const Ranking *ranking = context;
    const Table *table = ranking->table;
    const Ranked *a = left, *b = right;
    int order = compare_nulls_last(&a->sort, &b->sort, ranking->ascending);
    if (order)
        return order;
    if (a->lead && b->lead && a->lead != b->lead)
        return a->lead < b->lead ? -1 : 1;
    if (table->shape.keeps)
        return compare_places((const Order *)a->row, (const Order *)b->row);
    const char *key_a = row_key(table, a->row), *key_b = row_key(table, b->row);
    for (size_t i = 0; !order && i < table->shape.key_count; i++) {
        Value part_a, part_b;
        key_a = key_read(key_a, &part_a);
        key_b = key_read(key_b, &part_b);
        order = compare_nulls_last(&part_a, &part_b, true);
    }
    return order;
}

bool ranking_precedes(const Ranking *ranking, Ranked a, Ranked b) {
    return compare(&a, &b, (void *)ranking) < 0;
}

void ranking_finish(Ranking *ranking) {
    if (ranking->count > 1)
        qsort_r(ranking->rows, ranking->count, sizeof *ranking->rows, compare, ranking);
    ranking->full = ranking->limit && ranking->count >= ranking->limit;
    if (ranking->full)
        ranking->count = ranking->limit;
}

/* Integers come before texts, whose leads have a first byte. */
static constexpr int64_t LEAD_OF_ZERO = INT64_C(1) << 55;

static uint64_t lead_of(const Table *table, const Row *row) {
    Value key =
        table->shape.key_count && !table->shape.keeps ? key_part(row_key(table, row), 0) : value_null();
    if (key.type == VALUE_INT && key.integer > -LEAD_OF_ZERO && key.integer < LEAD_OF_ZERO)
        return (uint64_t)(LEAD_OF_ZERO + key.integer);
    if (key.type != VALUE_TEXT || !key.length || !key.text[0])
        return 0;
    uint64_t word;
    memcpy(&word, key.text, sizeof word);
    return be64toh(word) & ~UINT64_C(0) << 8 * (key.length < 8 ? 8 - key.length : 0);
}

bool ranking_offer(Ranking *ranking, Ranked candidate) {
    candidate.lead = lead_of(ranking->table, candidate.row);
    if (ranking->full && !ranking_precedes(ranking, candidate, ranking->rows[ranking->limit - 1]))
        return true;
    if (ranking->limit && ranking->count > 2 * ranking->limit)
        ranking_finish(ranking);
    if (ranking->count == ranking->capacity) {
        size_t capacity = 2 * ranking->capacity + 64;
        Ranked *rows = realloc(ranking->rows, capacity * sizeof *rows);
        if (!rows)
            return false;
        ranking->rows = rows;
        ranking->capacity = capacity;
    }
    ranking->rows[ranking->count++] = candidate;
    return true;
}
