/* The decompressors and text decoders behind one interface, and the first bytes that announce each. */
#ifndef MOONSIFT_CODEC_H
#define MOONSIFT_CODEC_H

#include <stddef.h>
#include <stdint.h>

/* The libraries count in 32 bits. */
enum { FLOW_LIMIT = 1 << 30 };

/* A step moves `in` and `out` past what it consumes and produces. It always has room for a byte. */
typedef struct {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_end;
    bool last; /* no input follows this */
} Flow;

typedef enum {
    STEP_MORE, /* if nothing moved, it needs more input */
    STEP_MEMBER_END,
    STEP_DAMAGED,
    STEP_BAD_CHECKSUM,
    STEP_UNSUPPORTED,
    STEP_OVER_LIMIT,
    STEP_NO_MEMORY,
    STEP_CUT,
    STEP_TRAILING_BYTES,
} Step;

typedef struct {
    const char *name;
    size_t state_size;
    bool concatenates;          /* members may follow one another, with zeros between and after */
    Step (*begin)(void *state); /* before each member; the state starts as zeros */
    Step (*step)(void *state, Flow *flow);
    void (*end)(void *state); /* may be NULL; also follows a failed `begin` */
} Codec;

extern const Codec codec_zlib, codec_utf16le, codec_utf16be;

typedef enum { FAMILY_COMPRESSION, FAMILY_TEXT } CodecFamily;

/* The codec that these first bytes announce, or NULL. Sets *unsure if only more bytes can tell, which it
 * never does when they are the `last`. */
const Codec *codec_recognise(CodecFamily family, const uint8_t *bytes, size_t length, bool last,
                             bool *unsure);

#endif
