/* The usual spellings of a stamp. */
#include "value/stamp_parts.h"

enum { NOT_DIGITS = 100000 };

static inline int32_t two_digits(const char *at) {
    unsigned tens = (unsigned)(at[0] - '0'), ones = (unsigned)(at[1] - '0');
    return tens > 9 || ones > 9 ? NOT_DIGITS : (int32_t)(tens * 10 + ones);
}

static inline bool take_year(Cursor *in, Stamp *stamp) {
    int32_t year = cursor_left(in) < 4 ? NOT_DIGITS : two_digits(in->at) * 100 + two_digits(in->at + 2);
    if (year > LAST_YEAR)
        return false;
    in->at += 4;
    stamp->year = year;
    return stamp->has_year = true;
}

/* HH:MM[:SS[.f]]. Changes nothing if it fails. */
static inline bool take_clock(Cursor *in, bool needs_seconds, Stamp *stamp) {
    if (cursor_left(in) < 5 || in->at[2] != ':')
        return false;
    bool has_seconds = is_digit(cursor_peek(in, 6)) && in->at[5] == ':';
    size_t length = has_seconds ? 8 : 5;
    if ((needs_seconds && !has_seconds) || cursor_left(in) < length || is_digit(cursor_peek(in, length)))
        return false;
    int32_t hour = two_digits(in->at), minute = two_digits(in->at + 3);
    int32_t second = has_seconds ? two_digits(in->at + 6) : 0;
    if (hour > 23 || minute > 59 || second > 60)
        return false;
    stamp->second_of_day = hour * 3600 + minute * 60 + second;
    in->at += length;
    if (has_seconds && (cursor_peek(in, 0) == '.' || cursor_peek(in, 0) == ','))
        stamp_take_fraction(in, stamp);
    return true;
}

static inline bool at_token_end(const Cursor *in) {
    return cursor_at_word_end(in) && !(cursor_peek(in, 0) == '.' && is_digit(cursor_peek(in, 1)));
}

static inline void accept_offset(Cursor *in, const Cursor *ahead, int32_t offset, Stamp *stamp) {
    if (!at_token_end(ahead))
        return;
    in->at = ahead->at;
    stamp->offset = offset;
    stamp->has_offset = true;
}

/* After a space, a signed number is an offset only if it has minutes and some place could use it. */
static inline void take_offset(Cursor *in, Stamp *stamp) {
    Cursor ahead = *in;
    int32_t offset = 0;
    bool spaced = cursor_take(&ahead, ' ');
    if (cursor_take_offset(&ahead, &offset)) {
        if (!spaced || (ahead.at - in->at > 4 && offset % 900 == 0 && __builtin_abs(offset) <= 14 * 3600))
            accept_offset(in, &ahead, offset, stamp);
    } else if (!spaced && (cursor_take(&ahead, 'Z') || cursor_take(&ahead, 'z'))) {
        accept_offset(in, &ahead, 0, stamp);
    } else if (cursor_take_word(&ahead, "utc") || cursor_take_word(&ahead, "gmt")) {
        cursor_take_offset(&ahead, &offset);
        accept_offset(in, &ahead, offset, stamp);
    }
}

static bool take_iso(Cursor *in, Stamp *stamp) {
    if (cursor_left(in) < 10 || in->at[7] != in->at[4] || !take_year(in, stamp))
        return false;
    stamp->month = two_digits(in->at + 1);
    stamp->day = two_digits(in->at + 4);
    in->at += 6;
    Cursor ahead = *in;
    if ((cursor_take(&ahead, 'T') || cursor_take_blanks(&ahead) || cursor_take(&ahead, 't')) &&
        take_clock(&ahead, false, stamp)) {
        in->at = ahead.at;
        take_offset(in, stamp);
    } else if (is_digit(cursor_peek(in, 0))) {
        return false;
    }
    return stamp->month != 0;
}

