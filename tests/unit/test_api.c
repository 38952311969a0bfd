#include "api_support.h"

#include <locale.h>

static void cells_have_their_types(void **) {
    moonsift *sift = open_with_calls(0);
    OK(moonsift_set(sift, "by", "'n' .. node as name"));
    OK(moonsift_set(sift, "show",
                    "sum(took) as sum, mean(took) as mean, count > 1 as many, max(nil) as none"));
    OK(run_text(sift, NULL, "node1 took 9007199254740993\nnode2 took 1\nnode2 took 2"));
    moonsift_value first = cell(sift, NULL, 0, "name"), second = cell(sift, "top", 1, "name");
    assert_true(cell(sift, NULL, 0, "sum").type == MOONSIFT_INT);
    assert_true(cell(sift, NULL, 0, "sum").integer == 9007199254740993);
    assert_true(cell(sift, NULL, 1, "mean").type == MOONSIFT_FLOAT &&
                cell(sift, NULL, 1, "mean").number == 1.5);
    assert_true(cell(sift, NULL, 1, "many").type == MOONSIFT_BOOL && cell(sift, NULL, 1, "many").integer);
    assert_int_equal(cell(sift, NULL, 1, "none").type, MOONSIFT_NULL);
    assert_string_equal(cell(sift, NULL, 1, NULL).text,
                        "{\"many\":true,\"mean\":1.5,\"name\":\"n2\",\"none\":null,\"sum\":3}");
    OK(moonsift_eval(sift, "tables.top[1].name = nil; for i = 1, 1e5 do local _ = {} end", NULL));
    assert_string_equal(first.text, "n1");
    assert_string_equal(second.text, "n2");
    assert_string_equal(cell(sift, "_columns", 1, "name").text, "sum");
    assert_string_equal(fact(sift, "_format").text, "calls");
    moonsift_close(sift);
}

static void estimates_are_marked(void **) {
    moonsift *sift = open_with_calls(0);
    char *text = make_log(5000);
    OK(moonsift_set(sift, "show", "count, p50(took)"));
    OK(run_text(sift, "top", text));
    assert_true(cell(sift, NULL, 0, "p50(took)").estimated && !cell(sift, NULL, 0, "count").estimated);
    free(text);
    moonsift_close(sift);
}

static void mistakes_have_a_code_and_a_message(void **) {
    moonsift *sift = open_with_calls(0);
    moonsift_value value;
    assert_null(moonsift_open(1u << 20));
    assert_code(sift, moonsift_fact(sift, "_lines", &value), MOONSIFT_USAGE, "no report");
    assert_code(sift, moonsift_set(sift, "wher", "x"), MOONSIFT_USAGE, "did you mean `--where`");
    assert_code(sift, moonsift_set(sift, NULL, "x"), MOONSIFT_USAGE, "NULL");
    assert_code(sift, moonsift_run(sift, NULL), MOONSIFT_USAGE, "no input");
    assert_code(sift, moonsift_push(sift, "x", 1), MOONSIFT_USAGE, "moonsift_begin");
    assert_code(sift, moonsift_begin(sift, "tpo", "x"), MOONSIFT_USAGE, "did you mean `top`");
    assert_code(sift, moonsift_load_rule(sift, "calls", "\nreturn formt {}"), MOONSIFT_RULE, "calls.lua:2");
    assert_code(sift, moonsift_load_rule(sift, "lib/x", "return ("), MOONSIFT_RULE, "lib/x.lua:1");
    assert_code(sift, moonsift_load_rules(sift, "/nonexistent"), MOONSIFT_USAGE, "/nonexistent");
    OK(moonsift_add_input(sift, "/nonexistent"));
    assert_code(sift, moonsift_run(sift, NULL), MOONSIFT_INPUT, "No such file");
    OK(moonsift_begin(sift, NULL, "x"));
    assert_code(sift, moonsift_set(sift, "limit", "1"), MOONSIFT_USAGE, "moonsift_end");
    OK(moonsift_end(sift));
    OK(moonsift_set(sift, "strict", "true"));
    assert_code(sift, run_text(sift, NULL, "node1 took 1\nnoise\n"), MOONSIFT_INCOMPLETE, "pushed.log:2");
    assert_string_equal(cell(sift, "_notes", 0, "kind").text, "warning");
    assert_code(sift, moonsift_cell(sift, NULL, 1, "count", &value), MOONSIFT_USAGE, "no row 1");
    assert_code(sift, moonsift_cell(sift, NULL, 0, "cuont", &value), MOONSIFT_USAGE, "`count`");
    assert_code(sift, moonsift_render(sift, "jsno", NULL, NULL), MOONSIFT_USAGE, "`json`");
    moonsift_close(sift);
}

