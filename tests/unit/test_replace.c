#include "input/replace.h"

#include "input_support.h"

#include <glob.h>
#include <signal.h>
#include <sys/resource.h>

static Replacement *written(const char *path, const char *text) {
    Replacement *replacement = replace_begin(path);
    assert_true(replacement && replace_write(replacement, text, strlen(text)));
    return replacement;
}

static void expect_read(int descriptor, const char *expected) {
    char text[32] = "";
    assert_true(read(descriptor, text, sizeof text - 1) >= 0);
    assert_string_equal(text, expected);
    close(descriptor);
}

static void expect_file(const char *path, const char *expected) {
    expect_read(open(path, O_RDONLY), expected);
}

static void expect_no_temporary(void) {
    glob_t found;
    assert_int_equal(glob(".*.tmp", 0, NULL, &found), GLOB_NOMATCH);
}

static mode_t mode_of(const char *path) {
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

static void content_changes_only_at_commit(void **) {
    umask(027);
    assert_true(replace_commit(written("file", "old"), true, true));
    assert_int_equal(mode_of("file"), S_IFREG | 0640);
    chmod("file", 0604);
    replace_abandon(written("file", "abandoned"));
    assert_true(!replace_commit(written("file", "refused"), false, true) && errno == EEXIST);
    Replacement *replacement = written("file", "new");
    expect_file("file", "old");
    expect_file(replace_temporary_path(replacement), "new");
    assert_true(replace_commit(replacement, true, false));
    expect_file("file", "new");
    assert_int_equal(mode_of("file"), S_IFREG | 0604);
    expect_no_temporary();
}

static void links_keep_pointing(void **) {
    mkdir("d", 0700);
    put_link("link", "d/link");
    put_link("d/link", "target");
    assert_true(replace_commit(written("link", "made"), false, false));
    assert_true(replace_commit(written("link", "replaced"), false, false));
    expect_file("d/target", "replaced");
    assert_true(S_ISLNK(mode_of("link")) && S_ISLNK(mode_of("d/link")));
    put_link("knot", "knot");
    assert_true(!replace_begin("knot") && errno == ELOOP);
    assert_true(!replace_begin("d") && errno == EISDIR);
    assert_true(!replace_begin("missing/file") && errno == ENOENT);
}

static void fifos_and_descriptors_are_written_directly(void **) {
    mkfifo("fifo", 0600);
    int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    assert_true(replace_commit(written("fifo", "through"), true, false));
    expect_read(reader, "through");
    char path[32];
    put_text("log", "first ");
    int log = open("log", O_RDWR | O_APPEND);
    snprintf(path, sizeof path, "/dev/fd/%d", log);
    assert_true(replace_commit(written(path, "second"), false, false));
    expect_read(log, "first second");
}

static void a_failed_write_is_never_committed(void **) {
    struct rlimit usual;
    put_text("file", "old");
    Replacement *replacement = written("file", "new");
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, usual.rlim_max});
    bool wrote = replace_write(replacement, "too long", 8);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_true(!wrote && !replace_commit(replacement, false, false) && errno == EFBIG);
    expect_file("file", "old");
    expect_no_temporary();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(content_changes_only_at_commit),
        SCRATCH_TEST(links_keep_pointing),
        SCRATCH_TEST(fifos_and_descriptors_are_written_directly),
        SCRATCH_TEST(a_failed_write_is_never_committed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
