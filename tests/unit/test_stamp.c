#include "value_support.h"

#include "value/stamp.h"

#include <time.h>

enum { NOW = 1798875635, MIDNIGHT = 1798848000 }; /* 2027-01-02 07:40:35 UTC */
static const Clock CLOCK = {.reference = NOW};

/* A bar marks where the stamp should end, if not at the text's end. Every prefix is read too. */
static void check_with(const Clock *clock, const char *layout, const char *marked, Value wanted) {
    char text[80];
    size_t end = strcspn(marked, "|"), used = 0;
    size_t length =
        (size_t)snprintf(text, sizeof text, "%.*s%s", (int)end, marked, marked + end + !!marked[end]);
    Stamp stamp;
    for (size_t cut = 0; cut <= length; cut++) {
        char *copy = bare_copy(text, cut);
        used = stamp_read(copy, cut, layout, &stamp);
        assert_true(used <= cut);
        free(copy);
    }
    if (used != end)
        fail_msg("%s: read %zu bytes", marked, used);
    assert_value(marked, used ? stamp_instant(&stamp, clock) : value_null(), wanted);
}

static void check(const char *layout, const char *marked, Value wanted) {
    check_with(&CLOCK, layout, marked, wanted);
}

TEST(usual_spellings) {
    const char *same[] = {"2027-01-02T07:40:35",
                          "2027-01-02  07:40:35Z",
                          "2027/01/02 07:40:35",
                          "2027-01-02T08:40:35+01:00",
                          "2027-01-02T08:40:35+01",
                          "2027-01-02 02:10:35 -0530",
                          "2027-01-02 07:40:35.000 UTC",
                          "Jan  2 07:40:35",
                          "02/Jan/2027:08:40:35 +0100|]",
                          "Sat Jan  2 07:40:35 2027",
                          "Sat Jan 2 09:40:35 CEST 2027",
                          "Sat Jan 2 07:40:35 IST 2027",
                          "Sat Jan 2 10:40:35 +03 2027",
                          "Sat, 02 Jan 2027 07:40:35 GMT",
                          "2 Jan 2027 02:40:35 EST",
                          "1798875635",
                          "1798875635000",
                          "1798875635000000",
                          "1798875635000000000"};
    for (size_t i = 0; i < COUNT(same); i++)
        check(NULL, same[i], value_int(NOW));
    check(NULL, "2027-01-02", value_int(MIDNIGHT));
    check(NULL, "2027-01-02 07:40", value_int(NOW - 35));
    check(NULL, "2027-01-01T23:59:60Z", value_int(MIDNIGHT));
}

TEST(what_follows_is_left_alone) {
    const char *same[] = {
        "2027-01-02 07:40:35| UTCserver", "2027-01-02 07:40:35| -12 x", "2027-01-02 07:40:35| -1234",
        "2027-01-02 07:40:35|Zebra",      "2027-01-02 07:40:35|. Next", "2027-01-02 07:40:35|,10.0.0.1",
        "Jan  2 07:40:35| 2026",          "2 Jan 2027 07:40:35| INFO",  "1798875635|:24287"};
    for (size_t i = 0; i < COUNT(same); i++)
        check(NULL, same[i], value_int(NOW));
    check(NULL, "2027-01-02| 12 jobs", value_int(MIDNIGHT));
}

TEST(invalid_dates_are_no_stamps) {
    const char *bad[] = {"|2027-02-29",      "|2027-13-01",           "|2027-00-10",           "|2027-01-023",
                         "|Feb 30 00:00:00", "|Jan  2 24:00:00",      "|01/02/2027",           "|02.01.2027",
                         "|07:40:35",        "|31/Apr/2027:00:00:00", "|99999999999999999999", "|Unknown"};
    for (size_t i = 0; i < COUNT(bad); i++)
        check(NULL, bad[i], value_null());
}

TEST(fractions_are_the_nearest_double) {
    check(NULL, "2027-01-02 07:40:35,123", value_float(1798875635.123));
    check(NULL, "1798875635123.5", value_float(1798875635.1235));
    check(NULL, "1969-12-31T23:59:59.9Z", value_float(-0.1));
    check(NULL, "-1.25", value_float(-1.25));
    for (int i = 0; i < 2000; i++) {
        char text[48], decimal[48];
        int nanosecond = (int)random_below(999999999) + 1;
        snprintf(text, sizeof text, "2027-01-02T07:40:35.%09dZ", nanosecond);
        snprintf(decimal, sizeof decimal, "%d.%09d", NOW, nanosecond);
        Value wanted = value_float(strtod(decimal, NULL)),
              count = value_int(NOW * INT64_C(1000000000) + nanosecond);
        check(NULL, text, wanted);
        assert_value(decimal, stamp_from_epoch(&count), wanted);
    }
}

TEST(dates_agree_with_libc) {
    for (time_t instant = -30000000000; instant < 250000000000; instant += 50000017) {
        char text[48];
        struct tm parts;
        strftime(text, sizeof text, "%FT%T", gmtime_r(&instant, &parts));
        check(NULL, text, value_int(instant));
    }
}

TEST(a_missing_year_comes_from_the_clock) {
    Clock nearest = {.year_rule = YEAR_NEAREST, .reference = NOW};
    check(NULL, "Dec 31 00:00:00", value_int(MIDNIGHT - 2 * 86400));
    check(NULL, "Jan  3 07:40:35", value_int(NOW + 86400));
    check(NULL, "Jan  3 07:40:36", value_int(NOW + 1 - 364 * 86400));
    check(NULL, "Feb 29 00:00:00", value_int(1709164800));
    check_with(&nearest, NULL, "Feb 29 00:00:00", value_int(1835395200));
    check_with(&nearest, NULL, "Feb  2 07:40:35", value_int(NOW + 31 * 86400));
    check_with(&nearest, NULL, "Dec  2 07:40:35", value_int(NOW - 31 * 86400));
}

TEST(layouts) {
    check("%m/%d/%y %T", "01/02/27   07:40:35| x", value_int(NOW));
    check("%m/%d %H:%M:%S", "01/02 07:40:35.5", value_float(NOW + 0.5));
    check("%F %T,%f %z", "2027-01-02 08:40:35,25 +01:00", value_float(NOW + 0.25));
    check("%A %e %B %Y %I:%M %p %Z", "Saturday  2 January 2027 12:00 AM CET", value_int(MIDNIGHT - 3600));
    check("%Y%j%%", "2027032%", value_int(MIDNIGHT + 30 * 86400));
    check("%j", "002", value_int(MIDNIGHT));
    check("%s.%f", "1798875635.5", value_float(NOW + 0.5));
    check("%Y %j", "|2027 366", value_null());
    check("%d.%m.%Y", "|30.02.2027", value_null());
    assert_null(stamp_layout_problem("%F %% %T"));
    assert_string_equal(stamp_layout_problem("%F %Q"), "%Q");
    assert_string_equal(stamp_layout_problem("%F %"), "%");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usual_spellings),
        cmocka_unit_test(what_follows_is_left_alone),
        cmocka_unit_test(invalid_dates_are_no_stamps),
        cmocka_unit_test(fractions_are_the_nearest_double),
        cmocka_unit_test(dates_agree_with_libc),
        cmocka_unit_test(a_missing_year_comes_from_the_clock),
        cmocka_unit_test(layouts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
