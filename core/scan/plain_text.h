/* What text gains on its way through a web page, mail or a terminal: no-break spaces and colour codes. */
#ifndef MOONSIFT_PLAIN_TEXT_H
#define MOONSIFT_PLAIN_TEXT_H

#include <stddef.h>

bool may_be_made_plain(const char *text, size_t length);
/* Counts the newlines, and on the way finds out the same. */
size_t survey_text(const char *text, size_t length, bool *may_change, bool wide);

/* Makes each no-break space a space and drops each colour code. Returns the new length. */
size_t shorten_to_plain(char *text, size_t length);

/* The same for whole lines, which are padded. NULs in front keep each as long as it was. */
void make_text_plain(char *text, const char *end, bool wide);

#endif
