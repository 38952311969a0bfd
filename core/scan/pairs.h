/* The key=value reader. */
#ifndef MOONSIFT_PAIRS_H
#define MOONSIFT_PAIRS_H

#include "scan/splitter.h"

typedef enum {
    QUOTES_NONE,
    QUOTES_JSON,  /* "..." with JSON's escapes; an unknown escape stays as written */
    QUOTES_PLAIN, /* "..." or '...', with no escapes */
} PairQuotes;

typedef struct {
    char separator; /* between pairs; a space stands for any run of blanks, and a newline for LF or CRLF */
    char assign;    /* the first one ends the key; a space stands for any run of blanks */
    PairQuotes quotes;
    bool fold_case; /* wanted keys match in any ASCII letter case */
    bool lone_keys; /* a piece with no `assign` is a key with empty text; otherwise it is passed over */
} PairStyle;

/* Field i is the text of keys[i]; of repeated keys the last wins. Blanks around keys and values are dropped.
 * A text with an unclosed quote, or with no `assign` at all, does not match. NULL without memory. */
Splitter *pairs_splitter(const PairStyle *style, const char *const *keys, size_t count, bool wide);

#endif
