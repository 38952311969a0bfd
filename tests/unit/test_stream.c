#include "input/stream.h"

#include "input_support.h"
#include "value/buffer.h"

#include <bzlib.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <pthread.h>
#include <sys/param.h>
#include <zstd.h>

typedef enum { GZIP, ZSTD, XZ, BZIP2, ZLIB } Packer;
static const char *const packer_names[] = {"gzip", "zstd", "xz", "bzip2"};
#define EACH_PACKER(packer) for (Packer packer = GZIP; (packer) < ZLIB; (packer)++)

static char text[700000];
static const size_t read_sizes[] = {1, 3, 4096, sizeof text + 1};

static int make_text(void **) {
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = i % 64 < 20 ? "GET /index.html 200 "[i % 64] : (char)('a' + random_below(26));
    return 0;
}

static size_t deflate(uint8_t *to, size_t room, const char *bytes, size_t length, uint16_t wrapper) {
    static struct isal_zstream deflater;
    isal_deflate_stateless_init(&deflater);
    deflater.gzip_flag = wrapper;
    deflater.next_in = (uint8_t *)bytes;
    deflater.avail_in = (uint32_t)length;
    deflater.next_out = to;
    deflater.avail_out = (uint32_t)room;
    assert_int_equal(isal_deflate_stateless(&deflater), COMP_OK);
    return deflater.total_out;
}

/* With every optional part: extra bytes, a name, a comment and a checksum. */
static void add_gzip_header(Buffer *out) {
    static const uint8_t header[] = "\x1f\x8b\x08\x1e\0\0\0\0\0\3\3\0xyzname\0comment";
    uint32_t checksum = crc32_gzip_refl(0, header, sizeof header);
    buffer_add(out, header, sizeof header);
    buffer_add(out, (uint8_t[]){(uint8_t)checksum, (uint8_t)(checksum >> 8)}, 2);
}

static void pack(Buffer *out, Packer packer, const char *bytes, size_t length) {
    if (packer == GZIP)
        add_gzip_header(out);
    size_t room = 2 * length + 1000, size = 0;
    uint8_t *to = (uint8_t *)buffer_reserve(out, room);
    if (packer == ZSTD) {
        ZSTD_CCtx *context = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
        size = ZSTD_compress2(context, to, room, bytes, length);
        ZSTD_freeCCtx(context);
    } else if (packer == XZ) {
        assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC64, NULL, (const uint8_t *)bytes, length,
                                                 to, &size, room),
                         LZMA_OK);
    } else if (packer == BZIP2) {
        unsigned used = (unsigned)room;
        assert_int_equal(
            BZ2_bzBuffToBuffCompress((char *)to, &used, (char *)bytes, (unsigned)length, 1, 0, 0), BZ_OK);
        size = used;
    } else {
        size = deflate(to, room, bytes, length, packer == GZIP ? IGZIP_GZIP_NO_HDR : IGZIP_ZLIB);
    }
    out->length += size;
}

static void drain(Stream *stream, size_t size, Buffer *out) {
    for (size_t count = size; count == size; out->length += count)
        count = stream_read(stream, buffer_reserve(out, size), size);
}

/* Reads to the end and closes. What comes is at least `least` bytes of `expected`, and nothing else. */
static void expect_rest(Stream *stream, size_t size, Buffer *got, const char *expected, size_t least,
                        size_t most, const char *problem) {
    drain(stream, size, got);
    assert_true(stream_ended(stream));
    assert_string_equal(stream_problem(stream) ? stream_problem(stream) : "", problem);
    assert_in_range(got->length, least, most);
    assert_int_equal(memcmp(got->bytes, expected, got->length), 0);
    buffer_free(got);
    stream_close(stream);
}

/* As a file and pushed in pieces, with reads of each size. */
static void expect_between(const char *stored, size_t length, const char *expected, size_t least, size_t most,
                           const char *problem) {
    put_bytes("input", stored, length);
    for (size_t i = length < 5000 ? 0 : 2; i < COUNT(read_sizes); i++) {
        Buffer got = {};
        expect_rest(stream_open("input", NULL), read_sizes[i], &got, expected, least, most, problem);
        Stream *stream = stream_pushed();
        for (size_t at = 0, piece; at < length; at += piece) {
            piece = i % 2 ? 1 + random_below(MIN(length - at, 1 + length / 8)) : 1;
            assert_true(stream_push(stream, stored + at, piece));
            drain(stream, read_sizes[i], &got);
            assert_int_equal(stream_backlog(stream), 0);
            assert_true(*problem || !stream_ended(stream));
        }
        stream_set_growing(stream, false);
        expect_rest(stream, read_sizes[i], &got, expected, least, most, problem);
    }
}

