/* An open input, handed out in chunks of whole frames to any number of workers.
 *
 * Workers fetch bytes side by side where the input allows it. Then each in turn joins its bytes to what the
 * one before left over, and cuts at the last whole frame. That short ordered step is how line numbers, open
 * quotes and open blocks carry from chunk to chunk, in a file and a pipe alike. */
#ifndef MOONSIFT_FEED_H
#define MOONSIFT_FEED_H

#include "input/stream.h"
#include "scan/frames.h"
#include "value/buffer.h"

#include <pthread.h>

enum { HEAD_SIZE = STREAM_REWINDABLE, DEFAULT_CHUNK_SIZE = 256 * 1024, MAX_FRAME_SIZE = 64 * 1024 * 1024 };

/* The steps that a feed's chunks take in order.  */
typedef enum { TURN_CUT, TURN_YEARS, TURN_OUTPUT, TURN_COUNT } Turn;

/* Where a line of a digest was in the input. */
typedef struct {
    uint64_t offset, line;
} Origin;

/* A worker's piece of a feed. Its buffers serve one chunk after another. */
typedef struct {
    Buffer fetched, joined;
    Loan loan;        /* to be returned once the text has been read */
    const char *text; /* padded */
    size_t length;
    uint64_t offset, first_line, ticket;
    uint64_t lines; /* with those lost */
    /* Lines after the text that cannot be parsed, and why. */
    uint64_t lost_lines, lost_bytes;
    const char *loss;
    /* A digest's text has only some lines of the input. The others' bytes count as lost. */
    bool is_digest;
    Buffer origins;
} Chunk;

/* Whether a feed grows is its job's business, unless it is tracked, and so is read in order for its trail. */
typedef enum { PACE_OF_THE_JOB, PACE_GROWING, PACE_TO_THE_END } Pace;

typedef struct {
    Stream *stream;
    const atomic_bool *stop;
    size_t chunk_size;
    bool growing; /* running out of bytes is a pause, and an unfinished frame waits */
    bool lone_cr, binary;
    Buffer head;       /* the first bytes, for detection; chunks start at head_taken */
    size_t head_start; /* after any byte-order mark */
    size_t head_taken;
    Pace pace;
    bool headless; /* it goes on from an earlier feed */
    uint64_t base; /* added to its chunks' offsets */
    bool narrowed; /* it stops at `end` */
    uint64_t end, *next_line;
    double pause_at; /* a growing pipe may never run dry, so its round ends by the clock */

    pthread_mutex_t fetch_lock;
    uint64_t tickets, position; /* the offset of the next byte to fetch */
    atomic_bool drained;
    _Atomic uint64_t stored_position, counted_position; /* in the input as stored, for progress */

    pthread_mutex_t turn_lock;
    pthread_cond_t turn_passed;
    _Atomic uint64_t turns[TURN_COUNT];

    /* These belong to whoever has TURN_CUT. */
    Buffer carry;
    uint64_t carry_offset, carry_newlines, line;
    size_t uncut_length; /* a carry that held no whole frame is searched again only once it has doubled */
    bool dropping;       /* the rest of an overlong line */
    int read_error;      /* an errno, or READ_SHRANK */
} Feed;

/* Takes over the stream, even on failure, and reads the head. NULL without memory. */
Feed *feed_open(Stream *stream, size_t chunk_size, bool growing, const atomic_bool *stop);
void feed_close(Feed *feed);

/* As feed_open, but it reads nothing. */
Feed *feed_new(Stream *stream, size_t chunk_size, const atomic_bool *stop);
/* Makes a new feed go on from one that stopped with these. False without memory. */
bool feed_continue(Feed *feed, uint64_t position, uint64_t line, const Buffer *carry, bool dropping);

/* Confines a feed that has handed out no chunk to some bytes of a plain file, or to none. `next_line` may be
 * NULL, and is set when the feed is closed. */
void feed_narrow(Feed *feed, uint64_t start, uint64_t end, uint64_t *next_line);

/* Reads more of the head of a growing feed that has handed out no chunk. */
void feed_fill_head(Feed *feed);

/* For a feed that has given only its head. If that starts like a byte-order mark, the first gives it as it
 * is, and else NULL. The second has all the bytes read as they are. */
const char *feed_marked_head(const Feed *feed, size_t *length);
void feed_keep_mark(Feed *feed);

/* Passes over bytes of the head, and returns how many lines they held. */
uint64_t feed_skip(Feed *feed, size_t length);

/* Makes each CR of the head and of the chunks to come a newline. */
void feed_end_lines_at_cr(Feed *feed);

/* Lets a growing feed be read again after a pause, or for the last time. */
void feed_resume(Feed *feed, bool growing);

/* Whether more than the head is to come. */
bool feed_is_long(const Feed *feed);

/* Whether enough seems to be left to repay starting a thread. */
bool feed_is_large(const Feed *feed);

/* False when there are no more, for now or for good. A chunk may be empty.
 * A failed allocation shows in chunk->fetched.failed. */
bool feed_next(Feed *feed, const Framing *framing, Chunk *chunk);

/* The whole lines that are waiting for the rest of their block. They stay waiting. */
void feed_unfinished(const Feed *feed, Chunk *chunk);

/* For a feed that is not read in chunks. Gives fewer bytes than asked only at the end. */
size_t feed_read(Feed *feed, void *bytes, size_t length);

/* Waits until earlier chunks have taken this turn. False if the run was stopped meanwhile. */
bool feed_await(Feed *feed, Turn turn, uint64_t ticket);
void feed_pass(Feed *feed, Turn turn);

/* NULL, or why the input could not be read to its end. `text` is room for the message. */
const char *feed_problem(const Feed *feed, char *text, size_t size);

/* Keeps its buffers. */
void chunk_empty(Chunk *chunk);
void chunk_free(Chunk *chunk);

#endif
