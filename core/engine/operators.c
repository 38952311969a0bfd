/* The operators and functions of expressions. Null is unknown, so most give null when an input is. */
#include "engine/program.h"
#include "value/digits.h"

#include "scan/shape.h"
#include "store/ranges.h"

#include <math.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static const Value NOTHING = {.type = VALUE_NULL};

static const Value *number(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    if (value_is_number(input))
        return input;
    if (!(input->type == VALUE_TEXT && digits_read(input, &node->own)) && !value_to_number(input, &node->own))
        reading_note(program->reading, NOTE_WARNING, node->label, 1, input);
    return &node->own;
}

/* Notes its first number and its first text. `number` has a bit for each kind of note so far. */
static const Value *number_if_any(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    const Value *value = value_has_text(input) && value_to_number(input, &node->own) ? &node->own : input;
    NoteKind kind = value_is_number(value) ? NOTE_NUMBER : NOTE_TEXT;
    if (value->type != VALUE_NULL && !(node->number & 1 << kind)) {
        node->number |= 1 << kind;
        reading_note(program->reading, kind, node->label, 1, input);
    }
    return value;
}

/* `number` is the operator's character. */
static const Value *arithmetic(Program *program, Node *node) {
    const Value *a = node_input(program, node, 0), *b = node_input(program, node, 1);
    if (!value_is_number(a) || !value_is_number(b))
        return &NOTHING;
    return node_gives(node, value_arithmetic((char)node->number, a, b));
}

enum { WHEN_LESS = 1, WHEN_EQUAL = 2, WHEN_GREATER = 4 };

/* `number` has the outcomes that make it true. Text is equal to text only byte for byte, but is a number
 * wherever that gives a meaning: against a number, and in an ordering against another such text. */
static const Value *compare(Program *program, Node *node) {
    Value a = *node_input(program, node, 0), b = *node_input(program, node, 1), number_a, number_b;
    if (a.type == VALUE_NULL || b.type == VALUE_NULL)
        return &NOTHING;
    bool ordering = node->number != WHEN_EQUAL && node->number != (WHEN_LESS | WHEN_GREATER);
    bool mixed = value_is_number(&a) != value_is_number(&b);
    if (mixed || (ordering && value_has_text(&a))) {
        bool numeric = value_to_number(&a, &number_a) && value_to_number(&b, &number_b) &&
                       value_is_number(&number_a) && value_is_number(&number_b);
        if (!numeric && mixed && ordering)
            return &NOTHING;
        a = numeric ? number_a : a;
        b = numeric ? number_b : b;
    }
    int order = value_compare(&a, &b);
    return node_gives(node, value_bool(node->number & (order < 0 ? WHEN_LESS
                                                       : order   ? WHEN_GREATER
                                                                 : WHEN_EQUAL)));
}

static bool is_false(const Value *value) {
    return value->type == VALUE_BOOL && !value->integer;
}

static const Value *both(Program *program, Node *node) {
    const Value *a = node_input(program, node, 0);
    if (is_false(a))
        return a;
    const Value *b = node_input(program, node, 1);
    return a->type == VALUE_NULL && !is_false(b) ? a : b;
}

static const Value *either(Program *program, Node *node) {
    const Value *a = node_input(program, node, 0);
    if (value_is_true(a))
        return a;
    const Value *b = node_input(program, node, 1);
    return a->type == VALUE_NULL && is_false(b) ? a : b;
}

static const Value *negation(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    return input->type == VALUE_NULL ? input : node_gives(node, value_bool(is_false(input)));
}

static const Value *is_null(Program *program, Node *node) {
    return node_gives(node, value_bool(node_input(program, node, 0)->type == VALUE_NULL));
}

/* Inputs are conditions and their results in turn, and perhaps a last result for when none holds. */
static const Value *choose(Program *program, Node *node) {
    int i = 0;
    for (; i + 1 < node->input_count; i += 2)
        if (value_is_true(node_input(program, node, i)))
            return node_input(program, node, i + 1);
    return i < node->input_count ? node_input(program, node, i) : &NOTHING;
}

