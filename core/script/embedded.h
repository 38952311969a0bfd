/* The Lua files and other assets of core/ and rules/, which the build puts into the library. */
#ifndef MOONSIFT_EMBEDDED_H
#define MOONSIFT_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *path; /* from the top of the source tree */
    const char *text;
    size_t text_length;
    const char *code; /* the bytecode of a Lua file */
    size_t code_length;
} EmbeddedFile;

/* Ends with a NULL path. */
extern const EmbeddedFile embedded_files[];

#endif
