#include "store/accumulator.h"

#include "store/distinct.h"
#include "store/moments.h"
#include "store/quantiles.h"
#include "store/ranges.h"

#include <stdlib.h>

size_t accumulator_size(AccumulatorKind kind) {
    switch (kind) {
    case ACCUMULATE_COUNT: return sizeof(int64_t);
    case ACCUMULATE_SUM: return sizeof(Sum);
    case ACCUMULATE_SQUARES: return sizeof(Squares);
    case ACCUMULATE_MIN:
    case ACCUMULATE_MAX: return sizeof(Value);
    case ACCUMULATE_FIRST:
    case ACCUMULATE_LAST: return sizeof(Placed);
    default: return sizeof(void *);
    }
}

bool accumulator_owns_memory(AccumulatorKind kind) {
    return kind >= ACCUMULATE_MIN;
}

static bool hold(Value *held, const Value *value, size_t *bytes) {
    char *text = value_has_text(held) ? (char *)held->text : NULL;
    *bytes -= text ? held->length + TEXT_PADDING : 0;
    if (!value_has_text(value)) {
        free(text);
        *held = *value;
        return true;
    }
    char *room = realloc(text, (size_t)value->length + TEXT_PADDING);
    if (!room)
        return false;
    *bytes += value->length + TEXT_PADDING;
    *held = *value;
    held->text = memcpy(room, value->text, value->length);
    return true;
}

/* A number beats any text, so that a stray `n/a` is never a column's maximum. */
static bool add_extreme(Value *held, const Value *value, int direction, size_t *bytes) {
    bool better = held->type == VALUE_NULL;
    if (!better && value_is_number(held) != value_is_number(value))
        better = value_is_number(value);
    else if (!better)
        better = value_compare(value, held) * direction > 0;
    return !better || hold(held, value, bytes);
}

static int compare_order(const Order *a, const Order *b) {
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    int paths = a->path == b->path ? 0 : strcmp(a->path, b->path);
    if (paths)
        return paths < 0 ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static bool add_placed(Placed *held, const Value *value, const Order *order, int direction, size_t *bytes) {
    if (held->value.type != VALUE_NULL && compare_order(order, &held->order) * direction <= 0)
        return true;
    held->order = *order;
    return hold(&held->value, value, bytes);
}

bool accumulator_add(AccumulatorKind kind, void *state, const Value *value, const Order *order,
                     size_t *bytes) {
    switch (kind) {
    case ACCUMULATE_COUNT: ++*(int64_t *)state; return true;
    case ACCUMULATE_SUM: sum_add(state, value); return true;
    case ACCUMULATE_SQUARES: squares_add(state, value); return true;
    case ACCUMULATE_MIN: return add_extreme(state, value, -1, bytes);
    case ACCUMULATE_MAX: return add_extreme(state, value, 1, bytes);
    case ACCUMULATE_FIRST: return add_placed(state, value, order, -1, bytes);
    case ACCUMULATE_LAST: return add_placed(state, value, order, 1, bytes);
    case ACCUMULATE_DISTINCT: return distinct_add(state, value, bytes);
    case ACCUMULATE_RANGES: return ranges_add(state, *(const Range *)value->text, bytes);
    default: return quantiles_add(state, value, bytes);
    }
}

bool accumulator_merge(AccumulatorKind kind, void *into, const void *from, size_t *bytes) {
    const Value *held = from;
    switch (kind) {
    case ACCUMULATE_COUNT: *(int64_t *)into += *(const int64_t *)from; return true;
    case ACCUMULATE_SUM: sum_merge(into, from); return true;
    case ACCUMULATE_SQUARES: squares_merge(into, from); return true;
    case ACCUMULATE_MIN:
    case ACCUMULATE_MAX: return held->type == VALUE_NULL || accumulator_add(kind, into, held, NULL, bytes);
    case ACCUMULATE_FIRST:
    case ACCUMULATE_LAST:
        return held->type == VALUE_NULL ||
               accumulator_add(kind, into, held, &((const Placed *)from)->order, bytes);
    case ACCUMULATE_DISTINCT: return distinct_merge(into, *(Distinct *const *)from, bytes);
    case ACCUMULATE_RANGES: return ranges_merge(into, *(Ranges *const *)from, bytes);
    default: return quantiles_merge(into, *(Quantiles *const *)from, bytes);
    }
}

void accumulator_free(AccumulatorKind kind, void *state) {
    if (kind == ACCUMULATE_DISTINCT)
        distinct_free(*(Distinct **)state);
    else if (kind == ACCUMULATE_QUANTILES)
        quantiles_free(*(Quantiles **)state);
    else if (kind == ACCUMULATE_RANGES)
        ranges_free(*(Ranges **)state);
    else if (accumulator_owns_memory(kind) && value_has_text(state))
        free((char *)((Value *)state)->text);
}

Value accumulator_read(AccumulatorKind kind, void *state, uint32_t variant, Arena *arena, bool *estimated) {
    bool sketched = false;
    Value value;
    switch (kind) {
    case ACCUMULATE_COUNT: return value_int(*(int64_t *)state);
    case ACCUMULATE_SUM: return variant == READ_MEAN ? sum_mean(state) : sum_total(state, estimated);
    case ACCUMULATE_SQUARES: return squares_deviation(state);
    case ACCUMULATE_DISTINCT: value = value_int(distinct_count(*(Distinct **)state, &sketched)); break;
    case ACCUMULATE_QUANTILES: value = quantiles_at(*(Quantiles **)state, variant, &sketched); break;
    case ACCUMULATE_RANGES: return ranges_text(*(Ranges **)state, arena);
    default: return *(Value *)state;
    }
    *estimated |= sketched;
    return value;
}
