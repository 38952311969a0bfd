#include "store/packing.h"

#include "store/distinct.h"
#include "store/key.h"
#include "store/moments.h"
#include "store/quantiles.h"
#include "store/ranges.h"
#include "store/varint.h"

#include <stdlib.h>

enum { TAG_NULL, TAG_FALSE, TAG_TRUE, TAG_INT, TAG_FLOAT, TAG_TEXT, TAG_JSON };
enum { SUM_IS_WIDE = 1, SUM_HAS_REALS = 2 };

static void pack_value(Buffer *out, const Value *value) {
    if (value_has_text(value)) {
        varint_add(out, value->type == VALUE_TEXT ? TAG_TEXT : TAG_JSON);
        varint_add(out, value->length);
        buffer_add(out, value->text, value->length);
    } else if (value->type == VALUE_INT) {
        varint_add(out, TAG_INT);
        varint_add_signed(out, value->integer);
    } else if (value->type == VALUE_FLOAT) {
        varint_add(out, TAG_FLOAT);
        buffer_add_double(out, value->real);
    } else {
        varint_add(out, value->type == VALUE_NULL ? TAG_NULL : value->integer ? TAG_TRUE : TAG_FALSE);
    }
}

static Value unpack_value(ByteReader *in) {
    uint64_t tag = varint_read(in, TAG_JSON);
    if (tag < TAG_INT)
        return tag == TAG_NULL ? value_null() : value_bool(tag == TAG_TRUE);
    if (tag < TAG_TEXT)
        return tag == TAG_INT ? value_int(varint_read_signed(in)) : value_float(reader_double(in));
    size_t length = (size_t)varint_read(in, UINT32_MAX);
    const char *text = reader_take(in, length);
    return !text ? value_null() : tag == TAG_TEXT ? value_text(text, length) : value_json(text, length);
}

static void pack_precise(Buffer *out, Precise number) {
    buffer_add_double(out, number.high);
    buffer_add_double(out, number.low);
}

static Precise unpack_precise(ByteReader *in) {
    double high = reader_double(in);
    return (Precise){high, reader_double(in)};
}

/* A count that can be added to `held` without overflow. */
static int64_t unpack_count(ByteReader *in, int64_t held) {
    return (int64_t)varint_read(in,
                                (uint64_t)(INT64_MAX / 2 - (held < INT64_MAX / 2 ? held : INT64_MAX / 2)));
}

static void pack_sum(Buffer *out, const Sum *sum) {
    bool wide = sum->integers != (int64_t)sum->integers, reals = sum->reals.high != 0 || sum->reals.low != 0;
    varint_add(out, (uint64_t)sum->count);
    varint_add(out, (wide ? SUM_IS_WIDE : 0) | (reals ? SUM_HAS_REALS : 0));
    varint_add_signed(out, (int64_t)(wide ? sum->integers >> 64 : sum->integers));
    if (wide)
        buffer_add_u64(out, (uint64_t)sum->integers);
    if (reals)
        pack_precise(out, sum->reals);
}

static void unpack_sum(Sum *into, ByteReader *in) {
    Sum sum = {.count = unpack_count(in, into->count)};
    uint64_t flags = varint_read(in, SUM_IS_WIDE | SUM_HAS_REALS);
    sum.integers = varint_read_signed(in);
    if (flags & SUM_IS_WIDE)
        sum.integers = sum.integers * ((WideInteger)1 << 64) + reader_u64(in);
    if (flags & SUM_HAS_REALS)
        sum.reals = unpack_precise(in);
    WideInteger most = (WideInteger)sum.count << 63;
    in->failed |= sum.integers > most || sum.integers < -most;
    if (!in->failed)
        sum_merge(into, &sum);
}

static void unpack_squares(Squares *into, ByteReader *in) {
    Squares squares = {.count = unpack_count(in, into->count)};
    squares.sum = unpack_precise(in);
    squares.squares = unpack_precise(in);
    squares_merge(into, &squares);
}

static void pack_place(Buffer *out, const Order *order) {
    varint_add(out, order->offset);
    varint_add(out, order->serial);
}

static void unpack_place(ByteReader *in, Order *order) {
    order->offset = varint_read(in, UINT64_MAX);
    order->serial = (uint32_t)varint_read(in, UINT32_MAX);
}

/* `path` is the last one packed, for which a null stands. A path is packed with its terminator. */
static void pack_placed(Buffer *out, const Placed *placed, const char **path) {
    const Order *order = &placed->order;
    pack_value(out, &placed->value);
    if (placed->value.type == VALUE_NULL)
        return;
    Value name = order->path == *path ? value_null() : value_text(order->path, strlen(order->path) + 1);
    *path = order->path;
    buffer_add_double(out, order->time);
    pack_value(out, &name);
    pack_place(out, order);
}

static void pack_state(Buffer *out, AccumulatorKind kind, const void *state, const char **path) {
    const Squares *squares = state;
    switch (kind) {
    case ACCUMULATE_COUNT: varint_add(out, *(const uint64_t *)state); break;
    case ACCUMULATE_SUM: pack_sum(out, state); break;
    case ACCUMULATE_SQUARES:
        varint_add(out, (uint64_t)squares->count);
        pack_precise(out, squares->sum);
        pack_precise(out, squares->squares);
        break;
    case ACCUMULATE_MIN:
    case ACCUMULATE_MAX: pack_value(out, state); break;
    case ACCUMULATE_FIRST:
    case ACCUMULATE_LAST: pack_placed(out, state, path); break;
    case ACCUMULATE_DISTINCT: distinct_save(*(Distinct *const *)state, out); break;
    case ACCUMULATE_QUANTILES: quantiles_save(*(Quantiles *const *)state, out); break;
    case ACCUMULATE_RANGES: ranges_save(*(Ranges *const *)state, out); break;
    }
}

