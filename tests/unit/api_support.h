/* What the tests of moonsift.h share. Their log has lines such as "node7 took 3". */
#ifndef MOONSIFT_API_SUPPORT_H
#define MOONSIFT_API_SUPPORT_H

#include "moonsift.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { NODES = 8, MANY_LINES = 400000 }; /* enough for several rounds, and for every worker */

#define OK(call) assert_code(sift, call, MOONSIFT_OK, "")

#define assert_code(sift, call, code, part)                               \
    do {                                                                  \
        int got = (call);                                                 \
        if (got != (code) || !strstr(moonsift_error(sift), part))         \
            fail_msg("%s gave %d: %s", #call, got, moonsift_error(sift)); \
    } while (0)

#define assert_said(sift, part)                                         \
    do {                                                                \
        if (!strstr(moonsift_error(sift), part))                        \
            fail_msg("[%s] is not in: %s", part, moonsift_error(sift)); \
    } while (0)

static const char CALLS[] = "return format { every_line = true,\n"
                            "  line { 'call', 'node{node:int} took {took:int}' },\n"
                            "  top = { by = 'node', show = 'count, sum(took)' } }";

/* Line i is for node i % NODES, and took i. The caller frees it. */
static inline char *make_log(size_t lines) {
    char *text = calloc(lines + 1, 24), *end = text;
    for (size_t i = 0; i < lines; i++)
        end += sprintf(end, "node%zu took %zu\n", i % NODES, i);
    return text;
}

/* A file that lasts until the process ends. */
static inline void write_log(char path[32], size_t lines) {
    FILE *file = tmpfile();
    assert_non_null(file);
    char *text = make_log(lines);
    // NOLINTNEXTLINE(clang-analyzer-unix.Stream): a failed assertion does not return
    assert_true(fputs(text, file) >= 0 && fflush(file) == 0);
    snprintf(path, 32, "/proc/self/fd/%d", dup(fileno(file)));
    fclose(file);
    free(text);
}

static inline moonsift *open_with_calls(unsigned flags) {
    moonsift *sift = moonsift_open(flags | MOONSIFT_NO_SITE_RULES);
    OK(moonsift_load_rule(sift, "calls", CALLS));
    OK(moonsift_set(sift, "format", "calls"));
    OK(moonsift_set(sift, "threads", "3"));
    return sift;
}

static inline int run_text(moonsift *sift, const char *report, const char *text) {
    int code = moonsift_begin(sift, report, "pushed.log");
    code = code ? code : moonsift_push(sift, text, strlen(text));
    return code ? code : moonsift_end(sift);
}

static inline moonsift_value fact(moonsift *sift, const char *name) {
    moonsift_value value;
    OK(moonsift_fact(sift, name, &value));
    return value;
}

static inline moonsift_value cell(moonsift *sift, const char *table, size_t row, const char *column) {
    moonsift_value value;
    OK(moonsift_cell(sift, table, row, column, &value));
    return value;
}

#endif
