/* The distinct keys among packed records. */
#ifndef MOONSIFT_SPOOL_KEYS_H
#define MOONSIFT_SPOOL_KEYS_H

#include "script/spool.h"

enum { SMALL_KEYS = 256 };

/* Numbers the distinct keys from 0, in the order in which they come. */
typedef struct {
    lua_State *lua;
    Spool *keys, *places; /* each key's words; a hash table of their numbers from 1 */
    size_t width;
    bool narrow;                /* the fields are at most four integers of four bytes, which take two words */
    uint64_t *words;            /* the key to look up */
    uint32_t small[SMALL_KEYS]; /* numbers from 1 for keys that are one small number, which need no hash */
} Keys;

/* Pushes three scratch spools. */
Keys keys_new(lua_State *lua, const SlotList *fields);
/* Gives the key in keys->words this free place, and returns its number. */
size_t keys_add(Keys *keys, size_t place);

static inline size_t keys_home(const Keys *keys, const uint64_t *words, size_t width) {
    uint64_t hash = (uintptr_t)keys->keys;
    for (size_t i = 0; i < width; i++)
        hash = ((hash << 31 | hash >> 33) ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash >> 32) * keys->places->count >> 32;
}

/* A key's number. `width` is that of the keys, and is given so that it can be a constant. */
static inline size_t keys_find(Keys *keys, const uint64_t *words, size_t width) {
    const uint32_t *places = (const uint32_t *)keys->places->bytes;
    size_t at = keys_home(keys, words, width);
    for (; places[at]; at = (at + 1) & (keys->places->count - 1)) {
        const uint64_t *known = (const uint64_t *)keys->keys->bytes + (places[at] - 1) * width;
        uint64_t differences = 0;
        for (size_t i = 0; i < width; i++)
            differences |= known[i] ^ words[i];
        if (!differences)
            return places[at] - 1;
    }
    memmove(keys->words, words, width * sizeof *words);
    return keys_add(keys, at);
}

static inline uint64_t narrow_field(const SlotList *fields, size_t index, const char *record) {
    uint32_t bits = 0;
    if (index < fields->count)
        memcpy(&bits, record + fields->slots[index].offset, sizeof bits);
    return bits;
}

static inline size_t keys_hashed(Keys *keys, const SlotList *fields, const char *record) {
    if (keys->narrow) {
        uint64_t words[] = {narrow_field(fields, 0, record) | narrow_field(fields, 1, record) << 32,
                            narrow_field(fields, 2, record) | narrow_field(fields, 3, record) << 32};
        return keys_find(keys, words, 2);
    }
    uint64_t *word = keys->words;
    for (const Slot *slot = fields->slots; slot < fields->slots + fields->count; slot++) {
        if (slot->type == SLOT_TEXT)
            word = (uint64_t *)memcpy(word, record + slot->offset, slot->size) + (slot->size + 7) / 8;
        else
            *word++ = slot_rank(slot, record);
    }
    return keys_find(keys, keys->words, keys->width);
}

static inline size_t keys_number(Keys *keys, const SlotList *fields, const char *record) {
    bool plain = fields->count == 1 && fields->slots->type != SLOT_TEXT;
    uint64_t bits = plain ? slot_bits(fields->slots, record) : SMALL_KEYS;
    if (bits >= SMALL_KEYS)
        return keys_hashed(keys, fields, record);
    if (!keys->small[bits])
        keys->small[bits] = (uint32_t)keys_hashed(keys, fields, record) + 1;
    return keys->small[bits] - 1;
}

enum { KEYS_AT_ONCE = 256 };

/* Numbers the keys of a spool's records from `first` on, and returns of how many. Apart from the work on each
 * record, the look-ups overlap. */
size_t keys_number_many(Keys *keys, const SlotList *fields, const Spool *spool, size_t first,
                        uint32_t numbers[KEYS_AT_ONCE]);

#endif
