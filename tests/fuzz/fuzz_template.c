/* Each line but the last is a step: a byte for its kind and type, then its literal. The last is the text. */
#include "fuzz.h"
#include "scan/template.h"

enum { MOST_STEPS = 6 };

static void read_step(TemplateStep *step, char *line, size_t length) {
    uint8_t code = (uint8_t)line[0];
    *step = (TemplateStep){.kind = (StepKind)((code & 7) > STEP_END ? STEP_UNTIL : code & 7),
                           .type.kind = (TypeKind)(code >> 3 & 7)};
    for (int byte = 0; byte < 256; byte++)
        step->members[byte] = code & 64 ? byte != ' ' : is_digit((char)byte) || (code & 128 && byte == 0xe9);
    size_t kept = 0;
    for (size_t i = 1; i < length; i++)
        if (line[i] && !(is_blank(line[i]) && kept && line[kept - 1] == ' '))
            line[kept++] = (char)(is_blank(line[i]) ? ' ' : line[i]);
    step->literal = value_text(line, step->kind == STEP_END ? 0 : kept);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    TemplateStep steps[MOST_STEPS];
    char *copy = padded(data, size, 0), *at = copy, *end = copy + size, *newline;
    size_t count = 0;
    for (; count < MOST_STEPS && (newline = memchr(at, '\n', (size_t)(end - at))) && newline > at;
         at = newline + 1)
        read_step(&steps[count++], at, (size_t)(newline - at));
    if (count)
        compare_splitters(template_splitter(steps, count, vector_available()),
                          template_splitter(steps, count, false), (const uint8_t *)at, (size_t)(end - at),
                          (char)data[size - 1]);
    free(copy);
    return 0;
}
