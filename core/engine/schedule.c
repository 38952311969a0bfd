/* Who reads what: workers take inputs in order, and help with a long one when none is left to take. */
#include "engine/track.h"

#include "engine/progress.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Starting a worker costs about a millisecond, which fewer small files than this do not repay. */
enum { FILES_PER_WORKER = 32 };

static void *run_thread(void *argument);

static void work_on_host_thread(void *worker) {
    locale_t host_locale = uselocale((locale_t)0);
    run_thread(worker);
    uselocale(host_locale);
}

static void hire(Job *job, size_t wanted) {
    if (!job->orders) {
        lua_State *lua = job->workers->reading.script->lua;
        worker_push_method(job->workers, "serialized_orders");
        lua_call(lua, 1, 1);
        job->orders = script_need(lua, strdup(lua_tostring(lua, -1)));
        lua_pop(lua, 1);
    }
    job->hired = true;
    /* A host that pushes between rounds is one of the workers, since a thread more would crowd the cores. */
    size_t threads = job->worker_count;
    if (job->sift->pushing.in_background && job->input_count == 1) {
        job->workers[--threads].on_host_thread = true;
        relay_set_chore(&job->sift->relay, work_on_host_thread, &job->workers[threads]);
    }
    for (size_t i = 1; i < threads && i <= wanted; i++)
        job->workers[i].started = thread_start(&job->workers[i].thread, run_thread, &job->workers[i]);
}

static void consider_hiring(Worker *worker, bool shared) {
    Job *job = worker->job;
    if (worker != job->workers || job->hired || job->alone)
        return;
    size_t others = job->input_count - 1 - worker->input->index;
    size_t wanted = !feed_is_large(worker->input->feed) ? others / FILES_PER_WORKER
                    : shared                            ? SIZE_MAX
                                                        : others;
    if (wanted)
        hire(job, wanted);
}

static void stop_opening(Worker *worker) {
    worker->job->opening -= worker->opening;
    worker->opening = false;
    pthread_cond_broadcast(&worker->job->changed);
}

void worker_settle(Worker *worker, bool shared) {
    Job *job = worker->job;
    if (!worker->opening)
        return;
    consider_hiring(worker, shared);
    pthread_mutex_lock(&job->lock);
    if (shared) {
        Input **link = &job->shared;
        while (*link && (*link)->index < worker->input->index)
            link = &(*link)->next_shared;
        worker->input->next_shared = *link;
        *link = worker->input;
    }
    stop_opening(worker);
    pthread_mutex_unlock(&job->lock);
}

static Input *input_to_help_with(const Job *job) {
    Input *input = job->shared;
    while (input && input->feed->drained)
        input = input->next_shared;
    return input;
}

/* A new input comes first, since several compressed files decode side by side; but not when records are being
 * written in order, as it would only wait. */
static Input *take_input(Worker *worker) {
    Job *job = worker->job;
    Input *input = NULL;
    pthread_mutex_lock(&job->lock);
    while (!job->sift->stop && !worker_is_called_away(worker)) {
        bool fresh = job->next_input < job->input_count;
        if ((!fresh || job->outlet) && (input = input_to_help_with(job)))
            break;
        if (fresh && !(job->outlet && job->opening)) {
            input = job->inputs[job->next_input++];
            worker->opening = true;
            job->opening++;
            break;
        }
        if (!job->opening)
            break;
        wait_briefly(&job->changed, &job->lock);
    }
    if (input)
        input->users++;
    pthread_mutex_unlock(&job->lock);
    return input;
}

void worker_flush(Worker *worker) {
    Job *job = worker->job;
    Buffer *output = &worker->output;
    if (output->failed)
        script_no_memory(worker->reading.script->lua);
    if (!output->length)
        return;
    pthread_mutex_lock(&job->lock);
    while (!job->alone && job->output_input < worker->input->index && !job->sift->stop)
        wait_briefly(&job->changed, &job->lock);
    pthread_mutex_unlock(&job->lock);
    worker_check(worker);
    size_t length = output->length, skip = job->unwritten_prefix < length ? job->unwritten_prefix : length;
    output->length = job->unwritten_prefix = 0;
    outlet_write(worker->reading.script->lua, job->outlet, output->bytes + skip, length - skip);
}

