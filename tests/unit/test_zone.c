#include "value_support.h"

#include "value/zone.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

static void check_instant(const Zone *zone, time_t instant) {
    struct tm local;
    localtime_r(&instant, &local);
    assert_int_equal(zone_offset(zone, instant), local.tm_gmtoff);
    int64_t wall = instant + local.tm_gmtoff, first = zone_instant(zone, wall);
    assert_true(first <= instant);
    assert_int_equal(first + zone_offset(zone, first), wall);
}

static void check_against_libc(const char *setting, const char *name, time_t from) {
    setenv("TZ", setting, 1);
    tzset();
    Zone *zone = zone_open(name);
    assert_non_null(zone);
    for (time_t instant = from; instant < 32000000000; instant += 5000011)
        check_instant(zone, instant);
    for (time_t instant = 2366841600; instant < 2398377600; instant += 1800) /* all of 2045 */
        check_instant(zone, instant);
    zone_close(zone);
}

TEST(named_zones_agree_with_libc) {
    const char *names[] = {"Europe/Paris",  "America/New_York",  "Australia/Lord_Howe", "Asia/Kolkata",
                           "Europe/Dublin", "Africa/Casablanca", "Pacific/Apia",        "America/Nuuk"};
    for (size_t i = 0; i < COUNT(names); i++)
        check_against_libc(names[i], names[i], -3000000000);
}

TEST(local_follows_tz) {
    const char *settings[] = {
        ":Asia/Tokyo",           "/usr/share/zoneinfo/Europe/Paris", "",
        "<+0330>-3:30",          "CET-1CEST,M3.5.0,M10.5.0/3",       "AAA-10BBB,M10.1.0,M4.1.0/3",
        "AAA3BBB1,J60/-1,300/26"};
    for (size_t i = 0; i < COUNT(settings); i++)
        check_against_libc(settings[i], "local", 0);
}

TEST(repeated_and_skipped_hours) {
    Zone *zone = zone_open("Europe/Paris");
    assert_int_equal(zone_instant(zone, 1792895400), 1792895400 - 7200); /* 2026-10-25 02:30 */
    assert_int_equal(zone_instant(zone, 1774751400), 1774751400 - 3600); /* 2026-03-29 02:30 */
    assert_in_range(zone_offset(zone, INT64_MAX), 3600, 7200);
    zone_close(zone);
}

TEST(offsets_and_unknown_names) {
    Zone *zone = zone_open("-0530");
    assert_int_equal(zone_offset(zone, 0), -19800);
    zone_close(zone);
    const char *unknown[] = {"", "Europe", "Mars/Olympus", "Europe/../UTC", "+25:00", "zone.tab"};
    for (size_t i = 0; i < COUNT(unknown); i++) {
        assert_null(zone_open(unknown[i]));
        assert_int_equal(errno, ENOENT);
    }
}

/* One type, one change in 1970, and the rest left to the footer. */
#define HEADER(changes)                   \
    "TZif2\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0" \
    "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0" changes "\0\0\0\1\0\0\0\4"
#define TYPE "\0\0\x0e\x10\0\0CET\0"
static const char SLIM[] =
    HEADER("\0") TYPE HEADER("\1") "\0\0\0\0\0\0\0\0\0" TYPE "\nCET-1CEST,M3.5.0,M10.5.0/3\n";

TEST(a_slim_file_is_read_only_when_whole) {
    char path[] = "/tmp/moonsift-zone-XXXXXX";
    int file = mkstemp(path);
    setenv("TZDIR", "/tmp", 1);
    for (size_t i = 0; i < sizeof SLIM - 1; i++) {
        assert_null(zone_open(path + 5));
        assert_int_equal(write(file, SLIM + i, 1), 1);
    }
    Zone *zone = zone_open(path + 5);
    unsetenv("TZDIR");
    close(file);
    unlink(path);
    assert_int_equal(zone_offset(zone, 1774745999), 3600);
    assert_int_equal(zone_offset(zone, 1774746000), 7200);
    zone_close(zone);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_zones_agree_with_libc),         cmocka_unit_test(local_follows_tz),
        cmocka_unit_test(repeated_and_skipped_hours),          cmocka_unit_test(offsets_and_unknown_names),
        cmocka_unit_test(a_slim_file_is_read_only_when_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
