#include "value/encode.h"

#include "value/number.h"

#include <endian.h>
#include <stdio.h>

/* The bytes that end a run which can be copied as it is. */
typedef struct {
    unsigned char below; /* every byte under this */
    char first, second, third;
    bool beyond_ascii;
} Stops;

/* Writes what stands for the text at a stop, and returns how many bytes that replaces. */
typedef size_t Escape(Buffer *out, const char *at, size_t left);

#define EACH_BYTE UINT64_C(0x0101010101010101)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { BAD_SEQUENCE = -1 };

/* Up to eight bytes, the first lowest, padded with zeros. */
ALWAYS_INLINE uint64_t load_word(const char *at, size_t left) {
    if (left >= 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        return le64toh(word);
    }
    if (left >= 4) {
        uint32_t head, tail;
        memcpy(&head, at, sizeof head);
        memcpy(&tail, at + left - 4, sizeof tail);
        return le32toh(head) | (uint64_t)le32toh(tail) << 8 * (left - 4);
    }
    const unsigned char *bytes = (const unsigned char *)at;
    return bytes[0] | (uint64_t)bytes[left / 2] << 8 * (left / 2) |
           (uint64_t)bytes[left - 1] << 8 * (left - 1);
}

/* The lowest top bit that is set marks the first such byte. */
ALWAYS_INLINE uint64_t bytes_below(uint64_t word, unsigned char limit) {
    return (word - EACH_BYTE * limit) & ~word;
}

ALWAYS_INLINE uint64_t bytes_equal(uint64_t word, char byte) {
    return byte ? bytes_below(word ^ EACH_BYTE * (unsigned char)byte, 1) : 0;
}

ALWAYS_INLINE size_t clean_run(const char *text, size_t length, Stops stops) {
    for (size_t done = 0; done < length; done += 8) {
        uint64_t word = load_word(text + done, length - done);
        uint64_t found = bytes_below(word, stops.below) | bytes_equal(word, stops.first) |
                         bytes_equal(word, stops.second) | bytes_equal(word, stops.third);
        found = (found | (stops.beyond_ascii ? word : 0)) & EACH_BYTE * 0x80;
        if (found) {
            done += (size_t)__builtin_ctzll(found) / 8;
            return done < length ? done : length;
        }
    }
    return length;
}

ALWAYS_INLINE void add_escaped(Buffer *out, const char *text, size_t length, Stops stops, Escape *escape) {
    for (size_t done = 0; done < length;) {
        size_t run = clean_run(text + done, length - done, stops);
        buffer_add(out, text + done, run);
        done += run;
        if (done < length)
            done += escape(out, text + done, length - done);
    }
}

/* The length of the sequence that starts beyond ASCII; if it is bad, of as much as could have started one. */
static size_t read_sequence(const char *at, size_t left, int32_t *code) {
    unsigned char lead = (unsigned char)*at;
    *code = BAD_SEQUENCE;
    if (lead < 0xc2 || lead > 0xf4)
        return 1;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    /* The second byte's range rules out overlong forms, surrogates and codes past U+10FFFF. */
    unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    int32_t bits = lead & (0x7f >> length);
    for (size_t i = 1; i < length; i++, least = 0x80, most = 0xbf) {
        if (i == left || (unsigned char)at[i] < least || (unsigned char)at[i] > most)
            return i;
        bits = bits << 6 | (at[i] & 0x3f);
    }
    *code = bits;
    return length;
}

static size_t repair_sequence(Buffer *out, const char *at, size_t left) {
    int32_t code;
    size_t length = read_sequence(at, left, &code);
    if (code == BAD_SEQUENCE)
        buffer_add_string(out, "\xef\xbf\xbd");
    else
        buffer_add(out, at, length);
    return length;
}

static void add_code(Buffer *out, char letter, int width, unsigned code) {
    char text[16];
    buffer_add(out, text, (size_t)snprintf(text, sizeof text, "\\%c%0*x", letter, width, code));
}

