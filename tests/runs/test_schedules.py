from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from statelayer import InvalidDefinition
from statelayer.model.definitions.kinds import parse_spec
from statelayer.model.times import SECOND, format_time, parse_time, to_datetime
from statelayer.testing import Scratch
from statelayer_workers import Worker
from tests.rig.working import working

TICK = {"path": "/ticks/all/{period}", "value": "{period}"}


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("30 2 * * *", "2027-03-27T00:00Z", ["03-27T01:30", "03-28T01:00", "03-29T00:30"]),
        ("30 2 * * *", "2027-10-30T00:00Z", ["10-30T00:30", "10-31T00:30", "11-01T01:30"]),
        ("@daily", "2027-10-30T00:00Z", ["10-30T22:00", "10-31T23:00", "11-01T23:00"]),
    ],
)
def test_a_daily_tick_comes_once_a_day_across_both_clock_changes(cron, start, expected):
    schedule = parse_spec("schedules", "s", {"cron": cron, "timezone": "Europe/Berlin", **TICK})
    ticks = schedule.ticks_between(parse_time(start), parse_time(start) + 72 * 3600 * 10**6)
    assert [format_time(tick)[5:16] for tick in ticks] == expected


async def test_each_period_is_written_once_by_several_workers_even_in_the_repeated_hour(state):
    scratch = Scratch(state)
    year = scratch.now.year + 1
    day = next(day for day in range(25, 32) if scratch.now.replace(year, 10, day).weekday() == 6)
    await scratch.advance_to(f"{year}-10-{day}T00:30+02:00")
    hourly = {
        "cron": "0 * * * *",
        "timezone": "Europe/Berlin",
        "period": "%H",
        "path": "/ticks/all",
        "value": "{period}",
    }
    await state.define("schedules", "s", hourly)
    async with Worker(state), Worker(state):
        for _ in range(5):
            await scratch.advance(timedelta(hours=1))
    events = await state.history("/ticks/all")
    assert [(event.value, event.source) for event in events] == [(f"0{hour}", "schedule") for hour in range(1, 5)]


async def test_missed_ticks_are_caught_up_the_latest_hundred_and_none_from_before_the_definition(state):
    scratch = Scratch(state)
    start = scratch.now.replace(second=30, microsecond=0) + timedelta(minutes=1)
    await scratch.advance_to(start)
    await state.define("schedules", "s", {"cron": "* * * * *", **TICK})

    async def minutes_written_after(minutes):
        await scratch.advance_to(start + timedelta(minutes=minutes))
        async with working(state):
            pass
        written = {fact.value for fact in await state.facts("/ticks/**")}
        return [n for n in range(-5, 505) if f"{start + timedelta(minutes=n):%Y-%m-%dT%H:%M}:00" in written]

    assert await minutes_written_after(3) == [1, 2, 3]
    assert await minutes_written_after(500) == [1, 2, 3, *range(401, 501)]


def schedule_of(cron, zone="Europe/Berlin", **fields):
    return parse_spec("schedules", "s", {"cron": cron, "timezone": zone, **TICK, **fields})


def periods(schedule, start, hours):
    ticks = schedule.ticks_between(parse_time(start), parse_time(start) + int(hours * 3600) * SECOND)
    return " ".join(map(schedule.period_of, ticks))


@pytest.mark.parametrize("seconds", ["", "0 "])
@pytest.mark.parametrize(
    ("weekdays", "expected"),
    [
        *((it, "Sat Sun") for it in ("SAT-SUN", "sat-sun", "6-0", "6-7", "SAT-0", "6-SUN", "SAT,SUN", "0,6")),
        *((it, "Sun") for it in ("0", "7", "SUN", "SUN-SUN", "0-0", "7-7", "7-0", "7-SUN")),
        *((it, "Mon Tue Wed Thu Fri Sat Sun") for it in ("MON-SUN", "1-0", "0-7", "7-6", "SUN-SAT")),
        *((it, "Mon Tue Sun") for it in ("7-2", "SUN-TUE", "7-TUE")),
        ("MON-SUN/2", "Mon Wed Fri Sun"),
        ("TUE-SUN/2", "Tue Thu Sat"),
        ("7-4/2", "Tue Thu Sun"),
        ("WED,FRI-SUN", "Wed Fri Sat Sun"),
        ("FRI-MON", "Mon Fri Sat Sun"),
        ("SAT-TUE/2", "Mon Sat"),
    ],
)
def test_a_range_of_weekdays_may_start_on_end_on_or_pass_through_sunday(seconds, weekdays, expected):
    assert periods(schedule_of(f"{seconds}0 9 * * {weekdays}", period="%a"), "2027-06-07T00:00Z", 7 * 24) == expected


@pytest.mark.parametrize("cron", ["", "SAT-SUN", "0 9 * * SAT-SUN/0", "0 9 * * 8-1", "0 9 * * SAT-", "0 9-1 * * *"])
def test_a_malformed_cron_is_refused(cron):
    with pytest.raises(InvalidDefinition, match="Give five fields"):
        schedule_of(cron)