static void expect(const Buffer *stored, size_t length, const char *problem) {
    expect_between(stored->bytes, stored->length, text, length, length, problem);
}

#define EXPECT_TEXT(stored, decoded, problem) \
    expect_between(stored, sizeof(stored) - 1, decoded, sizeof(decoded) - 1, sizeof(decoded) - 1, problem)

static const char *phrase(Packer packer, const char *ending) {
    static char words[80];
    snprintf(words, sizeof words, "%s data %s", packer_names[packer], ending);
    return words;
}

static void text_like_a_signature_stays_text(void **) {
    const char *texts[] = {"",  "B",   "BZh",  "BZh9 is a name\n", "BZh91AY&S!",
                           "(", "P*M", "\xff", "\xef\xbb\xbfx"};
    for (size_t i = 0; i < COUNT(texts); i++)
        expect_between(texts[i], strlen(texts[i]), texts[i], strlen(texts[i]), strlen(texts[i]), "");
}

static void every_member_is_read(void **) {
    EACH_PACKER(packer) {
        Buffer stored = {};
        pack(&stored, packer, text, 0);
        expect(&stored, 0, "");
        pack(&stored, packer, text, 500);
        pack(&stored, packer, text + 500, 300);
        expect(&stored, 800, "");
        buffer_add(&stored, (char[12]){}, 12);
        expect(&stored, 800, "");
        buffer_add_string(&stored, "junk");
        expect(&stored, 800, phrase(packer, "is followed by other bytes"));
        stored.length = 0;
        pack(&stored, packer, text, sizeof text);
        expect(&stored, sizeof text, "");
        buffer_free(&stored);
    }
}

static void zstd_skips_frames_and_takes_long_windows(void **) {
    EXPECT_TEXT("\x5e\x2a\x4d\x18\5\0\0\0skip!\x28\xb5\x2f\xfd\0\x90\x11\0\0hi\x50\x2a\x4d\x18\0\0\0\0", "hi",
                "");
    EXPECT_TEXT("\x28\xb5\x2f\xfd\0\0\x10\0\0hi\x07\0\0", "hi", "zstd data is damaged");
}

static void a_cut_archive_gives_what_it_can(void **) {
    EACH_PACKER(packer) {
        Buffer stored = {};
        pack(&stored, packer, text, 60);
        size_t first = stored.length;
        pack(&stored, packer, text + 60, 60);
        for (size_t cut = 6; cut < stored.length; cut++)
            expect_between(stored.bytes, cut, text, cut < first ? 0 : 60, 120,
                           cut == first ? "" : phrase(packer, "ends early"));
        stored.length = 0;
        pack(&stored, packer, text, sizeof text);
        expect_between(stored.bytes, stored.length / 2, text, sizeof text / 3, sizeof text,
                       phrase(packer, "ends early"));
        buffer_free(&stored);
    }
}

static void checksums_are_verified(void **) {
    const size_t from_end[] = {[GZIP] = 6, [ZSTD] = 2, [XZ] = 24, [BZIP2] = 2};
    EACH_PACKER(packer) {
        Buffer stored = {};
        pack(&stored, packer, text, 2000);
        stored.bytes[stored.length - from_end[packer]] ^= 1;
        expect(&stored, 2000, phrase(packer, packer <= ZSTD ? "does not match its checksum" : "is damaged"));
        buffer_free(&stored);
    }
}

static void gzip_gives_the_blocks_before_damage(void **) {
    EXPECT_TEXT("\x1f\x8b\x08\0\0\0\0\0\0\3\0\5\0\xfa\xffhello\x07\0\0\0\0\0\0\0\0", "hello",
                "gzip data is damaged");
}

static void utf16_becomes_utf8(void **) {
    EXPECT_TEXT("\xff\xfeh\0\xe9\0\x3d\xd8\0\xde\n\0", "hé\U0001f600\n", "");
    EXPECT_TEXT("\xfe\xff\0h\xd8\x3d\0i\xde\0\xd8\x3d", "h\ufffdi\ufffd", "UTF-16 data ends early");
    EXPECT_TEXT("\xff\xfe", "", "");
    EXPECT_TEXT("\xff\xfeh\0i", "h", "UTF-16 data ends early");
    EACH_PACKER(packer) {
        Buffer stored = {};
        pack(&stored, packer, "\xff", 1);
        pack(&stored, packer, "\xfeh\0i\0", 5);
        expect_between(stored.bytes, stored.length, "hi", 2, 2, "");
        buffer_free(&stored);
    }
}

