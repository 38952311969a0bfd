#include "scan/literals.h"

#include "scan_support.h"

enum { MOST_LITERALS = 100, LONGEST = 16 };

static void fill(char *text, size_t length, const char *alphabet) {
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[random_below(strlen(alphabet))];
}

static bool covers(const Value *literals, size_t count, const char *start, const char *end,
                   const char *byte) {
    for (size_t i = 0; i < count; i++)
        for (const char *at = start; at <= byte; at++)
            if (at + literals[i].length > byte && at + literals[i].length <= end &&
                !memcmp(at, literals[i].text, literals[i].length))
                return true;
    return false;
}

static const char *after_line(const char *at, const char *end) {
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline + 1 : end;
}

/* Returns the end of the line that was found. */
static const char *check_find(LiteralSearch *search, const Value *literals, size_t count, const char *at) {
    uint64_t found[2] = {0, (uint64_t)1 << 63}, expected[2] = {0, (uint64_t)1 << 63};
    const char *line = at, *next = at, *end = search->end;
    for (bool holds = false; !holds && (line = next) < end;) {
        next = after_line(line, end);
        for (size_t i = 0; i < count; i++) {
            bool has = memmem(line, (size_t)(next - line), literals[i].text, literals[i].length);
            expected[i / 64] |= (uint64_t)has << i % 64;
            holds |= has;
        }
    }
    LiteralSearch twin = *search;
    bool marks = random_below(4);
    const char *byte = literals_find(search, at, marks ? found : NULL);
    if (marks)
        assert_memory_equal(found, expected, sizeof found);
    assert_ptr_equal(search->line_end, next);
    assert_ptr_equal(byte, literals_find(&twin, at, marks ? NULL : found));
    assert_true(line == end ? byte == end : byte < next && covers(literals, count, line, next, byte));
    return next;
}

/* Goes through the text, now and then from the line after some other place. */
static void check(const LiteralSet *set, const Value *literals, size_t count, const char *start,
                  const char *end) {
    LiteralSearch search;
    literals_begin(&search, set, start, end);
    const char *at = start;
    int jumps = 4;
    do {
        at = check_find(&search, literals, count, at);
        if (start < end && !random_below(at < end ? 50 : 2) && jumps-- > 0)
            at = after_line(start + random_below((size_t)(end - start)), end);
    } while (at < end);
}

static void random_sets_agree_with_memmem(void **) {
    static const size_t counts[] = {0, 1, 2, 8, 9, 20, 32, 33, 64, 65, MOST_LITERALS};
    for (int round = 0; round < 3000; round++) {
        char spellings[MOST_LITERALS][LONGEST], text[20000] = {};
        Value literals[MOST_LITERALS];
        size_t count = PICK(counts), shortest = LITERAL_MIN_LENGTH + random_below(7);
        size_t length = LONGEST + random_below(round % 25 ? 400 : sizeof text - LONGEST);
        fill(text, length,
             round % 3 ? "aaabbq\xe1\n" : "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaabbbbbbbbbbbbbbbbq\xe1\n");
        for (size_t i = 0; i < count; i++) {
            literals[i] = value_text(spellings[i], shortest + random_below(LONGEST - shortest));
            fill(spellings[i], LONGEST, "aabq\xe1");
            if (random_below(count) < 2)
                memcpy(text + random_below(length - literals[i].length + 1), spellings[i],
                       literals[i].length);
        }
        char *copy = padded(text);
        Value sample = value_text(text, round % 2 ? length : 0);
        for (VectorWidth width = WIDTH_PORTABLE; width <= vector_width(); width++) {
            LiteralSet *set = literals_new(literals, count, &sample, width);
            size_t from = random_below(length), to = from + random_below(length - from);
            check(set, literals, count, copy, copy + length);
            check(set, literals, count, copy + from, copy + to);
            literals_free(set);
        }
        free(copy);
    }
}

static void a_line_may_hold_more_hits_than_a_stretch(void **) {
    char text[3 * 20000] = {};
    memset(text, 'a', sizeof text - 1);
    memcpy(text + 20000, (const char[]){'b', 'c', 'd', '\n', '\n'}, 5);
    const Value literals[] = {value_text("aaa", 3), value_text("abcd", 4)};
    char *copy = padded(text);
    for (VectorWidth width = WIDTH_PORTABLE; width <= vector_width(); width++) {
        LiteralSet *set = literals_new(literals, COUNT(literals), &(Value){}, width);
        for (int round = 0; round < 10; round++)
            check(set, literals, COUNT(literals), copy, copy + sizeof text - 1);
        literals_free(set);
    }
    free(copy);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_sets_agree_with_memmem),
                                       cmocka_unit_test(a_line_may_hold_more_hits_than_a_stretch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