static const Value *coalesce(Program *program, Node *node) {
    const Value *value = &NOTHING;
    for (int i = 0; i < node->input_count && value->type == VALUE_NULL; i++)
        value = node_input(program, node, i);
    return value;
}

/* The least (`number` is -1) or greatest (1) of the inputs that are not null. */
static const Value *extreme(Program *program, Node *node) {
    const Value *best = &NOTHING;
    for (int i = 0; i < node->input_count; i++) {
        const Value *value = node_input(program, node, i);
        if (value->type != VALUE_NULL &&
            (best->type == VALUE_NULL || value_compare(value, best) * node->number > 0))
            best = value;
    }
    return best;
}

static const Value *whole(Program *program, Node *node, double (*rounding)(double)) {
    const Value *input = node_input(program, node, 0);
    if (input->type != VALUE_FLOAT)
        return input;
    double real = rounding(input->real);
    return node_gives(node, fabs(real) < 0x1p63 ? value_int((int64_t)real) : value_float(real));
}

static const Value *round_down(Program *program, Node *node) {
    return whole(program, node, floor);
}

static const Value *round_up(Program *program, Node *node) {
    return whole(program, node, ceil);
}

static const Value *round_nearest(Program *program, Node *node) {
    return whole(program, node, round);
}

static char *new_text(Program *program, Node *node, size_t length) {
    if (length > UINT32_MAX)
        script_raise(program->lua, MOONSIFT_LIMIT, "a value is longer than 4 GiB");
    char *text = script_need(program->lua, arena_take(&program->reading->script->scratch, length));
    node->own = value_text(text, length);
    return text;
}

/* From here on, the compiler has made each input that should be text either text or null. */
static const Value *concatenate(Program *program, Node *node) {
    const Value *a = node_input(program, node, 0), *b = node_input(program, node, 1);
    if (!value_has_text(a) || !value_has_text(b))
        return &NOTHING;
    char *text = new_text(program, node, (size_t)a->length + b->length);
    memcpy(mempcpy(text, a->text, a->length), b->text, b->length);
    return &node->own;
}

static const Value *length(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    return value_has_text(input) ? node_gives(node, value_int(input->length)) : &NOTHING;
}

/* `number` is the first of the ASCII letters that change. */
static const Value *change_case(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    if (!value_has_text(input))
        return &NOTHING;
    char *text = new_text(program, node, input->length);
    for (size_t i = 0; i < input->length; i++)
        text[i] = (char)(input->text[i] ^ ((unsigned)(input->text[i] - node->number) < 26 ? 0x20 : 0));
    return &node->own;
}

/* As string.sub. */
static const Value *substring(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    const Value *from = node_input(program, node, 1), *to = node_input(program, node, 2);
    if (!value_has_text(input) || from->type != VALUE_INT || to->type != VALUE_INT)
        return &NOTHING;
    int64_t size = input->length;
    int64_t first = from->integer < 0 ? size + from->integer + 1 : from->integer;
    int64_t last = to->integer < 0 ? size + to->integer + 1 : to->integer;
    first = first < 1 ? 1 : first;
    last = last > size ? size : last;
    return node_gives(node, first > last ? value_text(input->text, 0)
                                         : value_text(input->text + first - 1, (size_t)(last - first + 1)));
}

enum { ANYWHERE, AT_START, AT_END };

static const Value *contains(Program *program, Node *node) {
    const Value *text = node_input(program, node, 0), *part = node_input(program, node, 1);
    if (!value_has_text(text) || !value_has_text(part))
        return &NOTHING;
    if (part->length > text->length)
        return node_gives(node, value_bool(false));
    if (node->number == ANYWHERE)
        return node_gives(node,
                          value_bool(memmem(text->text, text->length, part->text, part->length) != NULL));
    const char *at = node->number == AT_START ? text->text : text->text + text->length - part->length;
    return node_gives(node, value_bool(memcmp(at, part->text, part->length) == 0));
}

static const Value *shape(Program *program, Node *node) {
    const Value *input = node_input(program, node, 0);
    if (!value_has_text(input))
        return &NOTHING;
    char *text = new_text(program, node, SHAPE_SIZE);
    return node_gives(node, value_text(text, shape_of(input->text, input->length, text)));
}

