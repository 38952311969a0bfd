/* One folder's entries, in bytewise order of their names. */
#ifndef MOONSIFT_FOLDER_H
#define MOONSIFT_FOLDER_H

#include "value/arena.h"

typedef struct {
    uint64_t inode;
    uint8_t type; /* as readdir gives it */
    char name[];
} FolderEntry;

typedef struct {
    FolderEntry **entries;
    size_t count;
    Arena memory;
} Folder;

/* False with errno, and then there is nothing to free. */
bool folder_read(Folder *folder, const char *path);
void folder_free(Folder *folder);

#endif
