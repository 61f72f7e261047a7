"""A projection's tables get each event exactly once and in order."""

import asyncio
import sqlite3
from contextlib import AsyncExitStack, closing

import pytest
from sqlalchemy import text

import statelayer
from statelayer import ConfigurationError, InvalidDefinition, NotFound, Write
from statelayer.metrics import Metrics
from statelayer_workers import Worker
from tests.rig.postgres import run_sql
from tests.rig.working import working

SEEN = "SELECT position, note FROM seen ORDER BY number"


class Ledger:
    """An app whose projection notes each event in a table. It fails at the values in `broken`."""

    def __init__(self, note="a", **options):
        self.app, self.note, self.broken, self.calls, self.resets = statelayer.App(), note, set(), [], 0
        self.app.projection("seen", "/tasks/*/paid", reset=self.reset, **options)(self.handle)

    async def reset(self, connection):
        self.resets += 1
        await connection.execute(text("CREATE TABLE IF NOT EXISTS seen (number bigint, position bigint, note text)"))
        await connection.execute(text("DELETE FROM seen"))

    async def handle(self, connection, events):
        self.calls.append([event.value for event in events])
        for event in events:
            insert = text("INSERT INTO seen SELECT count(*), :position, :note FROM seen")
            await connection.execute(insert, {"position": event.position, "note": self.note})
            if event.value in self.broken:
                raise ValueError(f"cannot take {event.value}")


def rows(sql):
    return [tuple(row) for row in sql(SEEN)]


async def pay(state, *values):
    return [await state.write(f"/tasks/{value}/paid", value) for value in values]


async def test_matching_events_get_in_and_the_position_passes_the_others(state, sql):
    await pay(state, 1)
    async with working(state, Ledger().app) as scratch:
        await state.write("/tasks/T/other", 0)
        await pay(state, 2)
        await state.write("/tasks/T/other", 0)
        await scratch.run_until_idle()
    assert rows(sql) == [(1, "a"), (3, "a")]
    [projection] = await state.projections()
    assert projection.to_dict() == {"id": "seen", "version": 1, "position": 4, "lag": 0, "error": None, "lagSeconds": 0}


async def test_several_workers_count_each_event_once_and_in_order(state, database_url, sql):
    async with AsyncExitStack() as stack:
        for _ in range(3):
            other = await stack.enter_async_context(statelayer.connect(database_url))
            await stack.enter_async_context(Worker(other, Ledger().app))
        await asyncio.gather(*(pay(state, *range(start, 120, 4)) for start in range(4)))
        [last] = await pay(state, 120)
        assert await state.wait_for_projection("seen", last)
    assert rows(sql) == [(position, "a") for position in range(1, 122)]


async def test_it_stops_at_the_event_that_fails_shows_why_and_goes_on_once_mended(state, sql):
    ledger = Ledger()
    ledger.broken.add(7)
    events = await pay(state, *range(1, 12))
    async with working(state, ledger.app) as scratch:
        await scratch.run_until_idle()
        [stopped] = (await state.status()).projections
        assert (stopped.position, stopped.lag, len(rows(sql))) == (6, 5, 6)
        assert stopped.error.message == "At position 7, /tasks/7/paid: ValueError: cannot take 7"
        assert await state.wait_for_projection("seen", events[5], timeout=0)
        assert not await state.wait_for_projection("seen", events[6], timeout=0.01)
        await scratch.advance(600)
        await (metrics := Metrics(state)).refresh()
        names = ("lag_events", "stopped", "lag_seconds")
        gauges = [
            metrics.registry.get_sample_value(f"statelayer_projection_{it}", {"projection": "seen"}) for it in names
        ]
        assert gauges[:2] == [5, 1] and gauges[2] >= 600
        ledger.broken.clear()
        await scratch.advance(60)
    assert [position for position, _ in rows(sql)] == list(range(1, 12))
    assert (await state.projections())[0].error is None


