#include "engine/feed.h"

#include "scan/plain_text.h"
#include "script/threads.h"

#include <errno.h>
#include <stdlib.h>

/* Room before a chunk's bytes for what the last chunk left over, which is nearly always less than a line. */
enum { HEADROOM = 16 * 1024, CACHE_LINE = 64, SPINS = 2000, CHUNKS_PER_THREAD = 4 };

static constexpr double PIPE_ROUND_SECONDS = 0.2;

void feed_fill_head(Feed *feed) {
    Buffer *head = &feed->head;
    if (head->length < HEAD_SIZE && !feed->headless && !stream_ended(feed->stream))
        head->length += stream_read(feed->stream, head->bytes + head->length, HEAD_SIZE - head->length);
    if (head->length >= 3 && memcmp(head->bytes, "\xef\xbb\xbf", 3) == 0 && !feed->head_taken &&
        !feed->binary)
        feed_skip(feed, feed->head_start = 3);
}

const char *feed_marked_head(const Feed *feed, size_t *length) {
    const char *undecoded = stream_undecoded(feed->stream, length);
    *length = !undecoded ? feed->head.length : *length < HEAD_SIZE ? *length : HEAD_SIZE;
    return undecoded ? undecoded : feed->head_start ? feed->head.bytes : NULL;
}

void feed_keep_mark(Feed *feed) {
    size_t length;
    feed->binary = true;
    feed->position = feed->carry_offset = feed->head_start = feed->head_taken = 0;
    if (stream_undecoded(feed->stream, &length)) {
        stream_stop_decoding(feed->stream);
        feed->head.length = 0;
        feed_fill_head(feed);
    }
}

Feed *feed_new(Stream *stream, size_t chunk_size, const atomic_bool *stop) {
    Feed *feed = calloc(1, sizeof *feed);
    if (!feed || !buffer_reserve(&feed->head, HEAD_SIZE)) {
        free(feed);
        stream_close(stream);
        return NULL;
    }
    feed->stream = stream;
    feed->stop = stop;
    feed->chunk_size = chunk_size;
    feed->line = 1;
    pthread_mutex_init(&feed->fetch_lock, NULL);
    pthread_mutex_init(&feed->turn_lock, NULL);
    pthread_cond_init(&feed->turn_passed, NULL);
    return feed;
}

Feed *feed_open(Stream *stream, size_t chunk_size, bool growing, const atomic_bool *stop) {
    Feed *feed = feed_new(stream, chunk_size, stop);
    if (feed) {
        feed_resume(feed, growing);
        feed_fill_head(feed);
    }
    return feed;
}

bool feed_continue(Feed *feed, uint64_t position, uint64_t line, const Buffer *carry, bool dropping) {
    feed->headless = true;
    feed->position = position;
    feed->line = line;
    feed->dropping = dropping;
    feed->carry_offset = position - carry->length;
    feed->carry_newlines = count_newlines(carry->bytes, carry->length, false);
    buffer_add(&feed->carry, carry->bytes, carry->length);
    return !feed->carry.failed;
}

void feed_narrow(Feed *feed, uint64_t start, uint64_t end, uint64_t *next_line) {
    feed->narrowed = true;
    feed->position = feed->carry_offset = start;
    feed->end = end;
    feed->next_line = next_line;
}

void feed_close(Feed *feed) {
    if (!feed)
        return;
    if (feed->next_line)
        *feed->next_line = feed->line;
    stream_close(feed->stream);
    buffer_free(&feed->head);
    buffer_free(&feed->carry);
    pthread_mutex_destroy(&feed->fetch_lock);
    pthread_mutex_destroy(&feed->turn_lock);
    pthread_cond_destroy(&feed->turn_passed);
    free(feed);
}

void chunk_free(Chunk *chunk) {
    buffer_free(&chunk->fetched);
    buffer_free(&chunk->joined);
    buffer_free(&chunk->origins);
}

void chunk_empty(Chunk *chunk) {
    *chunk =
        (Chunk){.fetched = chunk->fetched, .joined = chunk->joined, .origins = chunk->origins, .text = ""};
    chunk->origins.length = 0;
}

