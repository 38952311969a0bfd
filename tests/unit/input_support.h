/* A scratch folder that each test runs in. */
#ifndef MOONSIFT_INPUT_SUPPORT_H
#define MOONSIFT_INPUT_SUPPORT_H

#include "scan_support.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static inline int enter_scratch(void **state) {
    char *folder = strdup("/tmp/moonsift-test-XXXXXX");
    *state = folder;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static inline int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static inline int leave_scratch(void **state) {
    int failed = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return -failed;
}

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

/* Makes the folders on the way too. */
static inline void put_bytes(const char *path, const void *bytes, size_t length) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *folder = strndup(path, slash - path);
        mkdir(folder, 0777);
        free(folder);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    // NOLINTNEXTLINE(clang-analyzer-unix.Stream): a failed assertion does not return
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    fclose(file);
}

static inline void put_text(const char *path, const char *text) {
    put_bytes(path, text, strlen(text));
}

static inline void put_link(const char *path, const char *destination) {
    assert_int_equal(symlink(destination, path), 0);
}

#endif
