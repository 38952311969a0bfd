#include "fuzz.h"
#include "scan/pairs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const keys[] = {"a", "B", "level", "a b", "a rather long key of many bytes"};
    if (size < 2)
        return 0;
    PairStyle style = {.separator = " \n,;"[data[0] & 3],
                       .assign = "=: ="[data[0] >> 2 & 3],
                       .quotes = (PairQuotes)(data[1] % 3),
                       .fold_case = data[0] & 16,
                       .lone_keys = data[0] & 32};
    compare_splitters(pairs_splitter(&style, keys, 5, vector_available()),
                      pairs_splitter(&style, keys, 5, false), data + 2, size - 2,
                      data[0] & 64 ? '"' : style.assign);
    return 0;
}
