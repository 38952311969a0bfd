#include "scan/json.h"

#include "scan_support.h"

#define PATHS(...) (const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__}))

static void check(const char *text, const char *const *paths, size_t count, const char *expected) {
    expect_both(json_splitter(paths, count, false, false),
                json_splitter(paths, count, false, vector_available()), text, !paths, expected);
}

static void values_have_their_types(void **) {
    check(" [1, -2.5e1,true ,false,null,\"x\",[ ],{}]\r\n",
          PATHS("1", "2", "3", "4", "5", "6", "7", "8", "9"), "1 -25f true false null <x> `[ ]` `{}` null ");
    check("[-9223372036854775808,9223372036854775808,-9223372036854775809,1e999,1e19]",
          PATHS("1", "2", "3", "4", "5"),
          "-9223372036854775808 `9223372036854775808` `-9223372036854775809` `1e999` 1e+19f ");
    check("\"\\u00e9\\u20AC\\ud83d\\ude00\\/\\\"\\n\xff\"", PATHS(""), "<é€😀/\"\n\xff> ");
    check("\"\\ud83d\\u0041\\ude00\\ud83d\"", PATHS(""), "<\uFFFDA\uFFFD\uFFFD> ");
}

static void dots_step_or_belong_to_keys(void **) {
    check("{\"a\":{\"b.c\":1,\"d\":[5,{\"e\":6}]},\"a.f\":{\"g\":2},\"\\u0068\":3,\"\":{\"\":4}}",
          PATHS("a.b.c", "a.d.2.e", "a.f.g", "h", "h", ".", "a.d", "e", "a.d.0"),
          "1 6 2 3 3 4 `[5,{\"e\":6}]` null null ");
}

static void the_last_of_repeated_keys_wins(void **) {
    check("{\"a\":1,\"a\":null}", PATHS("a"), "null ");
    check("{\"a\":{\"b\":{\"c\":1}},\"a\":{\"d\":2}}", PATHS("a.b.c", "a.d"), "null 2 ");
    check("{\"a.b\":1,\"a\":{\"c\":2},\"a\":3}", PATHS("a.b", "a.c", "a"), "1 null 3 ");
}

static void null_is_seen_and_absent_is_not(void **) {
    Splitter *splitter = json_splitter(PATHS("a", "b", "c"), false, false);
    outcome(splitter, "{\"a\":null,\"c\":1}", false);
    Note second = outcome(splitter, "{}", false);
    assert_string_equal(second.text, "null null null ");
    assert_true(splitter->seen[0] && !splitter->seen[1] && splitter->seen[2]);
    splitter->destroy(splitter);
}

static void entries_are_the_top_members(void **) {
    check("{\"a\":{\"b\":[1]},\"a\":\"\\t\"}", NULL, 0, "<a> `{\"b\":[1]}` <a> <\t> ");
    check("[7,{\"k\":8},9]", NULL, 0, "1 7 2 `{\"k\":8}` 3 9 ");
    check("7", NULL, 0, "0: the JSON value is neither a map nor a list");
}

