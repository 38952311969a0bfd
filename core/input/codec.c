#include "input/codec.h"

#include "input/allowance.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

typedef struct {
    struct inflate_state inflater;
    struct isal_gzip_header header;
    bool in_header;
    int failure;
} Deflate;

static Step zlib_begin(void *state) {
    Deflate *deflate = state;
    isal_inflate_init(&deflate->inflater);
    deflate->inflater.crc_flag = ISAL_ZLIB;
    return STEP_MORE;
}

/* The header is read apart, because isal_inflate forgets its flags when it arrives in pieces. */
static Step gzip_begin(void *state) {
    Deflate *deflate = state;
    isal_inflate_init(&deflate->inflater);
    deflate->inflater.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&deflate->header);
    deflate->in_header = true;
    return STEP_MORE;
}

static int run_inflater(Deflate *deflate) {
    if (deflate->in_header) {
        int status = isal_read_gzip_header(&deflate->inflater, &deflate->header);
        if (status != ISAL_DECOMP_OK)
            return status == ISAL_END_INPUT ? ISAL_DECOMP_OK : status;
        deflate->in_header = false;
    }
    return isal_inflate(&deflate->inflater);
}

/* ISA-L decodes ahead into a buffer of its own, and keeps what is there when it meets damage. */
static Step deliver_before_failure(Deflate *deflate, Flow *flow) {
    struct inflate_state *inflater = &deflate->inflater;
    while (inflater->tmp_out_processed < inflater->tmp_out_valid) {
        if (flow->out == flow->out_end)
            return STEP_MORE;
        *flow->out++ = inflater->tmp_out_buffer[inflater->tmp_out_processed++];
    }
    switch (deflate->failure) {
    case ISAL_INCORRECT_CHECKSUM: return STEP_BAD_CHECKSUM;
    case ISAL_NEED_DICT: return STEP_UNSUPPORTED;
    default: return STEP_DAMAGED;
    }
}

static Step deflate_step(void *state, Flow *flow) {
    Deflate *deflate = state;
    struct inflate_state *inflater = &deflate->inflater;
    if (!deflate->failure) {
        inflater->next_in = (uint8_t *)flow->in;
        inflater->avail_in = (uint32_t)(flow->in_end - flow->in);
        inflater->next_out = flow->out;
        inflater->avail_out = (uint32_t)(flow->out_end - flow->out);
        deflate->failure = run_inflater(deflate);
        flow->in = inflater->next_in;
        flow->out = inflater->next_out;
    }
    if (deflate->failure)
        return deliver_before_failure(deflate, flow);
    return inflater->block_state == ISAL_BLOCK_FINISH ? STEP_MEMBER_END : STEP_MORE;
}

/* How much of its past output a decoder may hold, whatever an archive's header asks for. */
static uint64_t window_limit(void) {
    return allowed_memory() / 2 + 1;
}

enum { ZSTD_BLOCK_HEADER = 3 };

typedef struct {
    ZSTD_DCtx *context;
    size_t wanted;
    bool flushing;
} Zstd;

static Step zstd_begin(void *state) {
    Zstd *zstd = state;
    *zstd = (Zstd){.context = zstd->context, .wanted = 1};
    if (zstd->context)
        return STEP_MORE;
    if (!(zstd->context = ZSTD_createDCtx()))
        return STEP_NO_MEMORY;
    int longest = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound;
    for (uint64_t limit = window_limit(); (uint64_t)1 << longest > limit;)
        longest--;
    size_t status = ZSTD_DCtx_setParameter(zstd->context, ZSTD_d_windowLogMax, longest);
    return ZSTD_isError(status) ? STEP_UNSUPPORTED : STEP_MORE;
}

static Step zstd_failure(size_t status) {
    switch (ZSTD_getErrorCode(status)) {
    case ZSTD_error_checksum_wrong: return STEP_BAD_CHECKSUM;
    case ZSTD_error_memory_allocation: return STEP_NO_MEMORY;
    case ZSTD_error_frameParameter_windowTooLarge: return STEP_OVER_LIMIT;
    case ZSTD_error_frameParameter_unsupported:
    case ZSTD_error_dictionary_wrong: return STEP_UNSUPPORTED;
    default: return STEP_DAMAGED;
    }
}

/* A call that fails does not say what it wrote first, so each gets one block or one block's header, and only
 * when all earlier output is out. */
static Step zstd_step(void *state, Flow *flow) {
    Zstd *zstd = state;
    ZSTD_outBuffer out = {flow->out, flow->out_end - flow->out, 0};
    /* Repeated calls with nothing to do are an error. */
    while (out.pos < out.size && (zstd->flushing || flow->in < flow->in_end)) {
        size_t piece = zstd->wanted > ZSTD_BLOCK_HEADER ? zstd->wanted - ZSTD_BLOCK_HEADER : zstd->wanted;
        size_t available = zstd->flushing ? 0 : flow->in_end - flow->in;
        ZSTD_inBuffer in = {flow->in, piece < available ? piece : available, 0};
        zstd->wanted = ZSTD_decompressStream(zstd->context, &out, &in);
        if (ZSTD_isError(zstd->wanted))
            return zstd_failure(zstd->wanted);
        flow->in += in.pos;
        flow->out = (uint8_t *)out.dst + out.pos;
        zstd->flushing = out.pos == out.size;
        if (!zstd->wanted)
            return STEP_MEMBER_END;
    }
    return STEP_MORE;
}

static void zstd_end(void *state) {
    ZSTD_freeDCtx(((Zstd *)state)->context);
}

