from datetime import timedelta
from itertools import takewhile

import pytest

from statelayer import InvalidDefinition, InvalidRequest, NotFound
from statelayer.model.definitions.kinds import parse_spec
from statelayer.model.definitions.upcoming_ticks import first_ticks_of_periods
from statelayer.model.rules import DefinitionVersion
from statelayer.model.times import SECOND, parse_time
from statelayer.testing import Scratch
from statelayer_workers import Worker
from tests.rig.working import working

TICK = {"path": "/ticks/all/{period}", "value": 1, "timezone": "Europe/Berlin"}


async def at(state, time):
    """Moves the clock, to a year that stays in the future."""
    scratch = Scratch(state)
    await scratch.advance_to(time)
    return scratch


async def listed(state, limit=3):
    return [(f"{it.at:%Y-%m-%d %H:%M}", it.path.rpartition("/")[2]) for it in await state.ticks("s", limit=limit)]


async def test_ticks_follow_the_zone_and_the_offset_on_the_databases_clock(state):
    await at(state, "2100-02-15T00:00Z")
    await state.define("schedules", "s", {"cron": "0 9 1 * *", "period": "%Y-%m", "periodOffset": "-P1M", **TICK})
    assert await listed(state, 2) == [("2100-03-01 08:00", "2100-02"), ("2100-04-01 07:00", "2100-03")]
    assert len(await state.ticks("s")) == 10
    assert len(await state.ticks("s", limit=1000)) == 1000


@pytest.mark.parametrize(("period", "count"), [("%dT%H-%M", 6), ("%dT%H-%M%z", 8), ("%dT%H", 4), ("%M", 2)])
async def test_the_worker_writes_exactly_the_listed_ticks_across_a_repeated_hour(state, period, count):
    scratch = await at(state, "2100-10-30T23:10Z")
    await state.define("schedules", "s", {"cron": "*/30 * * * *", "period": period, **TICK})
    expected, written = await state.ticks("s", limit=20), {}
    async with Worker(state):
        for _ in range(8):
            await scratch.advance(timedelta(minutes=30))
            tick = scratch.now.replace(second=0, microsecond=0) - timedelta(minutes=10)
            written = {fact.path: tick for fact in await state.facts("/ticks/**")} | written
    assert len(written) == count
    assert {it.path: it.at for it in expected if it.at < scratch.now} == written


async def test_a_period_that_is_due_or_was_written_by_an_earlier_version_is_left_out(state):
    scratch = await at(state, "2100-01-15T00:00Z")
    monthly = {"cron": "0 9 * * *", "period": "%Y-%m", "path": "/ticks/all/latest", "value": "{period}"}
    await state.define("schedules", "s", monthly)
    assert await listed(state, 1) == [("2100-01-15 09:00", "latest")]
    await scratch.advance(timedelta(days=1))
    assert await listed(state, 1) == [("2100-02-01 09:00", "latest")]
    async with working(state):
        pass
    await state.define("schedules", "s", {**monthly, "cron": "0 10 * * *"})
    assert await listed(state, 1) == [("2100-02-01 10:00", "latest")]


async def test_a_tick_whose_path_holds_a_fact_is_left_out_until_that_is_deleted(state):
    await at(state, "2100-01-15T00:00Z")
    await state.define("schedules", "s", {"cron": "@yearly", "period": "%Y", **TICK})
    await state.write("/ticks/all/2101", "by a script")
    assert [year for _, year in await listed(state)] == ["2102", "2103", "2104"]
    await state.delete("/ticks/all/2101")
    assert [year for _, year in await listed(state)] == ["2101", "2102", "2103"]


@pytest.mark.parametrize(
    ("cron", "period", "limit", "count"),
    [("* * * * * *", "%Y", 50, 50), ("* * * * *", "once", 10, 1), ("@hourly", "%H", 50, 24), ("@yearly", "%C", 99, 79)],
)
async def test_the_search_ends_however_seldom_a_period_is_new(state, cron, period, limit, count):
    await at(state, "2100-01-15T00:00Z")
    await state.define("schedules", "s", {"cron": cron, "period": period, **TICK})
    assert len(await state.ticks("s", limit=limit)) == count


@pytest.mark.parametrize("offset", [None, "-P1M", "-PT90M", "-P1MT12H"])
@pytest.mark.parametrize("period", ["%Y-%m", "%G-%V", "%F", "%a%p", "%dT%H", "%dT%H%z", "%-d %Z", "%R"])
@pytest.mark.parametrize("start", ["2027-03-26T00:00Z", "2027-10-28T00:00Z"])
def test_skipping_within_a_period_misses_no_other(start, period, offset):
    spec = parse_spec("schedules", "s", {"cron": "*/20 * * * *", "period": period, "periodOffset": offset, **TICK})
    now, first = parse_time(start), {}
    end = now + 7 * 86_400 * SECOND
    for tick in takewhile(end.__ge__, spec.ticks_after(now)):
        first.setdefault(spec.period_of(tick), tick)
    found = first_ticks_of_periods(DefinitionVersion("s", 1, now, spec), now)
    assert [next(found) for _ in first] == [(tick, period) for period, tick in first.items()]


@pytest.mark.parametrize("cron", ["0 0 30 2 *", "0 0 0 31 APR,JUN *", "0 0 */31 * 1#3", "* * 2 * 3 0L"])
async def test_a_schedule_that_never_fires_warns_in_every_reply_and_holds_up_no_worker(state, cron):
    never = {"cron": cron, **TICK}
    replies = [
        *await state.apply({"schedules": {"s": never}}, dry_run=True),
        await state.define("schedules", "s", never),
        await state.definition("schedules", "s"),
        *await state.definitions("schedules"),
    ]
    assert [[warning["code"] for warning in it["warnings"]] for it in replies] == [["never_fires"]] * 4
    assert await state.ticks("s") == []
    async with working(state):
        assert await state.facts("/ticks/**") == []


@pytest.mark.parametrize("cron", ["0 0 29 2 *", "0 0 * 2 MON#5", "0 0 30 2 MON", "30 2 * 3 0L"])
async def test_a_rare_schedule_does_not_warn(state, cron):
    assert (await state.define("schedules", "s", {"cron": cron, **TICK}))["warnings"] == []
    assert len(await state.ticks("s", limit=3)) == 3


@pytest.mark.parametrize("cron", ["0 0 32 2 *", "0 0 30 13 *", "61 0 30 2 *", "0 0 30 2 9", "0 30 2 *"])
def test_a_malformed_cron_is_not_taken_for_one_that_never_fires(cron):
    with pytest.raises(InvalidDefinition, match="Give five fields"):
        parse_spec("schedules", "s", {"cron": cron, **TICK})


async def test_an_unknown_schedule_and_a_bad_limit_are_refused(state):
    with pytest.raises(NotFound, match="no schedule 's'"):
        await state.ticks("s")
    with pytest.raises(InvalidRequest, match="limit"):
        await state.ticks("s", limit=0)
