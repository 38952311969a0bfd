/* Exact decimal amounts, so that scaling by a unit rounds once, at the end. */
#ifndef MOONSIFT_DECIMAL_H
#define MOONSIFT_DECIMAL_H

#include "value/value.h"

typedef __uint128_t Wide;

/* digits * 10^exponent */
typedef struct {
    Wide digits;
    int exponent;
    bool negative;
    bool is_cut; /* the text had more than the 19 significant digits that are kept */
} Decimal;

/* Reads what number_read reads. */
size_t decimal_read(const char *text, size_t length, char point, Decimal *decimal);

/* An integer in full, or the fewest digits that read back as the same float. */
Decimal decimal_from_number(const Value *number);

/* The nearest double, which may be infinite. */
double decimal_real(const Decimal *decimal);

/* An integer if the amount is whole and 64 bits hold it, or else the nearest float. */
Value decimal_value(Decimal decimal);

/* The whole part of the magnitude times 10^places. It saturates above 10^37. */
Wide decimal_truncate(const Decimal *decimal, int places);

/* Adds the magnitudes, to 36 digits. */
void decimal_add(Decimal *sum, Decimal term);

#endif
