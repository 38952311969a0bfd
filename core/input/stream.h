/* An input's bytes, with any compression or UTF-16 that its first bytes announce undone. */
#ifndef MOONSIFT_STREAM_H
#define MOONSIFT_STREAM_H

#include "input/trail.h"

#include "value/buffer.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Stream Stream;

enum { STREAM_REWINDABLE = 64 * 1024 };

/* Why reading failed is an errno, or this. `text` is room for the message. */
enum { READ_SHRANK = -1 };
const char *read_error_message(int error, char *text, size_t size);

typedef struct {
    bool regular;  /* a regular file, not a pipe or a device */
    bool plain;    /* regular and not decoded, so stream_read_at works; known after the first read */
    uint64_t size; /* of a regular file as stored, when it was opened */
    int64_t modified;
    uint64_t device, inode;
} StreamInfo;

/* `path` "-" is standard input, which is never closed. A read that waits on a pipe ends within a tenth of a
 * second of *stop becoming true. Returns NULL with errno set. Reads nothing yet. */
Stream *stream_open(const char *path, const atomic_bool *stop);

/* A stream of the bytes given to stream_push, decoded like any other. NULL without memory. */
Stream *stream_pushed(void);
/* Copies the bytes; false without memory. */
bool stream_push(Stream *stream, const void *bytes, size_t length);
/* The same, emptying the buffer. Where it can, it exchanges the buffer for a spent one and copies nothing. */
bool stream_take_over(Stream *stream, Buffer *bytes);
/* Has the stream, when it runs dry, try to exchange its spent buffer for a full one. */
typedef bool (*Refill)(void *context, Buffer *spent);
void stream_set_refill(Stream *stream, Refill exchange, void *context);
/* Pushed bytes where they lie. They are padded, follow the last `before` bytes that were read, and stay there
 * until the loan is returned or more are pushed. */
typedef struct {
    const char *bytes;
    size_t length, before;
    atomic_int *count;
} Loan;

/* Whether its bytes are pushed, and need no decoding. */
bool stream_lends(const Stream *stream);
/* Reads up to `most` of them so, if that many lie before them; else `bytes` is NULL. */
Loan stream_borrow(Stream *stream, size_t most, size_t least_before);

static inline void loan_return(Loan *loan) {
    if (loan->bytes)
        --*loan->count;
    *loan = (Loan){};
}

/* How many pushed bytes have not been read. */
size_t stream_backlog(const Stream *stream);

/* While a stream is growing, running out of bytes is a pause and not the end: reads do not wait on a pipe,
 * and a half-read compressed member or character is not damage. A pushed stream starts out growing. */
void stream_set_growing(Stream *stream, bool growing);

/* Passes over the first `length` bytes of a file that has not been read, or as many as there are, and from
 * then on keeps the trail of all that it gives. The stream is growing. While it is, it pauses for good if
 * what it gave last is no longer there, as after a truncation. The trail starts empty, and outlives the
 * stream. */
void stream_trace(Stream *stream, Trail *trail, uint64_t length);

void stream_close(Stream *stream);
const StreamInfo *stream_info(const Stream *stream);

/* Reads on, giving fewer bytes than asked only at the end, at a pause or at a problem. Everything that could
 * be decoded before a problem is delivered. A UTF-8 byte-order mark is left in. */
size_t stream_read(Stream *stream, void *bytes, size_t length);

/* Binary data may start with the bytes of a UTF-16 byte-order mark by chance. These two are for a stream that
 * has given at most STREAM_REWINDABLE bytes. If it is decoding text, the first gives the bytes that it has
 * taken for that, and else NULL. The second makes such a stream start over and give them undecoded, and ends
 * its trail. */
const char *stream_undecoded(const Stream *stream, size_t *length);
void stream_stop_decoding(Stream *stream);

/* NULL, or the name of the compression that is being undone. Known after the first read. */
const char *stream_compression(const Stream *stream);

/* Whether a read has met the true end: for a growing stream, only that of a pipe whose writers are gone. */
bool stream_ended(const Stream *stream);

/* How many bytes of the input as stored have been consumed, for progress. */
uint64_t stream_stored_position(const Stream *stream);

/* NULL, or why reading stopped early, as a phrase for users: "gzip data ends early". */
const char *stream_problem(const Stream *stream);

/* For a plain stream, from any thread: fewer bytes than asked only at the end of the file, or -1 with errno
 * set. */
int64_t stream_read_at(const Stream *stream, void *bytes, size_t length, uint64_t offset);

/* A stream of what the next `length` bytes of a source inflate to, as one zlib stream. `read` gives the
 * source's bytes, fewer than asked only at its end, and is never asked for more than `length` in all. NULL
 * without memory. */
Stream *stream_inflate(size_t (*read)(void *source, void *bytes, size_t length), void *source,
                       uint64_t length);

#endif