static void repeated_options_add_up_until_cleared(void **) {
    moonsift *sift = open_with_calls(0);
    char *text = make_log(80);
    size_t rows;
    OK(moonsift_set(sift, "where", "node > 1"));
    OK(moonsift_set(sift, "where", "node < 5"));
    OK(run_text(sift, NULL, text));
    OK(moonsift_rows(sift, NULL, &rows));
    assert_int_equal(rows, 3);
    OK(moonsift_set(sift, "where", NULL));
    OK(run_text(sift, NULL, text));
    OK(moonsift_rows(sift, NULL, &rows));
    assert_int_equal(rows, NODES);
    free(text);
    moonsift_close(sift);
}

static void peeks_count_every_whole_line(void **) {
    moonsift *sift = open_with_calls(0);
    char *text = make_log(MANY_LINES);
    size_t length = strlen(text), lines = 0;
    OK(moonsift_begin(sift, NULL, "pushed.log"));
    for (size_t at = 0, piece = 0; at < length; at += piece) {
        piece = 3 * piece + 1 < length - at ? 3 * piece + 1 : length - at;
        OK(moonsift_push(sift, text + at, piece));
        for (size_t i = at; i < at + piece; i++)
            lines += text[i] == '\n';
        OK(moonsift_peek(sift));
        assert_int_equal(fact(sift, "_records").integer, lines);
    }
    OK(moonsift_end(sift));
    assert_int_equal(fact(sift, "_bytes").integer, length);
    assert_int_equal(cell(sift, NULL, 0, "count").integer, MANY_LINES / NODES);
    free(text);
    moonsift_close(sift);
}

/* The host's thread joins the workers while it is ahead of them, and a round ends when it falls behind. */
static void a_long_stream_is_read_once_at_any_pace(void **) {
    enum { COPIES = 6, PAUSE_MICROSECONDS = 150000 };
    char *text = make_log(MANY_LINES);
    for (char threads[] = "2"; *threads < '5'; ++*threads) {
        moonsift *sift = open_with_calls(0);
        OK(moonsift_set(sift, "threads", threads));
        OK(moonsift_begin(sift, NULL, "pushed.log"));
        for (int copy = 1; copy <= COPIES; copy++) {
            OK(moonsift_push(sift, text, strlen(text)));
            assert_ptr_equal(uselocale((locale_t)0), LC_GLOBAL_LOCALE);
            if (copy == 2)
                usleep(PAUSE_MICROSECONDS);
            if (copy == 4) {
                OK(moonsift_peek(sift));
                assert_int_equal(fact(sift, "_records").integer, copy * MANY_LINES);
            }
        }
        OK(moonsift_end(sift));
        int64_t sum = 0;
        for (size_t row = 0; row < NODES; row++)
            sum += cell(sift, NULL, row, "sum(took)").integer;
        assert_true(sum == COPIES * ((int64_t)MANY_LINES * (MANY_LINES - 1) / 2));
        assert_int_equal(fact(sift, "_lines").integer, COPIES * MANY_LINES);
        moonsift_close(sift);
    }
    free(text);
}

static void closing_ends_a_run_that_is_open(void **) {
    char *text = make_log(MANY_LINES);
    for (size_t length = 13; length < strlen(text); length *= 700) {
        moonsift *sift = open_with_calls(0);
        OK(moonsift_set(sift, "threads", "2"));
        OK(moonsift_begin(sift, NULL, "pushed.log"));
        OK(moonsift_push(sift, text, length));
        moonsift_close(sift);
    }
    free(text);
}

static int scale(void *factor, moonsift_call *call, size_t count, const moonsift_value *arguments) {
    if (count != 1 || arguments[0].type != MOONSIFT_INT) {
        moonsift_return(call,
                        &(moonsift_value){.type = MOONSIFT_TEXT, .text = "give a number", .length = 13});
        return 1;
    }
    moonsift_return(
        call, &(moonsift_value){.type = MOONSIFT_INT, .integer = arguments[0].integer * *(int *)factor});
    return 0;
}

static int echo_json(void *, moonsift_call *call, size_t, const moonsift_value *arguments) {
    moonsift_value value = arguments[0];
    value.type = MOONSIFT_JSON;
    moonsift_return(call, &value);
    return 0;
}

static void functions_reach_every_worker(void **) {
    moonsift *sift = open_with_calls(0);
    char path[32];
    int two = 2, three = 3;
    moonsift_value value;
    write_log(path, MANY_LINES);
    OK(moonsift_load_rule(sift, "calls",
                          "return format { line { 'call', 'node{} took {took:int}',\n"
                          "  fields = { more = function(took) return host_functions.scale(took) end } } }"));
    OK(moonsift_define(sift, "scale", scale, &two));
    OK(moonsift_define(sift, "scale", scale, &three));
    OK(moonsift_set(sift, "show", "sum(scale(more)) as sum"));
    OK(moonsift_add_input(sift, path));
    OK(moonsift_run(sift, "top"));
    assert_int_equal(cell(sift, NULL, 0, "sum").integer, 9LL * MANY_LINES * (MANY_LINES - 1) / 2);
    assert_code(sift, moonsift_eval(sift, "\n(host_functions.scale())", NULL), MOONSIFT_RULE,
                "eval:2: scale(): give a number");
    assert_code(sift, moonsift_define(sift, "a b", scale, NULL), MOONSIFT_USAGE, "`a b`");
    OK(moonsift_define(sift, "echo", echo_json, NULL));
    OK(moonsift_eval(sift, "host_functions.echo({ a = { 1, 5 } }).a[2]", &value));
    assert_int_equal(value.integer, 5);
    assert_code(sift, moonsift_eval(sift, "host_functions.echo '{'", NULL), MOONSIFT_RULE, "not valid JSON");
    moonsift_close(sift);
}