/* Whether this was the input's last user. */
static bool leave_input(Worker *worker) {
    Job *job = worker->job;
    Input *input = worker->input;
    pthread_mutex_lock(&job->lock);
    bool last = input->done = --input->users == 0;
    for (Input **link = &job->shared; last && *link; link = &(*link)->next_shared) {
        if (*link == input) {
            *link = input->next_shared;
            break;
        }
    }
    while (job->output_input < job->input_count && job->inputs[job->output_input]->done)
        job->output_input++;
    stop_opening(worker);
    pthread_mutex_unlock(&job->lock);
    return last;
}

/* An input that is deferred or still growing stays open, unless it can simply be opened again. */
static void close_input(Worker *worker) {
    Input *input = worker->input;
    Feed *feed = input->feed;
    char room[128];
    const char *problem = feed && !input->deferred ? feed_problem(feed, room, sizeof room) : NULL;
    if (problem)
        reading_note(&worker->reading, NOTE_DAMAGE, problem, 1, NULL);
    if (input->track) {
        if (feed)
            track_close(input, !input->deferred);
        return;
    }
    input->finished |= !input->deferred && (problem || !worker->job->growing);
    if (input->finished)
        progress_advance(worker, true);
    if (input->finished ||
        (feed && input->deferred && !feed->tickets && stream_info(feed->stream)->regular)) {
        feed_close(feed);
        input->feed = NULL;
    }
}

static void open_input(Worker *worker) {
    Job *job = worker->job;
    Input *input = worker->input;
    lua_State *lua = worker->reading.script->lua;
    bool was_open = input->feed != NULL;
    if (!job_open(job, input)) {
        char reason[128];
        if (errno == ENOMEM)
            script_no_memory(lua);
        reading_note(&worker->reading, NOTE_DAMAGE, strerror_r(errno, reason, sizeof reason), 1, NULL);
        input->finished = true;
        return;
    }
    if (was_open)
        feed_resume(input->feed, job->growing);
    worker_push_method(worker, "read");
    push_file(lua, input);
    lua_pushstring(lua, input->plan_key);
    lua_pushboolean(lua, job->alone);
    lua_pushboolean(lua, job->growing);
    lua_call(lua, 5, 1);
    static const char *const outcomes[] = {"read", "deferred", "skipped", NULL};
    int outcome = luaL_checkoption(lua, -1, NULL, outcomes);
    input->deferred = outcome == 1;
    input->finished = outcome == 2;
    lua_pop(lua, 1);
}

static void read_input(Worker *worker, Input *input) {
    Reading *reading = &worker->reading;
    worker->input = input;
    reading->order = (Order){.path = input->path, .input = input->rank};
    guard_tick(reading->script);
    if (!worker->opening) {
        worker_push_method(worker, "help");
        lua_pushstring(reading->script->lua, input->plan_key);
        lua_call(reading->script->lua, 2, 0);
    } else if (!input->finished) {
        open_input(worker);
    }
    worker_flush(worker);
    worker_check(worker);
    if (leave_input(worker))
        close_input(worker);
    worker->input = NULL;
}

static int work(lua_State *lua) {
    Worker *worker = lua_touserdata(lua, 1);
    if (!worker->reader) {
        lua_pushstring(lua, worker->job->orders);
        worker_prepare(worker);
    }
    for (Input *input; (input = take_input(worker));)
        read_input(worker, input);
    return 0;
}

/* Reads the inputs whose state must stay in one place, then lets the formats with state per run finish. */
static int work_alone(lua_State *lua) {
    Worker *worker = lua_touserdata(lua, 1);
    Job *job = worker->job;
    for (size_t i = 0; i < job->input_count; i++) {
        if (job->inputs[i]->deferred) {
            job->inputs[i]->deferred = false;
            job->inputs[i]->users = 1;
            job->opening = worker->opening = true;
            read_input(worker, job->inputs[i]);
        }
    }
    if (!job->growing && worker->reading.order.path) {
        worker_push_method(worker, "finish");
        lua_call(lua, 1, 0);
        worker_flush(worker);
    }
    worker_check(worker);
    return 0;
}

