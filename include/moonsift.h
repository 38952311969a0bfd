/* moonsift: an embeddable analyzer for what a cluster leaves behind. This header is the whole API.
 *
 * The library has no global state, never prints or exits, and leaves signals, locale, environment and working
 * folder alone.
 *
 * Ownership. What a host passes in is copied, but for a callback's `context`, which stays the host's. What
 * the library hands out stays the library's, for as long as each function says.
 *
 * Threads. Instances are independent of each other. Any thread may use an instance, one at a time; only
 * moonsift_interrupt and moonsift_finish may overlap another call. A call may start threads, which block
 * every signal and, but for moonsift_push's, have all ended when it returns.
 *
 * Callbacks run only during a call on their instance, in the locale of the thread that made the call. They
 * may run on that thread or on one of the library's. They must return: no longjmp and no exception may leave
 * them. Of their own instance's functions they may call moonsift_interrupt and moonsift_finish; they must not
 * close it, and any other call returns MOONSIFT_USAGE with no message. */
#ifndef MOONSIFT_H
#define MOONSIFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MOONSIFT_VERSION "0.1.0"

#define MOONSIFT_API __attribute__((visibility("default")))

/* What functions return. After anything but the first, moonsift_error says more and the instance stays
 * usable. Later versions may add codes, all of which will be failures. */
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

enum { MOONSIFT_NULL, MOONSIFT_BOOL, MOONSIFT_INT, MOONSIFT_FLOAT, MOONSIFT_TEXT, MOONSIFT_JSON };

/* A fact, cell, field or argument, in seconds, bytes and Unix time. Lists and maps are MOONSIFT_JSON. The
 * library sets every member; of a host's value it reads `type` and what that type needs. */
typedef struct {
    int type;
    int estimated;    /* it comes from a sketch */
    int64_t integer;  /* of an INT, or 0 or 1 for a BOOL */
    double number;    /* of a FLOAT, and the nearest to an INT */
    const char *text; /* of TEXT or JSON, else "". It may hold any bytes; the library's ends with a NUL */
    size_t length;
} moonsift_value;

/* --- Instances --- */

typedef struct moonsift moonsift;

enum {
    MOONSIFT_NO_THREADS = 1, /* never start a thread; Lua then runs at about half speed, to watch the clock */
    MOONSIFT_NO_SITE_RULES = 2 /* pass over MOONSIFT_PATH and the user's and the system's rules */
};

/* The library's version, such as "0.1.0". The string is static. */
MOONSIFT_API const char *moonsift_version(void);

/* A new instance, which the host closes. `flags` is 0 or those above. NULL without memory, or if this version
 * does not know a flag. */
MOONSIFT_API moonsift *moonsift_open(unsigned flags);

/* Frees the instance and all that it handed out. NULL is harmless. */
MOONSIFT_API void moonsift_close(moonsift *sift);

/* The full message of the last call, or "" if it returned MOONSIFT_OK. Valid until the next call. */
MOONSIFT_API const char *moonsift_error(const moonsift *sift);

/* Makes the call in progress, if there is one, return MOONSIFT_INTERRUPTED soon. Safe from any thread and in
 * a signal handler, until the instance is closed. */
MOONSIFT_API void moonsift_interrupt(moonsift *sift);

/* Makes a moonsift_command that is following its inputs stop waiting for more, and give its final report. Its
 * first interrupt does the same. As safe as moonsift_interrupt. */
MOONSIFT_API void moonsift_finish(moonsift *sift);

/* --- Setting up. All of it but the inputs lasts for every later run. --- */

/* Sets an option, named as on the command line without dashes: ("by", "user"). A flag takes "true", an option
 * that can be repeated gains one more value, and NULL restores the default. The limits are "memory",
 * "rule-memory", "rule-time" and "threads". A bad value is reported by the run. */
MOONSIFT_API int moonsift_set(moonsift *sift, const char *option, const char *value);

/* Adds a rule file or a folder of them, as --rules does. Each run reads them again. */
MOONSIFT_API int moonsift_load_rules(moonsift *sift, const char *path);

/* Adds a rule from its source, in place of any other with that name. "lib/NAME" is for `require "NAME"`. A
 * rule that does not load is not added. */
MOONSIFT_API int moonsift_load_rule(moonsift *sift, const char *name, const char *source);

/* A call of a host's function, which lasts until that returns. */
typedef struct moonsift_call moonsift_call;

/* Returns 0, or anything else to raise an error in the rule, whose message is the text given to
 * moonsift_return. The arguments are valid during the call only. It runs on several threads at once, unless
 * "threads" is 1 or threads are forbidden, when it runs on the thread that called the library. */
typedef int (*moonsift_function)(void *context, moonsift_call *call, size_t count,
                                 const moonsift_value *arguments);

/* Defines or redefines a function, which is `name(...)` in expressions and `host_functions.name` in rules. */
MOONSIFT_API int moonsift_define(moonsift *sift, const char *name, moonsift_function function, void *context);

