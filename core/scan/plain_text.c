#include "scan/plain_text.h"

#include "scan/frames.h"
#include "scan/masks.h"

static const char ESCAPE = '\x1b', NO_BREAK_FIRST = '\xc2', NO_BREAK_SECOND = '\xa0';

/* Of ESC [ 1;31 m, or the ESC [ K that grep puts after one; 0 if there is neither. */
static size_t colour_code_length(const char *at, const char *end) {
    if (end - at < 3 || at[0] != ESCAPE || at[1] != '[')
        return 0;
    const char *last = at + 2;
    while (last + 1 < end && (is_digit(*last) || *last == ';' || *last == ':'))
        last++;
    return *last == 'm' || *last == 'K' ? (size_t)(last + 1 - at) : 0;
}

bool may_be_made_plain(const char *text, size_t length) {
    return memchr(text, ESCAPE, length) || memchr(text, NO_BREAK_FIRST, length);
}

size_t survey_text(const char *text, size_t length, bool *may_change, bool wide) {
    return count_newlines_seeking(text, length, (const char[]){ESCAPE, NO_BREAK_FIRST}, may_change, wide);
}

size_t shorten_to_plain(char *text, size_t length) {
    char *to = text;
    for (const char *at = text, *end = text + length; at < end;) {
        size_t code = colour_code_length(at, end);
        bool no_break = end - at >= 2 && at[0] == NO_BREAK_FIRST && at[1] == NO_BREAK_SECOND;
        if (!code)
            *to++ = (char)(no_break ? ' ' : *at);
        at += code ? code : no_break ? 2 : 1;
    }
    return (size_t)(to - text);
}

static void make_line_plain(char *start, size_t length) {
    size_t kept = shorten_to_plain(start, length);
    memmove(start + length - kept, start, kept);
    memset(start, '\0', length - kept);
}

KERNEL void make_plain(char *text, const char *end, const bool wide) {
    for (const char *at = text; at < end;) {
        uint64_t suspects = mask_either(at, ESCAPE, NO_BREAK_FIRST, wide);
        if (__builtin_expect(!suspects, true)) {
            at += MASK_BYTES;
        } else if ((at += __builtin_ctzll(suspects)) < end) {
            char *start = text + (line_start(text, at) - text);
            at = vector_find(at, end, '\n', wide);
            make_line_plain(start, (size_t)(at - start));
        }
    }
}

WIDE static void make_plain_wide(char *text, const char *end) {
    make_plain(text, end, true);
}

void make_text_plain(char *text, const char *end, bool wide) {
    if (wide)
        make_plain_wide(text, end);
    else
        make_plain(text, end, false);
}
