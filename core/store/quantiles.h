/* Nearest-rank percentiles: exact on small groups, then within 1%, and the same in any order of merging. */
#ifndef MOONSIFT_QUANTILES_H
#define MOONSIFT_QUANTILES_H

#include "value/buffer.h"

enum { QUANTILES_EXACT_LIMIT = 2048 };

/* NULL is an empty one. Functions that take `bytes` add to it the memory that they allocate, less what they
 * free. They return false without memory, leaving a summary that can still be freed. */
typedef struct Quantiles Quantiles;

bool quantiles_add(Quantiles **summary, const Value *number, size_t *bytes);
bool quantiles_merge(Quantiles **into, const Quantiles *from, size_t *bytes);
void quantiles_free(Quantiles *summary);

/* The value at rank ceil(n * millionths / 1e6), at least 1; null if empty. May reorder the summary. */
Value quantiles_at(Quantiles *summary, uint32_t millionths, bool *estimated);

void quantiles_save(const Quantiles *summary, Buffer *out);
/* Merges a saved summary in. Damaged bytes set in->failed. */
bool quantiles_load(Quantiles **into, ByteReader *in, size_t *bytes);

#endif
