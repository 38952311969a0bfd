#include "value/stamp_parts.h"

#include <string.h>

typedef char Name[10];

static const Name MONTHS[] = {"january", "february", "march",     "april",   "may",      "june",
                              "july",    "august",   "september", "october", "november", "december"};
static const Name WEEKDAYS[] = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

/* CST, CDT, IST, BST and AST are missing because each is common in more than one part of the world. */
static const struct {
    char name[6];
    int16_t minutes;
} ABBREVIATIONS[] = {
    {"UTC", 0},    {"GMT", 0},    {"UT", 0},     {"Z", 0},      {"WET", 0},     {"WEST", 60},   {"CET", 60},
    {"CEST", 120}, {"MET", 60},   {"MEST", 120}, {"EET", 120},  {"EEST", 180},  {"SAST", 120},  {"MSK", 180},
    {"HKT", 480},  {"SGT", 480},  {"AWST", 480}, {"JST", 540},  {"KST", 540},   {"ACST", 570},  {"ACDT", 630},
    {"AEST", 600}, {"AEDT", 660}, {"NZST", 720}, {"NZDT", 780}, {"EST", -300},  {"EDT", -240},  {"MST", -420},
    {"MDT", -360}, {"PST", -480}, {"PDT", -420}, {"HST", -600}, {"AKST", -540}, {"AKDT", -480},
};

/* The name's place from 1, or 0. */
static int32_t take_name(Cursor *in, const Name *names, int32_t count) {
    if (cursor_left(in) < 3)
        return 0;
    int first = in->at[0] | 0x20, second = in->at[1] | 0x20, third = in->at[2] | 0x20;
    for (int32_t i = 0; i < count; i++) {
        if (names[i][2] != third || names[i][1] != second || names[i][0] != first)
            continue;
        in->at += 3;
        cursor_take_word(in, names[i] + 3);
        return i + 1;
    }
    return 0;
}

bool stamp_take_month(Cursor *in, Stamp *stamp) {
    stamp->month = take_name(in, MONTHS, 12);
    return stamp->month != 0;
}

bool stamp_take_weekday(Cursor *in) {
    return take_name(in, WEEKDAYS, 7) != 0;
}

bool stamp_take_zone(Cursor *in, Stamp *stamp) {
    if (cursor_take_offset(in, &stamp->offset))
        return stamp->has_offset = true;
    size_t letters = cursor_count_letters(in);
    if (!letters || letters >= sizeof ABBREVIATIONS->name || *in->at > 'Z')
        return false;
    for (size_t i = 0; !stamp->has_offset && i < sizeof ABBREVIATIONS / sizeof *ABBREVIATIONS; i++) {
        if (!ABBREVIATIONS[i].name[letters] && memcmp(ABBREVIATIONS[i].name, in->at, letters) == 0) {
            stamp->offset = ABBREVIATIONS[i].minutes * 60;
            stamp->has_offset = true;
        }
    }
    in->at += letters;
    if (stamp->has_offset && !stamp->offset)
        cursor_take_offset(in, &stamp->offset); /* GMT+0100 */
    return true;
}

bool stamp_take_nanoseconds(Cursor *in, Stamp *stamp) {
    static const int32_t SCALES[] = {100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
    const char *start = in->at;
    if (!cursor_take_digits(in, 1, 9, &stamp->nanosecond))
        return false;
    stamp->nanosecond *= SCALES[in->at - start - 1];
    in->at += cursor_count_digits(in);
    return true;
}

/* A comma also separates fields, so its digits must not be the start of a word, an address or a number. */
static bool is_comma_fraction(Cursor in) {
    if (!cursor_take(&in, ','))
        return false;
    size_t digits = cursor_count_digits(&in);
    in.at += digits;
    if (cursor_take(&in, '.') || cursor_take(&in, ':'))
        return digits <= 9 && !is_digit(cursor_peek(&in, 0));
    cursor_take(&in, 'Z');
    return digits <= 9 && cursor_at_word_end(&in);
}

void stamp_take_fraction(Cursor *in, Stamp *stamp) {
    if (is_digit(cursor_peek(in, 1)) && (*in->at == '.' || is_comma_fraction(*in))) {
        in->at++;
        stamp_take_nanoseconds(in, stamp);
    }
}
