/* The files under a folder. */
#ifndef MOONSIFT_WALK_H
#define MOONSIFT_WALK_H

#include <stdint.h>

/* An inode of 0 is unknown. */
typedef struct {
    uint64_t device, inode;
} FileIdentity;

typedef enum {
    WALK_FILE,       /* a regular file or a link to one, or a name that has just gone */
    WALK_SPECIAL,    /* a FIFO, socket or device, which reading could hang on */
    WALK_UNREADABLE, /* `error` is the errno */
} WalkEntry;

/* Returns false to stop. */
typedef bool (*WalkVisitor)(void *context, WalkEntry entry, const char *path, FileIdentity identity,
                            int error);

/* Visits everything below the folder, in bytewise order of names, but for folders whose names start with a
 * dot. Links are followed, and a file or folder that is reached twice is visited once. Returns false if the
 * visitor stopped it or memory ran out. */
bool walk_folder(const char *folder, WalkVisitor visit, void *context);

#endif
