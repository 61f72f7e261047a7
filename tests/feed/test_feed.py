"""The feed has every event once, in one order, from any cursor."""

import asyncio
import pickle
from contextlib import aclosing

import pytest

import statelayer
from statelayer import FeedRewound, InvalidRequest, Write
from tests.rig.feeds import assert_in_order, take, whole_feed
from tests.rig.tables import open_transaction


async def test_events_of_all_namespaces_are_numbered_in_the_order_of_their_writes(state):
    written = [await state.write(f"/tasks/{task}/n", n) for n, task in enumerate("BACAB")]
    written += [await state.merge("/tasks/A/m", {"a": 1}), await state.delete("/tasks/B/n")]
    page = await state.feed()
    assert page == written
    assert [it.position for it in page] == [1, 2, 3, 4, 5, 6, 7]
    assert page.next == page[-1].cursor
    assert "position" not in (await state.read("/tasks/A/n")).to_dict()
    assert pickle.loads(pickle.dumps(page[2])).cursor == page[2].copy().cursor == page[2].cursor


async def test_any_events_cursor_goes_on_with_the_next_and_the_end_returns_the_cursor_given(state):
    start = await state.feed()
    assert (start, (await state.feed(cursor=start.next)).next) == ([], start.next)
    written = await state.write_many([Write(f"/tasks/{n % 3}/f{n}", n) for n in range(7)])
    for count, event in enumerate(await state.feed(cursor=start.next), 1):
        assert await state.feed(cursor=event.cursor, limit=2) == written[count : count + 2]
    end = await state.feed(cursor=event.cursor)
    assert (end, end.next) == ([], event.cursor)


async def test_now_starts_after_everything_that_has_committed(state):
    await state.write("/tasks/T/old", 1)
    now = await state.feed(cursor="now")
    new = await state.write("/tasks/T/new", 1)
    assert (now, await state.feed(cursor=now.next)) == ([], [new])


async def test_concurrent_writers_and_readers_in_two_processes_agree_on_one_order(state, database_url):
    async def write(writer, number):
        for round in range(15):
            paths = [f"/tasks/{(number + round + n) % 5}/w{number}" for n in range(1 + round % 3)]
            await writer.write_many([Write(path, [number, round]) for path in paths])

    async with statelayer.connect(database_url) as other:
        following = [asyncio.create_task(take(it.follow(), 8 * 30)) for it in (state, other)]
        await asyncio.gather(*(write(state if n % 2 else other, n) for n in range(8)))
        one, two = await asyncio.gather(*following)
    assert [it.cursor for it in one] == [it.cursor for it in two] == [it.cursor for it in await whole_feed(state)]
    assert_in_order(one)
    batches = [
        event.value
        for before, event in zip([None, *one], one, strict=False)
        if not before or before.value != event.value
    ]
    assert len(batches) == 8 * 15, "a batch was divided"
    assert all([round for who, round in batches if who == n] == list(range(15)) for n in range(8))


async def test_a_namespace_that_fails_its_check_leaves_no_gap_among_those_that_commit(state, database_url):
    paths = [f"/tasks/{n}/n" for n in range(10)]
    await asyncio.gather(*(state.write(path, 0) for path in paths))
    async with statelayer.connect(database_url) as other:
        await asyncio.gather(*(other.write(path, 1) for path in paths[::2]))
    await asyncio.gather(*(state.write(path, 2) for path in paths))
    assert_in_order(events := await whole_feed(state))
    assert len(events) == 25


async def test_an_open_transaction_delays_nobody_and_is_not_skipped(state, database_url):
    before = await state.write("/tasks/A/n", 1)
    async with open_transaction(database_url) as connection:
        slow = await state.within(connection).write("/tasks/SLOW/n", 1)
        others = [] if database_url.startswith("sqlite") else [await state.write("/tasks/B/n", 1)]
        page = await state.feed()
        assert page == [before, *others]
    [late] = await state.feed(cursor=page.next)
    assert (late, late.position) == (slow, len(page) + 1)


async def test_what_rolls_back_takes_no_position(state, database_url):
    with pytest.raises(ZeroDivisionError):
        async with open_transaction(database_url) as connection:
            await state.within(connection).write("/tasks/T/n", 1)
            raise ZeroDivisionError
    kept = await state.write("/tasks/T/n", 2)
    assert [(it, it.position) for it in await state.feed()] == [(kept, 1)]


