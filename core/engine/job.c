/* The job as analysis.lua sees it. */
#include "engine/job.h"

#include "engine/track.h"
#include "script/bindings.h"

#include <errno.h>
#include <stdlib.h>

static const char JOB[] = "job";

Job *check_job(lua_State *lua, int index) {
    Job *job = luaL_checkudata(lua, index, JOB);
    luaL_argcheck(lua, job->sift, index, "the job is closed");
    return job;
}

Feed *job_open(Job *job, Input *input) {
    if (input->feed)
        return input->feed;
    if (input->track) {
        input->feed = track_open(job, input, true);
        errno = ENOMEM;
        return input->feed;
    }
    Stream *stream = input->pushed ? input->pushed : stream_open(input->path, &job->sift->stop);
    input->pushed = NULL;
    if (stream && !(input->feed = feed_open(stream, job->chunk_size, job->growing, &job->sift->stop)))
        errno = ENOMEM;
    return input->feed;
}

/* Some logs show what they are only at their end. */
static void set_tail(lua_State *lua, const Stream *stream) {
    char tail[4096];
    uint64_t size = stream_info(stream)->size;
    int64_t length = size > HEAD_SIZE ? stream_read_at(stream, tail, sizeof tail, size - sizeof tail) : 0;
    if (length > 0)
        set_text(lua, "tail", tail, (size_t)length);
}

void push_file(lua_State *lua, const Input *input) {
    const StreamInfo *info = stream_info(input->feed->stream);
    lua_createtable(lua, 0, 8);
    set_string(lua, "path", input->path);
    set_integer(lua, "index", input->index + 1);
    set_flag(lua, "long", feed_is_long(input->feed));
    /* A folder may have a million files, which are spared the members that they seldom have. */
    if (stream_compression(input->feed->stream))
        set_string(lua, "compression", stream_compression(input->feed->stream));
    if (input->named)
        set_flag(lua, "named", true);
    if (input->feed->pace == PACE_TO_THE_END)
        set_flag(lua, "ending", true);
    if (input->share.guest)
        set_flag(lua, "guest", true);
    if (info->regular) {
        set_integer(lua, "size", info->size);
        set_integer(lua, "modified", info->modified);
    }
    size_t length;
    const char *marked = input->plan_key ? NULL : feed_marked_head(input->feed, &length);
    if (marked)
        set_text(lua, "marked_head", marked, length);
    if (info->plain)
        set_tail(lua, input->feed->stream);
}

/* job{chunk_size, growing} */
static int new_job(lua_State *lua) {
    Job *job = new_object(lua, JOB, sizeof *job);
    job->chunk_size = (size_t)member_integer(lua, 1, "chunk_size", DEFAULT_CHUNK_SIZE);
    job->growing = member_flag(lua, 1, "growing");
    pthread_mutex_init(&job->lock, NULL);
    pthread_cond_init(&job->changed, NULL);
    job->sift = instance_of(lua);
    return 1;
}

/* job:add(paths, named, pushed, first_rank, count), where several paths have NULs between them. */
static int add(lua_State *lua) {
    Job *job = check_job(lua, 1);
    size_t length, count = (size_t)luaL_optinteger(lua, 6, 1);
    const char *given = luaL_checklstring(lua, 2, &length);
    char *paths = script_need(lua, arena_copy(&job->input_memory, given, length));
    uint32_t rank = (uint32_t)luaL_optinteger(lua, 5, (lua_Integer)job->input_count);
    if (job->input_count + count > job->input_capacity) {
        size_t capacity = 2 * job->input_capacity + count;
        job->inputs = (Input **)script_need(lua, realloc((void *)job->inputs, capacity * sizeof(Input *)));
        job->input_capacity = capacity;
    }
    Input *input = script_need(lua, arena_take(&job->input_memory, count * sizeof *input));
    for (bool named = lua_toboolean(lua, 3), pushed = lua_toboolean(lua, 4); count--;
         input++, paths += strlen(paths) + 1) {
        *input = (Input){.path = paths, .index = (uint32_t)job->input_count, .rank = rank++, .named = named};
        job->inputs[job->input_count++] = input;
        if (pushed)
            input->pushed = script_need(lua, stream_pushed());
    }
    return 0;
}

