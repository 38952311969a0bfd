/* Values as text for machines and terminals. Each function appends to a buffer. */
#ifndef MOONSIFT_ENCODE_H
#define MOONSIFT_ENCODE_H

#include "value/buffer.h"

/* Null is nothing; text and JSON are their bytes. */
void encode_plain(Buffer *out, const Value *value);

/* Valid JSON on one line, in valid UTF-8: each bad sequence becomes U+FFFD, inside a VALUE_JSON too. */
void encode_json(Buffer *out, const Value *value);

/* JSON that keeps bytes which are not UTF-8, for values that stay inside the library. */
void encode_json_bytes(Buffer *out, const Value *value);

/* One cell of RFC 4180. Null is nothing and empty text is "". Text that a spreadsheet would take for a
 * formula gets a leading apostrophe; text that is a decimal number does not. */
void encode_cell(Buffer *out, const Value *value, char separator);

/* Valid UTF-8 that cannot steer a terminal: control characters, bidirectional overrides and bad bytes are
 * spelt out (\n, \t, \x1b, \u202e). */
void encode_printable(Buffer *out, const char *text, size_t length);

/* Each bad sequence becomes U+FFFD. */
void encode_utf8(Buffer *out, const char *text, size_t length);

#endif