@pytest.mark.parametrize(
    ("cron", "zone", "start", "hours", "expected"),
    [
        ("15 30 2 * * *", "Europe/Berlin", "2027-03-27T12:00Z", 48, "28T03:00:00+0200 29T02:30:15+0200"),
        ("*/20 30 2 * * *", "Europe/Berlin", "2027-03-27T12:00Z", 24, "28T03:00:00+0200"),
        ("0 0,30 2,3 * * *", "Europe/Berlin", "2027-03-27T12:00Z", 24, "28T03:00:00+0200 28T03:30:00+0200"),
        ("0 30 2 * * *", "Europe/Berlin", "2027-10-30T12:00Z", 24, "31T02:30:00+0200"),
        ("0 30 * * * *", "Europe/Berlin", "2027-10-31T00:00Z", 2, "31T02:30:00+0200 31T02:30:00+0100"),
        ("0 30 * * * *", "Europe/Berlin", "2027-03-28T00:00Z", 2, "28T01:30:00+0100 28T03:30:00+0200"),
        ("0 30 2 * * *", "America/New_York", "2027-03-13T12:00Z", 24, "14T03:00:00-0400"),
        ("0 15 2 * * *", "Australia/Lord_Howe", "2027-10-02T00:00Z", 24, "03T02:30:00+1100"),
        ("*/30 3 * * *", "Australia/Lord_Howe", "2027-10-02T00:00Z", 24, "03T03:00:00+1100 03T03:30:00+1100"),
        ("0 0 0 * * *", "America/Santiago", "2024-09-07T12:00Z", 24, "08T01:00:00-0300"),
        ("30 23 * * *", "America/Nuuk", "2025-03-29T12:00Z", 48, "29T23:30:00-0200 30T23:30:00-0100"),
    ],
)
def test_skipped_and_repeated_times_tick_alike_with_five_fields_or_six_in_any_zone(cron, zone, start, hours, expected):
    assert periods(schedule_of(cron, zone, period="%dT%H:%M:%S%z"), start, hours) == expected


CHANGES = [
    ("Europe/Berlin", "2027-03-28T01:00Z"),
    ("Europe/Berlin", "2027-10-31T01:00Z"),
    ("Australia/Lord_Howe", "2027-04-03T15:00Z"),
    ("Australia/Lord_Howe", "2027-10-02T15:30Z"),
    ("America/Havana", "2024-03-10T05:00Z"),
    ("America/Havana", "2024-11-03T05:00Z"),
    ("Antarctica/Troll", "2027-10-31T01:00Z"),
]


@pytest.mark.parametrize(("zone", "change"), CHANGES)
@pytest.mark.parametrize(
    ("cron", "matches"),
    [
        ("0 * * * *", lambda it: it.minute == 0),
        ("0 45 * * * *", lambda it: it.minute == 45),
        ("*/15 0-2 * * SUN", lambda it: it.hour <= 2 and it.weekday() == 6),
        ("30 */2 * * *", lambda it: it.minute == 30 and it.hour % 2 == 0),
    ],
)
def test_a_cron_with_a_star_ticks_whenever_the_clock_matches_wherever_the_search_starts(zone, change, cron, matches):
    schedule, quarters = schedule_of(cron, zone), [parse_time(change) + n * 900 * SECOND for n in range(-20, 21)]
    expected = [it for it in quarters if matches(to_datetime(it).astimezone(ZoneInfo(zone)))]
    for start in (*quarters, *(it + 1 for it in quarters[:-1])):
        assert schedule.ticks_between(start, quarters[-1]) == [it for it in expected if it > start]


@pytest.mark.parametrize(("zone", "change"), CHANGES)
@pytest.mark.parametrize(("offset", "minutes"), [("-PT1H", -60), ("PT90M", 90), ("-PT24H", -1440), ("PT0S", 0)])
def test_an_offset_of_hours_is_elapsed_time_across_a_clock_change(zone, change, offset, minutes):
    schedule = schedule_of("*/30 * * * *", zone, period="%Y-%m-%dT%H:%M%z", periodOffset=offset)
    for tick in schedule.ticks_between(parse_time(change) - 5 * 3600 * SECOND, parse_time(change) + 26 * 3600 * SECOND):
        moved = to_datetime(tick + minutes * 60 * SECOND).astimezone(ZoneInfo(zone))
        assert schedule.period_of(tick) == f"{moved:%Y-%m-%dT%H:%M%z}"


@pytest.mark.parametrize(
    ("offset", "period", "start", "expected"),
    [
        ("-P1D", "%dT%H", "2027-03-27T12:00Z", "27T00 28T00 29T00"),
        ("-P1D", "%dT%H", "2027-10-30T12:00Z", "30T00 31T00 01T00"),
        ("-P1M", "%m-%dT%H", "2027-03-27T12:00Z", "02-28T00 02-28T00 02-28T00"),
        ("-P1DT1H", "%dT%H", "2027-03-27T12:00Z", "26T23 27T23 28T23"),
        ("-PT24H", "%d", "2027-03-27T12:00Z", "27 28 29"),
        ("PT24H", "%d", "2027-10-30T12:00Z", "01 02 03"),
    ],
)
def test_an_offset_loses_no_day_across_a_clock_change(offset, period, start, expected):
    assert periods(schedule_of("@daily", period=period, periodOffset=offset), start, 72) == expected
