/* A run over bytes that the host pushes. They gather with no help from Lua, and are read in rounds. */
#include "engine/host.h"
#include "engine/job.h"
#include "input/codec.h"

/* The first round needs only the head, but of compressed bytes it must pass the end of any block. The others
 * are about what the workers' caches hold. */
enum {
    FIRST_ROUND = 4 * HEAD_SIZE,
    FIRST_COMPRESSED = 1 << 20,
    ROUND_PER_WORKER = 512 << 10,
    LONGEST_ROUND = 32 << 20
};

/* push_into(job, i): what had gathered is in that input, and the rest is to follow it. */
static int push_into(lua_State *lua) {
    const Job *job = check_job(lua, 1);
    moonsift *sift = job->sift;
    size_t index = (size_t)luaL_checkinteger(lua, 2) - 1, shared = job->worker_count * ROUND_PER_WORKER;
    luaL_argcheck(lua, index < job->input_count, 2, "no such input");
    sift->pushing.input = job->inputs[index];
    sift->pushing.gathered.length = 0;
    sift->pushing.round_size = shared < LONGEST_ROUND ? shared : LONGEST_ROUND;
    /* Callbacks are promised to run during calls only. */
    sift->pushing.overlaps = job->worker_count > 1 && !sift->functions && !sift->read_record;
    return 0;
}

void bind_pushing(lua_State *lua) {
    lua_pushcfunction(lua, push_into);
    lua_setfield(lua, -2, "push_into");
}

void pushing_wait(moonsift *sift) {
    relay_set_open(&sift->relay, false);
    if (sift->pushing.reading)
        pthread_join(sift->pushing.thread, NULL);
    sift->pushing.reading = false;
}

void pushing_clear(moonsift *sift) {
    sift->stop = true;
    pushing_wait(sift);
    sift->stop = false;
    buffer_free(&sift->pushing.gathered);
    failure_clear(&sift->pushing.outcome);
    sift->pushing = (Pushing){};
}

/* Should closing fail, the run goes when the script is replaced. */
static void abandon(moonsift *sift) {
    Failure ignored = {};
    pushing_clear(sift);
    instance_ask(sift, &(Request){.function = "abandon", .failure = &ignored});
    failure_clear(&ignored);
}

/* Waits for the last round, and gives the input what has gathered since. False if either failed. An input
 * that was given up on has no stream, and its bytes are dropped; the report says why. */
static bool hand_over(moonsift *sift) {
    Pushing *pushing = &sift->pushing;
    pushing_wait(sift);
    const Input *input = pushing->input;
    Stream *stream = !input ? NULL : input->feed ? input->feed->stream : input->pushed;
    if (pushing->outcome.code) {
        sift->failure = pushing->outcome;
        pushing->outcome = (Failure){};
    } else if (stream && !stream_take_over(stream, &pushing->gathered)) {
        instance_fail(sift, MOONSIFT_NO_MEMORY, "out of memory");
    }
    if (stream)
        stream_set_refill(stream, relay_take, &sift->relay);
    if (input)
        pushing->gathered.length = 0;
    return !sift->failure.code;
}

static void push_first_bytes(lua_State *lua, const void *more) {
    const Pushing *pushing = more;
    if (!pushing->input)
        lua_pushlstring(lua, pushing->gathered.bytes, pushing->gathered.length);
}

static int read_round(moonsift *sift, const char *function, Failure *failure) {
    sift->pushing.unobserved = strcmp(function, "read") == 0;
    Request request = {
        .function = function, .push_more = push_first_bytes, .more = &sift->pushing, .failure = failure};
    return instance_ask(sift, &request);
}

static void *read_meanwhile(void *argument) {
    moonsift *sift = argument;
    sift->pushing.in_background = true;
    read_round(sift, "read", &sift->pushing.outcome);
    sift->pushing.in_background = false;
    relay_set_open(&sift->relay, false);
    return NULL;
}

static bool is_compressed(const Buffer *first) {
    bool unsure;
    return codec_recognise(FAMILY_COMPRESSION, (const uint8_t *)first->bytes, first->length, false, &unsure);
}

static void read_gathered(moonsift *sift) {
    Pushing *pushing = &sift->pushing;
    if (!pushing->input && pushing->round_size < FIRST_COMPRESSED && is_compressed(&pushing->gathered)) {
        pushing->round_size = FIRST_COMPRESSED;
        return;
    }
    if (!pushing->input && read_round(sift, "open", NULL))
        return;
    if (relay_give(&sift->relay, &pushing->gathered) || !hand_over(sift))
        return;
    relay_set_open(&sift->relay, pushing->overlaps);
    pushing->reading = pushing->overlaps && thread_start(&pushing->thread, read_meanwhile, sift);
    if (!pushing->reading) {
        relay_set_open(&sift->relay, false);
        read_round(sift, "read", NULL);
    }
}

int moonsift_begin(moonsift *sift, const char *report, const char *name) {
    int refusal = instance_enter(sift, BETWEEN_RUNS);
    if (refusal)
        return refusal;
    if (!instance_ask(sift, &(Request){"begin", (const char *[]){report, name}, .string_count = 2}))
        sift->pushing = (Pushing){.open = true, .round_size = FIRST_ROUND};
    return instance_leave(sift);
}

int moonsift_push(moonsift *sift, const void *bytes, size_t length) {
    int refusal = instance_enter(sift, WHILE_PUSHING);
    if (refusal)
        return refusal;
    Buffer *gathered = &sift->pushing.gathered;
    for (size_t at = 0; at < length && !sift->failure.code;) {
        size_t room = sift->pushing.round_size - gathered->length,
               piece = length - at < room ? length - at : room;
        buffer_add(gathered, (const char *)bytes + at, piece);
        at += piece;
        if (gathered->failed)
            instance_fail(sift, MOONSIFT_NO_MEMORY, "out of memory");
        else if (piece == room)
            read_gathered(sift);
    }
    if (sift->failure.code)
        abandon(sift);
    return instance_leave(sift);
}

int moonsift_peek(moonsift *sift) {
    int refusal = instance_enter(sift, WHILE_PUSHING);
    if (refusal)
        return refusal;
    if (hand_over(sift))
        read_round(sift, "peek", NULL);
    if (sift->failure.code >= MOONSIFT_LIMIT)
        abandon(sift);
    return instance_leave(sift);
}

int moonsift_end(moonsift *sift) {
    int refusal = instance_enter(sift, WHILE_PUSHING);
    if (refusal)
        return refusal;
    if (hand_over(sift))
        read_round(sift, "finish", NULL);
    abandon(sift);
    return instance_leave(sift);
}
