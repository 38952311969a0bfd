#include "scan/frames.h"

#include "scan/masks.h"

#include <sys/param.h>

/* Each lane counts its own matches, and is added up before it can overflow. Compilers turn this into vectors
 * of whatever width the target has. */
KERNEL size_t count(const char *text, size_t length, const char *pair, bool *seen, const bool seeks) {
    enum { LANES = 64, MOST_STEPS = 255 };
    const char first = (char)(seeks ? pair[0] : 0), second = (char)(seeks ? pair[1] : 0);
    size_t newlines = 0, i = 0;
    uint8_t nearest = UINT8_MAX; /* 0 once a byte has been one of the pair */
    while (length - i >= LANES) {
        uint8_t lanes[LANES] = {}, nearness[LANES];
        memset(nearness, UINT8_MAX, sizeof nearness);
        size_t steps = (length - i) / LANES < MOST_STEPS ? (length - i) / LANES : MOST_STEPS;
        for (; steps; steps--, i += LANES) {
            for (int lane = 0; lane < LANES; lane++) {
                char byte = text[i + lane];
                lanes[lane] = (uint8_t)(lanes[lane] + (byte == '\n'));
                if (seeks)
                    nearness[lane] =
                        MIN(nearness[lane], MIN((uint8_t)(byte ^ first), (uint8_t)(byte ^ second)));
            }
        }
        unsigned sum = 0;
        for (int lane = 0; lane < LANES; lane++) {
            sum += lanes[lane];
            nearest = MIN(nearest, nearness[lane]);
        }
        newlines += sum;
    }
    for (; i < length; i++) {
        newlines += text[i] == '\n';
        nearest = text[i] == first || text[i] == second ? 0 : nearest;
    }
    if (seeks)
        *seen = !nearest;
    return newlines;
}

WIDE static size_t count_wide(const char *text, size_t length) {
    return count(text, length, NULL, NULL, false);
}

size_t count_newlines(const char *text, size_t length, bool wide) {
    return wide ? count_wide(text, length) : count(text, length, NULL, NULL, false);
}

WIDE static size_t count_seeking_wide(const char *text, size_t length, const char pair[2], bool *seen) {
    return count(text, length, pair, seen, true);
}

size_t count_newlines_seeking(const char *text, size_t length, const char pair[2], bool *seen, bool wide) {
    return wide ? count_seeking_wide(text, length, pair, seen) : count(text, length, pair, seen, true);
}

/* Two stops are written for each mask whether or not it has them, since a branch on that would often miss. */
KERNEL size_t list_stops(const char *at, const char *end, const char **stops, size_t wanted,
                         const bool wide) {
    size_t found = 0;
    for (; at < end && found < wanted; at += MASK_BYTES) {
        uint64_t mask = mask_equal(at, '\n', wide), last = (uint64_t)1 << 63;
        if (end - at < MASK_BYTES)
            mask &= mask_before(at, end);
        const char **stop = stops + found;
        found += (size_t)__builtin_popcountll(mask);
        do {
            for (int i = 0; i < 2; i++, mask &= mask - 1)
                *stop++ = at + __builtin_ctzll(mask | last);
        } while (mask);
    }
    if (at >= end && end[-1] != '\n')
        stops[found++] = end;
    return found;
}

WIDE static size_t list_stops_wide(const char *text, const char *end, const char **stops, size_t wanted) {
    return list_stops(text, end, stops, wanted, true);
}

size_t find_line_stops(const char *text, const char *end, const char **stops, size_t wanted, bool wide) {
    return wide ? list_stops_wide(text, end, stops, wanted) : list_stops(text, end, stops, wanted, false);
}

bool line_is_blank(const Value *line) {
    for (size_t i = 0; i < line->length; i++)
        if (!is_blank(line->text[i]) && line->text[i] != '\r')
            return false;
    return true;
}

/* A pattern that gives up counts as matching, which ends the search, and leaves its reason in `problem`. */
static bool any_matches(const Framing *framing, const PatternList *patterns, const Value *line,
                        const char **problem) {
    bool found = false;
    ArenaMark mark = arena_mark(framing->scratch);
    for (size_t i = 0; i < patterns->count && !found; i++) {
        Splitter *splitter = patterns->splitters[i];
        SplitResult result = splitter->split(splitter, line->text, line->length, framing->scratch);
        bool undecided = result == SPLIT_GAVE_UP && !splitter->entries;
        if (undecided && problem)
            *problem = splitter->problem;
        found = result == SPLIT_MATCH || undecided;
    }
    arena_rewind(framing->scratch, mark);
    return found;
}

static void advance_row(const Framing *framing, Frame *frame, const char *end) {
    const char *start = frame->next;
    frame->next = line_read(start, end, &frame->head);
    if (!memchr(frame->head.text, framing->rows.quote, frame->head.length))
        return;
    const char *stop = delimited_row_end(&framing->rows, start, end, framing->wide);
    frame->next = stop < end ? stop + 1 : end;
    frame->lines += count_newlines(start, (size_t)(frame->next - 1 - start), framing->wide);
    frame->head = value_text(frame->head.text, (size_t)(stop - frame->head.text) - (stop[-1] == '\r'));
}

static void extend_block(const Framing *framing, Frame *frame, const char *end) {
    frame->closed = any_matches(framing, &framing->ends, &frame->head, &frame->problem);
    while (!frame->closed && frame->next < end) {
        Value line;
        const char *next = line_read(frame->next, end, &line);
        frame->next_starts = any_matches(framing, &framing->starts, &line, &frame->problem);
        if (frame->next_starts)
            return;
        frame->closed = any_matches(framing, &framing->ends, &line, &frame->problem);
        frame->next = next;
        frame->lines++;
    }
}

void frame_advance(const Framing *framing, Frame *frame, const char *end) {
    bool starts = frame->next_starts;
    *frame = (Frame){.next = frame->next, .lines = 1};
    if (framing->rows.quote) {
        advance_row(framing, frame, end);
        frame->rest = frame->next;
        return;
    }
    frame->rest = frame->next = line_read(frame->next, end, &frame->head);
    if (framing->starts.count
            ? starts || any_matches(framing, &framing->starts, &frame->head, &frame->problem)
            : framing->ends.count && !line_is_blank(&frame->head))
        extend_block(framing, frame, end);
}

const char *frames_cut(const Framing *framing, const char *text, const char *end) {
    if (framing->rows.quote)
        return delimited_last_row(&framing->rows, text, end, framing->wide);
    const char *lines_end = line_start(text, end);
    if (frames_are_lines(framing, text, end))
        return lines_end;
    for (const char *after = lines_end; after > text;) {
        Value line;
        const char *start = line_start(text, after - 1);
        line_read(start, after, &line);
        if (any_matches(framing, &framing->ends, &line, NULL))
            return lines_end > after && !framing->starts.count ? after : lines_end;
        if (any_matches(framing, &framing->starts, &line, NULL))
            return start;
        after = start;
    }
    return framing->starts.count ? lines_end : text;
}

const char *frames_first_cut(const Framing *framing, const char *text, const char *end) {
    if (frames_are_lines(framing, text, end))
        return text;
    for (const char *next; text < end; text = next) {
        Value line;
        next = line_read(text, end, &line);
        if (any_matches(framing, &framing->starts, &line, NULL))
            return text;
        if (any_matches(framing, &framing->ends, &line, NULL))
            return next;
    }
    return NULL;
}
