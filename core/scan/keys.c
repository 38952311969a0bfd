#include "scan/keys.h"

#include "scan/fields.h"

bool keys_init(KeyTable *table, size_t capacity, bool fold_case, Arena *memory) {
    size_t slots = 16;
    while (slots < 4 * capacity)
        slots *= 2;
    *table = (KeyTable){
        .slots = take_zeros(memory, slots, sizeof(KeySlot)), .last_slot = slots - 1, .fold_case = fold_case};
    return table->slots != NULL;
}

void **keys_place(KeyTable *table, const void *scope, const char *key, size_t length) {
    KeySlot *slot = keys_slot(table, scope, key, length);
    if (!slot->text)
        *slot = (KeySlot){key, length, scope, NULL};
    table->initials[length & 63] |= length ? (uint32_t)1 << (*key & 31) : UINT32_MAX;
    return &slot->target;
}
