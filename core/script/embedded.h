/* The Lua files and other assets of core/ and rules/, which the build puts into the library. */
#ifndef MOONSIFT_EMBEDDED_H
#define MOONSIFT_EMBEDDED_H

#include <stddef.h>

enum { EMBEDDED_PATH_SIZE = 64 };

/* Paths, bytecode and texts each lie together, so that a start touches few pages. */
typedef struct {
    char path[EMBEDDED_PATH_SIZE]; /* from the top of the source tree */
    const char *text;
    size_t text_length;
    const char *code; /* the bytecode of a Lua file */
    size_t code_length;
} EmbeddedFile;

/* In the order of their paths. */
extern const EmbeddedFile embedded_files[];
extern const size_t embedded_file_count;

#endif
