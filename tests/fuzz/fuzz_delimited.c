#include "fuzz.h"
#include "scan/delimited.h"

/* Cutting a chunk must find the boundary that reading row by row does. */
static void compare_row_ends(const DelimitedStyle *style, const uint8_t *data, size_t size) {
    char *text = padded(data, size, '"');
    const char *end = text + size, *row = text;
    for (const char *stop; (stop = delimited_row_end(style, row, end, false)) < end;)
        row = stop + 1;
    require(row == delimited_last_row(style, text, end, vector_available()));
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const size_t columns[] = {2, 0, 7, 70};
    static const char *const separators[] = {",", "\t", "^|^", "::"};
    if (size < 1)
        return 0;
    DelimitedStyle style = {.quote = data[0] & 4 ? '"' : '\0',
                            .escapes = data[0] & 8,
                            .least = data[0] >> 4 & 3,
                            .most = data[0] & 64 ? 8 : SIZE_MAX};
    const char *separator = separators[data[0] & 3];
    memcpy(style.separator, separator, strlen(separator) + 1);
    compare_splitters(delimited_splitter(&style, columns, 4, vector_available()),
                      delimited_splitter(&style, columns, 4, false), data + 1, size - 1,
                      data[0] & 128 ? '"' : separator[0]);
    compare_row_ends(&style, data + 1, size - 1);
    return 0;
}
