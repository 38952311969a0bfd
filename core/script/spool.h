/* A spool is an array of packed records that Lua holds and C works on, so that no Lua runs per record. */
#ifndef MOONSIFT_SPOOL_H
#define MOONSIFT_SPOOL_H

#include "script/packed.h"

typedef struct {
    char *bytes;
    size_t count;
    size_t room;     /* records that are counted against the script's memory */
    size_t capacity; /* records that there is address space for */
    Layout layout;
} Spool;

void bind_spools(lua_State *lua);
Spool *check_spool(lua_State *lua, int index);

/* Pushes an empty spool with room for `count` records. */
Spool *push_spool(lua_State *lua, const Layout *layout, size_t count);
/* Pushes working memory of `count` items, which is freed when the C function returns or raises. */
Spool *push_scratch(lua_State *lua, size_t size, size_t count);

void spool_make_room(lua_State *lua, Spool *spool, size_t count);
void spool_empty(lua_State *lua, Spool *spool);
void spool_swap(Spool *a, Spool *b);
/* Raises unless the two have one layout. */
void spool_check_alike(lua_State *lua, const Spool *a, const Spool *b);

static inline char *spool_at(const Spool *spool, size_t index) {
    return spool->bytes + index * spool->layout.size;
}

/* Adds a record for the caller to fill. */
static inline char *spool_extend(lua_State *lua, Spool *spool) {
    if (spool->count == spool->room)
        spool_make_room(lua, spool, spool->count + 1);
    return spool_at(spool, spool->count++);
}

static inline void spool_add(lua_State *lua, Spool *spool, const char *record) {
    copy_bytes(spool_extend(lua, spool), record, spool->layout.size);
}

void spool_show_progress(lua_State *lua);

/* For each step of a long loop: renews the time budget, and raises if the run was stopped. */
static inline void spool_step(lua_State *lua, size_t step) {
    if ((step & 0xffff) == 0xffff)
        spool_show_progress(lua);
}

enum { SMALL_KEYS = 256 };

/* Numbers the distinct keys from 0, in the order in which they come. */
typedef struct {
    lua_State *lua;
    Spool *keys, *places; /* each key's words; a hash table of their numbers from 1 */
    size_t width;
    uint64_t *words;            /* the key to look up */
    uint32_t small[SMALL_KEYS]; /* numbers from 1 for keys that are one small number, which need no hash */
} Keys;

/* Pushes three scratch spools. */
Keys keys_new(lua_State *lua, const SlotList *fields);
void keys_grow(Keys *keys);

static inline size_t keys_home(const Keys *keys, const uint64_t *words) {
    uint64_t hash = (uintptr_t)keys->keys;
    for (size_t i = 0; i < keys->width; i++)
        hash = ((hash << 31 | hash >> 33) ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash >> 32) * keys->places->count >> 32;
}

/* The number of the key in keys->words. */
static inline size_t keys_find(Keys *keys) {
    uint32_t *places = (uint32_t *)keys->places->bytes;
    size_t at = keys_home(keys, keys->words), count = keys->keys->count;
    for (; places[at]; at = (at + 1) & (keys->places->count - 1)) {
        const uint64_t *known = (const uint64_t *)spool_at(keys->keys, places[at] - 1);
        size_t i = 0;
        while (i < keys->width && known[i] == keys->words[i])
            i++;
        if (i == keys->width)
            return places[at] - 1;
    }
    spool_add(keys->lua, keys->keys, (const char *)keys->words);
    places[at] = (uint32_t)count + 1;
    if (4 * count >= keys->places->count)
        keys_grow(keys);
    return count;
}

static inline size_t keys_hashed(Keys *keys, const SlotList *fields, const char *record) {
    uint64_t *word = keys->words;
    for (const Slot *slot = fields->slots; slot < fields->slots + fields->count; slot++) {
        if (slot->type == SLOT_TEXT)
            word = (uint64_t *)memcpy(word, record + slot->offset, slot->size) + (slot->size + 7) / 8;
        else
            *word++ = slot_rank(slot, record);
    }
    return keys_find(keys);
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

/* spool_order.c */
int spool_sort(lua_State *lua);
int spool_group(lua_State *lua);
int spool_merge(lua_State *lua);
int spool_mark(lua_State *lua);

/* spool_match.c */
int spool_pair(lua_State *lua);
int spool_nest(lua_State *lua);
int spool_locate(lua_State *lua);

#endif
