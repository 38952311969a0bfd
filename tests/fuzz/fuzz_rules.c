/* Detection, every shipped format, and the reports on them. */
#include "whole_run.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const reports[] = {NULL,       "records", NULL,         "notable",
                                          "timeline", NULL,      "efficiency", "patterns"};
    run_on(data, size, reports[size / 7 % 8]);
    return 0;
}
