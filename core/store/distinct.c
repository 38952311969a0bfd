/* A set of 64-bit hashes, which becomes a HyperLogLog sketch when it outgrows the limit.
 *
 * The saved form, with varints as in varint.h, is one of:
 *
 *     varint 0, a varint count of hashes, each in eight bytes
 *     varint 1, 65,536 registers of six bits, each four of them in three little-endian bytes
 *
 * A hash's top 16 bits pick a register, which keeps the greatest position (from 1, or 49 for none) of the
 * first set bit among the other 48. Saved summaries only merge while hash_of stays as it is.
 */
#include "store/distinct.h"

#include "store/varint.h"

#define XXH_INLINE_ALL
#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

enum {
    FIRST_CAPACITY = 2,
    INDEX_BITS = 16,
    REGISTERS = 1 << INDEX_BITS,
    TOP_RANK = 64 - INDEX_BITS + 1,
    RANK_BITS = 6,
    PACKED_RANKS = 4,
    PACKED_BYTES = 3,
};
enum { FORM_EXACT, FORM_SKETCH };

/* Open addressing, with 0 for a free slot. With no capacity, one-byte registers take the slots' place. */
struct Distinct {
    uint32_t count, capacity;
    uint64_t slots[];
};

static uint64_t hash_scalar(char tag, uint64_t bits) {
    char bytes[1 + sizeof bits] = {tag};
    bits = htole64(bits);
    memcpy(bytes + 1, &bits, sizeof bits);
    return XXH3_64bits_withSeed(bytes, sizeof bytes, 0x9e3779b97f4a7c15);
}

static uint64_t hash_of(const Value *value) {
    switch (value->type) {
    case VALUE_TEXT: return XXH3_64bits(value->text, value->length);
    case VALUE_JSON: return XXH3_64bits_withSeed(value->text, value->length, 0xc2b2ae3d27d4eb4f);
    case VALUE_INT: return hash_scalar('i', value->integer);
    case VALUE_FLOAT:
        if (value->real >= -0x1p63 && value->real < 0x1p63 && (double)(int64_t)value->real == value->real)
            return hash_scalar('i', (int64_t)value->real);
        return hash_scalar('f', value->integer);
    default: return hash_scalar('b', value->integer);
    }
}

static uint8_t *registers_of(const Distinct *summary) {
    return summary && !summary->capacity ? (uint8_t *)summary->slots : NULL;
}

static size_t size_for(size_t capacity) {
    return sizeof(Distinct) + (capacity ? capacity * sizeof(uint64_t) : REGISTERS);
}

static void raise_register(uint8_t *held, unsigned rank) {
    *held = rank > *held ? (uint8_t)rank : *held;
}

/* False if the hash is new and the set has no room for it. */
static bool insert(Distinct *summary, uint64_t hash) {
    uint32_t capacity = summary->capacity;
    if (!capacity) {
        int rank = __builtin_clzll(hash << INDEX_BITS | 1 << (INDEX_BITS - 1)) + 1;
        raise_register(registers_of(summary) + (hash >> (64 - INDEX_BITS)), rank);
        return true;
    }
    for (uint32_t probe = 0; probe < capacity; probe++) {
        uint64_t *slot = &summary->slots[(hash + probe) & (capacity - 1)];
        if (*slot == hash)
            return true;
        if (*slot)
            continue;
        if (summary->count == capacity - capacity / 4 || summary->count == DISTINCT_EXACT_LIMIT)
            break;
        *slot = hash;
        summary->count++;
        return true;
    }
    return false;
}

/* Moves a set's hashes to a summary with this capacity: 0 for a sketch. */
static bool rebuild(Distinct **summary, uint32_t capacity, size_t *bytes) {
    Distinct *old = *summary, *fresh = calloc(1, size_for(capacity));
    if (!fresh)
        return false;
    fresh->capacity = capacity;
    for (size_t i = 0; old && i < old->capacity; i++)
        if (old->slots[i])
            insert(fresh, old->slots[i]);
    *bytes += size_for(capacity) - (old ? size_for(old->capacity) : 0);
    free(old);
    *summary = fresh;
    return true;
}

static bool add_hash(Distinct **summary, uint64_t hash, size_t *bytes) {
    Distinct *held = *summary;
    if (held && insert(held, hash))
        return true;
    uint32_t capacity = !held ? FIRST_CAPACITY : held->count < DISTINCT_EXACT_LIMIT ? 2 * held->capacity : 0;
    return rebuild(summary, capacity, bytes) && insert(*summary, hash);
}