async def test_a_pattern_and_a_key_filter_the_feed_and_the_cursor_passes_the_rest(state):
    await state.create_key("ops", admin=True)
    seller = state.acting_as(await state.authenticate((await state.create_key("s", read=["/tasks/A/**"])).key))
    await state.define("agents", "far", {"kind": "pull"})
    a, other, b = [await state.write(path, 1) for path in ("/tasks/A/offer", "/tasks/A/note", "/tasks/B/offer")]
    assert [it.path for it in await state.feed()] == ["/$system/agents/far", a.path, other.path, b.path]
    assert await state.feed("/tasks/*/offer") == [a, b]
    assert await seller.feed() == [a, other]
    page = await seller.feed("/tasks/*/offer")
    assert (page, page.next) == ([a], (await state.feed()).next)


async def test_a_redaction_is_heard_on_request_and_only_an_admin_sees_who_and_why(state):
    await state.create_key("ops", admin=True)
    reader = state.acting_as(await state.authenticate((await state.create_key("s", read=["/tasks/*/id"])).key))
    for path in ("/tasks/T/id", "/tasks/T/hidden"):
        await state.write(path, "a passport")
        await state.redact(path, reason="a court order")
    assert [it.redacted for it in await reader.feed()] == [True]
    _, heard = await reader.feed(redactions=True)
    assert (heard.path, heard.value) == (
        "/tasks/T/$redactions",
        {"path": "/tasks/T/id", "fromVersion": 1, "toVersion": 1},
    )
    assert "court" not in heard.to_json() and heard.actor == ""
    _, whole = await state.feed("/tasks/*/id", redactions=True)
    assert (whole.value["reason"], whole.actor, whole.cursor) == ("a court order", "anonymous", heard.cursor)


async def test_a_long_poll_returns_with_the_first_match_from_another_process(state, database_url):
    async with statelayer.connect(database_url) as other:
        waiting = asyncio.create_task(state.feed("/tasks/*/wanted", wait=30))
        await other.write("/tasks/T/other", 1)
        wanted = await other.write("/tasks/T/wanted", 1)
        assert await waiting == [wanted]
    assert await state.feed(cursor="now", wait=0.01) == []


async def test_large_values_come_in_short_pages_and_none_is_lost(state):
    written = [await state.write(f"/tasks/{n}/blob", "x" * 900_000) for n in range(12)]
    assert 0 < len(await state.feed()) < 12
    assert await whole_feed(state) == written


@pytest.mark.parametrize("cursor", ["", "1", "NOW", "0" * 37, 7])
async def test_what_is_not_a_cursor_is_refused(state, cursor):
    with pytest.raises(InvalidRequest, match="not one of the feed's"):
        await state.feed(cursor=cursor)


async def test_an_import_keeps_positions_and_cursors_and_knows_those_that_it_lost(state, tmp_path):
    for task in "CBA":
        await state.write(f"/tasks/{task}/n", 1)
    backup = [line async for line in state.export_lines()]
    await state.write("/tasks/LOST/n", 1)
    *kept, lost = await state.feed()
    async with statelayer.connect(f"sqlite:///{tmp_path}/restored.db") as restored:
        await restored.import_lines(backup)
        assert [it.to_dict() for it in await restored.feed()] == [it.to_dict() for it in kept]
        with pytest.raises(FeedRewound, match="position 4"):
            await restored.feed(cursor=lost.cursor)
        new = [await restored.write("/tasks/NEW/n", n) for n in range(3)]
        assert await restored.feed(cursor=kept[-1].cursor) == new
        with pytest.raises(FeedRewound):
            await restored.feed(cursor=lost.cursor)
        with pytest.raises(FeedRewound):
            async with aclosing(restored.follow(cursor=lost.cursor)) as events:
                await anext(events)


async def test_an_export_of_sqlite_keeps_its_positions_in_either_database(state, tmp_path):
    async with statelayer.connect(f"sqlite:///{tmp_path}/first.db") as first:
        await first.write_many([Write(f"/tasks/{task}/n", 1) for task in "ZYX"])
        await state.import_lines([line async for line in first.export_lines()])
        assert [it.to_dict() for it in await state.feed()] == [it.to_dict() for it in await first.feed()]


@pytest.mark.parametrize("statement", ["UPDATE state_feed SET events = 2", "DELETE FROM state_feed"])
async def test_the_database_itself_refuses_to_change_a_position(state, sql, statement):
    await state.write("/tasks/T/n", 1)
    await state.feed()
    with pytest.raises(Exception, match="append-only"):
        sql(statement)
