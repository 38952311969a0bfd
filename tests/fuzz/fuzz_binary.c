/* Binary layouts, spools and the byte cursor, through the formats that use them. */
#include "whole_run.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const reports[] = {"profile", "messages", "intervals"};
    for (size_t i = 0; i < sizeof reports / sizeof *reports; i++)
        run_on(data, size, reports[i]);
    return 0;
}
