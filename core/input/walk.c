#include "input/walk.h"

#include "input/folder.h"
#include "value/buffer.h"
#include "value/memory.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    WalkVisitor visit;
    void *context;
    Buffer path;        /* terminated, past its length */
    FileIdentity *seen; /* open addressing; inode 0, which means unknown, marks a free slot */
    size_t seen_count, seen_capacity;
} Walk;

/* Whether a folder's listing gives true inode numbers. On FUSE and overlay file systems it may not, so the
 * first regular file in each folder is checked. */
typedef enum { INODES_UNCHECKED, INODES_TRUE, INODES_FALSE } Inodes;

static FileIdentity *find_slot(FileIdentity *slots, size_t capacity, FileIdentity identity) {
    for (size_t at = (identity.inode + identity.device) * 0x9e3779b97f4a7c15 >> 32;; at++) {
        FileIdentity *slot = &slots[at & (capacity - 1)];
        if (!slot->inode || (slot->inode == identity.inode && slot->device == identity.device))
            return slot;
    }
}

static bool make_room(Walk *walk, size_t more) {
    size_t capacity = walk->seen_capacity ? walk->seen_capacity : 256;
    while (walk->seen_count + more > capacity / 4 * 3)
        capacity *= 2;
    if (capacity == walk->seen_capacity)
        return true;
    FileIdentity *slots = allocate_zeros(capacity * sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < walk->seen_capacity; i++)
        if (walk->seen[i].inode)
            *find_slot(slots, capacity, walk->seen[i]) = walk->seen[i];
    free(walk->seen);
    walk->seen = slots;
    walk->seen_capacity = capacity;
    return true;
}

static bool extend_path(Buffer *path, const char *name) {
    if (path->length && path->bytes[path->length - 1] != '/')
        buffer_add_byte(path, '/');
    buffer_add(path, name, strlen(name) + 1);
    path->length -= !path->failed;
    return !path->failed;
}

static bool report_unreadable(Walk *walk) {
    return errno != ENOMEM &&
           walk->visit(walk->context, WALK_UNREADABLE, walk->path.bytes, (FileIdentity){}, errno);
}

/* What went away after its folder was listed is no fault of the walk's. Whoever opens it will find it gone,
 * as they would have a moment later. */
static bool report_entry(Walk *walk) {
    struct stat status;
    int error = errno;
    if (error == ENOENT && (lstat(walk->path.bytes, &status) || !S_ISLNK(status.st_mode)))
        return walk->visit(walk->context, WALK_FILE, walk->path.bytes, (FileIdentity){}, 0);
    errno = error;
    return report_unreadable(walk);
}

static bool walk_entries(Walk *walk, uint64_t device);

static bool reach(Walk *walk, mode_t mode, FileIdentity identity) {
    if (!make_room(walk, 1))
        return false;
    FileIdentity *slot = find_slot(walk->seen, walk->seen_capacity, identity);
    if (slot->inode)
        return true;
    *slot = identity;
    walk->seen_count++;
    if (S_ISDIR(mode))
        return walk_entries(walk, identity.device);
    return walk->visit(walk->context, S_ISREG(mode) ? WALK_FILE : WALK_SPECIAL, walk->path.bytes, identity,
                       0);
}

static bool walk_entry(Walk *walk, const FolderEntry *entry, uint64_t device, Inodes *inodes) {
    bool dotted = entry->name[0] == '.';
    if (entry->type == DT_DIR && dotted)
        return true;
    if (!extend_path(&walk->path, entry->name))
        return false;
    if (entry->type == DT_REG && *inodes == INODES_TRUE)
        return reach(walk, S_IFREG, (FileIdentity){device, entry->inode});
    struct stat status;
    if (stat(walk->path.bytes, &status))
        return report_entry(walk);
    if (entry->type == DT_REG && *inodes == INODES_UNCHECKED)
        *inodes = status.st_dev == device && status.st_ino == entry->inode ? INODES_TRUE : INODES_FALSE;
    if (S_ISDIR(status.st_mode) && dotted)
        return true;
    return reach(walk, status.st_mode, (FileIdentity){status.st_dev, status.st_ino});
}

/* The listing is read whole, so depth costs no descriptors. */
static bool walk_entries(Walk *walk, uint64_t device) {
    Folder folder;
    if (!folder_read(&folder, walk->path.bytes))
        return report_entry(walk);
    size_t folder_length = walk->path.length;
    Inodes inodes = INODES_UNCHECKED;
    bool going = make_room(walk, folder.count);
    for (size_t i = 0; going && i < folder.count; i++) {
        walk->path.length = folder_length;
        going = walk_entry(walk, folder.entries[i], device, &inodes);
    }
    folder_free(&folder);
    return going;
}

bool walk_folder(const char *folder, WalkVisitor visit, void *context) {
    Walk walk = {.visit = visit, .context = context};
    struct stat status;
    bool finished =
        extend_path(&walk.path, folder) &&
        (stat(folder, &status) ? report_unreadable(&walk)
                               : reach(&walk, status.st_mode, (FileIdentity){status.st_dev, status.st_ino}));
    buffer_free(&walk.path);
    free(walk.seen);
    return finished;
}
