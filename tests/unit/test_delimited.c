#include "scan/delimited.h"

#include "scan_support.h"

static const size_t columns[] = {2, 0, 11, 2};

static void check(const DelimitedStyle *style, const char *text, bool entries, const char *expected) {
    expect_both(delimited_splitter(style, columns, COUNT(columns), false),
                delimited_splitter(style, columns, COUNT(columns), vector_available()), text, entries,
                expected);
}

static void quotes_are_special_only_at_the_start(void **) {
    const DelimitedStyle csv = {",", '"', .most = 9};
    check(&csv, "\"a,\r\n\"\"b\",5\" x,\"c\"d\",\"\",", true, "1 <a,\r\n\"b> 2 <5\" x> 3 <cd\"> 4 <> 5 <> ");
    check(&csv, "a,\"b\"\"", false, "2: the field has no closing quote");
    check(&csv, "", false, "null <> null null ");
}

static void escapes_are_undone(void **) {
    check(&(DelimitedStyle){"\t", .escapes = true, .most = 9}, "\"a\\tb\\\\n\\u0041\\\t\\r\\n", true,
          "1 <\"a\tb\\n\\u0041\\> 2 <\r\n> ");
}

static void columns_are_counted(void **) {
    const DelimitedStyle style = {"||", .least = 2, .most = 3};
    check(&style, "a|b", false, "3: the row has fewer columns than the header");
    check(&style, "a|||b", true, "1 <a> 2 <|b> ");
    check(&style, "a||b||c", false, "<c> <a> null <c> ");
    check(&style, "a||b||c||", false, "7: the row has more columns than the header");
}

/* Reads a field up to a separator or one of `stops`. NULL if its quote is not closed. */
static const char *naive_field(const DelimitedStyle *style, const char *at, const char *stops, Note *out) {
    note(out, "<");
    if (*at == '"') {
        for (at++; *at != '"' || *++at == '"'; at++) {
            if (!*at)
                return NULL;
            note(out, "%c", *at);
        }
    }
    for (; !strchr(stops, *at) && strncmp(at, style->separator, strlen(style->separator)) != 0; at++)
        note(out, "%c", *at);
    note(out, "> ");
    return at;
}

/* Notes the column, or all entries for SIZE_MAX. Returns the row's end, or NULL if a quote is not closed. */
static const char *naive_row(const DelimitedStyle *style, const char *text, const char *stops, size_t column,
                             Note *out) {
    const char *at = text;
    for (size_t i = 0;; i++, at += strlen(style->separator)) {
        const char *start = at;
        size_t before = out->length;
        if (column == SIZE_MAX)
            note(out, "%zu ", i + 1);
        if (!(at = naive_field(style, at, stops, out))) {
            out->length = 0;
            note(out, "%td: the field has no closing quote", start - text);
            return NULL;
        }
        if (column != SIZE_MAX && column != i)
            out->text[out->length = before] = '\0';
        if (strchr(stops, *at)) {
            note(out, column != SIZE_MAX && column > i ? "null " : "");
            return at;
        }
    }
}

static void check_rows(const DelimitedStyle *style, const Note *text) {
    char *copy = padded(text->text), *end = copy + text->length;
    for (const char *row = text->text, *stop;; row = stop + 1) {
        stop = naive_row(style, row, "\n", 0, &(Note){});
        const char *start = copy + (row - text->text);
        for (int wide = 0; wide <= vector_available(); wide++) {
            assert_ptr_equal(delimited_row_end(style, start, end, wide), stop ? start + (stop - row) : end);
            if (!stop || !*stop)
                assert_ptr_equal(delimited_last_row(style, copy, end, wide), start);
        }
        if (!stop || !*stop)
            break;
    }
    free(copy);
}

static void random_rows_agree_with_the_reference(void **) {
    static const DelimitedStyle styles[] = {
        {",", '"', .most = SIZE_MAX}, {",,", '"', .most = SIZE_MAX}, {"a,", '"', .most = SIZE_MAX}};
    static const char *const pieces[] = {"a", ",", ",", "a,", "\"", "\",\"", "\n", "some more bytes"};
    for (int round = 0; round < 6000; round++) {
        const DelimitedStyle *style = &PICK(styles);
        Note text = {}, entries = {}, fields = {};
        for (size_t left = random_below(80); left; left--)
            note(&text, "%s", pieces[random_below(round % 4 ? COUNT(pieces) : 4)]);
        naive_row(style, text.text, "", SIZE_MAX, &entries);
        check(style, text.text, true, entries.text);
        for (size_t i = 0; i < COUNT(columns); i++)
            naive_row(style, text.text, "", columns[i], &fields);
        check(style, text.text, false, fields.text);
        check_rows(style, &text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quotes_are_special_only_at_the_start),
        cmocka_unit_test(escapes_are_undone),
        cmocka_unit_test(columns_are_counted),
        cmocka_unit_test(random_rows_agree_with_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
