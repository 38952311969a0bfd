#include "value/units.h"

#include "value/calendar.h"
#include "value/cursor.h"
#include "value/decimal.h"

#include <string.h>

/* factor * 10^exponent seconds. Its words take a plural and any case; its symbol does not. */
typedef struct {
    char symbol[4];
    const char *words[2];
    int factor, exponent;
} TimeUnit;

/* From the smallest. Micro has three symbols: u, the micro sign and the Greek letter. */
static const TimeUnit TIME_UNITS[] = {
    {"ns", {"nanosecond", "nsec"}, 1, -9},  {"us", {"microsecond", "usec"}, 1, -6},
    {"\xc2\xb5s", {NULL}, 1, -6},           {"\xce\xbcs", {NULL}, 1, -6},
    {"ms", {"millisecond", "msec"}, 1, -3}, {"s", {"second", "sec"}, 1, 0},
    {"m", {"minute", "min"}, 60, 0},        {"h", {"hour", "hr"}, 3600, 0},
    {"d", {"day"}, DAY_SECONDS, 0},         {"w", {"week"}, 7 * DAY_SECONDS, 0},
};
enum { TIME_UNIT_COUNT = sizeof TIME_UNITS / sizeof *TIME_UNITS };

static bool take_amount(const FieldType *type, Cursor *in, Decimal *amount) {
    size_t left = cursor_left(in),
           used = decimal_read(in->at, left, units_decimal_mark(type, in->at, left), amount);
    in->at += used;
    return used > 0;
}

static void apply_bare_unit(const FieldType *type, Decimal *amount) {
    Value real = value_float(type->bare_unit);
    if (type->bare_unit == 0 || real.type == VALUE_NULL)
        return;
    Decimal unit = decimal_from_number(&real);
    amount->digits *= unit.digits;
    amount->exponent += unit.exponent;
    amount->negative ^= unit.negative;
}

static uint64_t take_size_prefix(const FieldType *type, Cursor *in) {
    static const char LETTERS[] = "kmgtpe";
    char letter = cursor_peek(in, 0);
    const char *found = strchr(LETTERS, letter | 0x20);
    if (!found)
        return 1;
    in->at++;
    bool binary = cursor_take_word(in, "i") || type->prefix == PREFIX_BINARY ||
                  (type->prefix == PREFIX_BY_CASE && letter < 'a');
    uint64_t bytes = 1;
    for (const char *step = LETTERS; step <= found; step++)
        bytes *= binary ? 1024 : 1000;
    return bytes;
}

/* The unit in bytes, or 0 if there is none. */
static uint64_t take_size_unit(const FieldType *type, Cursor *in) {
    Cursor ahead = *in;
    cursor_take_blanks(&ahead);
    if (!is_letter(cursor_peek(&ahead, 0)))
        return 0;
    uint64_t bytes = take_size_prefix(type, &ahead);
    if (cursor_take_word(&ahead, "b") && cursor_take_word(&ahead, "yte"))
        cursor_take_word(&ahead, "s");
    if (!cursor_at_word_end(&ahead))
        return 0;
    *in = ahead;
    return bytes;
}

size_t units_read_size(const FieldType *type, const char *text, size_t length, Value *bytes) {
    Cursor in = {text, text + length};
    Decimal amount;
    if (!take_amount(type, &in, &amount))
        return 0;
    uint64_t unit = take_size_unit(type, &in);
    if (unit)
        amount.digits *= unit;
    else
        apply_bare_unit(type, &amount);
    if (amount.exponent < 0) {
        amount.digits = decimal_truncate(&amount, 1) + 5;
        amount.exponent = -1;
        amount.digits = decimal_truncate(&amount, 0);
        amount.exponent = 0;
    }
    *bytes = decimal_value(amount);
    return (size_t)(in.at - text);
}

static bool is_time_word(Cursor name, const char *word) {
    if (!word || !cursor_take_word(&name, word))
        return false;
    cursor_take_word(&name, "s");
    return name.at == name.end;
}