size_t job_push(lua_State *lua, Job *job, size_t index, const void *bytes, size_t length) {
    const Input *input = job->inputs[index];
    Stream *stream = input->feed ? input->feed->stream : input->pushed;
    if (stream && !stream_push(stream, bytes, length))
        script_no_memory(lua);
    return stream ? stream_backlog(stream) : 0;
}

Input *check_input(lua_State *lua, const Job *job) {
    size_t index = (size_t)luaL_checkinteger(lua, 2) - 1;
    luaL_argcheck(lua, index < job->input_count, 2, "no such input");
    return job->inputs[index];
}

/* job:push(i, bytes) */
static int push(lua_State *lua) {
    Job *job = check_job(lua, 1);
    size_t length;
    const char *bytes = luaL_checklstring(lua, 3, &length);
    lua_pushinteger(lua, (lua_Integer)job_push(lua, job, check_input(lua, job)->index, bytes, length));
    return 1;
}

/* job:peek(i): the input's description and its head, or nothing if it cannot be opened. */
static int peek(lua_State *lua) {
    Job *job = check_job(lua, 1);
    Input *input = check_input(lua, job);
    Feed *feed = job_open(job, input);
    if (!feed && errno == ENOMEM)
        script_no_memory(lua);
    guard_tick(script_of(lua));
    if (!feed)
        return 0;
    if (feed->growing && !feed->tickets)
        feed_fill_head(feed);
    const char *head = feed->head.bytes + feed->head_taken, *end = feed->head.bytes + feed->head.length;
    if (feed->pace == PACE_GROWING && !feed_is_long(feed) && !memchr(head, '\0', (size_t)(end - head)))
        end = line_start(head, end); /* half a line could pass for another format */
    push_file(lua, input);
    lua_pushlstring(lua, head, (size_t)(end - head));
    return 2;
}

/* job:ended(i): whether a growing input has met its true end, and how many bytes it has given. */
static int ended(lua_State *lua) {
    const Input *input = check_input(lua, check_job(lua, 1));
    lua_pushboolean(lua, input->feed ? stream_ended(input->feed->stream) : input->finished);
    lua_pushinteger(lua, input->feed ? (lua_Integer)input->feed->position : 0);
    return 2;
}

/* job:reader(): the first worker's Reader, which holds the states of growing inputs. */
static int reader(lua_State *lua) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, check_job(lua, 1)->workers->reader);
    return 1;
}

void read_shape(lua_State *lua, int spec, TableShape *shape) {
    static const char *const kinds[] = {"count", "sum",      "squares",   "min",    "max", "first",
                                        "last",  "distinct", "quantiles", "ranges", NULL};
    shape->key_count = (size_t)member_integer(lua, spec, "key_count", 0);
    shape->keeps = member_flag(lua, spec, "keeps");
    shape->keep_limit = (size_t)member_integer(lua, spec, "keep_limit", 0);
    shape->keep_sort = (int)member_integer(lua, spec, "keep_sort", 0) - 1;
    shape->keep_ascending = member_flag(lua, spec, "keep_ascending");
    shape->accumulator_count = member_list(lua, spec, "accumulators");
    if (shape->accumulator_count > TABLE_MAX_ACCUMULATORS)
        script_raise(lua, MOONSIFT_USAGE, "a table has at most %d aggregates", TABLE_MAX_ACCUMULATORS);
    for (size_t i = 0; i < shape->accumulator_count; i++) {
        lua_rawgeti(lua, -1, (lua_Integer)i + 1);
        shape->kinds[i] = (AccumulatorKind)luaL_checkoption(lua, -1, NULL, kinds);
        lua_pop(lua, 1);
    }
}

