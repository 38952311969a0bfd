/* Distinct counts: exact on small groups, then within 2%, and the same in any order of merging. */
#ifndef MOONSIFT_DISTINCT_H
#define MOONSIFT_DISTINCT_H

#include "value/buffer.h"

enum { DISTINCT_EXACT_LIMIT = 4096 };

/* NULL is an empty one. `bytes` and failure work as in quantiles.h. */
typedef struct Distinct Distinct;

/* The value is not null. 2 and 2.0 are one value; the text "2" is another. */
bool distinct_add(Distinct **summary, const Value *value, size_t *bytes);
bool distinct_merge(Distinct **into, const Distinct *from, size_t *bytes);
void distinct_free(Distinct *summary);

int64_t distinct_count(const Distinct *summary, bool *estimated);

void distinct_save(const Distinct *summary, Buffer *out);
/* Merges a saved summary in. Damaged bytes set in->failed. */
bool distinct_load(Distinct **into, ByteReader *in, size_t *bytes);

#endif
