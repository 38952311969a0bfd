/* The encodings that an output may choose for its cells. */
#ifndef MOONSIFT_CELL_H
#define MOONSIFT_CELL_H

#include "value/encode.h"

typedef enum { CELL_JSON, CELL_CSV, CELL_PLAIN, CELL_EXACT } CellStyle;

static const char *const CELL_STYLES[] = {"json", "csv", "plain", "exact", NULL};

static inline void encode_styled(Buffer *out, const Value *value, CellStyle style) {
    if (style == CELL_JSON)
        encode_json(out, value);
    else if (style == CELL_CSV)
        encode_cell(out, value, ',');
    else if (style == CELL_PLAIN)
        encode_plain(out, value);
    else
        encode_json_bytes(out, value);
}

#endif