/* job:configure{orders, shapes, threads, memory, year, outlet, unwritten_prefix} */
static int configure(lua_State *lua) {
    Job *job = check_job(lua, 1);
    lua_pushvalue(lua, 2);
    lua_setiuservalue(lua, 1, 1);
    job->memory_limit = (size_t)member_integer(lua, 2, "memory", 0);
    job->year = (int)member_integer(lua, 2, "year", 0);
    job->unwritten_prefix = (size_t)member_integer(lua, 2, "unwritten_prefix", 0);
    if (lua_getfield(lua, 2, "outlet") != LUA_TNIL)
        job->outlet = check_outlet(lua, -1);
    job->table_count = member_list(lua, 2, "shapes");
    int shapes = lua_gettop(lua);
    job->shapes = script_need(lua, calloc(job->table_count + 1, sizeof *job->shapes));
    for (size_t i = 0; i < job->table_count; i++) {
        lua_rawgeti(lua, shapes, (lua_Integer)i + 1);
        read_shape(lua, shapes + 1, &job->shapes[i]);
        lua_settop(lua, shapes);
    }
    size_t count = (size_t)member_integer(lua, 2, "threads", 1);
    job->workers = script_need(lua, calloc(count, sizeof *job->workers));
    for (; job->worker_count < count; job->worker_count++)
        job->workers[job->worker_count].job = job;
    job->workers[0].reading.script = script_of(lua);
    lua_getfield(lua, 2, "orders");
    worker_prepare(&job->workers[0]);
    return 0;
}

/* job:read(growing): one round over the inputs. Unless they are growing, it is the last. */
static int read_inputs(lua_State *lua) {
    Job *job = check_job(lua, 1);
    job->growing = lua_toboolean(lua, 2);
    job_read(job, lua);
    return 0;
}

/* job:tally() */
static int tally(lua_State *lua) {
    const Reading *reading = &check_job(lua, 1)->workers[0].reading;
    const Tally *sums = &reading->tally;
    const struct {
        const char *name;
        uint64_t count;
    } counts[] = {{"files", sums->files},    {"bytes", sums->bytes},   {"lines", sums->lines},
                  {"used", sums->used},      {"failed", sums->failed}, {"records", sums->records},
                  {"undated", sums->undated}};
    lua_newtable(lua);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        set_integer(lua, counts[i].name, counts[i].count);
    notes_push(lua, &reading->notes);
    return 2;
}

static int summarize(lua_State *lua) {
    Worker *worker = lua_touserdata(lua, 1);
    worker_push_method(worker, "summary");
    lua_call(lua, 1, 1);
    buffer_add_string(&worker->output, lua_tostring(lua, -1));
    return 0;
}

/* job:summaries(): what each worker's Reader has to say, serialized. */
static int summaries(lua_State *lua) {
    Job *job = check_job(lua, 1);
    lua_newtable(lua);
    for (Worker *worker = job->workers; worker < job->workers + job->worker_count; worker++) {
        if (!worker->reader)
            continue;
        if (script_call(worker->reading.script, summarize, worker, &worker->failure) || worker->output.failed)
            script_no_memory(lua);
        size_t length = worker->output.length;
        worker->output.length = 0;
        lua_pushlstring(lua, worker->output.bytes, length);
        lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    }
    return 1;
}

static int close_job(lua_State *lua) {
    Job *job = luaL_checkudata(lua, 1, JOB);
    if (!job->sift)
        return 0;
    job_end_preview(job);
    for (size_t i = 0; i < job->worker_count; i++)
        worker_free(&job->workers[i]);
    for (size_t i = 0; i < job->input_count; i++) {
        feed_close(job->inputs[i]->feed);
        if (job->inputs[i]->pushed)
            stream_close(job->inputs[i]->pushed);
        track_free(job->inputs[i]->track);
        free(job->inputs[i]->plan_key);
    }
    arena_free(&job->input_memory);
    free(job->workers);
    free((void *)job->inputs);
    table_free(job->saved_paths);
    free(job->shapes);
    free(job->orders);
    pthread_mutex_destroy(&job->lock);
    pthread_cond_destroy(&job->changed);
    *job = (Job){};
    return 0;
}

void bind_job(lua_State *lua) {
    static const luaL_Reg methods[] = {{"add", add},
                                       {"push", push},
                                       {"preview", job_preview},
                                       {"peek", peek},
                                       {"configure", configure},
                                       {"read", read_inputs},
                                       {"tally", tally},
                                       {"summaries", summaries},
                                       {"rows", job_rows},
                                       {"ended", ended},
                                       {"reader", reader},
                                       {"share", job_share},
                                       {"track", job_track},
                                       {"mark", job_mark},
                                       {"pack", job_pack},
                                       {"unpack", job_unpack},
                                       {"tabulate", job_tabulate},
                                       {"matching", job_matching},
                                       {"close", close_job},
                                       {NULL, NULL}};
    define_class(lua, JOB, methods);
    lua_pushcfunction(lua, new_job);
    lua_setfield(lua, -2, "job");
}