async def test_a_batch_is_never_split_even_around_a_failure(state, sql):
    ledger = Ledger()
    ledger.broken.add(2005)
    await pay(state, *range(3))
    for start in (1000, 2000):
        await state.write_many([Write(f"/tasks/{n}/paid", n) for n in range(start, start + 10)])
    async with working(state, ledger.app):
        pass
    assert len(rows(sql)) == 13
    assert all(sum(value // 1000 == batch for value in call) in (0, 10) for call in ledger.calls for batch in (1, 2))


async def test_a_higher_version_rebuilds_and_a_lower_one_then_leaves_it_alone(state, sql):
    old, new = Ledger("old"), Ledger("new", version=2)
    await pay(state, 1)
    async with working(state, old.app) as scratch:
        await scratch.run_until_idle()
        async with working(state, new.app):
            await pay(state, 2)
        await pay(state, 3)
    assert (rows(sql), old.resets, new.resets) == ([(1, "new"), (2, "new")], 1, 1)
    assert [(it.version, it.lag) for it in await state.projections()] == [(2, 1)]


async def test_a_restart_goes_on_and_a_reset_starts_again(state, sql):
    [first] = await pay(state, 1)
    async with working(state, Ledger("a").app):
        pass
    await pay(state, 2)
    async with working(state, Ledger("b").app):
        pass
    assert rows(sql) == [(1, "a"), (2, "b")]
    assert (await state.reset_projection("seen")).position == 0
    assert not await state.wait_for_projection("seen", first, timeout=0)
    async with working(state, Ledger("c").app):
        pass
    assert rows(sql) == [(1, "c"), (2, "c")]


async def test_a_deleted_projection_is_not_listed_and_counts_nothing_twice_if_it_comes_back(state, sql):
    await pay(state, 1)
    async with working(state, Ledger("a").app):
        pass
    await state.delete_projection("seen")
    assert await state.projections() == []
    await pay(state, 2)
    async with working(state, Ledger("b").app):
        pass
    assert rows(sql) == [(1, "a"), (2, "b")]


@pytest.mark.parametrize("before", [0, 1, 2, 5])
async def test_a_failing_batch_that_is_most_of_a_read_stops_it_too_and_a_redaction_erases_the_error(state, sql, before):
    ledger = Ledger()
    ledger.broken.add(777)
    await pay(state, *range(before))
    await state.write_many([Write(f"/tasks/T{n}/paid", n) for n in (775, 776, 777)])
    async with working(state, ledger.app):
        pass
    assert "777" in (await state.projections())[0].error.message and len(rows(sql)) == before
    await state.redact("/tasks/T777/paid", reason="asked")
    assert (await state.projections())[0].error.message == "Redacted."


@pytest.fixture(params=["sqlite", "postgres"])
def warehouse(request, tmp_path):
    """Gives the URL of another database, and a function that runs a statement there."""
    if request.param == "sqlite":

        def run(statement):
            with closing(sqlite3.connect(tmp_path / "warehouse.db")) as database, database:
                return database.execute(statement).fetchall()

        yield f"sqlite:///{tmp_path}/warehouse.db", run
    else:
        server = request.getfixturevalue("postgres")
        url = server.new_database()
        yield url, lambda statement: run_sql(url, statement)
        server.drop_database(url)


async def test_tables_in_another_database_keep_their_own_position(state, warehouse, sql):
    url, there = warehouse
    await pay(state, 1)
    async with working(state, Ledger(url=url).app):
        pass
    [(backup,)] = there("SELECT cursor FROM state_projection_cursors")
    await pay(state, 2)
    async with working(state, Ledger(url=url).app):
        pass
    there("DELETE FROM seen WHERE position = 2")
    there(f"UPDATE state_projection_cursors SET cursor = '{backup}'")
    async with working(state, Ledger("restored", url=url).app):
        pass
    assert (rows(there), list(sql("SELECT id FROM state_projection_cursors"))) == ([(1, "a"), (2, "restored")], [])


async def test_tables_that_are_ahead_of_a_restored_log_stop_until_they_are_reset(state, tmp_path, warehouse):
    url, there = warehouse
    async with statelayer.connect(f"sqlite:///{tmp_path}/lost.db") as lost:
        await pay(lost, 1)
        await state.import_lines([line async for line in lost.export_lines()])
        async with working(lost, Ledger(url=url).app):
            await pay(lost, 2)
    new, _ = await pay(state, 3, 4)
    async with working(state, Ledger("again", url=url).app) as scratch:
        await scratch.advance(60)
        assert ((await state.projections())[0].error.code, len(rows(there))) == ("feed_rewound", 2)
        assert not await state.wait_for_projection("seen", new, timeout=0)
        await state.reset_projection("seen")
    assert rows(there) == [(1, "again"), (2, "again"), (3, "again")]


async def test_it_hears_of_a_redaction_in_its_place_among_the_events(state):
    async def forget(connection, event):
        ledger.calls.append(event.value["path"])

    ledger = Ledger(on_redaction=forget)
    await pay(state, 1)
    await state.write("/tasks/1/other", 1)
    for path in ("/tasks/1/paid", "/tasks/1/other"):
        await state.redact(path, reason="asked")
    await pay(state, 2)
    async with working(state, ledger.app):
        pass
    assert ledger.calls == [[None], "/tasks/1/paid", [2]]


async def commits(connection):
    await connection.commit()


async def hangs(connection):
    await asyncio.Event().wait()


async def awaits_a_cancelled_task(connection):
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    ("misdeed", "message"),
    [(commits, "may not commit"), (hangs, "timeout_seconds"), (awaits_a_cancelled_task, "Cancel")],
)
async def test_a_handler_that_misbehaves_commits_nothing(state, sql, misdeed, message):
    app, ledger = statelayer.App(), Ledger()

    @app.projection("seen", "/tasks/*/paid", reset=ledger.reset, timeout_seconds=1)
    async def handle(connection, events):
        await ledger.handle(connection, events)
        await misdeed(connection)

    await pay(state, 1)
    async with Worker(state, app):
        async with asyncio.timeout(30):
            while not (stopped := (await state.projections())[0]).error:
                await asyncio.sleep(0.02)
    assert (message in stopped.error.message, stopped.position, rows(sql)) == (True, 0, [])


async def test_an_unknown_projection_or_event_is_not_found(state):
    [event] = await pay(state, 1)
    for attempt in (state.reset_projection("none"), state.wait_for_projection("none", event, timeout=0)):
        with pytest.raises(NotFound, match="projection"):
            await attempt
    with pytest.raises(NotFound, match="event"):
        await state.wait_for_projection("none", "no id")


async def test_mistakes_in_registering_are_named(state):
    app, ledger = statelayer.App(), Ledger()
    with pytest.raises(InvalidDefinition, match="async def"):
        app.projection("p", "/tasks/*/paid")(handler_that_is_not_async)
    with pytest.raises(InvalidDefinition, match="reset must"):
        app.projection("p", "/tasks/*/paid", reset=ledger.handle)
    with pytest.raises(InvalidDefinition, match="version"):
        app.projection("p", "/tasks/*/paid", version=0)
    with pytest.raises(InvalidDefinition, match="twice"):
        ledger.app.projection("seen", "/tasks/*/paid")
    with pytest.raises(ConfigurationError, match="url"):
        Worker(state, Ledger(url="https://localhost").app)


def handler_that_is_not_async(connection, events):
    pass
