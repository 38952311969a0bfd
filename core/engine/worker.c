/* A worker, and what its Reader and its format's functions can ask of it. */
#include "engine/job.h"

#include "engine/progress.h"
#include "script/bindings.h"

#include <stdlib.h>
#include <sys/random.h>

enum { FLUSH_SIZE = 256 * 1024, RECORDS_BETWEEN_CHECKS = 4096, ALWAYS_ALLOWED = 2 << 20 };

void worker_prepare(Worker *worker) {
    Job *job = worker->job;
    lua_State *lua = worker->reading.script->lua;
    uint64_t seed = (uintptr_t)worker;
    (void)!getrandom(&seed, sizeof seed, GRND_NONBLOCK);
    worker->tables = (Table **)script_need(lua, calloc(job->table_count + 1, sizeof(Table *)));
    for (size_t i = 0; i < job->table_count; i++)
        worker->tables[i] = script_need(lua, table_new(&job->shapes[i], seed));
    lua_pushboolean(lua, false);
    worker->reading.state = luaL_ref(lua, LUA_REGISTRYINDEX);
    script_push_function(lua, "engine.reader", "new");
    lua_insert(lua, -2);
    lua_call(lua, 1, 1);
    worker->reader = luaL_ref(lua, LUA_REGISTRYINDEX);
}

void worker_free(Worker *worker) {
    Reading *reading = &worker->reading;
    for (size_t i = 0; worker->tables && i < worker->job->table_count; i++)
        table_free(worker->tables[i]);
    free((void *)worker->tables);
    notes_clear(&reading->notes);
    chunk_free(&reading->chunk);
    buffer_free(&reading->day_marks);
    buffer_free(&worker->output);
    failure_clear(&worker->failure);
    if (worker != worker->job->workers) {
        script_free(reading->script);
        return;
    }
    luaL_unref(reading->script->lua, LUA_REGISTRYINDEX, worker->reader ? worker->reader : LUA_NOREF);
    luaL_unref(reading->script->lua, LUA_REGISTRYINDEX, reading->state ? reading->state : LUA_NOREF);
}

void worker_push_method(Worker *worker, const char *name) {
    lua_State *lua = worker->reading.script->lua;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, worker->reader);
    lua_getfield(lua, -1, name);
    lua_insert(lua, -2);
}

void worker_check(Worker *worker) {
    Job *job = worker->job;
    Script *script = worker->reading.script;
    if (script->scratch.failed)
        script_no_memory(script->lua);
    progress_advance(worker, false);
    if (job->sift->stop)
        script_raise(script->lua, MOONSIFT_INTERRUPTED, "interrupted");
    size_t bytes = 0;
    for (size_t i = 0; i < job->table_count; i++)
        bytes += worker->tables[i]->bytes;
    if (bytes == worker->reported_bytes)
        return;
    size_t growth = bytes - worker->reported_bytes,
           total = atomic_fetch_add(&job->memory_used, growth) + growth;
    worker->reported_bytes = bytes;
    size_t limit = job->memory_limit        ? job->memory_limit
                   : total > ALWAYS_ALLOWED ? guard_default_ceiling(script)
                                            : total;
    if (total > limit)
        script_raise(script->lua, MOONSIFT_LIMIT,
                     "the tables need more than %I MB: group by fewer distinct keys, filter with --where, or "
                     "raise --memory",
                     (lua_Integer)(limit >> 20));
}

Worker *current_worker(lua_State *lua, const char *function) {
    Worker *worker = script_of(lua)->reading;
    if (!worker)
        luaL_error(lua, "%s() works only while a format is reading", function);
    return worker;
}

