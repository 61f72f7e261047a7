from datetime import timedelta

import pytest

from statelayer.model.definitions.kinds import parse_spec
from statelayer.model.times import format_time, parse_time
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