static void problems_say_where_and_why(void **) {
    static const char *const cases[][2] = {
        {"", "0: a JSON value was expected"},
        {"[1,]", "3: a JSON value was expected"},
        {"[\"ab", "4: the string has no closing quote"},
        {"\"a\tb\"", "2: the string holds a control character that is not escaped"},
        {"\"\\u12g4\"", "1: the string holds an invalid escape"},
        {"{a:1}", "1: a key in double quotes was expected"},
        {"{\"a\" 1}", "5: a colon was expected after the key"},
        {"[1}", "2: a comma or a closing bracket was expected"},
        {"-01", "1: the number has a leading zero"},
        {"1.e3", "2: the number lacks a digit"},
        {"{} x", "3: more text follows the JSON value"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check(cases[i][0], PATHS("a"), cases[i][1]);
}

static void depth_is_limited(void **) {
    char text[2 * JSON_MAX_DEPTH + 2] = {};
    memset(text, '[', JSON_MAX_DEPTH);
    memset(text + JSON_MAX_DEPTH, ']', JSON_MAX_DEPTH);
    check(text, PATHS("a"), "null ");
    text[JSON_MAX_DEPTH] = '[';
    check(text, PATHS("a"), "200: lists and maps are nested too deeply");
}

static bool note_event(void *context, JsonEvent event, const Value *value) {
    note(context, "%c", "=:[{)"[event]);
    if (value)
        note_value(context, value);
    return !value || value->type != VALUE_BOOL || value->integer;
}

static void a_walk_visits_in_order_until_stopped(void **) {
    const char *text = "{\"a\":[1,{}],\"b\":false,\"c\":2}";
    char *copy = padded(text);
    Note out = {};
    size_t stopped_at;
    assert_null(json_walk(copy, strlen(text), &(Arena){}, note_event, &out, &stopped_at));
    assert_string_equal(out.text, "{:<a> [=1 {)):<b> =false ");
    free(copy);
}

/* The reference follows RFC 8259's grammar byte by byte. */
static bool eat(const char **at, const char *any) {
    return **at && strchr(any, **at) && ++*at;
}

static bool eat_run(const char **at, const char *any) {
    size_t length = strspn(*at, any);
    *at += length;
    return length > 0;
}

static bool naive_string(const char **at) {
    while (!eat(at, "\"")) {
        if ((uint8_t)**at < ' ')
            return false;
        if (*(*at)++ != '\\' || eat(at, "\"\\/bfnrt"))
            continue;
        if (!eat(at, "u") || strspn(*at, "0123456789abcdefABCDEF") < 4)
            return false;
    }
    return true;
}

static bool naive_value(const char **at);

static bool naive_members(const char **at, const char *closer) {
    eat_run(at, " \t\r\n");
    if (eat(at, closer))
        return true;
    do {
        eat_run(at, " \t\r\n");
        if ((*closer == '}' && !(**at == '"' && naive_value(at) && eat(at, ":"))) || !naive_value(at))
            return false;
    } while (eat(at, ","));
    return eat(at, closer);
}

static bool naive_bare(const char **at) {
    static const char *const words[] = {"true", "false", "null"}, *digits = "0123456789";
    for (size_t i = 0; i < COUNT(words); i++)
        if (!strncmp(*at, words[i], strlen(words[i])))
            return (*at += strlen(words[i]));
    eat(at, "-");
    if ((!eat(at, "0") && !eat_run(at, digits)) || (eat(at, ".") && !eat_run(at, digits)))
        return false;
    return !eat(at, "eE") || (eat(at, "+-"), eat_run(at, digits));
}

static bool naive_value(const char **at) {
    eat_run(at, " \t\r\n");
    bool valid = eat(at, "\"")  ? naive_string(at)
                 : eat(at, "[") ? naive_members(at, "]")
                 : eat(at, "{") ? naive_members(at, "}")
                                : naive_bare(at);
    eat_run(at, " \t\r\n");
    return valid;
}

static void write_random(Note *out, int depth) {
    static const char *const scalars[] = {"0",    "-12",      "1234567890123.25E+2",    "true", "false",
                                          "null", "\"\\\\\"", "\"\\\"\\ud83d\\ude00é\""};
    size_t kind = random_below(depth ? 5 : 2);
    note(out, random_below(6) ? "" : " \n");
    if (kind == 0) {
        note(out, "%s", PICK(scalars));
    } else if (kind == 1) {
        note(out, "\"%*s\"", (int)random_below(140), "");
    } else {
        note(out, kind == 2 ? "[" : "{");
        for (size_t left = random_below(4); left; left--) {
            note(out, kind == 2 ? "" : "\"%c\":", 'a' + (int)random_below(2));
            write_random(out, depth - 1);
            note(out, left > 1 ? "," : "");
        }
        note(out, kind == 2 ? "]" : "}");
    }
}

static void damaged_documents_agree_with_the_reference(void **) {
    const char *paths[] = {"a", "a.b", "b.1", "2.a"};
    Splitter *splitter = json_splitter(paths, COUNT(paths), false, false);
    for (int round = 0; round < 20000; round++) {
        Note text = {};
        write_random(&text, 3);
        if (round % 3)
            text.text[random_below(text.length)] = PICK("\"\\{}[],:0-.e \t\x1f\x80");
        const char *at = text.text;
        bool valid = naive_value(&at) && !*at;
        Note first = outcome(splitter, text.text, false);
        assert_int_equal(!splitter->problem, valid);
        check(text.text, paths, COUNT(paths), first.text);
        if (!valid && strchr("[{", *text.text))
            check(text.text, NULL, 0, first.text);
    }
    splitter->destroy(splitter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_have_their_types),
        cmocka_unit_test(dots_step_or_belong_to_keys),
        cmocka_unit_test(the_last_of_repeated_keys_wins),
        cmocka_unit_test(null_is_seen_and_absent_is_not),
        cmocka_unit_test(entries_are_the_top_members),
        cmocka_unit_test(problems_say_where_and_why),
        cmocka_unit_test(depth_is_limited),
        cmocka_unit_test(a_walk_visits_in_order_until_stopped),
        cmocka_unit_test(damaged_documents_agree_with_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