/* head(limit): the input's first bytes, which are the same for a worker that joins in later. */
static int head(lua_State *lua) {
    const Worker *worker = current_worker(lua, "head");
    const Input *input = worker->input;
    if (!input) {
        lua_pushliteral(lua, "");
        return 1;
    }
    Feed *feed = input->feed;
    if (worker->opening && !feed->tickets)
        feed_fill_head(feed);
    size_t length = feed->head.length - feed->head_start, limit = (size_t)luaL_optinteger(lua, 1, HEAD_SIZE);
    lua_pushlstring(lua, feed->head.bytes + feed->head_start, length < limit ? length : limit);
    return 1;
}

/* attach(plan, state): what the next scan, and emit, work with. */
static int attach(lua_State *lua) {
    Worker *worker = current_worker(lua, "attach");
    worker->plan = check_plan(lua, 1);
    worker->plan->frames.reading = worker->plan->emitted.reading = &worker->reading;
    lua_settop(lua, 2);
    if (lua_isnil(lua, 2))
        lua_pushboolean(lua, false); /* a reference to nil would be given out again */
    lua_rawseti(lua, LUA_REGISTRYINDEX, worker->reading.state);
    return 0;
}

static int end_lines_at_cr(lua_State *lua) {
    feed_end_lines_at_cr(current_worker(lua, "end_lines_at_cr")->input->feed);
    return 0;
}

static int keep_mark(lua_State *lua) {
    feed_keep_mark(current_worker(lua, "keep_mark")->input->feed);
    return 0;
}

/* begin(plan_key, header_bytes, shared): settles how this input is read. */
static int begin(lua_State *lua) {
    Worker *worker = current_worker(lua, "begin");
    Input *input = worker->input;
    Reading *reading = &worker->reading;
    if (!input->plan_key) {
        input->plan_key = script_need(lua, strdup(luaL_checkstring(lua, 1)));
        reading->tally.files++;
        reading->tally.lines += feed_skip(input->feed, (size_t)luaL_checkinteger(lua, 2));
        reading->tally.bytes += input->feed->position;
        YearHints given = {worker->plan->time_layout, worker->job->year, worker->plan->in_order};
        if (given.layout &&
            !years_start(&input->years, input->feed, input->path, &given, reading->script->zone))
            script_no_memory(lua);
        share_take(worker, lua_toboolean(lua, 3));
    }
    worker_settle(worker, lua_toboolean(lua, 3));
    return 0;
}

static void reset_clock(Worker *worker) {
    const StreamInfo *info = stream_info(worker->input->feed->stream);
    Clock *clock = &worker->reading.script->clock;
    clock->year_rule = YEAR_LATEST;
    clock->reference = info->regular && !worker->job->growing ? info->modified : time(NULL);
}

static void scan_unfinished(Worker *worker) {
    Reading *reading = &worker->reading;
    const Years *years = &worker->input->years;
    feed_unfinished(worker->input->feed, &reading->chunk);
    reading->day_marks.length = 0;
    if (years->active)
        buffer_add(&reading->day_marks, &(DayMark){.instant = years->latest}, sizeof(DayMark));
    scan_chunk(worker);
}

/* The years of stamps that have none follow from all the lines, so there a digest would not do. */
static bool repays_scout(const Worker *worker) {
    const Job *job = worker->job;
    bool spare_core = 2 * job->input_count <= job->worker_count && !(job->sift->flags & MOONSIFT_NO_THREADS);
    bool skips_lines = worker->plan->literals && !worker->plan->unfiltered_count;
    return spare_core && skips_lines && !worker->input->years.active && !job->previewing &&
           feed_is_large(worker->input->feed);
}

static bool next_chunk(Worker *worker) {
    Chunk *chunk = &worker->reading.chunk;
    return worker->scout ? scout_next(worker->scout, chunk)
                         : feed_next(worker->input->feed, &worker->plan->framing, chunk);
}

void worker_end_scout(Worker *worker) {
    scout_end(worker->scout);
    worker->scout = NULL;
}