bool distinct_add(Distinct **summary, const Value *value, size_t *bytes) {
    uint64_t hash = hash_of(value);
    return add_hash(summary, hash ? hash : 1, bytes);
}

/* NULL without memory. */
static uint8_t *make_sketch(Distinct **summary, size_t *bytes) {
    return registers_of(*summary) || rebuild(summary, 0, bytes) ? registers_of(*summary) : NULL;
}

bool distinct_merge(Distinct **into, const Distinct *from, size_t *bytes) {
    const uint8_t *ranks = registers_of(from);
    if (ranks) {
        uint8_t *registers = make_sketch(into, bytes);
        for (size_t i = 0; registers && i < REGISTERS; i++)
            raise_register(registers + i, ranks[i]);
        return registers != NULL;
    }
    for (size_t i = 0; from && i < from->capacity; i++)
        if (from->slots[i] && !add_hash(into, from->slots[i], bytes))
            return false;
    return true;
}

void distinct_free(Distinct *summary) {
    free(summary);
}

/* x + the sum over k >= 1 of x^(2^k) * 2^(k-1), for the share x of registers that are empty. */
static double empty_weight(double x) {
    double sum = x;
    for (int k = 0; k < 32; k++) {
        x *= x;
        sum += ldexp(x, k);
    }
    return sum;
}

/* Ertl's improved estimator, which needs no switch of method or table of biases at small counts. Its term
 * for full registers is left out: they take some 2^48 values each. */
static double estimate(const uint8_t *registers) {
    uint32_t tally[TOP_RANK + 1] = {};
    for (size_t i = 0; i < REGISTERS; i++)
        tally[registers[i]]++;
    constexpr double size = REGISTERS;
    double weight = size * empty_weight((double)tally[0] / size);
    for (int rank = 1; rank <= TOP_RANK; rank++)
        weight += ldexp(tally[rank], -rank);
    return size * size / (2 * M_LN2 * weight);
}

int64_t distinct_count(const Distinct *summary, bool *estimated) {
    *estimated = registers_of(summary) != NULL;
    if (!*estimated)
        return summary ? summary->count : 0;
    double count = estimate(registers_of(summary)) + 0.5;
    return count >= 0x1p63                    ? INT64_MAX
           : count < DISTINCT_EXACT_LIMIT + 1 ? DISTINCT_EXACT_LIMIT + 1
                                              : (int64_t)count;
}

static void save_sketch(const uint8_t *registers, Buffer *out) {
    for (size_t i = 0; i < REGISTERS; i += PACKED_RANKS) {
        uint32_t packed = 0;
        for (int k = 0; k < PACKED_RANKS; k++)
            packed |= (uint32_t)registers[i + k] << k * RANK_BITS;
        packed = htole32(packed);
        buffer_add(out, &packed, PACKED_BYTES);
    }
}

void distinct_save(const Distinct *summary, Buffer *out) {
    const uint8_t *registers = registers_of(summary);
    varint_add(out, registers ? FORM_SKETCH : FORM_EXACT);
    if (registers) {
        save_sketch(registers, out);
        return;
    }
    varint_add(out, summary ? summary->count : 0);
    for (size_t i = 0; summary && i < summary->capacity; i++)
        if (summary->slots[i])
            buffer_add_u64(out, summary->slots[i]);
}

static bool load_sketch(Distinct **into, ByteReader *in, size_t *bytes) {
    const char *saved = reader_take(in, REGISTERS / PACKED_RANKS * PACKED_BYTES);
    if (!saved)
        return true;
    uint8_t *registers = make_sketch(into, bytes);
    for (size_t i = 0; registers && i < REGISTERS; i++) {
        uint32_t packed = 0;
        memcpy(&packed, saved + i / PACKED_RANKS * PACKED_BYTES, PACKED_BYTES);
        unsigned rank = le32toh(packed) >> i % PACKED_RANKS * RANK_BITS & ((1 << RANK_BITS) - 1);
        if (rank > TOP_RANK)
            in->failed = true;
        else
            raise_register(registers + i, rank);
    }
    return registers != NULL;
}

bool distinct_load(Distinct **into, ByteReader *in, size_t *bytes) {
    if (varint_read(in, FORM_SKETCH) == FORM_SKETCH)
        return load_sketch(into, in, bytes);
    for (uint64_t left = varint_read(in, DISTINCT_EXACT_LIMIT); left && !in->failed; left--) {
        uint64_t hash = reader_u64(in);
        in->failed |= !hash;
        if (hash && !add_hash(into, hash, bytes))
            return false;
    }
    return true;
}