static bool take_access(Cursor *in, Stamp *stamp) {
    stamp->day = two_digits(in->at);
    in->at += 3;
    if (!stamp_take_month(in, stamp) || !cursor_take(in, '/') || !take_year(in, stamp) ||
        !cursor_take(in, ':') || !take_clock(in, true, stamp))
        return false;
    take_offset(in, stamp);
    return true;
}

static bool take_syslog(Cursor *in, Stamp *stamp) {
    return stamp_take_month(in, stamp) && cursor_take_blanks(in) &&
           cursor_take_digits(in, 1, 2, &stamp->day) && cursor_take_blanks(in) && take_clock(in, true, stamp);
}

/* What follows the weekday of ctime. */
static bool take_ctime(Cursor *in, Stamp *stamp) {
    if (!take_syslog(in, stamp) || !cursor_take_blanks(in))
        return false;
    if (!is_digit(cursor_peek(in, 0)) && !(stamp_take_zone(in, stamp) && cursor_take_blanks(in)))
        return false;
    if (!take_year(in, stamp) || !cursor_at_word_end(in))
        return false;
    if (!stamp->has_offset)
        take_offset(in, stamp);
    return true;
}

/* What follows the optional weekday of RFC 2822. */
static bool take_mail(Cursor *in, Stamp *stamp) {
    if (!cursor_take_digits(in, 1, 2, &stamp->day) || !cursor_take_blanks(in) ||
        !stamp_take_month(in, stamp) || !cursor_take_blanks(in) || !take_year(in, stamp) ||
        !cursor_take_blanks(in) || !take_clock(in, false, stamp))
        return false;
    take_offset(in, stamp);
    Cursor ahead = *in;
    Stamp zoned = *stamp;
    if (!stamp->has_offset && cursor_take(&ahead, ' ') && is_letter(cursor_peek(&ahead, 0)) &&
        stamp_take_zone(&ahead, &zoned) && zoned.has_offset)
        accept_offset(in, &ahead, zoned.offset, stamp);
    return true;
}

static bool take_worded(Cursor *in, Stamp *stamp) {
    const char *start = in->at;
    if (take_syslog(in, stamp))
        return true;
    if (in->at != start || !stamp_take_weekday(in))
        return false;
    cursor_take(in, ',');
    return cursor_take_blanks(in) &&
           (is_digit(cursor_peek(in, 0)) ? take_mail(in, stamp) : take_ctime(in, stamp));
}

/* The first number of a date or a clock that is not valid must not pass for a count of seconds. */
static bool starts_date(Cursor in) {
    size_t digits = cursor_count_digits(&in);
    in.at += digits;
    if (!digits || digits > 4)
        return false;
    if (cursor_take(&in, '.'))
        in.at += cursor_count_digits(&in);
    char mark = cursor_peek(&in, 0);
    if (mark == '-' || mark == '/' || mark == ':' || mark == '.')
        return is_word_byte(cursor_peek(&in, 1));
    Stamp unused;
    return cursor_take_blanks(&in) && stamp_take_month(&in, &unused) && cursor_at_word_end(&in);
}

static bool take_usual(Cursor *in, Stamp *stamp) {
    if (is_letter(*in->at))
        return take_worded(in, stamp);
    if (cursor_left(in) >= 10) {
        if (in->at[2] == '/' && is_letter(in->at[3]))
            return take_access(in, stamp);
        if ((in->at[4] == '-' || in->at[4] == '/') && is_digit(in->at[3]) && is_digit(in->at[2]) &&
            is_digit(in->at[1]))
            return take_iso(in, stamp);
    }
    return starts_date(*in) ? take_mail(in, stamp) : stamp_take_epoch(in, stamp);
}

size_t stamp_read(const char *text, size_t length, const char *layout, Stamp *stamp) {
    *stamp = (Stamp){};
    if (!length)
        return 0;
    Cursor in = {text, text + length};
    bool found = layout ? stamp_take_layout(&in, layout, stamp)
                        : take_usual(&in, stamp) && (stamp->is_epoch || stamp_exists(stamp));
    return found ? (size_t)(in.at - text) : 0;
}