void rows_pack(const Table *table, TableCursor *cursor, size_t size, Buffer *out) {
    const char *path = NULL;
    for (Row *row; out->length < size && (row = table_next(table, cursor));) {
        const char *at = row_key(table, row);
        for (size_t i = 0; i < table->shape.key_count; i++) {
            Value key;
            at = key_read(at, &key);
            pack_value(out, &key);
        }
        if (table->shape.keeps) {
            varint_add(out, ((const Order *)row)->input);
            pack_place(out, (const Order *)row);
        }
        for (size_t i = 0; i < table->shape.accumulator_count; i++)
            pack_state(out, table->shape.kinds[i], row_state(table, row, i), &path);
    }
}

typedef struct {
    const Unpacking *how;
    ByteReader *in;
    const char *path; /* the last one unpacked */
    Value *saved_keys, *keys;
} Unpacker;

static bool unpack_placed(Unpacker *unpacker, Placed *placed) {
    ByteReader *in = unpacker->in;
    if ((placed->value = unpack_value(in)).type == VALUE_NULL)
        return true;
    placed->order.time = reader_double(in);
    Value name = unpack_value(in);
    if (name.type == VALUE_TEXT && name.length && !name.text[name.length - 1]) {
        const Row *row = table_row(unpacker->how->paths, &name);
        if (!row)
            return false;
        unpacker->path = key_part(row_key(unpacker->how->paths, row), 0).text;
    }
    placed->order.path = unpacker->path;
    in->failed |= !unpacker->path;
    unpack_place(in, &placed->order);
    return true;
}

static bool unpack_state(Unpacker *unpacker, AccumulatorKind kind, void *state, size_t *bytes) {
    ByteReader *in = unpacker->in;
    Placed placed = {};
    switch (kind) {
    case ACCUMULATE_COUNT: *(int64_t *)state += unpack_count(in, *(int64_t *)state); return true;
    case ACCUMULATE_SUM: unpack_sum(state, in); return true;
    case ACCUMULATE_SQUARES: unpack_squares(state, in); return true;
    case ACCUMULATE_DISTINCT: return distinct_load(state, in, bytes);
    case ACCUMULATE_QUANTILES: return quantiles_load(state, in, bytes);
    case ACCUMULATE_RANGES: return ranges_load(state, in, bytes);
    case ACCUMULATE_MIN:
    case ACCUMULATE_MAX: placed.value = unpack_value(in); break;
    default:
        if (!unpack_placed(unpacker, &placed))
            return false;
    }
    return in->failed || accumulator_merge(kind, state, &placed, bytes);
}

static bool skip_state(Unpacker *unpacker, AccumulatorKind kind) {
    union {
        Placed placed;
        Sum sum;
        Squares squares;
    } unwanted;
    size_t bytes = 0;
    bool had_memory = unpack_state(unpacker, kind, memset(&unwanted, 0, sizeof unwanted), &bytes);
    accumulator_free(kind, &unwanted);
    return had_memory;
}

static bool unpack_record(Unpacker *unpacker, Table *table) {
    uint32_t first = unpacker->how->first_rank;
    Order order = {.input = first + (uint32_t)varint_read(unpacker->in, UINT32_MAX - first)};
    unpack_place(unpacker->in, &order);
    return table_keep(table, unpacker->keys, &order);
}

static bool unpack_row(Unpacker *unpacker, Table *table) {
    const Unpacking *how = unpacker->how;
    for (size_t i = 0; i < how->saved.key_count; i++)
        unpacker->saved_keys[i] = unpack_value(unpacker->in);
    for (size_t i = 0; i < table->shape.key_count; i++)
        unpacker->keys[i] = unpacker->saved_keys[how->key_sources[i]];
    if (table->shape.keeps)
        return unpack_record(unpacker, table);
    Row *row = table_row(table, unpacker->keys);
    bool ok = row != NULL;
    for (size_t i = 0; ok && i < how->saved.accumulator_count; i++) {
        AccumulatorKind kind = how->saved.kinds[i];
        ok =
            how->targets[i] < 0
                ? skip_state(unpacker, kind)
                : unpack_state(unpacker, kind, row_state(table, row, (size_t)how->targets[i]), &table->bytes);
    }
    return ok;
}

bool rows_unpack(Table *table, const Unpacking *unpacking, ByteReader *in) {
    Value *keys = calloc(table->shape.key_count + unpacking->saved.key_count + 1, sizeof *keys);
    if (!keys)
        return false;
    Unpacker unpacker = {
        .how = unpacking, .in = in, .keys = keys, .saved_keys = keys + table->shape.key_count};
    bool ok = true;
    while (ok && !in->failed && in->at < in->end) {
        const char *start = in->at;
        ok = unpack_row(&unpacker, table);
        in->failed |= in->at == start;
    }
    free(keys);
    return ok;
}
