/* Most lines of a JSON log differ from the one before only in their scalars. A skeleton is all the rest of a
 * valid text, and says which fields get each scalar. A text that fits it is valid, with no need for the
 * grammar or for looking up keys. */
#ifndef MOONSIFT_JSON_SKELETON_H
#define MOONSIFT_JSON_SKELETON_H

#include "scan/fields.h"
#include "scan/vector.h"

enum { MOST_BONES = 96 };

typedef enum { THEN_NOTHING, THEN_STRING, THEN_BARE } Joint;

/* Some text that stays the same, and what follows it. The text takes in a string's opening quote. */
typedef struct {
    char text[VECTOR_SIZE];
    uint32_t length;
    Joint joint;
    const FieldList *fields;
} Bone;

/* All zeros is one that has not been asked to fit anything, and so does not learn. */
typedef struct {
    Bone bones[MOST_BONES];
    size_t count;
    const char *copied_to; /* while it is being learnt */
    bool spoilt;           /* by something in the text that a skeleton cannot stand for */
    bool wants_lesson;
    int credit; /* it is tried while this is above 0, and learnt anew once this is far below */
} Skeleton;

/* A lesson: begin, add each value of a text as it ends, and end. */
void skeleton_begin(Skeleton *skeleton, const char *text);
void skeleton_add(Skeleton *skeleton, const char *start, const char *end, const FieldList *fields);
void skeleton_end(Skeleton *skeleton, const char *end, bool valid);

/* As a splitter's split_many, with rows of `width` fields. A text that does not fit may still be valid. */
uint32_t skeleton_fit(Skeleton *skeleton, const Value *texts, size_t count, Value *rows, size_t width,
                      bool wide);

#endif
