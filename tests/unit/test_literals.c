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

static void check(const LiteralSet *set, const Value *literals, size_t count, const char *start,
                  const char *end) {
    uint64_t found[2] = {0, (uint64_t)1 << 63}, expected[2] = {0, (uint64_t)1 << 63};
    const char *first = end;
    for (size_t i = 0; i < count; i++) {
        const char *at = memmem(start, (size_t)(end - start), literals[i].text, literals[i].length);

        first = at && at < first ? at : first;
    }
    const char *newline = memchr(first, '\n', (size_t)(end - first));
    size_t line_length = (size_t)((newline ? newline : end) - first);
    for (size_t i = 0; i < count; i++)
        expected[i / 64] |= (uint64_t) !!memmem(first, line_length, literals[i].text, literals[i].length)
                            << i % 64;
    const char *byte = literals_find(set, start, end, found);
    assert_memory_equal(found, expected, sizeof found);
    assert_ptr_equal(byte, literals_find(set, start, end, NULL));
    if (first == end) {
        assert_ptr_equal(byte, end);
    } else {
        assert_true(covers(literals, count, start, end, byte));
        assert_null(memchr(first, '\n', (size_t)(byte - first)));
    }
}

static void random_sets_agree_with_memmem(void **state) {
    (void)state;
    static const size_t counts[] = {0, 1, 2, 8, 9, 20, 32, 33, 64, 65, MOST_LITERALS};
    for (int round = 0; round < 3000; round++) {
        char spellings[MOST_LITERALS][LONGEST], text[400] = {0};
        Value literals[MOST_LITERALS];
        size_t count = PICK(counts), shortest = LITERAL_MIN_LENGTH + random_below(7);
        size_t length = LONGEST + random_below(sizeof text - LONGEST);
        fill(text, length, "aaabbq\xe1\n");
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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_sets_agree_with_memmem)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
