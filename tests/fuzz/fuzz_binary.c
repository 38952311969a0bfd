/* Binary layouts, spools and the byte cursor, through the formats that use them. */
#include "whole_run.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const reports[] = {NULL, "profile", "messages", "intervals"};
    size_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += data[i];
    run_on(data, size, reports[sum % 4]);
    return 0;
}
