#include "value_support.h"

#include "value/encode.h"

#define BAD "\xef\xbf\xbd"

typedef void Encoder(Buffer *out, const Value *value);

static void check(Encoder *encode, Value value, const char *wanted) {
    Buffer out = {};
    char *copy = value_has_text(&value) ? bare_copy(value.text, value.length) : NULL;
    if (copy)
        value.text = copy;
    encode(&out, &value);
    buffer_add_byte(&out, '\0');
    assert_string_equal(out.bytes, wanted);
    buffer_free(&out);
    free(copy);
}

static void cell(Buffer *out, const Value *value) {
    encode_cell(out, value, ',');
}

static void printable(Buffer *out, const Value *value) {
    encode_printable(out, value->text, value->length);
}

static void utf8(Buffer *out, const Value *value) {
    encode_utf8(out, value->text, value->length);
}

TEST(json_is_valid_and_on_one_line) {
    check(encode_json, value_null(), "null");
    check(encode_json, value_bool(true), "true");
    check(encode_json, value_float(1.5), "1.5");
    check(encode_json, value_text("\"\\\n\0\xc3\xa9\xff", 7), "\"\\\"\\\\\\n\\u0000\xc3\xa9" BAD "\"");
    check(encode_json, value_json("[\r\n\"\xff\"]", 7), "[\"" BAD "\"]");
    check(encode_json_bytes, text_of("\xff\t"), "\"\xff\\t\"");
}

TEST(a_quote_is_found_at_every_place) {
    for (int before = 0; before < 20; before++) {
        for (int after = 0; after < 10; after++) {
            const char *filler = "#!#!#!#!#!#!#!#!#!#!";
            char text[40], wanted[48];
            snprintf(text, sizeof text, "%.*s\"%.*s", before, filler, after, filler);
            snprintf(wanted, sizeof wanted, "\"%.*s\\\"%.*s\"", before, filler, after, filler);
            check(encode_json, text_of(text), wanted);
        }
    }
}

TEST(cells_stay_text) {
    const char *cases[][2] = {
        {"", "\"\""},      {"plain text", "plain text"}, {"a,b", "\"a,b\""}, {"a\"b\n", "\"a\"\"b\n\""},
        {"=1+1", "'=1+1"}, {"@a,b", "\"'@a,b\""},        {"-1+2", "'-1+2"},  {"-1.5", "-1.5"},
        {"-", "-"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        check(cell, text_of(cases[i][0]), cases[i][1]);
    check(cell, value_null(), "");
    check(cell, value_int(-3), "-3");
}

TEST(terminals_cannot_be_steered) {
    check(printable, text_of("\x1b[0m\n\x7f\xc2\x9b\xe2\x80\xae\xe2\x80\xac\xe2\x82 \xc3\xa9"),
          "\\x1b[0m\\n\\x7f\\u009b\\u202e\\u202c\\xe2\\x82 \xc3\xa9");
}

TEST(bad_sequences_are_replaced) {
    check(utf8, value_text("a\xf0\x9f\x98\x80\xf0\x9f\x98", 8), "a\xf0\x9f\x98\x80" BAD);
    check(utf8, text_of("\xc0\x80"), BAD BAD);
    check(utf8, text_of("\xed\xa0\x80"), BAD BAD BAD);
    check(utf8, text_of("\xf4\x90\x80\x80"), BAD BAD BAD BAD);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_is_valid_and_on_one_line),
        cmocka_unit_test(a_quote_is_found_at_every_place),
        cmocka_unit_test(cells_stay_text),
        cmocka_unit_test(terminals_cannot_be_steered),
        cmocka_unit_test(bad_sequences_are_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