static void add_place_to_failure(Worker *worker) {
    Failure *failure = &worker->failure;
    char line[24] = "", *message;
    if (!worker->input || !failure->message ||
        (failure->code != MOONSIFT_RULE && failure->code != MOONSIFT_LIMIT))
        return;
    if (reading_line(&worker->reading))
        snprintf(line, sizeof line, ":%llu", (unsigned long long)reading_line(&worker->reading));
    if (asprintf(&message, "%s\n  while reading %s%s", failure->message, worker->input->path, line) >= 0) {
        free(failure->message);
        failure->message = message;
    }
}

static void report_failure(Worker *worker) {
    Job *job = worker->job;
    pthread_mutex_lock(&job->lock);
    if (!job->failed)
        job->failed = worker;
    job->sift->stop = true;
    pthread_cond_broadcast(&job->changed);
    pthread_mutex_unlock(&job->lock);
}

static void run_protected(Worker *worker, lua_CFunction function) {
    Script *script = worker->reading.script;
    script->reading = worker;
    if (script_call(script, function, worker, &worker->failure) != MOONSIFT_OK) {
        add_place_to_failure(worker);
        report_failure(worker);
        worker_end_scout(worker);
    }
    script->reading = NULL;
}

static void *run_thread(void *argument) {
    Worker *worker = argument;
    moonsift *sift = worker->job->sift;
    uselocale(sift->c_locale);
    if (!worker->reading.script && !(worker->reading.script = instance_new_script(sift))) {
        worker->failure.code = MOONSIFT_NO_MEMORY;
        report_failure(worker);
        return NULL;
    }
    watchdog_add(&sift->watchdog, worker->reading.script);
    run_protected(worker, work);
    watchdog_remove(&sift->watchdog, worker->reading.script);
    return NULL;
}

static bool absorb(Worker *into, Worker *from) {
    bool ok = notes_merge(&into->reading.notes, &from->reading.notes);
    for (size_t i = 0; ok && i < into->job->table_count; i++) {
        ok = table_merge(into->tables[i], from->tables[i]);
        table_clear(from->tables[i]);
    }
    tally_add(&into->reading.tally, &from->reading.tally);
    from->reading.tally = (Tally){};
    notes_clear(&from->reading.notes);
    into->reported_bytes += from->reported_bytes;
    from->reported_bytes = 0;
    return ok;
}

void job_run_alone(Job *job, lua_State *lua, lua_CFunction function) {
    if (!job->failed)
        run_protected(job->workers, function);
    if (job->failed) {
        const Failure *failure = &job->failed->failure;
        job->sift->stop = failure->code == MOONSIFT_INTERRUPTED;
        script_raise(lua, failure->code, "%s", failure->message ? failure->message : "out of memory");
    }
}

void job_read(Job *job, lua_State *lua) {
    Worker *first = job->workers;
    job->next_input = job->output_input = 0;
    job->hired = false;
    job->alone = job->worker_count == 1 || job->sift->flags & MOONSIFT_NO_THREADS;
    for (size_t i = 0; i < job->input_count; i++)
        job->inputs[i]->done = false;
    progress_start(job);
    run_protected(first, work);
    relay_set_chore(&job->sift->relay, NULL, NULL);

    for (Worker *worker = first + 1; worker < first + job->worker_count; worker++)
        if (worker->started)
            worker->started = pthread_join(worker->thread, NULL) != 0;
    first[job->worker_count - 1].on_host_thread = false;
    job->alone = true;
    for (Worker *worker = first + 1; worker < first + job->worker_count && !job->failed; worker++)
        if (worker->reader && !job->sift->pushing.unobserved && !absorb(first, worker))
            script_no_memory(lua);
    job_run_alone(job, lua, work_alone);
    progress_end(job);
}
