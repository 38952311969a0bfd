#include "script/packed.h"

#include <math.h>
#include <stdlib.h>

static const char SEPARATORS[] = ", \t\n";

/* Pushes the next word of a list, and returns it; NULL at the end. */
static const char *push_word(lua_State *lua, const char **text) {
    const char *start = *text + strspn(*text, SEPARATORS);
    *text = start + strcspn(start, SEPARATORS);
    return *text == start ? NULL : lua_pushlstring(lua, start, (size_t)(*text - start));
}

static bool parse_type(const char *text, Slot *slot) {
    char *end;
    unsigned long size = strtoul(text + (*text != '\0'), &end, 10);
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): it is checked below
    slot->type = (SlotType)*text;
    slot->size = (uint32_t)size;
    if (*end || !size || size > LARGEST_RECORD)
        return false;
    if (slot->type == SLOT_INT || slot->type == SLOT_UNSIGNED)
        return size <= 8 && !(size & (size - 1));
    return slot->type == SLOT_FLOAT ? size == 4 || size == 8
                                    : slot->type == SLOT_TEXT || slot->type == SLOT_PAD;
}

static void add_slot(lua_State *lua, Layout *layout, const char *word) {
    const char *colon = strchr(word, ':');
    size_t length = colon ? (size_t)(colon - word) : 0;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): parse_type sets the type
    Slot slot = {.offset = (uint32_t)layout->size};
    if (!parse_type(colon ? colon + 1 : word, &slot) || (slot.type == SLOT_PAD) != (length == 0))
        luaL_error(lua,
                   "`%s` is not a field such as id:i4, flags:u2, time:f8, name:c32, or padding such as x4",
                   word);
    if (length >= SLOT_NAME_SIZE || layout->count >= MOST_SLOTS || layout->size + slot.size > LARGEST_RECORD)
        luaL_error(lua, "at `%s`: a layout has at most %d fields, %d bytes, and names of %d letters", word,
                   MOST_SLOTS, LARGEST_RECORD, SLOT_NAME_SIZE - 1);
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): luaL_error does not return
    if (layout_find(layout, memcpy(layout->names[layout->count], word, length)))
        luaL_error(lua, "the layout has two fields named `%s`", layout->names[layout->count]);
    layout->untidy |= (uint32_t)(slot.type == SLOT_TEXT || slot.type == SLOT_PAD)
                      << layout->count % MOST_SLOTS;
    layout->slots[layout->count++] = slot;
    layout->size += slot.size;
}

void layout_parse(lua_State *lua, const char *text, Layout *layout) {
    memset(layout, 0, sizeof *layout);
    for (const char *word; (word = push_word(lua, &text)); lua_pop(lua, 1))
        add_slot(lua, layout, word);
    if (!layout->count)
        luaL_error(lua, "a layout needs a field");
}

const Slot *layout_find(const Layout *layout, const char *name) {
    for (size_t i = 0; *name && i < layout->count; i++)
        if (strcmp(layout->names[i], name) == 0)
            return &layout->slots[i];
    return NULL;
}

Slot layout_slot(lua_State *lua, const Layout *layout, const char *name) {
    const Slot *slot = layout_find(layout, name);
    if (!slot) {
        luaL_error(lua, "the spool has no field `%s`", name);
        unreachable();
    }
    return *slot;
}

Slot layout_number(lua_State *lua, const Layout *layout, const char *name) {
    Slot slot = layout_slot(lua, layout, name);
    if (slot.type == SLOT_TEXT)
        luaL_error(lua, "the field `%s` must be a number", name);
    return slot;
}

SlotList layout_list(lua_State *lua, const Layout *layout, const char *names) {
    SlotList list = {};
    for (const char *word; (word = push_word(lua, &names)); lua_pop(lua, 1)) {
        if (list.count && strcmp(word, "desc") == 0)
            list.slots[list.count - 1].descending = true;
        else if (list.count < MOST_SLOTS)
            list.slots[list.count++] = layout_slot(lua, layout, word);
        else
            luaL_error(lua, "a list has at most %d fields", MOST_SLOTS);
    }
    return list;
}

static bool store_integer(const Slot *slot, char *record, Value value) {
    if (value.type == VALUE_FLOAT && fabs(value.real) < 0x1p63 && value.real == floor(value.real))
        value = value_int((int64_t)value.real);
    if (value.type != VALUE_INT && value.type != VALUE_BOOL)
        return false;
    slot_set_bits(slot, record, (uint64_t)value.integer);
    return slot_integer(slot, record) == value.integer && (slot->type == SLOT_INT || value.integer >= 0);
}

void slot_store(lua_State *lua, const Slot *slot, char *record, Value value) {
    char *at = record + slot->offset;
    if (slot->type == SLOT_FLOAT && (value_is_number(&value) || value.type == VALUE_NULL)) {
        slot_set_real(slot, record, value.type == VALUE_NULL ? NAN : value_real(&value));
    } else if (slot->type == SLOT_TEXT && value.type == VALUE_TEXT && value.length <= slot->size) {
        memmove(at, value.text, value.length);
        memset(at + value.length, 0, slot->size - value.length);
    } else if (slot->type == SLOT_FLOAT || slot->type == SLOT_TEXT || !store_integer(slot, record, value)) {
        luaL_error(lua, "a value does not fit the %c%d field at byte %d of its record", (int)slot->type,
                   (int)slot->size, (int)slot->offset);
    }
}

void record_blank(const Layout *layout, char *record) {
    memset(record, 0, layout->size);
    for (const Slot *slot = layout->slots; slot < layout->slots + layout->count; slot++)
        if (slot->type == SLOT_FLOAT)
            slot_set_real(slot, record, NAN);
}

Stencil stencil_of(const Layout *layout, bool big_endian) {
    Stencil stencil = {.by_mask = !big_endian && layout->size >= 16 && layout->size <= STENCIL_SIZE};
    for (const Slot *slot = layout->slots; slot < layout->slots + layout->count; slot++)
        stencil.by_mask &= slot->type != SLOT_TEXT;
    if (stencil.by_mask) {
        char mask[STENCIL_SIZE];
        record_tidy(layout, memset(mask, 0xff, sizeof mask), false);
        memcpy(stencil.first, mask, 16);
        memcpy(stencil.last, mask + layout->size - 16, 16);
    }
    return stencil;
}