uint64_t feed_skip(Feed *feed, size_t length) {
    size_t left = feed->head.length - feed->head_taken;
    length = length < left ? length : left;
    const char *text = feed->head.bytes + feed->head_taken;
    uint64_t lines = count_newlines(text, length, false);
    feed->head_taken += length;
    feed->position = feed->carry_offset = feed->head_taken;
    feed->line += lines;
    return lines;
}

static void cr_to_newline(char *at, size_t length) {
    for (char *end = at + length; (at = memchr(at, '\r', (size_t)(end - at)));)
        *at = '\n';
}

void feed_end_lines_at_cr(Feed *feed) {
    feed->lone_cr = true;
    cr_to_newline(feed->head.bytes, feed->head.length);
}

void feed_resume(Feed *feed, bool growing) {
    feed->growing = feed->pace == PACE_OF_THE_JOB ? growing : feed->pace == PACE_GROWING;
    feed->drained = false;
    bool is_pipe = stream_info(feed->stream)->inode && !stream_info(feed->stream)->regular;
    feed->pause_at = feed->growing && is_pipe ? monotonic_seconds() + PIPE_ROUND_SECONDS : 0;
    stream_set_growing(feed->stream, feed->growing);
}

bool feed_is_long(const Feed *feed) {
    return feed->head.length == HEAD_SIZE;
}

bool feed_is_large(const Feed *feed) {
    const StreamInfo *info = stream_info(feed->stream);
    return info->plain ? info->size > feed->position + CHUNKS_PER_THREAD * feed->chunk_size
                       : feed_is_long(feed) || feed->chunk_size < feed->head.length;
}

size_t feed_read(Feed *feed, void *bytes, size_t length) {
    size_t left = feed->head.length - feed->head_taken, got = length < left ? length : left;
    if (bytes)
        memcpy(bytes, feed->head.bytes + feed->head_taken, got);
    feed->head_taken += got;
    if (bytes && got < length && !stream_ended(feed->stream))
        got += stream_read(feed->stream, (char *)bytes + got, length - got);
    feed->position += got;
    atomic_store_explicit(&feed->stored_position, stream_stored_position(feed->stream), memory_order_relaxed);
    return got;
}

bool feed_await(Feed *feed, Turn turn, uint64_t ticket) {
    /* The turn before is usually microseconds from done, which is less than sleeping costs. */
    for (int spin = 0; spin < SPINS; spin++)
        if (feed->turns[turn] == ticket)
            return true;
    pthread_mutex_lock(&feed->turn_lock);
    while (feed->turns[turn] != ticket && !*feed->stop)
        wait_briefly(&feed->turn_passed, &feed->turn_lock);
    pthread_mutex_unlock(&feed->turn_lock);
    return feed->turns[turn] == ticket;
}

void feed_pass(Feed *feed, Turn turn) {
    pthread_mutex_lock(&feed->turn_lock);
    feed->turns[turn]++;
    pthread_cond_broadcast(&feed->turn_passed);
    pthread_mutex_unlock(&feed->turn_lock);
}

typedef struct {
    char *bytes;
    size_t length;
    Loan loan; /* if the bytes are the stream's, which other workers are reading too */
    uint64_t newlines;
    bool drains; /* nothing follows, for now */
    bool ends;   /* or ever */
    bool broken;
    bool may_change; /* by being made plain */
    int error;
} Fetch;

/* A plain file is read up to the size that it had when opened. */
static void fetch_range(Feed *feed, Fetch *fetch) {
    uint64_t size = feed->narrowed ? feed->end : stream_info(feed->stream)->size, offset = feed->position;
    size_t wanted = size - offset < feed->chunk_size ? (size_t)(size - offset) : feed->chunk_size;
    feed->position += wanted;
    atomic_store_explicit(&feed->stored_position, feed->position, memory_order_relaxed);
    feed->drained = fetch->drains = fetch->ends = feed->position == size;
    pthread_mutex_unlock(&feed->fetch_lock);
    int64_t got = stream_read_at(feed->stream, fetch->bytes, wanted, offset);
    fetch->length = got < 0 ? 0 : (size_t)got;
    fetch->error = got < 0 ? errno : fetch->length < wanted ? READ_SHRANK : 0;
}

