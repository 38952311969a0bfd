/* A source with two layers over it, one to decompress and one to decode text. A layer whose first bytes
 * announce no codec hands the reader's buffer straight down. Inside this file a read gives at least one byte,
 * except at the end or at a pause. */
#include "input/stream.h"

#include "input/codec.h"
#include "input/source.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { REFILL_BYTES = 256 << 10 };

typedef struct {
    CodecFamily family;
    bool known; /* whether it has a codec */
    bool in_member, ended;
    bool blamed; /* for the stream's problem */
    const Codec *codec;
    void *state;
    Queue held; /* read from below, and not yet decoded or passed on */
} Layer;

struct Stream {
    Source source;
    Layer compression, text;
    Trail *trail;
    char problem[128]; /* the first one, which is told only when all that came before it has been read */
};

static size_t read_layer(Stream *stream, Layer *layer, uint8_t *bytes, size_t length);

const char *read_error_message(int error, char *text, size_t size) {
    return error == READ_SHRANK ? "the file shrank while it was being read" : strerror_r(error, text, size);
}

static size_t read_below(Stream *stream, Layer *layer, uint8_t *bytes, size_t length) {
    if (layer == &stream->text)
        return read_layer(stream, &stream->compression, bytes, length);
    size_t count = source_read(&stream->source, bytes, length);
    if (stream->source.error && !*stream->problem) {
        char text[sizeof stream->problem];
        snprintf(stream->problem, sizeof stream->problem, "%s",
                 read_error_message(stream->source.error, text, sizeof text));
    }
    return count;
}

static bool ended_below(const Stream *stream, const Layer *layer) {
    return layer == &stream->text ? stream->compression.ended : stream->source.ended;
}

static void fail(Stream *stream, Layer *layer, Step failure) {
    static const char *const phrases[] = {
        [STEP_DAMAGED] = "is damaged",
        [STEP_BAD_CHECKSUM] = "does not match its checksum",
        [STEP_UNSUPPORTED] = "needs a dictionary or a feature that is not supported",
        [STEP_OVER_LIMIT] = "needs more memory than is allowed",
        [STEP_NO_MEMORY] = "cannot be read: out of memory",
        [STEP_CUT] = "ends early",
        [STEP_TRAILING_BYTES] = "is followed by other bytes",
    };
    layer->ended = true;
    if ((layer->blamed = !*stream->problem))
        snprintf(stream->problem, sizeof stream->problem, "%s data %s",
                 layer->codec ? layer->codec->name : "the", phrases[failure]);
}

/* Whether there is news: more bytes, or that there will be none. */
static bool refill(Stream *stream, Layer *layer, size_t length) {
    char *room = queue_reserve(&layer->held, length);
    if (!room) {
        fail(stream, layer, STEP_NO_MEMORY);
        return false;
    }
    size_t count = read_below(stream, layer, (uint8_t *)room, length);
    layer->held.buffer.length += count;
    return count || ended_below(stream, layer);
}

static const Codec *recognise_held(const Layer *layer, bool last, bool *unsure) {
    return codec_recognise(layer->family, queue_front(&layer->held), queue_length(&layer->held), last,
                           unsure);
}

/* The first read goes into the reader's buffer. Returns how many bytes can stay there because they are
 * plain; any others are held. */
static size_t identify(Stream *stream, Layer *layer, uint8_t *bytes, size_t length) {
    bool unsure;
    if (!queue_length(&layer->held)) {
        size_t count = read_below(stream, layer, bytes, length);
        bool last = ended_below(stream, layer);
        layer->known = !codec_recognise(layer->family, bytes, count, last, &unsure) && !unsure;
        if (layer->known || !count)
            return count;
        if (!queue_add(&layer->held, bytes, count)) {
            fail(stream, layer, STEP_NO_MEMORY);
            return 0;
        }
    }
    do
        layer->codec = recognise_held(layer, ended_below(stream, layer), &unsure);
    while (unsure && refill(stream, layer, 1));
    layer->known = !unsure;
    return 0;
}

/* Leaves the layer outside a member if it needs more bytes to tell what comes next. */
static Step begin_member(Layer *layer) {
    if (layer->state) {
        bool unsure;
        while (queue_length(&layer->held) && !*queue_front(&layer->held))
            layer->held.taken++;
        if (recognise_held(layer, false, &unsure) != layer->codec)
            return unsure ? STEP_MORE : STEP_TRAILING_BYTES;
    } else if (!(layer->state = calloc(1, layer->codec->state_size))) {
        return STEP_NO_MEMORY;
    }
    layer->in_member = true;
    return layer->codec->begin(layer->state);
}

