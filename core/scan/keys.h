/* The keys that a splitter wants, in a table that turns most other keys away at a glance. */
#ifndef MOONSIFT_KEYS_H
#define MOONSIFT_KEYS_H

#include "scan/masks.h"
#include "value/arena.h"

typedef struct {
    const char *text; /* NULL in a free slot */
    size_t length;
    const void *scope;
    void *target;
} KeySlot;

typedef struct {
    uint32_t initials[64]; /* by length: a bit for each first byte, the same one in both letter cases */
    KeySlot *slots;
    size_t last_slot;
    bool fold_case;
} KeyTable;

/* Makes room for `capacity` keys in `memory`. Here and below, keys are padded. */
bool keys_init(KeyTable *table, size_t capacity, bool fold_case, Arena *memory);

/* Where the key's target is kept, which is NULL at first. The key is borrowed. Each scope has its own keys.
 */
void **keys_place(KeyTable *table, const void *scope, const char *key, size_t length);

KERNEL bool keys_same(const KeyTable *table, const char *a, const char *b, size_t length) {
    for (size_t i = 0; i < length; i += 8) {
        uint64_t differences = load_word(a + i) ^ load_word(b + i);
        if (length - i < 8)
            differences &= ((uint64_t)1 << 8 * (length - i)) - 1;
        if (!differences)
            continue;
        const uint64_t ones = 0x0101010101010101, word = load_word(a + i);
        uint64_t lower = (word | 0x20 * ones) & 0x7f * ones;
        uint64_t letters =
            (lower + (0x80 - 'a') * ones) & ~(lower + (0x7f - 'z') * ones) & ~word & 0x80 * ones;
        if (!table->fold_case || differences & ~(letters >> 2))
            return false;
    }
    return true;
}

/* The key's slot, or the free one where it belongs. The hash is of both ends and ignores letter case. */
KERNEL KeySlot *keys_slot(const KeyTable *table, const void *scope, const char *key, size_t length) {
    const uint64_t odd = 0x9e3779b97f4a7c15, caseless = 0x1f1f1f1f1f1f1f1f;
    uint64_t hash = load_word(key) & caseless;
    if (length < 8)
        hash &= ((uint64_t)1 << 8 * length) - 1;
    else
        hash = hash * odd + (load_word(key + length - 8) & caseless);
    hash = (hash ^ hash >> 29) + length + (uintptr_t)scope;
    for (size_t i = (size_t)(hash * odd >> 32);; i++) {
        KeySlot *slot = &table->slots[i & table->last_slot];
        if (!slot->text ||
            (slot->length == length && slot->scope == scope && keys_same(table, slot->text, key, length)))
            return slot;
    }
}

/* The key's target, or NULL. */
KERNEL void *keys_find(const KeyTable *table, const void *scope, const char *key, size_t length) {
    if (__builtin_expect(!(table->initials[length & 63] >> (*key & 31) & 1), 1))
        return NULL;
    return keys_slot(table, scope, key, length)->target;
}

#endif