/* scan(stateful): reads chunks until there are none. */
static int scan(lua_State *lua) {
    Worker *worker = current_worker(lua, "scan");
    Reading *reading = &worker->reading;
    Feed *feed = worker->input->feed;
    bool stateful = lua_toboolean(lua, 1);
    reset_clock(worker);
    if (stateful && repays_scout(worker))
        worker->scout = scout_start(feed, worker->plan);
    while (!worker->job->previewing && !worker_is_called_away(worker) && next_chunk(worker)) {
        years_mark(&worker->input->years, feed, &reading->chunk, reading->script->zone, &reading->day_marks);
        if (reading->day_marks.failed)
            script_no_memory(lua);
        reading_note_years(reading);
        worker_check(worker);
        guard_grant(reading->script, stateful ? reading->chunk.length + reading->chunk.lost_bytes : 0);
        worker->scanning = true;
        scan_chunk(worker);
        worker->scanning = false;
        loan_return(&reading->chunk.loan);
        if (stateful) {
            worker_flush(worker);
        } else if (worker->job->outlet && feed_await(feed, TURN_OUTPUT, reading->chunk.ticket)) {
            worker_flush(worker);
            feed_pass(feed, TURN_OUTPUT);
        }
    }
    worker_end_scout(worker);
    if (worker->job->previewing)
        scan_unfinished(worker);
    if (reading->chunk.fetched.failed)
        script_no_memory(lua);
    guard_tick(reading->script);
    worker_check(worker);
    reading->order.offset = UINT64_MAX; /* what a finish step emits comes last */
    reading->order.serial = 0;
    return 0;
}

const Route *worker_route(Worker *worker, int index) {
    lua_State *lua = worker->reading.script->lua;
    size_t route = (size_t)lua_tointeger(lua, index) - 1;
    if (worker->emitting || route >= worker->plan->emit_count)
        luaL_error(lua, "emit() cannot be used here");
    return &worker->plan->emit_routes[route];
}

void worker_flush_if_full(Worker *worker) {
    if (worker->output.length > FLUSH_SIZE && !worker->scanning)
        worker_flush(worker);
}

/* emit(route, record) */
static int emit(lua_State *lua) {
    Worker *worker = current_worker(lua, "emit");
    Program *program = &worker->plan->emitted;
    const Route *route = worker_route(worker, 1);
    Arena *scratch = &worker->reading.script->scratch;
    ArenaMark mark = arena_mark(scratch);
    program->round++;
    program->record = 2;
    deliver(worker, program, route);
    flush_tables(worker);
    arena_rewind(scratch, mark);
    if (worker->reading.tally.records % RECORDS_BETWEEN_CHECKS == 0)
        worker_check(worker);
    worker_flush_if_full(worker);
    return 0;
}

/* note(kind, message, sample, line): at the current line. A failure may be for one line of a block. */
static int note(lua_State *lua) {
    Reading *reading = &current_worker(lua, "warn")->reading;
    NoteKind kind = (NoteKind)luaL_checkoption(lua, 1, NULL, NOTE_KINDS);
    const char *message = luaL_checkstring(lua, 2);
    size_t length = 0;
    const char *text = luaL_optlstring(lua, 3, "", &length);
    Value sample = value_text(text, length);
    uint64_t index = (uint64_t)luaL_optinteger(lua, 4, 0) - 1;
    if (kind == NOTE_FAILED && reading->frame_start && !reading->frame_failed && index < reading->frame.lines)
        reading_fail_within(reading, message, index, &sample);
    else if (kind == NOTE_FAILED)
        reading_fail(reading, message);
    else
        reading_note(reading, kind, message, 1, &sample);
    return 0;
}

void bind_worker(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"head", head}, {"attach", attach}, {"begin", begin}, {"end_lines_at_cr", end_lines_at_cr},
        {"scan", scan}, {"emit", emit},     {"note", note},   {"keep_mark", keep_mark},
        {NULL, NULL}};
    luaL_setfuncs(lua, functions, 0);
}
