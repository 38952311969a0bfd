/* Writing a file so that readers see the old content or all of the new, whatever happens in between. */
#ifndef MOONSIFT_REPLACE_H
#define MOONSIFT_REPLACE_H

#include <stddef.h>

typedef struct Replacement Replacement;

/* An existing file keeps its permissions, and a link keeps pointing at it. A device or FIFO is written
 * directly. Here and below, NULL or false comes with errno. */
Replacement *replace_begin(const char *path);
/* For a caller that holds a lock on the path. The temporary file always has the same name, so what a killed
 * process leaves behind does not pile up. */
Replacement *replace_begin_locked(const char *path);
bool replace_write(Replacement *replacement, const void *bytes, size_t length);

/* The file being written, for a library that writes by name. */
const char *replace_temporary_path(const Replacement *replacement);

/* Puts the file in place and frees the replacement, even on failure. `durable` syncs it to the disk first.
 * With `exclusive`, an existing file is left alone and the error is EEXIST. */
bool replace_commit(Replacement *replacement, bool durable, bool exclusive);

/* Leaves the old file as it was. NULL is harmless. */
void replace_abandon(Replacement *replacement);

#endif
