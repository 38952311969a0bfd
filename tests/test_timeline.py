"""The timeline report."""

from conftest import assert_like, document, run

EVENTS = ["timeline", "--pattern", "{time:time} {key} {n:int}"]


def timeline(text, *options):
    return document(*EVENTS, *options, stdin=text)["tables"]["timeline"]


def test_empty_buckets_are_shown_for_each_key():
    rows = timeline("600 a 1\n610 b 2\n1250 a 4\n", "--every", "5m", "--by", "key", "--show", "count as c, sum(n) as s")
    assert [tuple(row.values()) for row in rows] == [
        (600, "a", 1, 1), (600, "b", 1, 2), (900, "a", 0, None), (900, "b", 0, None),
        (1200, "a", 1, 4), (1200, "b", 0, None),
    ]  # fmt: skip


def test_the_width_suits_the_span():
    for step, width in ((1, 1), (30, 60), (3000, 3600), (86400 * 5, 86400 * 7)):
        text = "".join(f"{1_700_000_000 + n * step} a 1\n" for n in range(90))
        result = document(*EVENTS, "-j3", "--chunk-size", 200, stdin=text)
        assert result["facts"]["every"] == width and sum(row["count"] for row in result["tables"]["timeline"]) == 90


def test_days_and_hours_follow_daylight_saving():
    text = "2026-10-24T23:59+02:00 a 1\n2026-10-25T02:30+02:00 a 1\n"
    text += "2026-10-25T02:30+01:00 a 1\n2026-10-26T00:01+01:00 a 1\n"
    days = timeline(text, "--zone", "Europe/Paris", "--every", "1d")
    assert [row["count"] for row in days] == [1, 2, 1] and days[2]["time"] - days[1]["time"] == 25 * 3600
    hours = timeline(text, "--zone", "Europe/Paris", "--every", "1h")
    assert [row["count"] for row in hours[:6]] == [1, 0, 0, 1, 1, 0]


def test_weeks_start_on_monday():
    assert_like(timeline("2027-01-02 a 1\n", "--every", "7d"), [{"time": 1798416000}])


def test_records_with_no_time():
    assert document(*EVENTS, stdin="600 a 1\nnever a 1\n")["notes"] == ["Left out 1 record with no time."]
    assert "no time" in run("timeline", "--pattern", "{key}", stdin="a\n", status=2).err
    assert timeline("") == []


def test_far_too_many_empty_buckets_are_left_out():
    result = document(*EVENTS, "--every", "1s", stdin="1000 a 1\n1700000000 a 1\n")
    assert len(result["tables"]["timeline"]) == 2 and "left out" in result["notes"][0]
