/* Field types: how a field's text becomes a value. */
#ifndef MOONSIFT_TYPE_H
#define MOONSIFT_TYPE_H

#include "value/arena.h"
#include "value/stamp.h"

#include <string.h>

typedef enum {
    TYPE_TEXT,
    TYPE_ESCAPED, /* text with backslash escapes: \" \\ \n \r \t \b \f \v \xHH; others stay as written */
    TYPE_INT,
    TYPE_NUMBER,
    TYPE_SIZE,     /* bytes, rounded to the nearest, halves up */
    TYPE_DURATION, /* seconds */
    TYPE_TIME,     /* Unix seconds */
    TYPE_BOOL,     /* true, yes, on, 1 and their opposites, in any case */
} TypeKind;

typedef enum {
    PREFIX_BINARY,  /* K, KB and KiB are 1024 in any case */
    PREFIX_DECIMAL, /* K and KB are 1000; KiB stays 1024 */
    PREFIX_BY_CASE, /* K is 1024 and k is 1000 */
} SizePrefix;

enum { LAYOUT_SIZE = 64 };

/* All zeros but the kind is the plain type. */
typedef struct {
    TypeKind kind;
    SizePrefix prefix;
    bool decimal_comma;       /* a comma is a decimal mark too */
    double bare_unit;         /* bytes or seconds that a size or duration with no unit counts; 0 means 1 */
    char layout[LAYOUT_SIZE]; /* of a time; empty for the usual spellings */
} FieldType;

/* The length of the type's longest spelling at the start of the text; 0 for none, and for the text types. */
size_t type_spelling(const FieldType *type, const char *text, size_t length);

/* Whether some spelling of the type holds this byte. */
bool type_may_hold(const FieldType *type, char byte);

/* Whether converting this text would give it back unchanged. */
static inline bool type_keeps(const FieldType *type, const Value *text) {
    return type->kind == TYPE_TEXT || (type->kind == TYPE_ESCAPED && !memchr(text->text, '\\', text->length));
}

/* Whether a number converts to itself. */
static inline bool type_keeps_number(const FieldType *type, bool integer) {
    bool whole = type->kind == TYPE_INT || type->kind == TYPE_SIZE;
    return type->kind == TYPE_NUMBER ||
           ((type->kind == TYPE_DURATION || (whole && integer)) && type->bare_unit == 0);
}

/* Whether digits alone convert to the integer that they spell. */
static inline bool type_reads_digits(const FieldType *type) {
    return type->kind >= TYPE_INT && type->kind <= TYPE_DURATION && type->bare_unit == 0;
}

/* Converts a whole value, which may be a number already. Blanks around a spelling do not count; null stays
 * null, and so does blank text in the types that are not text. Returns false, with null, if it will not
 * convert. */
bool type_convert(const FieldType *type, const Clock *clock, const Value *input, Arena *scratch,
                  Value *output);

#endif
