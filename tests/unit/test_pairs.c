#include "scan/pairs.h"

#include "scan_support.h"

static const PairStyle logfmt = {' ', '=', QUOTES_JSON, .lone_keys = true};
static const PairStyle lines = {'\n', '=', QUOTES_NONE, .fold_case = true};
static const char *const keys[] = {"a", "Long Name@1 of a key", "b", "a"};

static void check(const PairStyle *style, const char *text, bool entries, const char *expected) {
    expect_both(pairs_splitter(style, keys, COUNT(keys), false),
                pairs_splitter(style, keys, COUNT(keys), vector_available()), text, entries, expected);
}

static void blanks_separate_pairs(void **) {
    check(&logfmt, " a=x=y \tb= c d=\"1 \\\"2\\\" \\q\\u00e9\" e=\"x y\"z", true,
          "<a> <x=y> <b> <> <c> <> <d> <1 \"2\" \\qé> <e> <\"x y\"z> ");
    check(&logfmt, "a=1 A=3 a=2", false, "<2> null null <2> ");
    check(&logfmt, "a=1 b=\"x\\\"", false, "6: the value has no closing quote");
    check(&logfmt, "just words", false, "0: the text has no key with a value");
    check(&(PairStyle){' ', '=', .quotes = QUOTES_PLAIN}, "a='\" x' word b=\"\\\"", true,
          "<a> <\" x> <b> <\\> ");
}

static void lines_hold_keys_with_blanks(void **) {
    check(&lines, "A = \"x = y\" \r\n\nbanner\n long name@1 OF A KEY\t= 2\r\nb =\r", false,
          "<\"x = y\"> <2> <> <\"x = y\"> ");
    check(&lines, "long name`1 of a key = 2", false, "null null null null ");
}

static void blanks_can_assign(void **) {
    check(&(PairStyle){'\n', .assign = ' '}, "a   one two  \n=====\n b\t\nc 3", true,
          "<a> <one two> <b> <> <c> <3> ");
    check(&(PairStyle){' ', .assign = ' '}, " a  1  b\t2", true, "<a> <1> <b> <2> ");
    check(&(PairStyle){'\t', .assign = ':'}, "a:\tb c: 2", true, "<a> <> <b c> <2> ");
}

static Value naive_trimmed(const char *at, const char *end) {
    while (at < end && is_blank(*at))
        at++;
    while (at < end && is_blank(end[-1]))
        end--;
    return value_text(at, (size_t)(end - at));
}

/* Pairs joined by commas, with plain quotes. */
static void naive_pairs(const char *text, Note *out) {
    for (const char *at = text; *at; at += *at != 0) {
        const char *start = at;
        at += strcspn(at, "=,");
        if (*at != '=')
            continue;
        Value key = naive_trimmed(start, at);
        start = at + 1 + strspn(at + 1, " \t");
        const char *closing = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : start - 1;
        if (!closing) {
            out->length = 0;
            note(out, "%td: the value has no closing quote", start - text);
            return;
        }
        at = strchrnul(closing + 1, ',');
        Value value = naive_trimmed(start, at);
        if (closing > start && closing + 1 == start + value.length)
            value = value_text(start + 1, value.length - 2);
        note_entry(out, &key, &value);
    }
    if (!out->length)
        note(out, "0: the text has no key with a value");
}

static void random_texts_agree_with_the_reference(void **) {
    static const char *const pieces[] = {"a", "b",  "=",  "=", ",",  ",",
                                         " ", "\t", "\"", "'", "\\", "thirty bytes, nearly, of other"};
    for (int round = 0; round < 10000; round++) {
        Note text = {}, expected = {};
        for (size_t left = random_below(40); left; left--)
            note(&text, "%s", PICK(pieces));
        naive_pairs(text.text, &expected);
        check(&(PairStyle){',', '=', .quotes = QUOTES_PLAIN}, text.text, true, expected.text);
        Splitter *splitter = pairs_splitter(&logfmt, keys, COUNT(keys), false);
        expected = outcome(splitter, text.text, round % 2);
        check(&logfmt, text.text, round % 2, expected.text);
        splitter->destroy(splitter);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blanks_separate_pairs),
        cmocka_unit_test(lines_hold_keys_with_blanks),
        cmocka_unit_test(blanks_can_assign),
        cmocka_unit_test(random_texts_agree_with_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
