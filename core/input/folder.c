/* No log is read until the list is ready, and scandir takes twice as long to sort a large one. */
#include "input/folder.h"

#include "value/buffer.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

enum { FEW_ENTRIES = 24, DEEPEST_DEAL = 48 };

static int compare_names(const void *a, const void *b) {
    return strcmp((*(FolderEntry *const *)a)->name, (*(FolderEntry *const *)b)->name);
}

/* A radix sort of names that share their first `depth` bytes. `spare` has room for them all. */
static void sort_entries(FolderEntry **entries, FolderEntry **spare, size_t count, size_t depth) {
    if (count <= FEW_ENTRIES || count > UINT32_MAX || depth == DEEPEST_DEAL) {
        qsort((void *)entries, count, sizeof(FolderEntry *), compare_names);
        return;
    }
    uint32_t places[UINT8_MAX + 2] = {};
    for (size_t i = 0; i < count; i++)
        places[(uint8_t)(spare[i] = entries[i])->name[depth] + 1]++;
    for (size_t byte = 1; byte <= UINT8_MAX; byte++)
        places[byte] += places[byte - 1];
    for (size_t i = 0; i < count; i++)
        entries[places[(uint8_t)spare[i]->name[depth]]++] = spare[i];
    for (size_t byte = 1; byte <= UINT8_MAX; byte++)
        if (places[byte] - places[byte - 1] > 1)
            sort_entries(entries + places[byte - 1], spare, places[byte] - places[byte - 1], depth + 1);
}

/* Returns an errno, or 0. */
static int gather_entries(DIR *stream, Arena *memory, Buffer *pointers) {
    for (const struct dirent *found; (errno = 0, found = readdir(stream));) {
        size_t size = strlen(found->d_name) + 1;
        FolderEntry *entry = arena_take(memory, offsetof(FolderEntry, name) + size);
        if (!entry)
            return ENOMEM;
        entry->inode = found->d_ino;
        entry->type = found->d_type;
        memcpy(entry->name, found->d_name, size);
        buffer_add(pointers, (void *)&entry, sizeof(FolderEntry *));
    }
    return errno;
}

bool folder_read(Folder *folder, const char *path) {
    DIR *stream = opendir(path);
    if (!stream)
        return false;
    Arena memory = {};
    Buffer pointers = {};
    int error = gather_entries(stream, &memory, &pointers);
    closedir(stream);
    FolderEntry **spare = (FolderEntry **)arena_take(&memory, pointers.length);
    *folder = (Folder){(FolderEntry **)pointers.bytes, pointers.length / sizeof(FolderEntry *), memory};
    if (error || !spare || pointers.failed) {
        folder_free(folder);
        errno = error ? error : ENOMEM;
        return false;
    }
    if (folder->count)
        sort_entries(folder->entries, spare, folder->count, 0);
    return true;
}

void folder_free(Folder *folder) {
    free((void *)folder->entries);
    arena_free(&folder->memory);
}
