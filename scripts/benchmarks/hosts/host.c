/* `host files|pushed THREADS LOG` ranks an access log's targets through the API. `host open COUNT` opens,
 * sets up and closes that many instances. */
#include <fcntl.h>
#include <moonsift.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int print(void *file, const char *bytes, size_t length) {
    return fwrite(bytes, 1, length, file) != length;
}

static int push_file(moonsift *sift, const char *path) {
    static char piece[64 * 1024];
    int file = open(path, O_RDONLY), code = moonsift_begin(sift, "top", path);
    for (ssize_t length; !code && (length = read(file, piece, sizeof piece)) > 0;)
        code = moonsift_push(sift, piece, (size_t)length);
    return code || moonsift_end(sift);
}

static int open_instances(long count) {
    int failures = 0;
    for (long i = 0; i < count; i++) {
        moonsift *sift = moonsift_open(0);
        failures += !sift || moonsift_set(sift, "limit", "10");
        moonsift_close(sift);
    }
    return failures ? 2 : 0;
}

int main(int argc, char **argv) {
    if (argc == 3)
        return open_instances(strtol(argv[2], NULL, 10));
    moonsift *sift = argc == 4 ? moonsift_open(0) : NULL;
    if (!sift)
        return 2;
    int failed =
        moonsift_set(sift, "by", "target") || moonsift_set(sift, "show", "count, sum(bytes)") ||
        moonsift_set(sift, "limit", "10") || moonsift_set(sift, "threads", argv[2]) ||
        (strcmp(argv[1], "pushed") == 0 ? push_file(sift, argv[3])
                                        : moonsift_add_input(sift, argv[3]) || moonsift_run(sift, "top")) ||
        moonsift_render(sift, "csv", print, stdout);
    fputs(moonsift_error(sift), stderr);
    moonsift_close(sift);
    return failed ? 2 : 0;
}
