/* The reader of delimited columns. */
#ifndef MOONSIFT_DELIMITED_H
#define MOONSIFT_DELIMITED_H

#include "scan/splitter.h"

enum { SEPARATOR_SIZE = 16 };

typedef struct {
    char separator[SEPARATOR_SIZE]; /* one byte or several, with a terminator */
    char quote;                     /* RFC 4180's, special only at the start of a field; 0 for none */
    bool escapes;                   /* \t \n \r and \\ are escapes */
    size_t least, most;             /* a row with fewer or more columns does not match */
} DelimitedStyle;

/* Field i is the text of column columns[i], counted from 0, or null in a short row. A row with an unclosed
 * quote does not match. `entries` visits every column, with integer keys from 1. NULL without memory. */
Splitter *delimited_splitter(const DelimitedStyle *style, const size_t *columns, size_t count, bool wide);

/* The newline that ends the row starting at `row`, passing over those inside quotes; `end` if there is none.
 */
const char *delimited_row_end(const DelimitedStyle *style, const char *row, const char *end, bool wide);

/* The start of the last row that has no ending newline, or `end`. A row starts at `text`.
 * Costs one quick pass where there are few quotes. */
const char *delimited_last_row(const DelimitedStyle *style, const char *text, const char *end, bool wide);

#endif
