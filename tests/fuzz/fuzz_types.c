/* Times, sizes, durations and numbers. The first line is a time's layout. */
#include "fuzz.h"
#include "value/digits.h"
#include "value/number.h"
#include "value/type.h"

static void convert(const FieldType *type, const Clock *clock, const Value *input) {
    Arena scratch = {};
    Value output, again;
    size_t spelling = type_spelling(type, input->text, input->length);
    require(spelling <= input->length);
    for (size_t i = 0; i < spelling; i++)
        require(type_may_hold(type, input->text[i]));
    type_convert(type, clock, input, &scratch, &output);
    if (type_reads_digits(type) && digits_read(input, &again))
        require(value_compare(&output, &again) == 0);
    if (value_is_number(&output)) {
        char text[NUMBER_TEXT_SIZE];
        size_t length = number_write(&output, text);
        require(number_read(text, length, '.', &again) == length &&
                value_real(&again) == value_real(&output));
        type_convert(type, clock, &output, &scratch, &again);
    }
    arena_free(&scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Zone *zone;
    const uint8_t *newline = size > 1 ? memchr(data + 1, '\n', size - 1) : NULL;
    if (!newline || newline - data > LAYOUT_SIZE)
        return 0;
    zone = zone ? zone : zone_open("Europe/Paris");
    FieldType type = {.prefix = (SizePrefix)(data[0] % 3),
                      .decimal_comma = data[0] & 4,
                      .bare_unit = data[0] & 8 ? 1024 : 0};
    memcpy(type.layout, data + 1, (size_t)(newline - data - 1));
    if (stamp_layout_problem(type.layout))
        return 0;
    Clock clock = {data[0] & 16 ? zone : NULL, data[0] & 32 ? YEAR_NEAREST : YEAR_LATEST, 1798872035, NULL};
    size_t length = (size_t)(data + size - newline - 1);
    char *text = padded(newline + 1, length, '7');
    Value input = value_text(text, length);
    for (int kind = TYPE_TEXT; kind <= TYPE_BOOL; kind++) {
        type.kind = (TypeKind)kind;
        convert(&type, &clock, &input);
    }
    free(text);
    return 0;
}
