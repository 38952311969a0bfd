/* A line's shape: its words and punctuation, with a star for whatever is likely to differ in the next line.
 */
#ifndef MOONSIFT_SHAPE_H
#define MOONSIFT_SHAPE_H

#include <stddef.h>

enum { SHAPE_SIZE = 256 };

/* Writes the shape and returns its length. A shape that would not fit is cut after a word, and ends in "...".
 */
size_t shape_of(const char *text, size_t length, char shape[SHAPE_SIZE]);

#endif
