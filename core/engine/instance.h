/* What a moonsift handle is, and how a call enters it. */
#ifndef MOONSIFT_INSTANCE_H
#define MOONSIFT_INSTANCE_H

#include "engine/relay.h"
#include "script/guard.h"

typedef struct HostFunction {
    struct HostFunction *next;
    moonsift_function call;
    void *context;
    char name[];
} HostFunction;

typedef struct {
    moonsift_progress report;
    void *context;
    _Atomic double due; /* when it is next told */
    _Atomic uint64_t done;
    uint64_t total;
    bool measured; /* the total is known, or known to be unknown */
} Progress;

/* A run that takes pushed bytes. */
typedef struct {
    bool open;
    Buffer gathered;
    size_t round_size;   /* how many gather before they are read */
    struct Input *input; /* once there have been enough to tell their format by */
    bool unobserved;     /* nothing will look at this round, so the workers need not merge */
    /* A round can go on between calls. Its thread then has all of the instance but `gathered` and `failure`.
     */
    bool overlaps, reading;
    bool in_background; /* as `reading`, but for that thread to see */
    pthread_t thread;
    Failure outcome;
} Pushing;

struct moonsift {
    Script *script; /* holds the rules, the options and the last report; also serves the first worker */
    bool shaken;    /* a call was cut short at some arbitrary point, so the script is due to be replaced */
    bool in_use;    /* a call has succeeded, so api.lua is loaded and may hold something */
    unsigned flags;
    Failure failure;
    Watchdog watchdog;
    locale_t c_locale, host_locale;
    atomic_bool busy;
    atomic_bool stop; /* set by an interrupt, and by a worker that fails so that the others end too */
    atomic_bool following, finishing;

    pthread_mutex_t callback_lock;
    HostFunction *functions;
    moonsift_record_reader read_record;
    void *record_context;
    Progress progress;
    Pushing pushing;
    Relay relay; /* from `gathered` to a round that is going on */
};

/* A script with the engine's bindings, for the instance or one of its workers. NULL without memory. */
Script *instance_new_script(moonsift *sift);

moonsift *instance_of(lua_State *lua);

/* When a call may be made. */
typedef enum { ANY_TIME, BETWEEN_RUNS, WHILE_PUSHING } Occasion;

/* Brackets every call. If entering fails, it returns the code and there is no leaving. Leaving returns the
 * call's code. */
int instance_enter(moonsift *sift, Occasion occasion);
int instance_leave(moonsift *sift);
void instance_fail(moonsift *sift, int code, const char *message);

/* A function of api.lua gets the strings, then what `push_more` pushes. It may return a code and a message,
 * and then a value that it keeps alive, whether that is JSON, and whether it is an estimate. */
typedef struct Request {
    const char *function;
    const char *const *strings;
    int string_count;
    void (*push_more)(lua_State *lua, const void *more);
    const void *more;
    moonsift_value *answer;
    Failure *failure; /* in place of the instance's */
} Request;

/* Between entering and leaving. Returns the call's code. */
int instance_ask(moonsift *sift, const Request *request);

#endif
