/* What went wrong or is worth saying while reading: each message once, with a count and its first places. */
#ifndef MOONSIFT_NOTES_H
#define MOONSIFT_NOTES_H

#include "script/script.h"

enum { NOTE_PLACES = 3, NOTE_SAMPLE_SIZE = 100 };

typedef enum {
    NOTE_FAILED,  /* lines that did not parse */
    NOTE_WARNING, /* the result stands */
    NOTE_SKIPPED, /* files of a folder that hold something else */
    NOTE_DAMAGE,  /* the result is incomplete */
    NOTE_NUMBER,  /* this and the next are a warning only if both come with one message */
    NOTE_TEXT,
} NoteKind;

typedef struct {
    const char *path; /* outlives the notes; NULL for none */
    uint32_t input;
    uint64_t line; /* 0 for none */
    char sample[NOTE_SAMPLE_SIZE];
    size_t sample_length;
} Place;

typedef struct {
    NoteKind kind;
    char *message;
    uint64_t count;
    Place places[NOTE_PLACES]; /* the earliest, in order */
    size_t place_count;
} Note;

typedef struct {
    Note *items;
    size_t count;
} Notes;

/* These return false without memory. */
bool notes_add(Notes *notes, NoteKind kind, const char *message, uint64_t count, const Place *place);
bool notes_merge(Notes *into, const Notes *from);

void notes_clear(Notes *notes);

/* Pushes a list of {kind, message, count, places = {{path, input, line, sample}}}. */
void notes_push(lua_State *lua, const Notes *notes);

extern const char *const NOTE_KINDS[];

#endif
