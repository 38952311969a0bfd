/* moonsift: an embeddable analyzer for what a cluster leaves behind. This header is the whole API.
 *
 * The library has no global state, never prints or exits, and leaves signals, locale, environment and working
 * folder alone. Instances are independent of each other. One thread may use an instance at a time, except
 * where a function says otherwise. Strings that a host passes in are copied. */
#ifndef MOONSIFT_H
#define MOONSIFT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MOONSIFT_VERSION "0.1.0"

#define MOONSIFT_API __attribute__((visibility("default")))

/* What functions return. After anything but the first, moonsift_error says more and the instance stays
 * usable. */
enum {
    MOONSIFT_OK = 0,
    MOONSIFT_CHECK_FAILED = 1, /* the report is complete, and a check that it makes failed */
    MOONSIFT_INCOMPLETE = 2,   /* there is a report, but some input was unreadable, damaged or unparsed */
    MOONSIFT_USAGE = 3,        /* a bad option, name or expression, or a call out of turn */
    MOONSIFT_RULE = 4,         /* a mistake in a rule */
    MOONSIFT_INPUT = 5,        /* the input allows no report */
    MOONSIFT_OUTPUT = 6,       /* writing failed, or a callback asked to stop */
    MOONSIFT_LIMIT = 7,        /* a limit on time or memory was reached */
    MOONSIFT_NO_MEMORY = 8,
    MOONSIFT_INTERRUPTED = 9
};

typedef struct moonsift moonsift;

/* Takes bytes, which are valid during the call only. Returns 0, or anything else to stop. */
typedef int (*moonsift_writer)(void *context, const char *bytes, size_t length);

/* The library's version, such as "0.1.0". The string is static. */
MOONSIFT_API const char *moonsift_version(void);

/* A new instance, which the host closes; NULL without memory. */
MOONSIFT_API moonsift *moonsift_open(void);

/* Frees the instance and all that it handed out. NULL is harmless. */
MOONSIFT_API void moonsift_close(moonsift *sift);

/* The full message of the last call that did not return MOONSIFT_OK, or "". Valid until the next call. */
MOONSIFT_API const char *moonsift_error(const moonsift *sift);

/* Makes the call in progress return MOONSIFT_INTERRUPTED soon. Safe from any thread and in a signal handler.
 */
MOONSIFT_API void moonsift_interrupt(moonsift *sift);

/* Makes a call that is following its inputs stop waiting for more, and give its final report. The first
 * interrupt of such a call does the same. Safe from any thread and in a signal handler. */
MOONSIFT_API void moonsift_finish(moonsift *sift);

/* Sets an option for later runs, named as on the command line without dashes: ("by", "user"). A flag takes
 * "true". NULL restores the default. */
MOONSIFT_API int moonsift_set(moonsift *sift, const char *option, const char *value);

/* Adds a file, a folder, or "-" for standard input to the next run. */
MOONSIFT_API int moonsift_add_input(moonsift *sift, const char *path);

/* Reads the inputs added since the last run and keeps the report. NULL is the detected format's default
 * report. */
MOONSIFT_API int moonsift_run(moonsift *sift, const char *report);

/* Writes the kept report through an output, such as "text" or "json". */
MOONSIFT_API int moonsift_render(moonsift *sift, const char *output, moonsift_writer write, void *context);

/* Where a command line's text goes. Zero it, then set `size`, so that it can grow. The writers are never
 * called twice at once, but `out` may be called on one of the library's threads. */
typedef struct {
    size_t size; /* sizeof(moonsift_console) */
    moonsift_writer out, err;
    void *context;
    int columns; /* the width of the terminal that `out` goes to; 0 if it is none */
    int colour;  /* whether `out` may have colours */
    int unicode; /* whether it may be drawn with more than ASCII */
} moonsift_console;

/* Does what the moonsift command does with these arguments; argv[0] is the command's name. Warnings go to
 * `err`; the message of a failure is left to moonsift_error. */
MOONSIFT_API int moonsift_command(moonsift *sift, int argc, const char *const *argv,
                                  const moonsift_console *console);

#ifdef __cplusplus
}
#endif

#endif
