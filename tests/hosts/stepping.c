/* Preloaded, it stops the program before each call that touches the folder "logs", so that a test can change
 * the files at that exact point. It names the call on the socket STEPPING_SOCKET, and waits for a byte. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((typeof(&(name)))dlsym(RTLD_NEXT, #name))

static void pause_at(const char *call, const char *path) {
    const char *socket = getenv("STEPPING_SOCKET");
    if (!socket || !strstr(path, "logs"))
        return;
    int peer = (int)strtol(socket, NULL, 10);
    char reply;
    if (dprintf(peer, "%s %s\n", call, path) < 0 || TEMP_FAILURE_RETRY(read(peer, &reply, 1)) != 1)
        abort();
}

static void pause_at_descriptor(const char *call, int descriptor) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const char *folder = readlink(link, path, sizeof path - 1) > 0 ? strstr(path, "/logs/") : NULL;
    if (folder)
        pause_at(call, folder + 1);
}

int stat64(const char *path, struct stat64 *status) {
    pause_at("stat", path);
    return REAL(stat64)(path, status);
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    // NOLINTBEGIN(clang-analyzer-security.VAList): the analyzer does not know C23's va_start
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    // NOLINTEND(clang-analyzer-security.VAList)
    pause_at("open", path);
    return REAL(open64)(path, flags, mode);
}

ssize_t pread64(int descriptor, void *bytes, size_t length, off64_t offset) {
    pause_at_descriptor("read", descriptor);
    return REAL(pread64)(descriptor, bytes, length, offset);
}

ssize_t write(int descriptor, const void *bytes, size_t length) {
    pause_at_descriptor("write", descriptor);
    return REAL(write)(descriptor, bytes, length);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t length, off64_t offset) {
    pause_at_descriptor("write", descriptor);
    return REAL(pwrite64)(descriptor, bytes, length, offset);
}

DIR *opendir(const char *path) {
    pause_at("list", path);
    return REAL(opendir)(path);
}
