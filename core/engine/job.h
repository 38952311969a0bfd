/* A job reads a list of inputs into tables. Each worker has its own Lua state and tables, which merge at the
 * end. The first worker is the calling thread; the others are started only when there is enough to do. */
#ifndef MOONSIFT_JOB_H
#define MOONSIFT_JOB_H

#include "engine/instance.h"
#include "engine/outlet.h"
#include "engine/scout.h"

typedef struct Job Job;
typedef struct Track Track;

/* How a large file is spread over shards. */
typedef struct {
    uint32_t shard, count; /* from 0; with no count, the file is not shared */
    uint64_t size;         /* that all shards agree on */
    bool guest;            /* if it cannot be split, another shard reads it */
    uint64_t next_line;    /* after the share, once that is read */
} Share;

typedef struct Input {
    char *path;
    uint32_t index;
    uint32_t rank;  /* its place among all inputs, with those of saved stores */
    bool named;     /* by the user, not found in a folder */
    Feed *feed;     /* while it is open */
    Stream *pushed; /* if its bytes come from the host; the feed takes it over */
    char *plan_key; /* once its format is settled: what reader.lua needs to make the same plan */
    Years years;
    Share share;
    Track *track;
    /* Under the job's lock. */
    int users;
    bool done, deferred, finished;
    struct Input *next_shared;
} Input;

typedef struct {
    Reading reading; /* first, because the script points here */
    Job *job;
    Table **tables;
    size_t reported_bytes;
    Input *input;
    bool opening; /* others wait to hear whether they can help with this input */
    Plan *plan;
    Scout *scout; /* while it scans */
    bool scanning, emitting;
    Buffer output;
    int reader; /* a reference to its Reader */
    Failure failure;
    pthread_t thread;
    bool started, on_host_thread;
} Worker;

typedef struct {
    Table **tables;
    Tally tally;
    Notes notes;
} Results;

struct Job {
    moonsift *sift;
    Input **inputs;
    Arena input_memory;
    size_t input_count, input_capacity;
    char *orders; /* for reader.lua, serialized once a second worker needs them */
    TableShape *shapes;
    size_t table_count;
    Table *saved_paths; /* those that rows from saved stores refer to */
    size_t chunk_size;
    size_t memory_limit; /* 0 for the default */
    atomic_size_t memory_used;
    int year;
    bool growing; /* the inputs may get longer, so a round leaves them open */
    Worker *workers;
    size_t worker_count;
    bool hired;
    bool previewing;
    Results set_aside; /* the first worker's own, during a preview */

    /* Records written straight out, in the order of the inputs. */
    const Outlet *outlet;
    size_t unwritten_prefix; /* the first record has nothing to be separated from */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t next_input, opening, output_input;
    Input *shared; /* those that other workers may help with, in order */
    bool alone;    /* only the first worker is reading, so state can run from one input to the next */
    Worker *failed;
};

/* The host's thread works only while the bytes that it has gathered wait to be taken. */
static inline bool worker_is_called_away(const Worker *worker) {
    return worker->on_host_thread && !worker->job->sift->relay.offered;
}

void bind_job(lua_State *lua);
void bind_worker(lua_State *lua);
void bind_spooling(lua_State *lua);
void bind_emission(lua_State *lua);
void bind_cursor(lua_State *lua);
Job *check_job(lua_State *lua, int index);
/* The input that the second argument numbers. */
Input *check_input(lua_State *lua, const Job *job);
void read_shape(lua_State *lua, int spec, TableShape *shape);

/* job.c. Opens the input's feed if need be; NULL with errno. */
Feed *job_open(Job *job, Input *input);
/* Adds bytes to an input that was added as pushed, and returns how many are waiting to be read. */
size_t job_push(lua_State *lua, Job *job, size_t index, const void *bytes, size_t length);
/* Pushes what Lua may know of an open input. */
void push_file(lua_State *lua, const Input *input);

/* schedule.c */
void job_read(Job *job, lua_State *lua);
/* Calls the function for the first worker, unless one has failed, and raises any failure. */
void job_run_alone(Job *job, lua_State *lua, lua_CFunction function);
/* Says how the worker's input will be read, which lets others in or sends them on. */
void worker_settle(Worker *worker, bool shared);
/* Writes the worker's records once all earlier inputs' are out. */
void worker_flush(Worker *worker);

/* worker.c. Gives a worker that has a script its tables, and a Reader for the orders that it pops. */
void worker_prepare(Worker *worker);
void worker_free(Worker *worker);
/* The worker that this Lua state is reading for; raises if there is none. */
Worker *current_worker(lua_State *lua, const char *function);
/* Pushes a method of the worker's Reader, and the Reader. */
void worker_push_method(Worker *worker, const char *name);
/* Between batches of records: raises if the run was stopped or the tables are too large. */
void worker_check(Worker *worker);
/* The route that emit was given at a stack index; raises if nothing may be emitted now. */
const Route *worker_route(Worker *worker, int index);
void worker_flush_if_full(Worker *worker);
/* Also after a failure, once the run has been stopped. */
void worker_end_scout(Worker *worker);

/* scanning.c */
void scan_chunk(Worker *worker);
/* The record's texts must stay valid until flush_tables. */
void deliver(Worker *worker, Program *program, const Route *route);
void flush_tables(Worker *worker);

/* preview.c */
int job_preview(lua_State *lua);
void job_end_preview(Job *job);

/* share.c. Once the input's format is settled, leaves its feed with only this shard's share. */
void share_take(Worker *worker, bool in_chunks);
int job_share(lua_State *lua);

/* saving.c */
int job_pack(lua_State *lua);
int job_unpack(lua_State *lua);
int job_tabulate(lua_State *lua);

/* checks.c. Builds the description's nodes into a program that lasts until the calling function returns. */
Program *push_row_program(lua_State *lua, Job *job, int description);
int job_matching(lua_State *lua);

/* rows.c */
int job_rows(lua_State *lua);

#endif
