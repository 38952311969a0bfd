/* Decimal numbers to and from text. No function here reads past `length`. */
#ifndef MOONSIFT_NUMBER_H
#define MOONSIFT_NUMBER_H

#include "value/value.h"

/* Reads the longest decimal number at the start of the text and returns its length, or 0 if there is none.
 * `point` is the decimal mark. Digits alone give an integer where 64 bits hold it; the rest gives the nearest
 * float, or null beyond a float's range. `08` is eight; hexadecimal, `inf` and `nan` are not numbers. */
size_t number_read(const char *text, size_t length, char point, Value *number);

enum { NUMBER_TEXT_SIZE = 32 };

/* Writes an integer in full, or the shortest text that reads back as the same float, valid as JSON
 * (a whole float below 2^53 has no point or exponent). Returns the length; writes no terminator. */
size_t number_write(const Value *number, char text[NUMBER_TEXT_SIZE]);

#endif
