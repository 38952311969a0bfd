/* Frames: the lines, blocks of lines or quoted rows that patterns are tried on. */
#ifndef MOONSIFT_FRAMES_H
#define MOONSIFT_FRAMES_H

#include "scan/delimited.h"

#include <string.h>

typedef struct {
    Splitter **splitters;
    size_t count;
} PatternList;

/* All zeros is plain lines. A block runs from a line in `starts` (with none, from the first line that is not
 * blank) through a line in `ends`, or up to the next start. Lines outside blocks are frames of their own. */
typedef struct {
    PatternList starts, ends;
    DelimitedStyle rows; /* with a quote, a frame is a row, which may span lines */
    bool plain_text;     /* see plain_text.h */
    bool wide;
    Arena *scratch;
} Framing;

typedef struct {
    Value head;       /* the first line, or the whole row */
    const char *rest; /* the other lines run from here to `next` */
    const char *next;
    size_t lines;
    bool closed;         /* a line in `ends` closed it */
    bool next_starts;    /* the line at `next` is known to be in `starts` */
    const char *problem; /* why it is unknown where the frame ends */
} Frame;

/* Reads the line from `at` to `stop`, which is a newline or `end`, less any CR and the NULs that rotation
 * leaves in front, or the byte-order mark of a file that was joined on. Returns the next line. */
static inline const char *line_up_to(const char *at, const char *stop, const char *end, Value *line) {
    const char *next = stop < end ? stop + 1 : end;
    while (at < stop && *at == '\0')
        at++;
    if (stop - at >= 3 && __builtin_expect(*at == '\xef', 0) && at[1] == '\xbb' && at[2] == '\xbf')
        at += 3;
    if (stop > at && stop[-1] == '\r')
        stop--;
    *line = value_text(at, (size_t)(stop - at));
    return next;
}

static inline const char *line_read(const char *at, const char *end, Value *line) {
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return line_up_to(at, newline ? newline : end, end, line);
}

enum { LINE_STOPS_SLACK = 66 };

/* Lists where the next lines stop, at least `wanted` of them unless the text ends, and returns how many. The
 * list needs room for LINE_STOPS_SLACK more. The text is padded and not empty. */
size_t find_line_stops(const char *text, const char *end, const char **stops, size_t wanted, bool wide);

static inline const char *line_start(const char *text, const char *inside) {
    const char *newline = memrchr(text, '\n', (size_t)(inside - text));
    return newline ? newline + 1 : text;
}

bool line_is_blank(const Value *line);
size_t count_newlines(const char *text, size_t length, bool wide);
/* The same, and in that one pass, whether the text holds either of two bytes. */
size_t count_newlines_seeking(const char *text, size_t length, const char pair[2], bool *seen, bool wide);

/* Whether each line of this text is a frame. */
static inline bool frames_are_lines(const Framing *framing, const char *text, const char *end) {
    return !framing->starts.count && !framing->ends.count &&
           !(framing->rows.quote && memchr(text, framing->rows.quote, (size_t)(end - text)));
}

/* Reads the frame at frame->next, which is before `end`. Start with all zeros but `next`. */
void frame_advance(const Framing *framing, Frame *frame, const char *end);

/* The end of the last frame that more bytes cannot change. A frame starts at `text`. */
const char *frames_cut(const Framing *framing, const char *text, const char *end);

/* The first place among some whole lines where a frame starts, whatever came before them; NULL if there is
 * none. Not for quoted rows. */
const char *frames_first_cut(const Framing *framing, const char *text, const char *end);

#endif
