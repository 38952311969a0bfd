/* Runaway rules, interrupts, and instances side by side. */
#include "api_support.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

static const unsigned MODES[] = {0, MOONSIFT_NO_THREADS};

static void assert_usable(moonsift *sift) {
    OK(moonsift_set(sift, "format", "calls"));
    OK(moonsift_set(sift, "rule-time", NULL));
    OK(run_text(sift, NULL, "node1 took 2\nnode1 took 3\n"));
    assert_int_equal(cell(sift, NULL, 0, "sum(took)").integer, 5);
}

static void load_action(moonsift *sift, const char *body) {
    char source[1000];
    snprintf(
        source, sizeof source,
        "local held = {}\nreturn format { line { 'call', 'node{node:int} took {took:int}', function(took)\n"
        "%s\nend }, top = { by = 'node' } }",
        body);
    OK(moonsift_load_rule(sift, "runaway", source));
    OK(moonsift_set(sift, "format", "runaway"));
}

static void runaway_rules_are_named(void **) {
    static const struct {
        const char *body;
        int code;
        const char *part;
    } cases[] = {
        {"while true do end", MOONSIFT_LIMIT, "--rule-time"},
        {"while true do pcall(function() while true do end end) end", MOONSIFT_LIMIT, "--rule-time"},
        {"local _ <close> = setmetatable({}, { __close = function() while true do end end }) while true do "
         "end",
         MOONSIFT_LIMIT, "--rule-time"},
        {"local function f() return f() end f()", MOONSIFT_LIMIT, "--rule-time"},
        {"local function f() return 1 + f() end f()", MOONSIFT_LIMIT, "--rule-memory"},
        {"local function f() return (('a'):gsub('.', f)) end f()", MOONSIFT_RULE, "stack overflow"},
        {"while true do held[#held + 1] = ('x'):rep(1e5) .. #held end", MOONSIFT_LIMIT, "--rule-memory"},
        {"while true do pcall(string.rep, 'x', 1e9) end", MOONSIFT_LIMIT, "--rule-memory"},
        {"regex([[^(a+)+$]]):match(('a'):rep(60) .. 'b')", MOONSIFT_LIMIT, "regex"},
    };
    for (size_t mode = 0; mode < 2; mode++) {
        moonsift *sift = open_with_calls(MODES[mode]);
        OK(moonsift_set(sift, "rule-memory", "4M"));
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            load_action(sift, cases[i].body);
            OK(moonsift_set(sift, "rule-time", strcmp(cases[i].part, "--rule-time") ? "60" : "0.1"));
            assert_code(sift, run_text(sift, NULL, "node1 took 2\n"), cases[i].code, cases[i].part);
            assert_said(sift, "runaway.lua");
            assert_said(sift, "pushed.log:1");
            assert_usable(sift);
        }
        moonsift_close(sift);
    }
}

static void limits_hold_while_a_rule_loads(void **) {
    moonsift *sift = open_with_calls(0);
    OK(moonsift_set(sift, "rule-time", "0.1"));
    assert_code(sift, moonsift_load_rule(sift, "slow", "while true do end"), MOONSIFT_LIMIT, "slow.lua:1");
    assert_code(sift, moonsift_eval(sift, "while true do end", NULL), MOONSIFT_LIMIT, "over 0.1 s");
    assert_code(sift, moonsift_eval(sift, "('x'):rep(1e9)", NULL), MOONSIFT_LIMIT, "eval");
    assert_usable(sift);
    moonsift_close(sift);
}

static void tables_keep_to_their_memory(void **) {
    moonsift *sift = open_with_calls(0);
    char *text = make_log(MANY_LINES);
    OK(moonsift_set(sift, "memory", "2M"));
    OK(moonsift_set(sift, "by", "took"));
    assert_code(sift, run_text(sift, NULL, text), MOONSIFT_LIMIT, "--memory");
    OK(moonsift_set(sift, "by", NULL));
    assert_usable(sift);
    free(text);
    moonsift_close(sift);
}

static void a_round_that_fails_between_calls_is_reported(void **) {
    moonsift *sift = open_with_calls(0);
    char *text = make_log(MANY_LINES), *more = make_log(MANY_LINES / 4);
    load_action(sift, "assert(took < 390000, 'too late')");
    OK(moonsift_begin(sift, NULL, "pushed.log"));
    OK(moonsift_push(sift, text, strlen(text)));
    OK(moonsift_push(sift, more, strlen(more))); /* completes the round that has the mistake in it */
    OK(moonsift_eval(sift, "1", NULL));
    assert_code(sift, moonsift_end(sift), MOONSIFT_RULE, "too late");
    assert_usable(sift);
    free(text);
    free(more);
    moonsift_close(sift);
}

