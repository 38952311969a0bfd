/* UTF-16 to UTF-8, without the byte-order mark. */
#include "input/codec.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

enum { UNIT = 2, LONGEST_CHARACTER = 4 };

typedef struct {
    iconv_t converter;
    bool open, past_mark;
    uint8_t spill[LONGEST_CHARACTER]; /* for a reader with less room than a character */
    size_t spilt, given;
} Utf16;

static Step begin(Utf16 *utf16, const char *encoding) {
    utf16->converter = iconv_open("UTF-8", encoding);
    utf16->open = (intptr_t)utf16->converter != -1;
    return utf16->open ? STEP_MORE : errno == EINVAL ? STEP_UNSUPPORTED : STEP_NO_MEMORY;
}

static Step begin_little_endian(void *state) {
    return begin(state, "UTF-16LE");
}

static Step begin_big_endian(void *state) {
    return begin(state, "UTF-16BE");
}

/* Returns the end of what it wrote. */
static uint8_t *convert(Utf16 *utf16, Flow *flow, uint8_t *to, size_t room) {
    static const uint8_t replacement[] = {0xef, 0xbf, 0xbd};
    char *in = (char *)flow->in, *out = (char *)to;
    size_t left = flow->in_end - flow->in;
    bool lone_surrogate = iconv(utf16->converter, &in, &left, &out, &room) == (size_t)-1 && errno == EILSEQ;
    if (lone_surrogate && room >= sizeof replacement) {
        out = mempcpy(out, replacement, sizeof replacement);
        in += UNIT;
    }
    flow->in = (const uint8_t *)in;
    return (uint8_t *)out;
}

static Step step(void *state, Flow *flow) {
    Utf16 *utf16 = state;
    if (!utf16->past_mark)
        flow->in += UNIT;
    utf16->past_mark = true;
    if (utf16->given == utf16->spilt) {
        size_t room = flow->out_end - flow->out;
        if (flow->in == flow->in_end)
            return flow->last ? STEP_MEMBER_END : STEP_MORE;
        if (room >= LONGEST_CHARACTER) {
            flow->out = convert(utf16, flow, flow->out, room);
            return STEP_MORE;
        }
        utf16->spilt = convert(utf16, flow, utf16->spill, sizeof utf16->spill) - utf16->spill;
        utf16->given = 0;
    }
    while (utf16->given < utf16->spilt && flow->out < flow->out_end)
        *flow->out++ = utf16->spill[utf16->given++];
    return STEP_MORE;
}

static void end(void *state) {
    Utf16 *utf16 = state;
    if (utf16->open)
        iconv_close(utf16->converter);
}

const Codec codec_utf16le = {"UTF-16", sizeof(Utf16), false, begin_little_endian, step, end};
const Codec codec_utf16be = {"UTF-16", sizeof(Utf16), false, begin_big_endian, step, end};
