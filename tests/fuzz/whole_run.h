/* Whole runs on the fuzzer's bytes. Any input may be refused, but none may make a shipped rule or the core
 * fail. */
#ifndef MOONSIFT_FUZZ_WHOLE_RUN_H
#define MOONSIFT_FUZZ_WHOLE_RUN_H

#include "fuzz.h"
#include "moonsift.h"

#include <stdio.h>

static inline moonsift *shared_instance(void) {
    static moonsift *sift;
    if (!sift) {
        sift = moonsift_open(MOONSIFT_NO_THREADS | MOONSIFT_NO_SITE_RULES);
        require(moonsift_set(sift, "rule-time", "5") == MOONSIFT_OK);
    }
    return sift;
}

static inline int discard(void *, const char *, size_t) {
    return 0;
}

static inline int checked(moonsift *sift, int code) {
    if (code == MOONSIFT_RULE || code >= MOONSIFT_OUTPUT) {
        fprintf(stderr, "%s\n", moonsift_error(sift));
        abort();
    }
    return code;
}

static inline void render_report(moonsift *sift, int code, size_t choice) {
    static const char *const outputs[] = {"text", "json", "html", "csv", "markdown", "prometheus", "text"};
    if (checked(sift, code) <= MOONSIFT_INCOMPLETE)
        checked(sift, moonsift_render(sift, outputs[choice % 7], discard, NULL));
}

static inline void run_on(const uint8_t *data, size_t size, const char *report) {
    moonsift *sift = shared_instance();
    if (!checked(sift, moonsift_begin(sift, report, "input")) &&
        !checked(sift, moonsift_push(sift, data, size)))
        render_report(sift, moonsift_end(sift), size);
}

#endif