/* Copies a function's result, which is otherwise null. */
MOONSIFT_API void moonsift_return(moonsift_call *call, const moonsift_value *value);

/* Takes a record, which is valid during the call only. Returns 0, or anything else to stop the run. */
typedef int (*moonsift_record_reader)(void *context, size_t count, const char *const *names,
                                      const moonsift_value *values);

/* Hands over the rows of each run's main table, in order, and never two at once. The report "records" hands
 * them over as it reads and does not keep them, unless it has "sort" or "limit". NULL ends this. */
MOONSIFT_API int moonsift_on_record(moonsift *sift, moonsift_record_reader read, void *context);

/* Is told how many bytes of the inputs, as they are stored, have been read. `total` is 0 if it is unknown. */
typedef void (*moonsift_progress)(void *context, uint64_t done, uint64_t total);

/* Reports about ten times a second while files or pipes are read, and at the end with `done` equal to
 * `total`. It never overlaps itself, a record reader or a writer. NULL ends this. */
MOONSIFT_API int moonsift_on_progress(moonsift *sift, moonsift_progress report, void *context);

/* Adds a file, a folder, a saved store, or "-" for standard input to the next run only. */
MOONSIFT_API int moonsift_add_input(moonsift *sift, const char *path);

/* --- Running. A NULL `report` is the detected format's default one. --- */

/* Reads the inputs and keeps the report, if the result is at most MOONSIFT_INCOMPLETE. */
MOONSIFT_API int moonsift_run(moonsift *sift, const char *report);

/* Begins a run that also reads pushed bytes, as a file called `name`. Until it has ended, setting up and
 * other runs are out of turn. */
MOONSIFT_API int moonsift_begin(moonsift *sift, const char *report, const char *name);

/* Copies the next bytes, which may be compressed and cut anywhere. Most calls only do that; about one in
 * every megabyte reads what has gathered. With several threads, no record reader and no function, that
 * reading goes on after the call, and can be interrupted; a later push, peek or end returns any failure. A
 * failure ends the run. */
MOONSIFT_API int moonsift_push(moonsift *sift, const void *bytes, size_t length);

/* Reads what has gathered, and keeps the report as it stands, less any line that has no end yet. The run
 * goes on, unless the result is MOONSIFT_LIMIT or above. */
MOONSIFT_API int moonsift_peek(moonsift *sift);

/* Reads the rest, ends the run and keeps the report, as moonsift_run does. */
MOONSIFT_API int moonsift_end(moonsift *sift);

/* --- Reading the kept report. Its texts stay valid until a function from another section is called, other
 * than moonsift_error. An unknown name is MOONSIFT_USAGE, and a failure gives null. --- */

/* A fact of the report, or "_report", "_format", "_main" (its main table's name), "_files", "_bytes",
 * "_lines", "_records", "_ignored", "_failed" or "_complete". */
MOONSIFT_API int moonsift_fact(moonsift *sift, const char *name, moonsift_value *value);

/* How many rows a table has. NULL is the main table. These describe the report itself:
 *     "_facts": name, value, unit     "_tables": name, rows, omitted
 *     "_columns": table, name, unit   "_notes": kind ("note", "failure" or "warning"), text */
MOONSIFT_API int moonsift_rows(moonsift *sift, const char *table, size_t *count);

/* A cell. Rows count from 0. The column NULL gives the whole row as a map. */
MOONSIFT_API int moonsift_cell(moonsift *sift, const char *table, size_t row, const char *column,
                               moonsift_value *value);

/* Takes bytes, which are valid during the call only. Returns 0, or anything else to stop. */
typedef int (*moonsift_writer)(void *context, const char *bytes, size_t length);

/* Writes the report through an output such as "json", or "text" if that is NULL, on the calling thread. */
MOONSIFT_API int moonsift_render(moonsift *sift, const char *output, moonsift_writer write, void *context);

/* Runs a Lua expression or chunk with a rule's globals and limits. `facts` and `tables` are the kept
 * report's, or empty. The result's text is valid only until the next call. `result` may be NULL. */
MOONSIFT_API int moonsift_eval(moonsift *sift, const char *source, moonsift_value *result);

/* --- The command line --- */

/* Where a command line's text goes. Zero it, then set `size`, so that it can grow. The writers are never
 * called twice at once. What is meant for a NULL one is dropped. */
typedef struct {
    size_t size; /* sizeof(moonsift_console) */
    moonsift_writer out, err;
    void *context;
    int columns; /* the width of the terminal that `out` goes to; 0 if it is none */
    int colour;  /* whether `out` may have colours */
    int unicode; /* whether it may be drawn with more than ASCII */
} moonsift_console;

/* Does what the moonsift command does with these arguments; argv[0] is the command's name. It has the
 * instance's rules, functions and progress, but not its options or inputs, and keeps no report. Warnings go
 * to `err`; the message of a failure is left to moonsift_error. */
MOONSIFT_API int moonsift_command(moonsift *sift, int argc, const char *const *argv,
                                  const moonsift_console *console);

#ifdef __cplusplus
}
#endif

#endif
