#include "script/spool_keys.h"

/* A small table of keys is kept nearly empty, since a second probe is a branch that is hard to foresee. */
enum { FIRST_PLACES = 64, ROOMY_PLACES = 16 * 1024 };

static void keys_grow(Keys *keys) {
    size_t count = keys->places->count ? 2 * keys->places->count : FIRST_PLACES;
    spool_empty(keys->lua, keys->places);
    spool_make_room(keys->lua, keys->places, count);
    keys->places->count = count;
    uint32_t *places = memset(keys->places->bytes, 0, count * sizeof *places);
    for (size_t i = 0; i < keys->keys->count; i++) {
        size_t at = keys_home(keys, (const uint64_t *)spool_at(keys->keys, i), keys->width);
        while (places[at])
            at = (at + 1) & (count - 1);
        places[at] = (uint32_t)i + 1;
    }
}

Keys keys_new(lua_State *lua, const SlotList *fields) {
    Keys keys = {.lua = lua, .narrow = fields->count <= 4};
    for (const Slot *slot = fields->slots; slot < fields->slots + fields->count; slot++) {
        keys.width += (slot->size + 7) / 8;
        keys.narrow &= slot->size == 4 && (slot->type == SLOT_INT || slot->type == SLOT_UNSIGNED);
    }
    keys.width = keys.narrow ? 2 : keys.width;
    size_t size = keys.width * sizeof(uint64_t);
    keys.words = memset(push_scratch(lua, size, 1)->bytes, 0, size);
    keys.keys = push_scratch(lua, size, 0);
    keys.places = push_scratch(lua, sizeof(uint32_t), 0);
    keys_grow(&keys);
    return keys;
}

size_t keys_add(Keys *keys, size_t place) {
    size_t number = keys->keys->count;
    spool_add(keys->lua, keys->keys, (const char *)keys->words);
    ((uint32_t *)keys->places->bytes)[place] = (uint32_t)number + 1;
    if ((keys->places->count < ROOMY_PLACES ? 32 : 4) * number >= keys->places->count)
        keys_grow(keys);
    return number;
}

static inline void number_each(Keys *keys, const SlotList *fields, const Slot *only, const char *record,
                               size_t size, size_t count, uint32_t *restrict numbers) {
    for (size_t i = 0; i < count; i++, record += size) {
        spool_fetch_ahead(record);
        uint64_t bits = only ? slot_bits(only, record) : SMALL_KEYS;
        uint32_t known = bits < SMALL_KEYS ? keys->small[bits] : 0;
        numbers[i] = __builtin_expect(known, true) ? known - 1 : (uint32_t)keys_number(keys, fields, record);
    }
}

size_t keys_number_many(Keys *keys, const SlotList *fields, const Spool *spool, size_t first,
                        uint32_t numbers[KEYS_AT_ONCE]) {
    size_t count = spool->count - first < KEYS_AT_ONCE ? spool->count - first : KEYS_AT_ONCE;
    const Slot usual = {SLOT_INT, fields->slots->offset, 4, false};
    if (keys->narrow && fields->count == 1)
        number_each(keys, fields, &usual, spool_at(spool, first), spool->layout.size, count, numbers);
    else
        number_each(keys, fields, NULL, spool_at(spool, first), spool->layout.size, count, numbers);
    spool_show_progress(keys->lua);
    return count;
}
