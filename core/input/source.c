#include "input/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20, STOP_CHECK_MILLISECONDS = 50 };

char *queue_reserve(Queue *queue, size_t extra) {
    size_t length = queue_length(queue);
    /* Moving no more than was taken keeps the cost linear. */
    if (queue->taken > length && queue->taken > QUEUE_KEPT) {
        memcpy(queue->buffer.bytes, queue_front(queue), length);
        queue->buffer.length = length;
        queue->taken = 0;
    }
    return buffer_reserve(&queue->buffer, extra);
}

bool queue_add(Queue *queue, const void *bytes, size_t length) {
    if (!queue_reserve(queue, length))
        return false;
    buffer_add(&queue->buffer, bytes, length);
    return true;
}

size_t queue_take(Queue *queue, void *bytes, size_t length) {
    if (length > queue_length(queue))
        length = queue_length(queue);
    if (length)
        memcpy(bytes, queue_front(queue), length);
    queue->taken += length;
    return length;
}

/* Not blocking moves the wait for a FIFO's writer into the first read, where it can be stopped. */
static int open_without_waiting(const char *path) {
    int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY;
    int descriptor = open(path, flags | O_NONBLOCK);
    bool leased = descriptor < 0 && errno == EWOULDBLOCK; /* by a file server, which gives it up if asked */
    return leased ? open(path, flags) : descriptor;
}

bool source_open(Source *source, const char *path, const atomic_bool *stop) {
    bool named = strcmp(path, "-") != 0;
    int descriptor = named ? open_without_waiting(path) : STDIN_FILENO;
    if (descriptor < 0)
        return false;
    *source = (Source){.kind = SOURCE_PIPE, .descriptor = descriptor, .owns_descriptor = named, .stop = stop};
    struct stat status;
    int error = fstat(descriptor, &status) ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
    if (error) {
        source_close(source);
        errno = error;
        return false;
    }
    source->info = (StreamInfo){.modified = status.st_mtime, .device = status.st_dev, .inode = status.st_ino};
    if (S_ISREG(status.st_mode)) {
        off_t start = named ? 0 : lseek(descriptor, 0, SEEK_CUR);
        source->kind = SOURCE_FILE;
        source->info.regular = true;
        source->info.size = status.st_size;
        source->start = source->position = start > 0 ? start : 0;
    } else if (S_ISFIFO(status.st_mode) && fcntl(descriptor, F_GETPIPE_SZ) < PIPE_BYTES) {
        (void)fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES); /* a refusal only costs speed */
    }
    return true;
}

void source_close(Source *source) {
    if (source->owns_descriptor)
        close(source->descriptor);
    buffer_free(&source->pushed.buffer);
    buffer_free(&source->earlier);
}

static size_t fail(Source *source) {
    source->error = errno;
    source->ended = true;
    return 0;
}

/* The size is asked for again, because files in /sys claim more than they have. */
static bool has_shrunk(const Source *source) {
    struct stat status;
    return source->position < source->info.size && !fstat(source->descriptor, &status) &&
           (uint64_t)status.st_size < source->info.size;
}

static size_t read_file(Source *source, void *bytes, size_t length) {
    ssize_t count = TEMP_FAILURE_RETRY(pread(source->descriptor, bytes, length, (off_t)source->position));
    if (count < 0)
        return fail(source);
    /* A short read that stops at the known size saves asking again. Others, as in /proc, prove nothing. */
    bool at_size = (size_t)count < length && source->position + count == source->info.size;
    source->ended = !source->growing && (count == 0 || at_size);
    if (source->ended && !count && has_shrunk(source))
        source->error = READ_SHRANK;
    return count;
}

/* Polling comes first: standard input may block, and a FIFO reads as ended until it has had a writer. */
static size_t read_pipe(Source *source, void *bytes, size_t length) {
    for (;;) {
        bool waits = !source->growing && !(source->stop && atomic_load(source->stop));
        struct pollfd watch = {.fd = source->descriptor, .events = POLLIN};
        int ready = poll(&watch, 1, waits ? STOP_CHECK_MILLISECONDS : 0);
        ssize_t count = ready > 0 ? read(source->descriptor, bytes, length) : -1;
        if (count >= 0) {
            source->ended = count == 0;
            return count;
        }
        if (ready && errno != EINTR && errno != EAGAIN)
            return fail(source);
        if (!waits)
            return 0;
    }
}

static size_t read_pushed(Source *source, void *bytes, size_t length) {
    Queue *queue = &source->pushed;
    if (!queue_length(queue) && source->refill && !source->loans[(source->refills + 1) % 2] &&
        source->refill(source->context, &source->earlier)) {
        Buffer full = source->earlier;
        source->earlier = queue->buffer;
        *queue = (Queue){.buffer = full};
        source->refills++;
    }
    size_t count = queue_take(queue, bytes, length);
    source->ended = !count && !source->growing;
    return count;
}

static size_t read_function(Source *source, void *bytes, size_t length) {
    if (length > source->limit - source->position)
        length = source->limit - source->position;
    size_t count = length ? source->read(source->context, bytes, length) : 0;
    source->ended = count < length || count == 0;
    return count;
}

size_t source_read(Source *source, void *bytes, size_t length) {
    size_t count = 0;
    if (source->ended)
        return 0;
    switch (source->kind) {
    case SOURCE_FILE: count = read_file(source, bytes, length); break;
    case SOURCE_PIPE: count = read_pipe(source, bytes, length); break;
    case SOURCE_FUNCTION: count = read_function(source, bytes, length); break;
    case SOURCE_PUSHED: count = read_pushed(source, bytes, length); break;
    }
    source->position += count;
    return count;
}