static const TimeUnit *find_time_unit(Cursor name) {
    char symbol[sizeof TIME_UNITS->symbol] = {};
    size_t length = cursor_left(&name);
    for (size_t i = 0; i < length && i < sizeof symbol; i++)
        symbol[i] = name.at[i];
    for (int i = 0; i < TIME_UNIT_COUNT; i++)
        if (memcmp(TIME_UNITS[i].symbol, symbol, sizeof symbol) == 0)
            return &TIME_UNITS[i];
    for (int i = 0; length && i < TIME_UNIT_COUNT; i++)
        if (is_time_word(name, TIME_UNITS[i].words[0]) || is_time_word(name, TIME_UNITS[i].words[1]))
            return &TIME_UNITS[i];
    return NULL;
}

static const TimeUnit *take_time_unit(Cursor *in) {
    cursor_take_blanks(in);
    const char *start = in->at;
    while (!cursor_at_word_end(in) && !is_digit(*in->at))
        in->at++;
    const TimeUnit *unit = in->at == start ? NULL : find_time_unit((Cursor){start, in->at});
    if (in->at - start == 3 && memcmp(start, "sec", 3) == 0)
        cursor_take(in, '.');
    return unit;
}

/* Terms such as 1h 5m30s, whose units must shrink, so that a second duration is left alone. The cursor is
 * after the first amount, and stays there if no unit follows. */
static bool take_terms(const FieldType *type, Cursor *in, Decimal *total) {
    Cursor ahead = *in;
    Decimal term = *total, sum = {.negative = total->negative};
    const char *start = in->at;
    const TimeUnit *unit, *previous = TIME_UNITS + TIME_UNIT_COUNT;
    while ((unit = take_time_unit(&ahead)) && unit < previous) {
        previous = unit;
        term.digits *= (Wide)unit->factor;
        term.exponent += unit->exponent;
        decimal_add(&sum, term);
        if (cursor_at_word_end(&ahead)) {
            *in = ahead;
            *total = sum;
        }
        cursor_take_blanks(&ahead);
        if (!is_digit(cursor_peek(&ahead, 0)) || !take_amount(type, &ahead, &term))
            break;
    }
    return in->at != start;
}

/* Takes a part of a clock and the mark after it, if a digit follows that. */
static bool take_clock_part(Cursor *in, char mark, Wide *part) {
    size_t count = 0;
    uint64_t digits = 0;
    for (; is_digit(cursor_peek(in, count)) && digits < UINT64_MAX / 100; count++)
        digits = digits * 10 + (uint64_t)(in->at[count] - '0');
    if (!count || cursor_peek(in, count) != mark || !is_digit(cursor_peek(in, count + 1)))
        return false;
    in->at += count + 1;
    *part = digits;
    return true;
}

/* [D-]H:M:S, M:S or D-H:M, where a plus may stand for the dash. */
static bool take_clock(const FieldType *type, Cursor *in, Decimal *total) {
    Cursor ahead = *in;
    bool negative = cursor_take(&ahead, '-');
    Wide days = 0, first, second;
    bool has_days = take_clock_part(&ahead, '-', &days) || take_clock_part(&ahead, '+', &days);
    if (!take_clock_part(&ahead, ':', &first))
        return false;
    bool has_three = take_clock_part(&ahead, ':', &second);
    if (!take_amount(type, &ahead, total))
        return false;
    Wide minutes = has_three ? first * 60 + second : has_days ? first * 60 : first;
    if (has_days && !has_three)
        total->digits *= 60;
    decimal_add(total, (Decimal){.digits = days * DAY_SECONDS + minutes * 60});
    total->negative = negative;
    *in = ahead;
    return true;
}

size_t units_read_duration(const FieldType *type, const char *text, size_t length, Value *seconds) {
    Cursor in = {text, text + length};
    Decimal total;
    if (!take_amount(type, &in, &total))
        return 0;
    char mark = cursor_peek(&in, 0);
    Cursor clock = {text, in.end};
    if ((mark == ':' || mark == '-' || mark == '+') && take_clock(type, &clock, &total))
        in = clock;
    else if (in.at == in.end || !take_terms(type, &in, &total))
        apply_bare_unit(type, &total);
    *seconds = decimal_value(total);
    return (size_t)(in.at - text);
}
