#include "scan/json.h"

#include "scan_support.h"

/* Each # becomes some scalar. */
static const char *const SHAPES[] = {
    "{\"a\":#,\"b\":{\"c\":#,\"d\":[#,#]},\"e\":#}",
    " { \"a key that is longer than any one bone can hold\" : # , \"a\" : # , \"\\u0065\" : [ ] } ",
    "{\"a\":#,\"a\":#,\"b.c\":#}",
    "{\"b\":{\"c\":#},\"b\":{\"d\":[#]}}",
    "[#,{},#]",
    "#",
};

static Note fill(const char *shape, size_t choice) {
    static const char *const scalars[][5] = {{"0", "-12.5", "1e400", "true", "null"},
                                             {"\"\"", "\"x\"", "\"\\n\\\"\"", "\"é\"", "\"\\\\\""}};
    Note text = {};
    for (; *shape; shape++) {
        if (*shape != '#')
            note(&text, "%c", *shape);
        else if (choice & 1 && !random_below(4))
            note(&text, "\"%*s\"", (int)random_below(150), "");
        else
            note(&text, "%s", PICK(scalars[choice & 1]));
        choice >>= *shape == '#';
    }
    if (!random_below(5))
        text.text[random_below(text.length)] = PICK("\"\\{}[],:0-.e \t\x1f\x80");
    return text;
}

/* Returns how many fitted. As the engine does, it gives the others to `split`, which is when that learns. */
static int check_batch(Splitter *splitter, Splitter *plain, const char *shape, size_t choice) {
    static Note texts[SPLIT_BATCH];
    Value padded_texts[SPLIT_BATCH], rows[SPLIT_BATCH * 8];
    for (size_t i = 0; i < SPLIT_BATCH; i++) {
        texts[i] = fill(shape, choice);
        padded_texts[i] = value_text(padded(texts[i].text), strlen(texts[i].text));
    }
    uint32_t fitted = splitter->split_many(splitter, padded_texts, SPLIT_BATCH, rows);
    for (size_t i = 0; i < SPLIT_BATCH; i++) {
        Note got = fitted >> i & 1 ? (Note){} : outcome(splitter, texts[i].text, false);
        for (size_t field = 0; fitted >> i & 1 && field < splitter->count; field++)
            note_value(&got, &rows[i * splitter->count + field]);
        Note expected = outcome(plain, texts[i].text, false);
        assert_string_equal(got.text, expected.text);
        free((char *)padded_texts[i].text);
    }
    return __builtin_popcount(fitted);
}

static void what_fits_a_skeleton_is_what_the_grammar_reads(void **) {
    const char *paths[] = {"a", "a", "b.c", "b.d.2", "e", "3", "b.d.1"};
    int fitted = 0;
    for (int round = 0; round < 300; round++) {
        size_t count = 1 + random_below(COUNT(paths)), choice = random_below(32);
        Splitter *splitter = json_splitter(paths, count, false, round % 2 && vector_available());
        Splitter *plain = json_splitter(paths, count, false, false);
        const char *shape = PICK(SHAPES);
        for (int batch = 0; batch < 6; batch++)
            fitted += check_batch(splitter, plain, batch < 5 ? shape : PICK(SHAPES), choice);
        splitter->destroy(splitter);
        plain->destroy(plain);
    }
    assert_true(fitted > 300 * SPLIT_BATCH);
}

static void a_new_shape_is_learnt(void **) {
    const char *paths[] = {"a"};
    Splitter *splitter = json_splitter(paths, 1, false, false),
             *plain = json_splitter(paths, 1, false, false);
    for (size_t shape = 0; shape < 2; shape++) {
        int fitted = 0;
        for (int batch = 0; batch < 200; batch++)
            fitted += check_batch(splitter, plain, SHAPES[shape], 0);
        assert_true(fitted > 50 * SPLIT_BATCH);
    }
    splitter->destroy(splitter);
    plain->destroy(plain);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(what_fits_a_skeleton_is_what_the_grammar_reads),
                                       cmocka_unit_test(a_new_shape_is_learnt)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
