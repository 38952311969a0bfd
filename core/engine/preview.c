/* A look at what growing inputs would give if they ended now. The unfinished blocks and states are read into
 * a copy of the results, which is dropped afterwards. */
#include "engine/track.h"

#include "script/bindings.h"

#include <stdlib.h>

static void exchange(Worker *worker, Results *other) {
    Results own = {worker->tables, worker->reading.tally, worker->reading.notes};
    worker->tables = other->tables;
    worker->reading.tally = other->tally;
    worker->reading.notes = other->notes;
    *other = own;
}

static void free_results(Results *results, size_t table_count) {
    for (size_t i = 0; results->tables && i < table_count; i++)
        table_free(results->tables[i]);
    free((void *)results->tables);
    notes_clear(&results->notes);
    *results = (Results){};
}

void job_end_preview(Job *job) {
    if (job->previewing)
        exchange(job->workers, &job->set_aside);
    job->previewing = false;
    free_results(&job->set_aside, job->table_count);
}

static void copy_results(lua_State *lua, const Worker *worker, Results *copy) {
    size_t count = worker->job->table_count;
    copy->tally = worker->reading.tally;
    copy->tables = (Table **)script_need(lua, calloc(count + 1, sizeof(Table *)));
    bool ok = notes_merge(&copy->notes, &worker->reading.notes);
    for (size_t i = 0; ok && i < count; i++) {
        copy->tables[i] = table_new(&worker->tables[i]->shape, worker->tables[i]->seed + 1);
        ok = copy->tables[i] && table_merge(copy->tables[i], worker->tables[i]);
    }
    if (!ok)
        script_no_memory(lua);
}

static void read_as_ended(Worker *worker, const Input *input) {
    lua_State *lua = worker->reading.script->lua;
    worker->reading.order = (Order){.path = input->path, .input = input->rank};
    worker_push_method(worker, "read");
    push_file(lua, input);
    lua_pushstring(lua, input->plan_key);
    lua_pushboolean(lua, true);
    lua_call(lua, 4, 0);
}

/* A tracked file that has no plan yet is in a format that can only be read whole, so it is read for the look.
 */
static void read_tracked(Worker *worker, Input *input) {
    bool whole = !input->plan_key;
    input->track->ending = whole;
    input->feed = script_need(worker->reading.script->lua, track_open(worker->job, input, whole));
    if (!whole || !input->track->stale)
        read_as_ended(worker, input);
    track_close(input, false);
    if (whole) {
        free(input->plan_key);
        input->plan_key = NULL;
    }
}

static int read_unfinished(lua_State *lua) {
    Worker *worker = lua_touserdata(lua, 1);
    Job *job = worker->job;
    worker_push_method(worker, "begin_preview");
    lua_call(lua, 1, 0);
    for (size_t i = 0; i < job->input_count; i++) {
        Input *input = worker->input = job->inputs[i];
        if (input->track && input->track->unfinished)
            read_tracked(worker, input);
        else if (!input->track && input->feed && input->plan_key)
            read_as_ended(worker, input);
    }
    const Input *last = worker->input;
    worker->reading.order =
        (Order){.path = last ? last->path : "", .input = last ? last->rank : 0, .offset = UINT64_MAX};
    worker->input = NULL;
    worker_push_method(worker, "finish");
    lua_call(lua, 1, 0);
    return 0;
}

/* job:preview(on): while it is on, the job's rows and tally are those of the preview. */
int job_preview(lua_State *lua) {
    Job *job = check_job(lua, 1);
    job_end_preview(job);
    worker_push_method(job->workers, "end_preview");
    lua_call(lua, 1, 0);
    if (lua_toboolean(lua, 2) && !job->outlet) {
        copy_results(lua, job->workers, &job->set_aside);
        exchange(job->workers, &job->set_aside);
        job->previewing = true;
        job_run_alone(job, lua, read_unfinished);
    }
    return 0;
}