/* A small input is all in its head, which then serves as its one chunk. */
static size_t read_or_take_head(Feed *feed, Fetch *fetch, size_t wanted, bool first) {
    size_t left = feed->head.length - feed->head_taken;
    if (!first || feed->carry.length || left >= wanted || !stream_ended(feed->stream) || feed->lone_cr)
        return feed_read(feed, fetch->bytes, wanted);
    fetch->bytes = feed->head.bytes + feed->head_taken;
    return feed_read(feed, NULL, wanted);
}

/* Where one buffer of pushed bytes meets the next, a few are copied, so that the carry lies before the rest.
 */
static void fetch_next(Feed *feed, const Framing *framing, Fetch *fetch, size_t wanted) {
    bool borrows = !feed->lone_cr && !framing->plain_text && stream_lends(feed->stream);
    if (borrows && feed->head_taken == feed->head.length)
        fetch->loan = stream_borrow(feed->stream, wanted, HEADROOM);
    if (fetch->loan.bytes) {
        fetch->bytes = (char *)fetch->loan.bytes;
        feed->position += fetch->length = wanted = fetch->loan.length;
    } else {
        wanted = borrows && wanted > HEADROOM ? HEADROOM : wanted;
        fetch->length = read_or_take_head(feed, fetch, wanted, feed->tickets == 1);
    }
    feed->drained = fetch->drains = fetch->length < wanted;
    fetch->broken = fetch->drains && stream_problem(feed->stream);
    fetch->ends = fetch->drains && (!feed->growing || fetch->broken || stream_ended(feed->stream));
    if (feed->pause_at > 0 && monotonic_seconds() > feed->pause_at)
        feed->drained = true;
    pthread_mutex_unlock(&feed->fetch_lock);
}

static bool fetch_bytes(Feed *feed, const Framing *framing, Chunk *chunk, Fetch *fetch) {
    pthread_mutex_lock(&feed->fetch_lock);
    if (feed->drained || *feed->stop) {
        pthread_mutex_unlock(&feed->fetch_lock);
        return false;
    }
    chunk->ticket = feed->tickets++;
    const StreamInfo *info = stream_info(feed->stream);
    size_t in_head = feed->head.length - feed->head_taken;
    bool ranges = info->plain && !feed->growing && feed->pace == PACE_OF_THE_JOB &&
                  info->size > feed->head.length && feed->position < info->size;
    if (feed->narrowed || (ranges && !in_head))
        fetch_range(feed, fetch);
    else
        fetch_next(feed, framing, fetch, ranges && in_head < feed->chunk_size ? in_head : feed->chunk_size);
    return true;
}

/* Puts the carry and the new bytes together as the chunk's text. */
static void join(Feed *feed, Chunk *chunk, const Fetch *fetch) {
    Buffer *carry = &feed->carry;
    chunk->length = carry->length + fetch->length;
    if (carry->length <= (fetch->loan.bytes ? fetch->loan.before : HEADROOM)) {
        chunk->text = fetch->bytes - carry->length;
        if (carry->length && !fetch->loan.bytes)
            memcpy(fetch->bytes - carry->length, carry->bytes, carry->length);
    } else {
        buffer_add(carry, fetch->bytes, fetch->length);
        Buffer emptied = chunk->joined;
        chunk->joined = *carry;
        *carry = emptied;
        chunk->text = chunk->joined.bytes;
    }
    carry->length = 0;
}

static void drop_rest_of_line(Feed *feed, Chunk *chunk, Fetch *fetch) {
    const char *newline = memchr(fetch->bytes, '\n', fetch->length);
    size_t dropped = newline ? (size_t)(newline + 1 - fetch->bytes) : fetch->length;
    feed->dropping = !newline;
    feed->carry_offset += chunk->lost_bytes = dropped;
    fetch->bytes += dropped;
    fetch->length -= dropped;
    fetch->newlines -= newline != NULL;
}