static Step xz_outcome(lzma_ret status) {
    switch (status) {
    case LZMA_OK:
    case LZMA_BUF_ERROR: return STEP_MORE;
    case LZMA_STREAM_END: return STEP_MEMBER_END;
    case LZMA_MEM_ERROR: return STEP_NO_MEMORY;
    case LZMA_MEMLIMIT_ERROR: return STEP_OVER_LIMIT;
    case LZMA_OPTIONS_ERROR:
    case LZMA_UNSUPPORTED_CHECK: return STEP_UNSUPPORTED;
    default: return STEP_DAMAGED;
    }
}

static Step xz_begin(void *state) {
    uint64_t earlier_limit = lzma_memlimit_get(state);
    uint64_t limit = earlier_limit ? earlier_limit : window_limit();
    return xz_outcome(lzma_stream_decoder(state, limit, LZMA_TELL_UNSUPPORTED_CHECK));
}

static Step xz_step(void *state, Flow *flow) {
    lzma_stream *xz = state;
    xz->next_in = flow->in;
    xz->avail_in = flow->in_end - flow->in;
    xz->next_out = flow->out;
    xz->avail_out = flow->out_end - flow->out;
    lzma_ret status = lzma_code(xz, LZMA_RUN);
    flow->in = xz->next_in;
    flow->out = xz->next_out;
    return xz_outcome(status);
}

static void xz_end(void *state) {
    lzma_end(state);
}

static Step bzip2_outcome(int status) {
    switch (status) {
    case BZ_OK: return STEP_MORE;
    case BZ_STREAM_END: return STEP_MEMBER_END;
    case BZ_MEM_ERROR: return STEP_NO_MEMORY;
    default: return STEP_DAMAGED;
    }
}

static void bzip2_end(void *state) {
    if (((bz_stream *)state)->state)
        BZ2_bzDecompressEnd(state);
}

static Step bzip2_begin(void *state) {
    bzip2_end(state);
    return bzip2_outcome(BZ2_bzDecompressInit(state, 0, 0));
}

static Step bzip2_step(void *state, Flow *flow) {
    bz_stream *bzip2 = state;
    bzip2->next_in = (char *)flow->in;
    bzip2->avail_in = (unsigned)(flow->in_end - flow->in);
    bzip2->next_out = (char *)flow->out;
    bzip2->avail_out = (unsigned)(flow->out_end - flow->out);
    int status = BZ2_bzDecompress(bzip2);
    flow->in = (const uint8_t *)bzip2->next_in;
    flow->out = (uint8_t *)bzip2->next_out;
    return bzip2_outcome(status);
}

const Codec codec_zlib = {"zlib", sizeof(Deflate), false, zlib_begin, deflate_step, NULL};
static const Codec codec_gzip = {"gzip", sizeof(Deflate), true, gzip_begin, deflate_step, NULL};
static const Codec codec_zstd = {"zstd", sizeof(Zstd), true, zstd_begin, zstd_step, zstd_end};
static const Codec codec_xz = {"xz", sizeof(lzma_stream), true, xz_begin, xz_step, xz_end};
static const Codec codec_bzip2 = {"bzip2", sizeof(bz_stream), true, bzip2_begin, bzip2_step, bzip2_end};

/* Each byte lies between its `lowest` and its `highest`, which is the same unless given. */
typedef struct {
    CodecFamily family;
    const Codec *codec;
    size_t length;
    size_t telling; /* an input that ends after this many is a cut archive, not a short text */
    const char *lowest, *highest;
} Signature;

static const Signature signatures[] = {
    {FAMILY_COMPRESSION, &codec_gzip, 3, 2, "\x1f\x8b\x08", NULL},
    {FAMILY_COMPRESSION, &codec_zstd, 4, 3, "\x28\xb5\x2f\xfd", NULL},
    {FAMILY_COMPRESSION, &codec_zstd, 4, 4, "\x50\x2a\x4d\x18", "\x5f\x2a\x4d\x18"}, /* a skippable frame */
    {FAMILY_COMPRESSION, &codec_xz, 6, 3, "\3757zXZ\0", NULL},
    {FAMILY_COMPRESSION, &codec_bzip2, 10, 6, "BZh11AY&SY", "BZh91AY&SY"},
    {FAMILY_COMPRESSION, &codec_bzip2, 10, 5, "BZh1\27rE8P\x90", "BZh9\27rE8P\x90"}, /* with no block */
    {FAMILY_TEXT, &codec_utf16le, 2, 2, "\xff\xfe", NULL},
    {FAMILY_TEXT, &codec_utf16be, 2, 2, "\xfe\xff", NULL},
};

static bool starts_like(const Signature *signature, const uint8_t *bytes, size_t length) {
    const char *highest = signature->highest ? signature->highest : signature->lowest;
    for (size_t i = 0; i < length && i < signature->length; i++)
        if (bytes[i] < (uint8_t)signature->lowest[i] || bytes[i] > (uint8_t)highest[i])
            return false;
    return true;
}

const Codec *codec_recognise(CodecFamily family, const uint8_t *bytes, size_t length, bool last,
                             bool *unsure) {
    bool possible = false;
    *unsure = false;
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        const Signature *signature = &signatures[i];
        if (signature->family != family || !starts_like(signature, bytes, length))
            continue;
        if (length >= (last ? signature->telling : signature->length))
            return signature->codec;
        possible = true;
    }
    *unsure = possible && !last;
    return NULL;
}
