/* Sorting and grouping spools. Both are stable. */
#include "script/spool_keys.h"

enum { SHORT_RUN = 16, FIRST_GROUP_ROOM = 1024 };

/* A record's position, with the rank of its first field, which settles most comparisons. */
typedef struct {
    uint64_t rank;
    size_t index;
} Entry;

typedef struct {
    lua_State *lua;
    const Spool *spool;
    SlotList by;
    Entry *spare;
    size_t merges;
} Sorter;

static inline uint64_t leading_rank(const Slot *slot, const char *record) {
    uint64_t rank = slot->type == SLOT_TEXT ? 0 : slot_rank(slot, record);
    return slot->descending ? ~rank : rank;
}

static bool record_precedes(const SlotList *by, const char *a, const char *b) {
    for (const Slot *slot = by->slots; slot < by->slots + by->count; slot++) {
        uint64_t first = leading_rank(slot, a), second = leading_rank(slot, b);
        if (first != second)
            return first < second;
        int order = slot->type == SLOT_TEXT ? memcmp(a + slot->offset, b + slot->offset, slot->size) : 0;
        if (order)
            return (order < 0) != slot->descending;
    }
    return false;
}

static inline bool precedes(const Sorter *sorter, Entry a, Entry b) {
    if (a.rank != b.rank)
        return a.rank < b.rank;
    return record_precedes(&sorter->by, spool_at(sorter->spool, a.index), spool_at(sorter->spool, b.index));
}

/* Only the part where the runs overlap moves, so records that are nearly in order take linear time. */
static void merge_runs(Sorter *sorter, Entry *first, Entry *middle, const Entry *end) {
    Entry *to = middle, *left = sorter->spare;
    while (to > first && precedes(sorter, *middle, to[-1]))
        to--;
    const Entry *left_end = mempcpy(left, to, (size_t)(middle - to) * sizeof *to);
    while (left < left_end)
        *to++ = middle < end && precedes(sorter, *middle, *left) ? *middle++ : *left++;
    spool_step(sorter->lua, sorter->merges++);
}