static void a_failure_reaches_a_host_that_keeps_pushing(void **) {
    moonsift *sift = open_with_calls(0);
    char *text = make_log(MANY_LINES);
    load_action(sift, "assert(took < 300000, 'too late')");
    OK(moonsift_set(sift, "threads", "2"));
    OK(moonsift_begin(sift, NULL, "pushed.log"));
    int code = moonsift_push(sift, text, strlen(text));
    assert_code(sift, code ? code : moonsift_push(sift, text, strlen(text)), MOONSIFT_RULE, "too late");
    assert_usable(sift);
    free(text);
    moonsift_close(sift);
}

static int pause_briefly(void *, moonsift_call *, size_t, const moonsift_value *) {
    return usleep(1000);
}

static void the_time_limit_is_for_one_call(void **) {
    char *text = make_log(1200);
    moonsift *sift = open_with_calls(0);
    OK(moonsift_define(sift, "pause", pause_briefly, NULL));
    load_action(sift, "host_functions.pause()");
    OK(moonsift_set(sift, "rule-time", "1"));
    OK(run_text(sift, NULL, text));
    assert_int_equal(fact(sift, "_records").integer, 1200);
    moonsift_close(sift);
    free(text);
}

static moonsift *_Atomic signalled;
static atomic_bool looping;

static int announce(void *, moonsift_call *, size_t, const moonsift_value *) {
    looping = true;
    return 0;
}

static void interrupt_signalled(int) {
    moonsift_interrupt(signalled);
}

static void *interrupt_when_looping(void *by_signal) {
    while (!looping)
        usleep(1000);
    if (by_signal)
        raise(SIGUSR1);
    else
        moonsift_interrupt(signalled);
    return NULL;
}

static void interrupts_end_a_run(void **) {
    char path[32];
    write_log(path, MANY_LINES);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = interrupt_signalled}, NULL);
    for (size_t way = 0; way < 4; way++) {
        moonsift *sift = open_with_calls(MODES[way % 2]);
        signalled = sift;
        pthread_t thread;
        OK(moonsift_define(sift, "announce", announce, NULL));
        load_action(sift, "while took > 100000 do host_functions.announce() end");
        OK(moonsift_add_input(sift, path));
        looping = false;
        pthread_create(&thread, NULL, interrupt_when_looping, way / 2 ? sift : NULL);
        assert_code(sift, moonsift_run(sift, NULL), MOONSIFT_INTERRUPTED, "interrupted");
        pthread_join(thread, NULL);
        moonsift_interrupt(sift);
        assert_usable(sift);
        moonsift_close(sift);
    }
}

typedef struct {
    pthread_t thread;
    moonsift *sift;
    const char *path, *text;
    int code;
} Neighbour;

static void *run_neighbour(void *argument) {
    Neighbour *neighbour = argument;
    moonsift_close(moonsift_open(0));
    moonsift_add_input(neighbour->sift, neighbour->path);
    neighbour->code = neighbour->text ? run_text(neighbour->sift, NULL, neighbour->text)
                                      : moonsift_run(neighbour->sift, NULL);
    return NULL;
}

static void instances_share_nothing(void **) {
    char path[32], where[32], *text = make_log(MANY_LINES);
    Neighbour neighbours[4];
    write_log(path, MANY_LINES);
    for (int i = 0; i < 4; i++) {
        moonsift *sift = open_with_calls(MODES[i / 3]);
        snprintf(where, sizeof where, "node == %d", i);
        OK(moonsift_set(sift, "where", where));
        OK(moonsift_set(sift, "zone", i % 2 ? "+01:00" : "UTC"));
        neighbours[i] = (Neighbour){.sift = sift, .path = path, .text = i % 2 ? text : NULL};
        pthread_create(&neighbours[i].thread, NULL, run_neighbour, &neighbours[i]);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(neighbours[i].thread, NULL);
        moonsift *sift = neighbours[i].sift;
        OK(neighbours[i].code);
        assert_int_equal(cell(sift, NULL, 0, "node").integer, i);
        assert_int_equal(cell(sift, NULL, 0, "count").integer, (1 + i % 2) * MANY_LINES / NODES);
        moonsift_close(sift);
    }
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(runaway_rules_are_named),
                                       cmocka_unit_test(a_round_that_fails_between_calls_is_reported),
                                       cmocka_unit_test(a_failure_reaches_a_host_that_keeps_pushing),
                                       cmocka_unit_test(limits_hold_while_a_rule_loads),
                                       cmocka_unit_test(tables_keep_to_their_memory),
                                       cmocka_unit_test(the_time_limit_is_for_one_call),
                                       cmocka_unit_test(interrupts_end_a_run),
                                       cmocka_unit_test(instances_share_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
