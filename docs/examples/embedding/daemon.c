/* Watches a service's log on standard input. It has a format and a function of its own, prints a count when
 * the log pauses, and prints the table as CSV at the end. */
#include <moonsift.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char FORMAT[] = "return format {\n"
                             "  line { 'call', 'node{node:int} took {took:duration}' },\n"
                             "  top = { by = 'rack(node) as rack', show = 'count, max(took)' },\n"
                             "}";

/* Several threads may call this at once. */
static int rack(void *nodes_per_rack, moonsift_call *call, size_t count, const moonsift_value *arguments) {
    if (count == 1 && arguments[0].type == MOONSIFT_INT) {
        char name[32];
        int length =
            snprintf(name, sizeof name, "rack%lld", (long long)arguments[0].integer / *(int *)nodes_per_rack);
        moonsift_return(call,
                        &(moonsift_value){.type = MOONSIFT_TEXT, .text = name, .length = (size_t)length});
    }
    return 0;
}

static int print(void *file, const char *bytes, size_t length) {
    return fwrite(bytes, 1, length, file) != length;
}

static void check(moonsift *sift, int code) {
    if (code != MOONSIFT_OK)
        fprintf(stderr, "%s\n", moonsift_error(sift));
    if (code > MOONSIFT_INCOMPLETE)
        exit(2);
}

int main(void) {
    int nodes_per_rack = 16;
    moonsift *sift = moonsift_open(MOONSIFT_NO_SITE_RULES);
    if (!sift)
        return 2;
    check(sift, moonsift_define(sift, "rack", rack, &nodes_per_rack));
    check(sift, moonsift_load_rule(sift, "service", FORMAT));
    check(sift, moonsift_set(sift, "format", "service"));
    check(sift, moonsift_set(sift, "memory", "64M"));
    check(sift, moonsift_begin(sift, "top", "the service"));

    static char bytes[65536];
    for (ssize_t length; (length = read(STDIN_FILENO, bytes, sizeof bytes)) > 0;) {
        check(sift, moonsift_push(sift, bytes, (size_t)length));
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 100) == 0) {
            moonsift_value calls;
            check(sift, moonsift_peek(sift));
            check(sift, moonsift_fact(sift, "_records", &calls));
            fprintf(stderr, "%lld calls so far\n", (long long)calls.integer);
        }
    }
    check(sift, moonsift_end(sift));
    check(sift, moonsift_render(sift, "csv", print, stdout));
    moonsift_close(sift);
    return 0;
}
