"""Stamps with no year."""

import gzip
import os
import random
import time
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from conftest import document, records, run

SPLITS = [[], ["-j", 1], ["--chunk-size", 64, "-j", 3], ["--chunk-size", 5000, "-j", 4]]


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=timezone.utc)


def syslog(moments):
    return "".join(f"{moment:%b %e %T} node1 app[7]: message {i}\n" for i, moment in enumerate(moments))


def times(*arguments, **settings):
    return [row["time"] for row in records(*arguments, "--show", "time", **settings)]


def seconds(moments):
    return [int(moment.timestamp()) for moment in moments]


@pytest.fixture
def log(write):
    def write_log(content, modified, name="messages"):
        path = write(name, content)
        os.utime(path, (modified.timestamp(),) * 2)
        return path

    return write_log


def wander(first, days, count, seed=1):
    """Moments that go on unevenly, a few of them late."""
    dice = random.Random(seed)
    offsets = sorted(dice.randrange(days * 86400) for _ in range(count))
    return [at(first) + timedelta(seconds=offset - dice.choice([0, 0, 0, 7200])) for offset in offsets]


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize(
    ("stamps", "modified"),
    [
        (
            ["2021-12-31T23:59:50", "2022-01-01T00:00:05", "2021-12-31T23:59:58", "2022-01-01T00:00:10"],
            "2022-01-01T00:01",
        ),
        (["2021-12-30T10:00:00", "2021-12-31T10:00:00"], "2022-01-02"),
        (["2021-03-01T10:00:00", "2021-03-09T10:00:00"], "2022-03-05"),
        (["2022-01-01T09:00:00"], "2021-12-31T22:00"),  # the log's own zone is ahead of UTC
        (["2020-02-28T23:00:00", "2020-02-29T01:00:00", "2020-03-01T01:00:00"], "2020-03-02"),
        (["2020-02-28T23:00:00", "2020-02-29T01:00:00", "2020-03-01T01:00:00"], "2023-06-01"),
        (["2020-02-29T01:00:00", "2020-03-01T01:00:00"], "2023-06-01"),
        (["2019-11-01T00:00:00", "2020-02-29T01:00:00", "2020-07-01T01:00:00"], "2022-08-01"),
    ],
)
def test_the_files_time_picks_the_year(log, stamps, modified, split):
    moments = [at(stamp) for stamp in stamps]
    path = log(syslog(moments), at(modified))
    assert times(path, *split) == seconds(moments)
    assert not run(path, *split).err


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("count", [300, 1600, 9000])
def test_a_log_of_several_years(log, count, pack, split):
    moments = wander("2018-10-01", 1300, count)
    path = log(pack(syslog(moments).encode()), max(moments))
    assert times(path, *split) == seconds(moments)


def test_quiet_years_between_busy_days(log):
    moments = wander("2019-01-10", 2, 20000) + wander("2019-01-13", 620, 900) + wander("2020-09-25", 2, 20000)
    assert times(log(syslog(moments), max(moments))) == seconds(moments)


@pytest.mark.parametrize("split", SPLITS)
def test_lines_that_are_not_read_still_carry_the_year(log, split):
    moments = wander("2018-10-01", 1300, 3000)
    path = log(syslog(moments), max(moments))
    assert times(path, "--where", 'message == "message 2990"', *split) == seconds(moments[2990:2991])
    assert times(path, "--pattern", "{time:time} {} message 2990{$}", *split) == seconds(moments[2990:2991])


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("first", ["2015-01-01T03:00", "2015-12-31T03:00", "2016-02-29T03:00"])
def test_the_year_option_on_a_pipe(first, split):
    moments = [at(first), *wander(first, 800, 2500)]
    assert times("--year", first[:4], *split, stdin=syslog(moments)) == seconds(moments)


def test_a_pipes_first_stamp_is_the_latest_not_in_the_future():
    for days in (1, 360):
        moment = datetime.fromtimestamp(int(time.time()) - days * 86400, timezone.utc)
        assert times(stdin=syslog([moment])) == seconds([moment])


@pytest.mark.parametrize("split", SPLITS)
def test_a_later_stamp_with_a_year_dates_those_before(log, split):
    moments = [at("2019-12-30"), at("2020-01-02")]
    path = log(syslog(moments) + "2020-01-03T00:00:00Z node1 app: upgraded\n", at("2023-05-01"))
    assert times(path, *split) == seconds([*moments, at("2020-01-03")])


def test_dates_within_a_message_leave_the_chain_alone(log):
    text = "Mar  1 10:00:00 a b: c\n2001-09-09 was a Sunday\n  2001-09-09T00:00:00Z\n"
    text += "Mar  2 10:00:00 a b: Sep  9 01:00:00\n"
    assert times(log(text, at("2022-04-01"))) == seconds([at("2022-03-01T10:00"), at("2022-03-02T10:00")])


@pytest.mark.parametrize("split", SPLITS)
def test_doubtful_years_are_pointed_out_once(log, split):
    path = log(syslog(at("2021-12-29") + timedelta(hours=6 * i) for i in range(20)), at("2022-01-03"))
    assert not run(path, "--year", 2021, *split).err
    late = log(path.read_text(), at("2021-12-30"))
    warning = run(late, "--year", 2021, *split).err
    assert f"{late}:9: stamps with no year come out later" in warning and warning.count("\n") == 1
    leap = log(syslog([at("2020-02-28"), at("2020-02-29")]), at("2022-01-03"))
    assert f"{leap}:2: 29 February" in run(leap, "--year", 2021, *split).err


def test_each_file_has_its_own_chain(log):
    old = log(syslog([at("2019-06-01")]), at("2019-06-02"), "logs/messages.1")
    log(syslog([at("2022-06-01")]), at("2022-06-02"), "logs/messages")
    table = document(old.parent, "--show", "min(time) as first, max(time) as last")["tables"]["top"]
    assert list(table[0].values()) == seconds([at("2019-06-01"), at("2022-06-01")])


@pytest.mark.parametrize("split", SPLITS)
def test_daylight_saving(log, split):
    zone = ZoneInfo("America/New_York")
    stamps = ["2021-03-14T01:59:59", "2021-03-14T03:00:00", "2021-07-01T12:00", "2021-11-07T00:59:59"]
    moments = [
        datetime.fromisoformat(stamp).replace(tzinfo=zone) for stamp in [*stamps, "2021-11-07T02:00", "2022-01-01"]
    ]
    assert times(log(syslog(moments), at("2022-01-02")), "--zone", zone.key, *split) == seconds(moments)


def test_a_stamp_in_a_field(log):
    moments = wander("2020-11-01", 500, 60)
    text = "".join(f'{{"host": "{"n" * (i % 12)}", "time": "{moment:%b %e %T}"}}\n' for i, moment in enumerate(moments))
    assert [row["t"] for row in records(log(text, max(moments)), "--show", "_time as t")] == seconds(moments)


@pytest.mark.parametrize("split", SPLITS)
def test_a_log_in_order_may_rest_for_most_of_a_year(log, split):
    moments = [at("2021-01-10"), at("2021-10-20"), at("2022-01-01"), at("2021-12-31T23:59")]
    text = "".join(f"000 (00{i}.000.000) {moment:%m/%d %T} Job submitted\n...\n" for i, moment in enumerate(moments))
    assert times(log(text, at("2022-02-01")), "--from", "event", *split) == seconds(moments)