typedef struct {
    moonsift *sift;
    int64_t count, disorder, stop_at;
    int nested_code;
    char text[16];
} Seen;

static int see_record(void *context, size_t count, const char *const *names, const moonsift_value *values) {
    Seen *seen = context;
    seen->disorder += count != 2 || strcmp(names[1], "took") != 0 || values[1].integer != seen->count;
    seen->nested_code = moonsift_peek(seen->sift);
    memcpy(seen->text, values[0].text, values[0].length + 1);
    return ++seen->count == seen->stop_at;
}

static void records_come_in_order(void **) {
    moonsift *sift = open_with_calls(0);
    char *text = make_log(MANY_LINES);
    Seen seen = {.sift = sift};
    OK(moonsift_on_record(sift, see_record, &seen));
    OK(run_text(sift, "records", text));
    assert_true(seen.count == MANY_LINES && !seen.disorder && seen.nested_code == MOONSIFT_USAGE);

    seen = (Seen){.sift = sift, .stop_at = 1000};
    assert_code(sift, run_text(sift, "records", text), MOONSIFT_OUTPUT, "");
    assert_int_equal(seen.count, 1000);

    seen = (Seen){.sift = sift};
    OK(moonsift_set(sift, "sort", "took asc"));
    OK(run_text(sift, "records", "node1 took 1\nnode1 took 0\n"));
    assert_true(seen.count == 2 && !seen.disorder);
    free(text);
    moonsift_close(sift);
}

static void records_keep_every_byte_and_come_at_a_peek(void **) {
    moonsift *sift = moonsift_open(MOONSIFT_NO_SITE_RULES);
    Seen seen = {.sift = sift};
    OK(moonsift_on_record(sift, see_record, &seen));
    OK(moonsift_set(sift, "pattern", "{who} took {took:int}"));
    OK(moonsift_begin(sift, "records", "pushed.log"));
    OK(moonsift_push(sift, "a\0\xff\" took 0\nb to", 16));
    OK(moonsift_peek(sift));
    assert_int_equal(seen.count, 1);
    assert_memory_equal(seen.text, "a\0\xff\"", 5);
    OK(moonsift_push(sift, "ok 1", 4));
    OK(moonsift_end(sift));
    assert_true(seen.count == 2 && !seen.disorder);
    moonsift_close(sift);
}

typedef struct {
    uint64_t done, total;
    int midway, backward;
} Told;

static void see_progress(void *context, uint64_t done, uint64_t total) {
    Told *told = context;
    told->backward += done < told->done || (told->total && total != told->total);
    told->midway += done < total;
    told->done = done;
    told->total = total;
}

/* Holds each worker up now and then, so that the run lasts long enough to be reported on. */
static int dawdle(void *, moonsift_call *, size_t, const moonsift_value *arguments) {
    return arguments[0].integer % (MANY_LINES / 4) == 1 ? usleep(110000) : 0;
}

static void progress_counts_stored_bytes(void **) {
    moonsift *sift = open_with_calls(0);
    char path[32];
    Told told = {};
    write_log(path, MANY_LINES);
    OK(moonsift_on_progress(sift, see_progress, &told));
    OK(moonsift_define(sift, "dawdle", dawdle, NULL));
    OK(moonsift_set(sift, "threads", "1"));
    OK(moonsift_set(sift, "by", "dawdle(took)"));
    OK(moonsift_add_input(sift, path));
    OK(moonsift_run(sift, "top"));
    assert_true(told.midway >= 3 && !told.backward && told.done == told.total);
    assert_int_equal(told.total, fact(sift, "_bytes").integer);
    moonsift_close(sift);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cells_have_their_types),
                                       cmocka_unit_test(estimates_are_marked),
                                       cmocka_unit_test(mistakes_have_a_code_and_a_message),
                                       cmocka_unit_test(repeated_options_add_up_until_cleared),
                                       cmocka_unit_test(peeks_count_every_whole_line),
                                       cmocka_unit_test(a_long_stream_is_read_once_at_any_pace),
                                       cmocka_unit_test(closing_ends_a_run_that_is_open),
                                       cmocka_unit_test(functions_reach_every_worker),
                                       cmocka_unit_test(records_come_in_order),
                                       cmocka_unit_test(records_keep_every_byte_and_come_at_a_peek),
                                       cmocka_unit_test(progress_counts_stored_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