/* Decodes from what is held. Returns false if it can do nothing without more. */
static bool advance(Stream *stream, Layer *layer, Flow *flow) {
    Step step = layer->in_member ? STEP_MORE : begin_member(layer);
    const uint8_t *in = queue_front(&layer->held), *out = flow->out;
    flow->in = in;
    if (step == STEP_MORE && layer->in_member && in) {
        flow->in_end = in + queue_length(&layer->held);
        step = layer->codec->step(layer->state, flow);
        layer->held.taken += flow->in - in;
    }
    if (step == STEP_MORE)
        return flow->in != in || flow->out != out;
    if (step != STEP_MEMBER_END)
        fail(stream, layer, step);
    else if (layer->codec->concatenates)
        layer->in_member = false;
    else
        layer->ended = true;
    return true;
}

static size_t decode(Stream *stream, Layer *layer, uint8_t *bytes, size_t length) {
    Flow flow = {.out = bytes, .out_end = bytes + length};
    while (flow.out == bytes && !layer->ended) {
        flow.last = ended_below(stream, layer);
        if (advance(stream, layer, &flow))
            continue;
        if (!flow.last) {
            if (!refill(stream, layer, REFILL_BYTES))
                break;
        } else if (layer->in_member || queue_length(&layer->held)) {
            fail(stream, layer, STEP_CUT);
        } else {
            layer->ended = true;
        }
    }
    return flow.out - bytes;
}

static size_t read_layer(Stream *stream, Layer *layer, uint8_t *bytes, size_t length) {
    size_t count = layer->known || layer->ended ? 0 : identify(stream, layer, bytes, length);
    if (count || !layer->known || layer->ended)
        return count;
    if (layer->codec)
        return decode(stream, layer, bytes, length);
    if (queue_length(&layer->held))
        return queue_take(&layer->held, bytes, length);
    count = read_below(stream, layer, bytes, length);
    layer->ended = !count && ended_below(stream, layer);
    return count;
}

static bool passes_through(const Layer *layer) {
    return layer->known && !layer->codec;
}

/* How many of the bytes just read from a growing file follow on from its trail. NULs at the very end do not
 * yet: NFS shows them for data that another node has still to write. */
static size_t confirm(Stream *stream, const char *bytes, size_t count, bool at_end) {
    const Trail *trail = stream->trail;
    if (!count || !stream->source.growing || !passes_through(&stream->compression) ||
        !passes_through(&stream->text) || stream->source.position != trail->length + count)
        return count;
    char last[TRAIL_SIZE];
    size_t held = trail_held(trail);
    if (stream_read_at(stream, last, held, trail->length - held) != (int64_t)held ||
        memcmp(last, trail->last, held) != 0)
        count = 0;
    while (at_end && count && !bytes[count - 1])
        count--;
    stream->source.position = trail->length + count;
    return count;
}

size_t stream_read(Stream *stream, void *bytes, size_t length) {
    size_t total = 0, count = 1;
    while (total < length && count) {
        size_t piece = length - total < FLOW_LIMIT ? length - total : FLOW_LIMIT;
        count = read_layer(stream, &stream->text, (uint8_t *)bytes + total, piece);
        if (stream->trail) {
            count = confirm(stream, (char *)bytes + total, count, count < piece);
            trail_add(stream->trail, (char *)bytes + total, count);
        }
        total += count;
    }
    Source *source = &stream->source;
    bool sized = source->info.size || !source->position; /* files in /proc claim to be empty */
    source->info.plain = source->info.regular && sized && !source->start &&
                         passes_through(&stream->compression) && passes_through(&stream->text);
    return total;
}

void stream_trace(Stream *stream, Trail *trail, uint64_t length) {
    char bytes[4 * TRAIL_SIZE];
    Source *source = &stream->source;
    uint64_t stored = length < source->info.size ? length : source->info.size;
    stream_set_growing(stream, true);
    for (size_t got = 1; got && trail->length < length && !(source->stop && *source->stop);) {
        if (source->info.plain && source->position == trail->length && stored > trail->length + sizeof bytes)
            source->position = trail->length = stored - TRAIL_SIZE;
        uint64_t left = length - trail->length;
        got = stream_read(stream, bytes, left < sizeof bytes ? (size_t)left : sizeof bytes);
        trail_add(trail, bytes, got);
    }
    stream->trail = trail;
}

static Stream *new_stream(Source source) {
    Stream *stream = malloc(sizeof *stream);
    if (stream)
        *stream =
            (Stream){.source = source, .compression.family = FAMILY_COMPRESSION, .text.family = FAMILY_TEXT};
    return stream;
}

Stream *stream_open(const char *path, const atomic_bool *stop) {
    Source source;
    if (!source_open(&source, path, stop))
        return NULL;
    Stream *stream = new_stream(source);
    if (!stream) {
        source_close(&source);
        errno = ENOMEM;
    }
    return stream;
}

