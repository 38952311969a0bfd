/* Records of a fixed layout. In memory their numbers are little-endian, and all unused bytes are zero. */
#ifndef MOONSIFT_PACKED_H
#define MOONSIFT_PACKED_H

#include "script/script.h"

#include <endian.h>
#include <string.h>

enum { MOST_SLOTS = 32, SLOT_NAME_SIZE = 32, LARGEST_RECORD = 65536 };

typedef enum {
    SLOT_INT = 'i',
    SLOT_UNSIGNED = 'u',
    SLOT_FLOAT = 'f',
    SLOT_TEXT = 'c',
    SLOT_PAD = 'x'
} SlotType;

/* Where a field lies in a record. */
typedef struct {
    SlotType type;
    uint32_t offset, size;
    bool descending; /* only in a SlotList */
} Slot;

typedef struct {
    size_t size, count;
    uint32_t untidy; /* a bit for each slot that may hold stray bytes */
    Slot slots[MOST_SLOTS];
    char names[MOST_SLOTS][SLOT_NAME_SIZE];
} Layout;

typedef struct {
    size_t count;
    Slot slots[MOST_SLOTS];
} SlotList;

/* These raise the rule's mistakes. A layout is "name:i4, x4, name:f8"; a list is "name, name desc". */
void layout_parse(lua_State *lua, const char *text, Layout *layout);
SlotList layout_list(lua_State *lua, const Layout *layout, const char *names);
Slot layout_slot(lua_State *lua, const Layout *layout, const char *name);
Slot layout_number(lua_State *lua, const Layout *layout, const char *name);

/* NULL if there is no such field. */
const Slot *layout_find(const Layout *layout, const char *name);

/* A record in which integers are 0, texts are empty and floats are null. */
void record_blank(const Layout *layout, char *record);

/* Raises if the value does not fit. */
void slot_store(lua_State *lua, const Slot *slot, char *record, Value value);

/* memcpy, without a call for the sizes that fields and records usually have. */
static inline void copy_bytes(char *restrict to, const char *restrict from, size_t size) {
    if (size >= 16 && size <= 32) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size > 32 && size <= 48) {
        memcpy(to, from, 32);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size >= 8 && size < 16) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size == 4) {
        memcpy(to, from, 4);
    } else {
        memcpy(to, from, size);
    }
}

static inline bool slot_is_double(const Slot *slot) {
    return slot->type == SLOT_FLOAT && slot->size == sizeof(double);
}

/* For a loop that should have no branch on the slot's type. */
static inline Slot double_slot(uint32_t offset) {
    return (Slot){SLOT_FLOAT, offset, sizeof(double), false};
}

/* These six are for numbers only. */
static inline uint64_t slot_bits(const Slot *slot, const char *record) {
    const uint8_t *at = (const uint8_t *)record + slot->offset;
    uint32_t half;
    uint64_t whole;
    if (slot->size == sizeof half)
        return memcpy(&half, at, sizeof half), le32toh(half);
    if (slot->size == sizeof whole)
        return memcpy(&whole, at, sizeof whole), le64toh(whole);
    return slot->size == 1 ? at[0] : at[0] | (uint64_t)at[1] << 8;
}

static inline int64_t slot_integer(const Slot *slot, const char *record) {
    unsigned spare = slot->type == SLOT_INT ? 64 - 8 * slot->size : 0;
    return (int64_t)(slot_bits(slot, record) << spare) >> spare;
}

static inline double slot_real(const Slot *slot, const char *record) {
    union {
        uint64_t bits;
        double real;
    } wide = {slot_bits(slot, record)};
    if (__builtin_expect(slot_is_double(slot), true))
        return wide.real;
    if (slot->type != SLOT_FLOAT)
        return slot->type == SLOT_INT ? (double)slot_integer(slot, record) : (double)wide.bits;
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)wide.bits};
    return narrow.real;
}

/* Bits that compare as the number does. */
static inline uint64_t slot_rank(const Slot *slot, const char *record) {
    const uint64_t sign = UINT64_C(1) << 63;
    if (slot->type != SLOT_FLOAT)
        return (uint64_t)slot_integer(slot, record) ^ (slot->type == SLOT_INT ? sign : 0);
    uint64_t bits;
    memcpy(&bits, &(double){slot_real(slot, record) + 0.0}, sizeof bits); /* the sum turns -0 into 0 */
    return bits & sign ? ~bits : bits | sign;
}

static inline void slot_set_bits(const Slot *slot, char *record, uint64_t bits) {
    bits = htole64(bits);
    if (slot->size == 8)
        memcpy(record + slot->offset, &bits, 8);
    else if (slot->size == 4)
        memcpy(record + slot->offset, &bits, 4);
    else
        memcpy(record + slot->offset, &bits, slot->size);
}

static inline void slot_set_real(const Slot *slot, char *record, double real) {
    uint64_t wide;
    uint32_t narrow;
    memcpy(&wide, &real, sizeof wide);
    memcpy(&narrow, &(float){(float)real}, sizeof narrow);
    slot_set_bits(slot, record, slot->size == sizeof wide ? wide : narrow);
}

/* A text is borrowed from the record, and is not padded. */
static inline Value slot_value(const Slot *slot, const char *record) {
    if (slot->type == SLOT_TEXT)
        return value_text(record + slot->offset, strnlen(record + slot->offset, slot->size));
    if (slot->type == SLOT_FLOAT)
        return value_float(slot_real(slot, record));
    int64_t integer = slot_integer(slot, record);
    return slot->type == SLOT_INT || integer >= 0 ? value_int(integer) : value_float(slot_real(slot, record));
}

/* Turns a record from a file into one as memory holds it. */
static inline void record_tidy(const Layout *layout, char *record, bool big_endian) {
    for (uint32_t bits = layout->untidy; bits; bits &= bits - 1) {
        const Slot *slot = &layout->slots[__builtin_ctz(bits)];
        char *at = record + slot->offset;
        size_t used = slot->type == SLOT_TEXT ? strnlen(at, slot->size) : 0;
        if (slot->size - used == 4)
            memset(at + used, 0, 4);
        else
            memset(at + used, 0, slot->size - used);
    }
    for (const Slot *slot = layout->slots; big_endian && slot < layout->slots + layout->count; slot++)
        if (slot->type != SLOT_TEXT && slot->type != SLOT_PAD)
            slot_set_bits(slot, record, __builtin_bswap64(slot_bits(slot, record)) >> (64 - 8 * slot->size));
}

enum { STENCIL_SIZE = 32 };

/* How a layout's records are tidied. For the usual ones it takes only a mask that clears their padding. */
typedef struct {
    bool by_mask;
    uint64_t first[2], last[2]; /* masks for the 16 bytes at each end, which may overlap */
} Stencil;

Stencil stencil_of(const Layout *layout, bool big_endian);

static inline void copy_masked(char *to, const char *from, const uint64_t mask[2]) {
    uint64_t words[2];
    memcpy(words, from, sizeof words);
    memcpy(to, (uint64_t[]){words[0] & mask[0], words[1] & mask[1]}, sizeof words);
}

/* Copies a record from a file and tidies it, where the mask will do. */
static inline void stencil_copy(const Stencil *stencil, char *to, const char *from, size_t size) {
    copy_masked(to, from, stencil->first);
    copy_masked(to + size - 16, from + size - 16, stencil->last);
}

#endif