static void sort_entries(Sorter *sorter, Entry *entries, size_t count) {
    if (count > SHORT_RUN) {
        sort_entries(sorter, entries, count / 2);
        sort_entries(sorter, entries + count / 2, count - count / 2);
        merge_runs(sorter, entries, entries + count / 2, entries + count);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        Entry entry = entries[i];
        size_t at = i;
        for (; at && precedes(sorter, entry, entries[at - 1]); at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* Follows each cycle of the permutation, so that no second copy of the records is needed. */
static void put_in_order(lua_State *lua, Spool *spool, Entry *entries) {
    size_t size = spool->layout.size;
    char *held = push_scratch(lua, size, 1)->bytes;
    for (size_t first = 0; first < spool->count; first++) {
        spool_step(lua, first);
        spool_fetch_ahead(spool_at(spool, first));
        if (entries[first].index == first)
            continue;
        copy_bytes(held, spool_at(spool, first), size);
        for (size_t at = first, from; entries[at].index != at; at = from) {
            from = entries[at].index;
            entries[at].index = at;
            copy_bytes(spool_at(spool, at), from == first ? held : spool_at(spool, from), size);
        }
    }
}

void spool_sort_by(lua_State *lua, Spool *spool, const char *fields) {
    Sorter sorter = {.lua = lua, .spool = spool, .by = layout_list(lua, &spool->layout, fields)};
    luaL_argcheck(lua, sorter.by.count, 2, "no field is named");
    Entry *entries = (Entry *)push_scratch(lua, sizeof(Entry), spool->count)->bytes;
    sorter.spare = (Entry *)push_scratch(lua, sizeof(Entry), spool->count / 2)->bytes;
    for (size_t i = 0; i < spool->count; i++) {
        spool_fetch_ahead(spool_at(spool, i));
        entries[i] = (Entry){leading_rank(&sorter.by.slots[0], spool_at(spool, i)), i};
    }
    sort_entries(&sorter, entries, spool->count);
    put_in_order(lua, spool, entries);
}

/* spool:sort(fields) */
int spool_sort(lua_State *lua) {
    spool_sort_by(lua, check_spool(lua, 1), luaL_checkstring(lua, 2));
    lua_pushvalue(lua, 1);
    return 1;
}

/* Whether all the records have the same bytes in these fields, which lie within the first eight. Where they
 * lie elsewhere, it is not worth a pass to find out. */
static bool is_one_group(const Spool *spool, const SlotList *by) {
    uint64_t mask = 0, first, word;
    for (const Slot *slot = by->slots; slot < by->slots + by->count; slot++) {
        if (slot->offset + slot->size > sizeof mask || spool->layout.size < sizeof mask)
            return false;
        memset((char *)&mask + slot->offset, 0xff, slot->size);
    }
    memcpy(&first, spool->bytes, sizeof first);
    for (const char *at = spool->bytes, *end = spool_at(spool, spool->count); at < end;
         at += spool->layout.size) {
        spool_fetch_ahead(at);
        memcpy(&word, at, sizeof word);
        if ((word ^ first) & mask)
            return false;
    }
    return true;
}

/* Growing copies the records, so a group gets the address space for its share so far of all that are to come.
 */
static void enlarge_group(lua_State *lua, Filler *group, size_t seen, size_t total) {
    Spool *spool = group->spool;
    spool->count = spool->room;
    size_t expected =
        spool->count < FIRST_GROUP_ROOM ? 0 : spool->count * total / (seen + KEYS_AT_ONCE) * 5 / 4;
    if (spool->count == spool->capacity && expected > 2 * spool->count)
        spool_reserve(lua, spool, expected);
    spool_make_room(lua, spool, spool->count + 1);
    *group = filler_open(spool);
}

/* The groups' spools go in the list on top of the stack. */
static void deal_into_groups(lua_State *lua, const Spool *spool, Keys *keys, const SlotList *by,
                             Spool *found) {
    uint32_t numbers[KEYS_AT_ONCE];
    const char *record = spool->bytes;
    for (size_t done = 0, count, size = spool->layout.size; done < spool->count; done += count) {
        count = keys_number_many(keys, by, spool, done, numbers);
        while (found->count < keys->keys->count) {
            *(Filler *)spool_extend(lua, found) = (Filler){.spool = push_spool(lua, &spool->layout, 0)};
            lua_rawseti(lua, -2, (lua_Integer)found->count);
        }
        Filler *groups = (Filler *)found->bytes;
        for (size_t i = 0; i < count; i++, record += size) {
            Filler *group = &groups[numbers[i]];
            if (group->next == group->end)
                enlarge_group(lua, group, done, spool->count);
            copy_bytes((group->next += size) - size, record, size);
        }
    }
    for (size_t i = 0; i < found->count; i++)
        filler_close((const Filler *)found->bytes + i);
}

/* spool:group(fields): moves the records to a list of spools, one for each key. */
int spool_group(lua_State *lua) {
    Spool *spool = check_spool(lua, 1);
    SlotList by = layout_list(lua, &spool->layout, luaL_checkstring(lua, 2));
    Keys keys = keys_new(lua, &by);
    Spool *found = push_scratch(lua, sizeof(Filler), 0);
    lua_newtable(lua);
    if (spool->count && (!by.count || is_one_group(spool, &by))) {
        spool_swap(spool, push_spool(lua, &spool->layout, 0));
        lua_rawseti(lua, -2, 1);
    } else {
        deal_into_groups(lua, spool, &keys, &by, found);
        spool_empty(lua, spool);
    }
    return 1;
}

/* spool:mark(flag, keys, order): sets the flag of each key's first record in that order. */
int spool_mark(lua_State *lua) {
    Spool *spool = check_spool(lua, 1);
    Slot flag = layout_number(lua, &spool->layout, luaL_checkstring(lua, 2));
    SlotList by = layout_list(lua, &spool->layout, luaL_checkstring(lua, 3));
    SlotList order = layout_list(lua, &spool->layout, luaL_optstring(lua, 4, ""));
    Keys keys = keys_new(lua, &by);
    Spool *leaders = push_scratch(lua, sizeof(char *), 0);
    for (size_t i = 0; i < spool->count; i++) {
        char *record = spool_at(spool, i);
        size_t key = keys_number(&keys, &by, record);
        if (key == leaders->count)
            *(char **)spool_extend(lua, leaders) = record;
        else if (record_precedes(&order, record, ((char **)leaders->bytes)[key]))
            ((char **)leaders->bytes)[key] = record;
        spool_step(lua, i);
    }
    for (size_t i = 0; i < leaders->count; i++)
        slot_store(lua, &flag, ((char **)leaders->bytes)[i], value_int(1));
    return 0;
}