/* Writes the byte's two-character escape, or else its code. */
static void add_byte_escape(Buffer *out, char byte, char code_letter, int width) {
    static const char BYTES[] = "\"\\\n\r\t", LETTERS[] = "\"\\nrt";
    const char *found = byte ? strchr(BYTES, byte) : NULL;
    if (found)
        buffer_add(out, (char[]){'\\', LETTERS[found - BYTES]}, 2);
    else
        add_code(out, code_letter, width, (unsigned char)byte);
}

static size_t escape_in_string(Buffer *out, const char *at, size_t left) {
    if (*at & 0x80)
        return repair_sequence(out, at, left);
    add_byte_escape(out, *at, 'u', 4);
    return 1;
}

/* Valid JSON has control characters only between tokens, where they can go. */
static size_t escape_in_json(Buffer *out, const char *at, size_t left) {
    return *at & 0x80 ? repair_sequence(out, at, left) : 1;
}

static bool steers_terminal(int32_t code) {
    return code < 0xa0 || code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static size_t escape_for_terminal(Buffer *out, const char *at, size_t left) {
    int32_t code;
    size_t length = read_sequence(at, left, &code);
    if (code == BAD_SEQUENCE) {
        add_byte_escape(out, *at, 'x', 2);
        return 1;
    }
    if (steers_terminal(code))
        add_code(out, 'u', 4, (unsigned)code);
    else
        buffer_add(out, at, length);
    return length;
}

static size_t double_quote(Buffer *out, const char *, size_t) {
    buffer_add_string(out, "\"\"");
    return 1;
}

void encode_plain(Buffer *out, const Value *value) {
    if (value_has_text(value)) {
        buffer_add(out, value->text, value->length);
    } else if (value_is_number(value)) {
        char *room = buffer_reserve(out, NUMBER_TEXT_SIZE);
        if (room)
            out->length += number_write(value, room);
    } else if (value->type == VALUE_BOOL) {
        buffer_add_string(out, value->integer ? "true" : "false");
    }
}

ALWAYS_INLINE void add_json(Buffer *out, const Value *value, bool repairs) {
    if (value->type == VALUE_TEXT) {
        buffer_add_byte(out, '"');
        add_escaped(out, value->text, value->length, (Stops){' ', '"', '\\', 0, repairs}, escape_in_string);
        buffer_add_byte(out, '"');
    } else if (value->type == VALUE_JSON) {
        add_escaped(out, value->text, value->length, (Stops){.below = ' ', .beyond_ascii = repairs},
                    escape_in_json);
    } else if (value->type == VALUE_NULL) {
        buffer_add_string(out, "null");
    } else {
        encode_plain(out, value);
    }
}

void encode_json(Buffer *out, const Value *value) {
    add_json(out, value, true);
}

void encode_json_bytes(Buffer *out, const Value *value) {
    add_json(out, value, false);
}

/* A dash alone, which logs use for a missing value, is no formula. */
static bool looks_like_formula(const char *text, size_t length) {
    Value number;
    if (*text == '-' || *text == '+')
        return !(*text == '-' && length == 1) && number_read(text, length, '.', &number) != length;
    return *text == '=' || *text == '@' || *text == '\t' || *text == '\r';
}

void encode_cell(Buffer *out, const Value *value, char separator) {
    if (!value_has_text(value)) {
        encode_plain(out, value);
        return;
    }
    size_t length = value->length;
    bool quoted =
        !length || clean_run(value->text, length, (Stops){'\r' + 1, '"', separator, 0, false}) < length;
    if (quoted)
        buffer_add_byte(out, '"');
    if (length && looks_like_formula(value->text, length))
        buffer_add_byte(out, '\'');
    if (!quoted) {
        buffer_add(out, value->text, length);
        return;
    }
    add_escaped(out, value->text, length, (Stops){.first = '"'}, double_quote);
    buffer_add_byte(out, '"');
}

void encode_printable(Buffer *out, const char *text, size_t length) {
    add_escaped(out, text, length, (Stops){' ', 0x7f, 0, 0, true}, escape_for_terminal);
}

void encode_utf8(Buffer *out, const char *text, size_t length) {
    add_escaped(out, text, length, (Stops){.beyond_ascii = true}, repair_sequence);
}
