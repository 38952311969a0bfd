#include "input/walk.h"

#include "input_support.h"

static bool note_visit(void *out, WalkEntry entry, const char *path, FileIdentity, int error) {
    const char *reason = error == ENOENT ? ":missing" : error == ELOOP ? ":loop" : ":other";
    note(out, "%s%s ", path, entry == WALK_FILE ? "" : entry == WALK_SPECIAL ? ":special" : reason);
    return !strstr(path, "stop");
}

static void check(const char *folder, bool finishes, const char *expected) {
    Note visits = {};
    assert_int_equal(walk_folder(folder, note_visit, &visits), finishes);
    assert_string_equal(visits.text, expected);
}

static void names_come_in_byte_order(void **) {
    const char *paths[] = {"d/b", "d/é", "d/a/z", "d/B", "d/.file", "d/.git/x"};
    for (size_t i = 0; i < COUNT(paths); i++)
        put_text(paths[i], "");
    put_link("d/.link", ".git");
    mkfifo("d/fifo", 0600);
    check("d/", true, "d/.file d/B d/a/z d/b d/fifo:special d/é ");
    check("d/.git", true, "d/.git/x ");
    check("none", true, "none:missing ");
    put_text("d/a/stop", "");
    check("d", false, "d/.file d/B d/a/stop ");
}

static void links_are_followed_once(void **) {
    put_text("d/m", "");
    put_text("d/n", "");
    put_text("outside/x", "");
    put_link("d/early", "n");
    put_link("d/gone", "nothing");
    put_link("d/here", ".");
    put_link("d/knot", "knot");
    put_link("d/out", "../outside");
    put_link("outside/back", "../d");
    put_link("d/z", "m");
    check("d", true, "d/early d/gone:missing d/knot:loop d/m d/out/x ");
}

static bool count_visit(void *count, WalkEntry entry, const char *, FileIdentity, int) {
    *(int *)count += entry == WALK_FILE;
    return true;
}

static void many_files_are_each_remembered(void **) {
    int count = 0;
    for (int i = 0; i < 600; i++) {
        char path[32], alias[32];
        snprintf(path, sizeof path, "f%d/%d", i % 3, i);
        snprintf(alias, sizeof alias, "link%d", i);
        put_text(path, "");
        put_link(alias, path);
    }
    assert_true(walk_folder(".", count_visit, &count));
    assert_int_equal(count, 600);
}

typedef struct {
    char last[300];
    int count;
} Sequence;

static bool follow_visit(void *context, WalkEntry, const char *path, FileIdentity identity, int) {
    Sequence *sequence = context;
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_true(identity.device == status.st_dev && identity.inode == status.st_ino);
    assert_true(strcmp(sequence->last, path) < 0);
    snprintf(sequence->last, sizeof sequence->last, "%s", path);
    sequence->count++;
    return true;
}

static void a_large_folder_is_in_byte_order_with_true_identities(void **) {
    const char *const starts[] = {"", "run_", "run_\xff", "\xc3\xa9",
                                  "a start that is longer than the radix sort goes deep "};
    for (int i = 0; i < 2000; i++) {
        char path[128];
        snprintf(path, sizeof path, "d/%s%d", starts[i % 5], i / 5 * 7919 % 400);
        put_text(path, "");
    }
    Sequence sequence = {};
    assert_true(walk_folder("d", follow_visit, &sequence));
    assert_int_equal(sequence.count, 2000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(names_come_in_byte_order),
        SCRATCH_TEST(links_are_followed_once),
        SCRATCH_TEST(many_files_are_each_remembered),
        SCRATCH_TEST(a_large_folder_is_in_byte_order_with_true_identities),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