static void plain_files_are_read_anywhere_and_followed(void **) {
    char bytes[16];
    put_text("input", "hello");
    Stream *stream = stream_open("input", NULL);
    stream_set_growing(stream, true);
    assert_int_equal(stream_read(stream, bytes, sizeof bytes), 5);
    assert_true(stream_info(stream)->plain && stream_info(stream)->size == 5 && !stream_ended(stream));
    assert_int_equal(stream_stored_position(stream), 5);
    put_text("input", "hello again");
    assert_int_equal(stream_read_at(stream, bytes, sizeof bytes, 4), 7);
    assert_memory_equal(bytes, "o again", 7);
    stream_set_growing(stream, false);
    expect_rest(stream, 100, &(Buffer){}, " again", 6, 6, "");
}

static void files_without_a_size_are_read_whole(void **) {
    Buffer got = {};
    Stream *stream = stream_open("/proc/self/smaps", NULL);
    assert_true(stream_read(stream, buffer_reserve(&got, 1 << 20), 1 << 20) > 8192);
    assert_true(stream_ended(stream) && !stream_info(stream)->plain);
    stream_close(stream);
    buffer_free(&got);
    assert_true(!stream_open(".", NULL) && errno == EISDIR);
    assert_true(!stream_open("missing", NULL) && errno == ENOENT);
}

static void standard_input_starts_at_its_offset(void **) {
    char byte;
    put_text("input", "header\nrest");
    assert_non_null(freopen("input", "r", stdin));
    lseek(STDIN_FILENO, 7, SEEK_SET);
    Stream *stream = stream_open("-", NULL);
    assert_true(stream_read(stream, &byte, 1) == 1 && !stream_info(stream)->plain);
    expect_rest(stream, 100, &(Buffer){}, "est", 3, 3, "");
    assert_true(fcntl(STDIN_FILENO, F_GETFD) >= 0);
}

static void *stop_soon(void *stop) {
    usleep(20000);
    atomic_store((atomic_bool *)stop, true);
    return NULL;
}

static void a_fifo_can_be_stopped_paused_and_ended(void **) {
    char bytes[16];
    atomic_bool stop = false;
    pthread_t stopper;
    mkfifo("fifo", 0600);
    Stream *stream = stream_open("fifo", &stop);
    pthread_create(&stopper, NULL, stop_soon, &stop);
    assert_int_equal(stream_read(stream, bytes, sizeof bytes), 0);
    assert_true(stop && !stream_ended(stream) && !stream_info(stream)->regular);
    pthread_join(stopper, NULL);
    stop = false;
    stream_set_growing(stream, true);
    int writer = open("fifo", O_WRONLY);
    assert_int_equal(write(writer, "one", 3), 3);
    assert_true(stream_read(stream, bytes, sizeof bytes) == 3 && !stream_ended(stream));
    assert_int_equal(write(writer, "two", 3), 3);
    close(writer);
    expect_rest(stream, 100, &(Buffer){}, "two", 3, 3, "");
}

static size_t read_reader(void *reader, void *bytes, size_t length) {
    const char *taken = reader_take(reader, length);
    assert_non_null(taken);
    memcpy(bytes, taken, length);
    return length;
}

static void inflating_keeps_to_its_length(void **) {
    Buffer stored = {};
    pack(&stored, ZLIB, text, sizeof text);
    const char *problems[] = {"", "zlib data ends early", "zlib data does not match its checksum"};
    for (size_t i = 0; i < COUNT(problems); i++) {
        size_t length = stored.length - (i == 1);
        stored.bytes[stored.length - 1] ^= (char)(i == 2);
        ByteReader reader = {stored.bytes, stored.bytes + length, false};
        expect_rest(stream_inflate(read_reader, &reader, length), 5000, &(Buffer){}, text, sizeof text,
                    sizeof text, problems[i]);
    }
    buffer_free(&stored);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(text_like_a_signature_stays_text),
        SCRATCH_TEST(every_member_is_read),
        SCRATCH_TEST(zstd_skips_frames_and_takes_long_windows),
        SCRATCH_TEST(a_cut_archive_gives_what_it_can),
        SCRATCH_TEST(checksums_are_verified),
        SCRATCH_TEST(gzip_gives_the_blocks_before_damage),
        SCRATCH_TEST(utf16_becomes_utf8),
        SCRATCH_TEST(plain_files_are_read_anywhere_and_followed),
        SCRATCH_TEST(files_without_a_size_are_read_whole),
        SCRATCH_TEST(standard_input_starts_at_its_offset),
        SCRATCH_TEST(a_fifo_can_be_stopped_paused_and_ended),
        SCRATCH_TEST(inflating_keeps_to_its_length),
    };
    return cmocka_run_group_tests(tests, make_text, NULL);
}
