#include "engine/scout.h"

#include "script/threads.h"

#include <stdlib.h>

/* Waking a thread costs as much as reading a chunk, so a digest stands for several unless it fills up first.
 */
enum { SLOTS = 4, CHUNKS_PER_DIGEST = 8, DIGEST_SIZE = 64 * 1024 };

struct Scout {
    Feed *feed;
    const Plan *plan;
    pthread_t thread;
    Chunk chunk, digests[SLOTS];

    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t filled, taken;
    bool ended, out_of_memory;
};

static void add_to_digest(const Plan *plan, const Chunk *chunk, Chunk *digest) {
    const char *end = chunk->text + chunk->length, *at = chunk->text;
    size_t before = digest->joined.length;
    Origin origin = {.line = chunk->first_line};
    LiteralSearch search;
    literals_begin(&search, plan->literals, at, end);
    for (const char *found; (found = literals_find(&search, at, NULL)) < end; origin.line++) {
        const char *start = line_start(at, found);
        origin.line += count_newlines(at, (size_t)(start - at), plan->framing.wide);
        origin.offset = chunk->offset + (uint64_t)(start - chunk->text);
        at = search.line_end;
        buffer_add(&digest->origins, &origin, sizeof origin);
        buffer_add(&digest->joined, start, (size_t)(at - start));
    }
    digest->first_line = chunk->first_line - digest->lines;
    digest->lines += chunk->lines;
    digest->lost_bytes += chunk->lost_bytes + chunk->length - (digest->joined.length - before);
    digest->lost_lines = chunk->lost_lines;
    digest->loss = chunk->loss;
}

/* False if the feed has no more. A pipe's next chunk may be long in coming, so nothing waits for it. */
static bool fill_digest(Scout *scout, Chunk *digest) {
    int room = stream_info(scout->feed->stream)->regular ? CHUNKS_PER_DIGEST : 1;
    bool more = true;
    chunk_empty(digest);
    digest->joined.length = 0;
    while (room-- && digest->joined.length < DIGEST_SIZE && !digest->lost_lines &&
           (more = feed_next(scout->feed, &scout->plan->framing, &scout->chunk))) {
        add_to_digest(scout->plan, &scout->chunk, digest);
        loan_return(&scout->chunk.loan);
    }
    digest->is_digest = true;
    digest->length = digest->joined.length;
    digest->text = digest->length ? digest->joined.bytes : "";
    return more;
}

static void *run_ahead(void *argument) {
    Scout *scout = argument;
    while (!scout->ended) {
        Chunk *digest = &scout->digests[scout->filled % SLOTS];
        bool more = fill_digest(scout, digest);
        pthread_mutex_lock(&scout->lock);
        scout->out_of_memory = scout->chunk.fetched.failed || digest->joined.failed || digest->origins.failed;
        scout->filled += !scout->out_of_memory;
        scout->ended = !more || scout->out_of_memory;
        pthread_cond_signal(&scout->changed);
        while (!scout->ended && scout->filled - scout->taken == SLOTS) {
            wait_briefly(&scout->changed, &scout->lock);
            scout->ended = *scout->feed->stop;
        }
        pthread_mutex_unlock(&scout->lock);
    }
    return NULL;
}

static void scout_free(Scout *scout) {
    chunk_free(&scout->chunk);
    for (Chunk *digest = scout->digests; digest < scout->digests + SLOTS; digest++)
        chunk_free(digest);
    pthread_mutex_destroy(&scout->lock);
    pthread_cond_destroy(&scout->changed);
    free(scout);
}

Scout *scout_start(Feed *feed, const Plan *plan) {
    Scout *scout = calloc(1, sizeof *scout);
    if (!scout)
        return NULL;
    scout->feed = feed;
    scout->plan = plan;
    pthread_mutex_init(&scout->lock, NULL);
    pthread_cond_init(&scout->changed, NULL);
    if (thread_start(&scout->thread, run_ahead, scout))
        return scout;
    scout_free(scout);
    return NULL;
}

bool scout_next(Scout *scout, Chunk *digest) {
    pthread_mutex_lock(&scout->lock);
    while (scout->filled == scout->taken && !scout->ended)
        wait_briefly(&scout->changed, &scout->lock);
    bool found = scout->filled > scout->taken;
    if (found) {
        Chunk *slot = &scout->digests[scout->taken++ % SLOTS], spent = *digest;
        *digest = *slot;
        *slot = spent;
        pthread_cond_signal(&scout->changed);
    }
    digest->fetched.failed |= !found && scout->out_of_memory;
    pthread_mutex_unlock(&scout->lock);
    return found;
}

void scout_end(Scout *scout) {
    if (scout) {
        pthread_join(scout->thread, NULL);
        scout_free(scout);
    }
}
