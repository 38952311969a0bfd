#include "input/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

enum { WORTH_RESERVING = 1 << 20, MOST_LINKS = 40, MOST_ATTEMPTS = 100 };

struct Replacement {
    int descriptor;
    int error; /* of the first failed write, after which nothing may be put in place */
    bool direct, existed, has_temporary;
    struct stat old;
    char target[PATH_MAX], temporary[PATH_MAX];
};

static bool fail(int error) {
    errno = error;
    return false;
}

/* Sets `path` to `name` as seen from the folder of `neighbour`, which may be the same array. */
static bool path_beside(char path[PATH_MAX], const char *neighbour, const char *name) {
    const char *slash = *name == '/' ? NULL : strrchr(neighbour, '/');
    size_t folder_length = slash ? slash + 1 - neighbour : 0, size = strlen(name) + 1;
    if (folder_length + size > PATH_MAX)
        return fail(ENAMETOOLONG);
    memmove(path, neighbour, folder_length);
    memcpy(path + folder_length, name, size);
    return true;
}

/* A link in /proc, where /dev/stdout leads, stands for a descriptor that would keep the old file. */
static bool names_descriptor(const char *link) {
    char folder[PATH_MAX];
    struct statfs system;
    return path_beside(folder, link, ".") && !statfs(folder, &system) && system.f_type == PROC_SUPER_MAGIC;
}

/* Unlike realpath, this also follows a link to a file that is yet to be made. */
static bool find_target(Replacement *replacement, const char *path) {
    char *target = replacement->target, destination[PATH_MAX];
    if (!*path)
        return fail(ENOENT);
    if (!path_beside(target, "", path))
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        if (lstat(target, &replacement->old))
            return errno == ENOENT;
        if (!S_ISLNK(replacement->old.st_mode) || names_descriptor(target)) {
            replacement->existed = true;
            replacement->direct = !S_ISREG(replacement->old.st_mode);
            return true;
        }
        ssize_t length = readlink(target, destination, sizeof destination - 1);
        if (length < 0)
            return false;
        destination[length] = '\0';
        if (!path_beside(target, target, destination))
            return false;
    }
    return fail(ELOOP);
}

/* Not mkstemp: a new file's mode should follow the umask, which cannot be read without changing it. */
static bool create_temporary(Replacement *replacement, bool locked) {
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        struct timespec now;
        char name[NAME_MAX + 1];
        clock_gettime(CLOCK_REALTIME, &now);
        snprintf(name, sizeof name, ".moonsift-%x-%lx.tmp", getpid(), now.tv_nsec + attempt);
        if (locked)
            snprintf(name, sizeof name, ".moonsift-%.230s.tmp", basename(replacement->target));
        if (!path_beside(replacement->temporary, replacement->target, name))
            return false;
        if (locked)
            unlink(replacement->temporary);
        replacement->descriptor = open(replacement->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                       replacement->existed ? 0600 : 0666);
        replacement->has_temporary = replacement->descriptor >= 0;
        if (replacement->has_temporary || errno != EEXIST)
            break;
    }
    return replacement->has_temporary;
}

static bool open_directly(Replacement *replacement) {
    int append = S_ISLNK(replacement->old.st_mode) ? O_APPEND : 0;
    replacement->descriptor = open(replacement->target, O_WRONLY | O_CLOEXEC | O_NOCTTY | append);
    return replacement->descriptor >= 0;
}

static Replacement *begin(const char *path, bool locked) {
    Replacement *replacement = calloc(1, sizeof *replacement);
    if (!replacement)
        return NULL;
    replacement->descriptor = -1;
    if (find_target(replacement, path) &&
        (replacement->direct ? open_directly(replacement) : create_temporary(replacement, locked)))
        return replacement;
    replace_abandon(replacement);
    return NULL;
}

Replacement *replace_begin(const char *path) {
    return begin(path, false);
}

Replacement *replace_begin_locked(const char *path) {
    return begin(path, true);
}

/* Space is cheaper to get at once than block by block. But ext4 would then not flush a file before it takes
 * an older one's place, and a crash could lose both. A refusal only costs speed. */
static void reserve_space(const Replacement *replacement, size_t length) {
    if (length >= WORTH_RESERVING && !replacement->existed && !replacement->direct)
        (void)fallocate(replacement->descriptor, FALLOC_FL_KEEP_SIZE,
                        lseek(replacement->descriptor, 0, SEEK_CUR), (off_t)length);
}

bool replace_write(Replacement *replacement, const void *bytes, size_t length) {
    reserve_space(replacement, length);
    for (size_t done = 0; done < length && !replacement->error;) {
        ssize_t count = write(replacement->descriptor, (const char *)bytes + done, length - done);
        if (count > 0)
            done += count;
        else if (count == 0 || errno != EINTR)
            replacement->error = count ? errno : ENOSPC;
    }
    return !replacement->error || fail(replacement->error);
}

const char *replace_temporary_path(const Replacement *replacement) {
    return replacement->direct ? replacement->target : replacement->temporary;
}

/* Only root may give a file away. A group that cannot be kept gets no more than everyone else had. */
static bool keep_permissions(int descriptor, const struct stat *old) {
    mode_t mode = old->st_mode & ACCESSPERMS;
    if (fchown(descriptor, old->st_uid, old->st_gid) && fchown(descriptor, (uid_t)-1, old->st_gid))
        mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
    return !fchmod(descriptor, mode) || errno == EPERM || errno == ENOTSUP; /* a file system without modes */
}

/* Network file systems report failed writes as late as this. */
static bool close_file(Replacement *replacement) {
    int descriptor = replacement->descriptor;
    replacement->descriptor = -1;
    return !close(descriptor);
}

static bool move_into_place(Replacement *replacement, bool exclusive) {
    const char *from = replacement->temporary, *to = replacement->target;
    if (exclusive ? renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) : rename(from, to))
        return exclusive && (errno == EINVAL || errno == ENOSYS) && !link(from, to); /* as on NFS */
    replacement->has_temporary = false;
    return true;
}

/* A folder that can be written but not read, or a file system that cannot sync one, is no failure. */
static bool sync_folder(Replacement *replacement) {
    char folder[PATH_MAX];
    if (!path_beside(folder, replacement->target, "."))
        return false;
    replacement->descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return replacement->descriptor < 0 ? errno == EACCES : !fsync(replacement->descriptor) || errno == EINVAL;
}

static bool finish(Replacement *replacement, bool durable, bool exclusive) {
    if (replacement->error)
        return fail(replacement->error);
    if (replacement->direct)
        return exclusive ? fail(EEXIST) : close_file(replacement);
    return (!replacement->existed || keep_permissions(replacement->descriptor, &replacement->old)) &&
           (!durable || !fsync(replacement->descriptor)) && close_file(replacement) &&
           move_into_place(replacement, exclusive) && (!durable || sync_folder(replacement));
}

bool replace_commit(Replacement *replacement, bool durable, bool exclusive) {
    bool done = finish(replacement, durable, exclusive);
    replace_abandon(replacement);
    return done;
}

void replace_abandon(Replacement *replacement) {
    if (!replacement)
        return;
    int error = errno;
    if (replacement->descriptor >= 0)
        close(replacement->descriptor);
    if (replacement->has_temporary)
        unlink(replacement->temporary);
    free(replacement);
    errno = error;
}