/* The same in every run, and small enough for any reader of JSON to hold exactly. */
static const Value *hash(Program *program, Node *node) {
    uint64_t sum = 0;
    for (int i = 0; i < node->input_count; i++) {
        const Value *input = node_input(program, node, i);
        if (input->type == VALUE_NULL)
            return &NOTHING;
        sum = value_has_text(input) ? XXH3_64bits_withSeed(input->text, input->length, sum)
                                    : XXH3_64bits_withSeed(&input->integer, sizeof input->integer, sum);
    }
    return node_gives(node, value_int((int64_t)(sum >> 11)));
}

/* What the aggregate `ranges` takes, from two ends in either order. One that is null stands at the other. */
static const Value *range(Program *program, Node *node) {
    const Value *a = node_input(program, node, 0), *b = node_input(program, node, 1);
    a = a->type == VALUE_INT ? a : b;
    b = b->type == VALUE_INT ? b : a;
    if (a->type != VALUE_INT)
        return &NOTHING;
    *(Range *)new_text(program, node, sizeof(Range)) =
        a->integer < b->integer ? (Range){a->integer, b->integer} : (Range){b->integer, a->integer};
    return &node->own;
}

/* Seconds east of UTC in the run's zone at an instant. */
static const Value *utc_offset(Program *program, Node *node) {
    const Value *instant = node_input(program, node, 0);
    if (!value_is_number(instant) || fabs(value_real(instant)) > 1e15)
        return &NOTHING;
    return node_gives(node,
                      value_int(zone_offset(program->reading->script->zone, (int64_t)value_real(instant))));
}

/* Holds the piece of text that a fold is at. */
static const Value *part(Program *, Node *node) {
    return &node->own;
}

enum { FOLD_TEXT, FOLD_SEPARATOR, FOLD_BODY, FOLD_PART };

/* The part is followed, among a fold's inputs, by all that is worked out from it. */
static void set_part(Node *node, Value piece) {
    node->inputs[FOLD_PART]->own = piece;
    for (int i = FOLD_PART; i < node->input_count; i++)
        node->inputs[i]->round = 0;
}

/* The sum (`number` is 0) or the greatest of what the body gives for each piece of a text. */
static const Value *fold(Program *program, Node *node) {
    const Value *text = node_input(program, node, FOLD_TEXT);
    if (!value_has_text(text))
        return &NOTHING;
    char separator = node_input(program, node, FOLD_SEPARATOR)->text[0];
    Value total = NOTHING;
    for (const char *at = text->text, *end = at + text->length, *stop = NULL; stop != end; at = stop + 1) {
        stop = memchr(at, separator, (size_t)(end - at));
        stop = stop ? stop : end;
        set_part(node, value_text(at, (size_t)(stop - at)));
        const Value *value = node_input(program, node, FOLD_BODY);
        if (!value_is_number(value))
            continue;
        if (total.type == VALUE_NULL || (node->number && value_compare(value, &total) > 0))
            total = *value;
        else if (!node->number)
            total = value_arithmetic('+', &total, value);
    }
    set_part(node, NOTHING);
    return node_gives(node, total);
}

const NamedOperation EXPRESSION_OPERATIONS[] = {{"number", number},
                                                {"number_if_any", number_if_any},
                                                {"arithmetic", arithmetic},
                                                {"compare", compare},
                                                {"and", both},
                                                {"or", either},
                                                {"not", negation},
                                                {"is_null", is_null},
                                                {"choose", choose},
                                                {"coalesce", coalesce},
                                                {"extreme", extreme},
                                                {"floor", round_down},
                                                {"ceil", round_up},
                                                {"round", round_nearest},
                                                {"concatenate", concatenate},
                                                {"length", length},
                                                {"change_case", change_case},
                                                {"substring", substring},
                                                {"contains", contains},
                                                {"shape", shape},
                                                {"hash", hash},
                                                {"range", range},
                                                {"utc_offset", utc_offset},
                                                {"part", part},
                                                {"fold", fold},
                                                {NULL, NULL}};