static void cut(Feed *feed, const Framing *framing, Chunk *chunk, Fetch *fetch) {
    if (feed->dropping)
        drop_rest_of_line(feed, chunk, fetch);
    uint64_t newlines = feed->carry_newlines + fetch->newlines;
    size_t total = feed->carry.length + fetch->length;
    chunk->offset = feed->base + feed->carry_offset;
    chunk->first_line = feed->line;
    if (total < 2 * feed->uncut_length && total <= MAX_FRAME_SIZE && !fetch->drains) {
        buffer_add(&feed->carry, fetch->bytes, fetch->length);
        feed->carry_newlines = newlines;
        return;
    }
    join(feed, chunk, fetch);
    if (chunk->joined.failed) {
        chunk->length = 0;
        return;
    }
    const char *text = chunk->text, *end = text + total;
    if (framing->plain_text && (fetch->may_change || may_be_made_plain(text, total - fetch->length)))
        make_text_plain((char *)text, fetch->ends ? end : line_start(text, end), framing->wide);
    const char *stop = fetch->broken ? line_start(text, end)
                       : fetch->ends ? end
                                     : frames_cut(framing, text, end);
    size_t left = (size_t)(end - stop);
    uint64_t left_newlines = count_newlines(stop, left, framing->wide);
    chunk->length = total - left;
    chunk->lines = newlines - left_newlines + (chunk->length && stop[-1] != '\n');
    if (left && (fetch->broken || left > MAX_FRAME_SIZE)) {
        feed->dropping = end[-1] != '\n';
        chunk->loss = fetch->broken                          ? "the line is cut short"
                      : framing->rows.quote && left_newlines ? "a quote is still open after 64 MiB"
                                                             : "the line or block is longer than 64 MiB";
        chunk->lost_lines = left_newlines + feed->dropping;
        chunk->lines += chunk->lost_lines;
        chunk->lost_bytes += left;
        left = left_newlines = 0;
    }
    buffer_add(&feed->carry, stop, left);
    feed->uncut_length = left == total ? left : 0;
    feed->carry_newlines = left_newlines;
    feed->carry_offset += total - left;
    feed->line += chunk->lines;
}

bool feed_next(Feed *feed, const Framing *framing, Chunk *chunk) {
    chunk_empty(chunk);
    if (!buffer_reserve(&chunk->fetched, HEADROOM + CACHE_LINE + feed->chunk_size))
        return false;
    /* Some processors copy a third slower to just past the start of a page, which is where malloc's large
     * blocks begin. */
    Fetch fetch = {.bytes = chunk->fetched.bytes + HEADROOM + -(uintptr_t)chunk->fetched.bytes % CACHE_LINE};
    if (!fetch_bytes(feed, framing, chunk, &fetch))
        return false;
    chunk->loan = fetch.loan;
    if (feed->lone_cr)
        cr_to_newline(fetch.bytes, fetch.length);
    fetch.newlines = framing->plain_text
                         ? survey_text(fetch.bytes, fetch.length, &fetch.may_change, framing->wide)
                         : count_newlines(fetch.bytes, fetch.length, framing->wide);
    if (!feed_await(feed, TURN_CUT, chunk->ticket))
        return false;
    if (!feed->read_error) {
        feed->read_error = fetch.error;
        if (fetch.error)
            feed->drained = fetch.drains = fetch.ends = fetch.broken = true;
        cut(feed, framing, chunk, &fetch);
    }
    chunk->fetched.failed |= feed->carry.failed || chunk->joined.failed;
    feed_pass(feed, TURN_CUT);
    return !chunk->fetched.failed;
}

void feed_unfinished(const Feed *feed, Chunk *chunk) {
    chunk_empty(chunk);
    const char *text = chunk->text = feed->carry.length ? feed->carry.bytes : "";
    chunk->length = (size_t)(line_start(text, text + feed->carry.length) - text);
    chunk->offset = feed->base + feed->carry_offset;
    chunk->first_line = feed->line;
    chunk->lines = feed->carry_newlines;
}

const char *feed_problem(const Feed *feed, char *text, size_t size) {
    return feed->read_error ? read_error_message(feed->read_error, text, size) : stream_problem(feed->stream);
}
