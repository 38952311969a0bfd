/* A run over bytes that the host pushes. They gather with no help from Lua, and are read in rounds. */
#include "engine/host.h"
#include "engine/job.h"

/* The first round waits for enough that any compressed block has ended. After that, one worker is quickest
 * with what its cache holds, and several need enough to repay starting them. */
enum { FIRST_ROUND = 2 << 20, ROUND_ALONE = 1 << 20, ROUND_PER_WORKER = 2 << 20, LONGEST_ROUND = 32 << 20 };

/* push_into(job, i): from now on, the host's bytes go straight to that input. */
static int push_into(lua_State *lua) {
    const Job *job = check_job(lua, 1);
    Pushing *pushing = &job->sift->pushing;
    size_t index = (size_t)luaL_checkinteger(lua, 2) - 1, shared = job->worker_count * ROUND_PER_WORKER;
    luaL_argcheck(lua, index < job->input_count, 2, "no such input");
    pushing->input = job->inputs[index];
    pushing->round_size = job->worker_count == 1   ? ROUND_ALONE
                          : shared < LONGEST_ROUND ? shared
                                                   : LONGEST_ROUND;
    buffer_free(&pushing->first_bytes);
    return 0;
}

void bind_pushing(lua_State *lua) {
    lua_pushcfunction(lua, push_into);
    lua_setfield(lua, -2, "push_into");
}

/* The call keeps its own outcome. Should closing fail, the run goes when the script is replaced. */
static void abandon(moonsift *sift) {
    Failure outcome = sift->failure;
    sift->failure = (Failure){0};
    sift->stop = false;
    instance_ask(sift, &(Request){.function = "abandon"});
    failure_clear(&sift->failure);
    sift->failure = outcome;
    buffer_free(&sift->pushing.first_bytes);
    sift->pushing = (Pushing){0};
}

static void push_first_bytes(lua_State *lua, const void *more) {
    const Buffer *bytes = more;
    lua_pushlstring(lua, bytes->bytes, bytes->length);
}

static int read_round(moonsift *sift, const char *function) {
    Pushing *pushing = &sift->pushing;
    int code = instance_ask(sift, &(Request){.function = function,
                                             .push_more = push_first_bytes,
                                             .more = &pushing->first_bytes,
                                             .lengthy = true});
    pushing->room = pushing->input ? pushing->round_size : pushing->room;
    return code;
}

/* An input that was given up on has no stream, and its bytes are dropped; the report says why. */
static bool gather(Pushing *pushing, const void *bytes, size_t length) {
    const Input *input = pushing->input;
    if (!input) {
        buffer_add(&pushing->first_bytes, bytes, length);
        return !pushing->first_bytes.failed;
    }
    Stream *stream = input->feed ? input->feed->stream : input->pushed;
    return !stream || stream_push(stream, bytes, length);
}

int moonsift_begin(moonsift *sift, const char *report, const char *name) {
    int refusal = instance_enter(sift, BETWEEN_RUNS);
    if (refusal)
        return refusal;
    if (!instance_ask(sift, &(Request){"begin", (const char *[]){report, name}, .string_count = 2}))
        sift->pushing = (Pushing){.open = true, .room = FIRST_ROUND};
    return instance_leave(sift);
}

int moonsift_push(moonsift *sift, const void *bytes, size_t length) {
    int refusal = instance_enter(sift, WHILE_PUSHING);
    if (refusal)
        return refusal;
    Pushing *pushing = &sift->pushing;
    for (size_t at = 0, piece; at < length && !sift->failure.code; at += piece) {
        piece = length - at < pushing->room ? length - at : pushing->room;
        pushing->room -= piece;
        if (!gather(pushing, (const char *)bytes + at, piece))
            instance_fail(sift, MOONSIFT_NO_MEMORY, "out of memory");
        else if (!pushing->room)
            read_round(sift, "read");
    }
    if (sift->failure.code)
        abandon(sift);
    return instance_leave(sift);
}

int moonsift_peek(moonsift *sift) {
    int refusal = instance_enter(sift, WHILE_PUSHING);
    if (refusal)
        return refusal;
    if (read_round(sift, "peek") >= MOONSIFT_LIMIT)
        abandon(sift);
    return instance_leave(sift);
}

int moonsift_end(moonsift *sift) {
    int refusal = instance_enter(sift, WHILE_PUSHING);
    if (refusal)
        return refusal;
    read_round(sift, "finish");
    abandon(sift);
    return instance_leave(sift);
}
