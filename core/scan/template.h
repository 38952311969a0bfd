/* Templates: literal text with fields between, matched left to right with no backtracking. */
#ifndef MOONSIFT_TEMPLATE_H
#define MOONSIFT_TEMPLATE_H

#include "scan/splitter.h"
#include "value/type.h"

typedef enum {
    STEP_NOTHING, /* only the literal */
    STEP_UNTIL,   /* up to the literal; with none, the type's spelling, or the rest if the step is last */
    STEP_RUN,     /* one or more bytes of a class */
    STEP_ANY_RUN, /* zero or more */
    STEP_END,     /* nothing but blanks is left */
} StepKind;

/* A field and the literal after it. In a literal, a space stands for a run of blanks and is never doubled. */
typedef struct {
    StepKind kind;
    FieldType type;
    bool members[256];
    Value literal;
} TemplateStep;

/* Field i is the text that step i took. NULL without memory. */
Splitter *template_splitter(const TemplateStep *steps, size_t count, bool wide);

#endif