Stream *stream_pushed(void) {
    return new_stream((Source){.kind = SOURCE_PUSHED, .growing = true});
}

Stream *stream_inflate(size_t (*read)(void *source, void *bytes, size_t length), void *source,
                       uint64_t length) {
    Stream *stream =
        new_stream((Source){.kind = SOURCE_FUNCTION, .read = read, .context = source, .limit = length});
    if (stream) {
        stream->compression.codec = &codec_zlib;
        stream->compression.known = stream->text.known = true;
    }
    return stream;
}

static void end_codec(Layer *layer) {
    if (layer->state && layer->codec->end)
        layer->codec->end(layer->state);
    free(layer->state);
}

static void free_layer(Layer *layer) {
    end_codec(layer);
    buffer_free(&layer->held.buffer);
}

const char *stream_undecoded(const Stream *stream, size_t *length) {
    *length = stream->text.held.buffer.length;
    return stream->text.codec ? stream->text.held.buffer.bytes : NULL;
}

void stream_stop_decoding(Stream *stream) {
    Layer *text = &stream->text;
    if (text->blamed && !text->held.buffer.failed)
        *stream->problem = '\0';
    end_codec(text);
    *text = (Layer){.family = FAMILY_TEXT, .known = true, .held.buffer = text->held.buffer};
    stream->trail = NULL;
}

void stream_close(Stream *stream) {
    if (!stream)
        return;
    free_layer(&stream->text);
    free_layer(&stream->compression);
    source_close(&stream->source);
    free(stream);
}

/* Nothing after a problem will be read, so it is not kept. */
bool stream_push(Stream *stream, const void *bytes, size_t length) {
    return stream_problem(stream) || queue_add(&stream->source.pushed, bytes, length);
}

bool stream_lends(const Stream *stream) {
    return stream->source.kind == SOURCE_PUSHED && passes_through(&stream->compression) &&
           !queue_length(&stream->compression.held) && passes_through(&stream->text) &&
           !queue_length(&stream->text.held);
}

Loan stream_borrow(Stream *stream, size_t most, size_t least_before) {
    Source *source = &stream->source;
    Queue *queue = &source->pushed;
    size_t length = most < queue_length(queue) ? most : queue_length(queue);
    if (!length || queue->taken < least_before)
        return (Loan){};
    Loan loan = {queue->buffer.bytes + queue->taken, length, queue->taken,
                 &source->loans[source->refills % 2]};
    ++*loan.count;
    queue->taken += length;
    source->position += length;
    return loan;
}

bool stream_take_over(Stream *stream, Buffer *bytes) {
    Queue *queue = &stream->source.pushed;
    bool exchanges = !queue_length(queue) && !stream_problem(stream);
    bool taken = exchanges || stream_push(stream, bytes->bytes, bytes->length);
    if (exchanges) {
        Buffer spent = queue->buffer;
        *queue = (Queue){.buffer = *bytes};
        *bytes = spent;
    }
    bytes->length = 0;
    return taken;
}

void stream_set_refill(Stream *stream, Refill exchange, void *context) {
    stream->source.refill = exchange;
    stream->source.context = context;
}

size_t stream_backlog(const Stream *stream) {
    return stream_problem(stream) ? 0 : queue_length(&stream->source.pushed);
}

void stream_set_growing(Stream *stream, bool growing) {
    Source *source = &stream->source;
    source->growing = growing;
    if (growing && !*stream->problem && (source->kind == SOURCE_FILE || source->kind == SOURCE_PUSHED))
        source->ended = stream->compression.ended = stream->text.ended = false;
}

const StreamInfo *stream_info(const Stream *stream) {
    return &stream->source.info;
}

const char *stream_compression(const Stream *stream) {
    return stream->compression.codec ? stream->compression.codec->name : NULL;
}

bool stream_ended(const Stream *stream) {
    return stream->text.ended;
}

uint64_t stream_stored_position(const Stream *stream) {
    uint64_t waiting = queue_length(&stream->compression.held);
    if (!stream->compression.codec)
        waiting += queue_length(&stream->text.held);
    return stream->source.position - waiting;
}

const char *stream_problem(const Stream *stream) {
    return stream_ended(stream) && *stream->problem ? stream->problem : NULL;
}

int64_t stream_read_at(const Stream *stream, void *bytes, size_t length, uint64_t offset) {
    const Source *source = &stream->source;
    if (source->kind != SOURCE_FILE) {
        errno = ESPIPE;
        return -1;
    }
    size_t total = 0;
    while (total < length) {
        ssize_t count = TEMP_FAILURE_RETRY(
            pread(source->descriptor, (char *)bytes + total, length - total, (off_t)(offset + total)));
        if (count < 0)
            return -1;
        total += count;
        if (!count || offset + total == source->info.size)
            break;
    }
    return (int64_t)total;
}
