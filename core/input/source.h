/* An input's bytes as stored: in a file, a pipe, a queue of pushed bytes or behind a function. */
#ifndef MOONSIFT_SOURCE_H
#define MOONSIFT_SOURCE_H

#include "input/stream.h"
#include "value/buffer.h"

enum { QUEUE_KEPT = 3 * STREAM_REWINDABLE };

/* Bytes that are added at one end and taken from the other. None is dropped until over QUEUE_KEPT are taken.
 */
typedef struct {
    Buffer buffer;
    size_t taken;
} Queue;

static inline size_t queue_length(const Queue *queue) {
    return queue->buffer.length - queue->taken;
}

static inline const uint8_t *queue_front(const Queue *queue) {
    return queue->buffer.bytes ? (const uint8_t *)queue->buffer.bytes + queue->taken : NULL;
}

/* Like buffer_reserve. */
char *queue_reserve(Queue *queue, size_t extra);
bool queue_add(Queue *queue, const void *bytes, size_t length);
size_t queue_take(Queue *queue, void *bytes, size_t length);

typedef enum { SOURCE_PUSHED, SOURCE_FILE, SOURCE_PIPE, SOURCE_FUNCTION } SourceKind;

/* All zeros is an empty pushed source. */
typedef struct {
    SourceKind kind;
    StreamInfo info;
    uint64_t start, position;
    bool growing, ended;
    int error; /* the errno that ended it, or READ_SHRANK */

    int descriptor;
    bool owns_descriptor;
    const atomic_bool *stop;

    Queue pushed;
    Refill refill;
    Buffer earlier;      /* what `pushed` held before its last refill, which may still be on loan */
    atomic_int loans[2]; /* from each of the two, by the parity of `refills` */
    unsigned refills;

    size_t (*read)(void *context, void *bytes, size_t length);
    void *context;
    uint64_t limit;
} Source;

/* False with errno set. */
bool source_open(Source *source, const char *path, const atomic_bool *stop);
void source_close(Source *source);

/* At least one byte, except at the end, at a pause or once stopped. */
size_t source_read(Source *source, void *bytes, size_t length);

#endif
