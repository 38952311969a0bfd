#include "engine/notes.h"

#include "script/bindings.h"

#include <stdlib.h>

/* A rule that puts a value into its message must not make reading quadratic. */
enum { MAX_MESSAGES = 200 };

const char *const NOTE_KINDS[] = {"failed", "warning", "skipped", "damage", "number", "text", NULL};

static Note *find_note(Notes *notes, NoteKind kind, const char *message) {
    static const char other[] = "other problems";
    for (size_t i = 0; i < notes->count; i++)
        if (notes->items[i].kind == kind && strcmp(notes->items[i].message, message) == 0)
            return &notes->items[i];
    if (notes->count >= MAX_MESSAGES && strcmp(message, other) != 0)
        return find_note(notes, kind, other);
    Note *items = realloc(notes->items, (notes->count + 1) * sizeof *items);
    if (!items)
        return NULL;
    notes->items = items;
    items[notes->count] = (Note){.kind = kind, .message = strdup(message)};
    return items[notes->count].message ? &items[notes->count++] : NULL;
}

static bool precedes(const Place *a, const Place *b) {
    return a->input != b->input ? a->input < b->input : a->line < b->line;
}

static void add_place(Note *note, const Place *place) {
    size_t at = note->place_count;
    while (at > 0 && precedes(place, &note->places[at - 1]))
        at--;
    if (at == NOTE_PLACES)
        return;
    note->place_count += note->place_count < NOTE_PLACES;
    memmove(&note->places[at + 1], &note->places[at], (note->place_count - 1 - at) * sizeof *place);
    note->places[at] = *place;
}

bool notes_add(Notes *notes, NoteKind kind, const char *message, uint64_t count, const Place *place) {
    Note *note = find_note(notes, kind, message);
    if (note) {
        note->count += count;
        add_place(note, place);
    }
    return note != NULL;
}

bool notes_merge(Notes *into, const Notes *from) {
    for (const Note *note = from->items; note && note < from->items + from->count; note++)
        for (size_t i = 0; i < note->place_count; i++)
            if (!notes_add(into, note->kind, note->message, i ? 0 : note->count, &note->places[i]))
                return false;
    return true;
}

void notes_clear(Notes *notes) {
    for (size_t i = 0; i < notes->count; i++)
        free(notes->items[i].message);
    free(notes->items);
    *notes = (Notes){};
}

static void push_place(lua_State *lua, const Place *place) {
    lua_createtable(lua, 0, 4);
    set_string(lua, "path", place->path);
    set_integer(lua, "input", place->input);
    set_integer(lua, "line", place->line);
    set_text(lua, "sample", place->sample, place->sample_length);
}

void notes_push(lua_State *lua, const Notes *notes) {
    lua_newtable(lua);
    for (size_t i = 0; i < notes->count; i++) {
        const Note *note = &notes->items[i];
        lua_createtable(lua, 0, 4);
        set_string(lua, "kind", NOTE_KINDS[note->kind]);
        set_string(lua, "message", note->message);
        set_integer(lua, "count", note->count);
        lua_newtable(lua);
        for (size_t j = 0; j < note->place_count; j++) {
            push_place(lua, &note->places[j]);
            lua_rawseti(lua, -2, (lua_Integer)j + 1);
        }
        lua_setfield(lua, -2, "places");
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
}
