#include "scan/regex.h"

#include "scan_support.h"

#include <stdio.h>

static const char *const PIECES[] = {
    "a",      "b",     ".",      "\\s",    "\\d*",    "[^a]",     "a?",    "b*+",    ".*",     ".+?",
    "$",      "\\b",   "\\B",    "\\z",    "\\Z",     "(?!$)",    "(?!a)", "(?!.b)", "(?=..)", "(?!..)",
    "(?<=a)", "(a|b)", "(a)\\1", "(?:a|)", "(?>a*)b", "(?s:.*)a", "\\R",   "a{2}",   "(?i:A)", "(?(?=ab)a|b)",
};

static Splitter *compiled(const char *start, const char *body) {
    char source[200];
    RegexError error;
    int length = snprintf(source, sizeof source, "%s(?:%s)", start, body);
    Splitter *splitter = regex_splitter(source, (size_t)length, &error);
    assert_non_null(splitter);
    return splitter;
}

/* PCRE2 does not know that the second is anchored, so no first byte is ruled out for it. */
static void ruling_out_first_bytes_changes_no_match(void **) {
    Arena scratch = {};
    for (int round = 0; round < 3000; round++) {
        char body[100], text[TEXT_PADDING + 4] = {};
        snprintf(body, sizeof body, "%s%s%s%s", PICK(PIECES), PICK(PIECES), round % 3 ? "" : "|",
                 PICK(PIECES));
        Splitter *anchored = compiled("^", body), *same = compiled("(?<![\\s\\S])", body);
        for (int trial = 0; trial < 60; trial++) {
            size_t length = random_below(5);
            for (size_t i = 0; i < length; i++)
                text[i] = "aab 1\r\n"[random_below(7)];
            if (anchored->split(anchored, text, length, &scratch) !=
                same->split(same, text, length, &scratch))
                fail_msg("%s on \"%.*s\"", body, (int)length, text);
        }
        anchored->destroy(anchored);
        same->destroy(same);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ruling_out_first_bytes_changes_no_match)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
