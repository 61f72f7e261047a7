"""The watchers, long polls and followers of one process share their reads."""

import asyncio
from contextlib import aclosing

import pytest

import statelayer
from statelayer.store import archives, feed, log
from tests.rig.feeds import take

WAITERS = 300
WAYS = {
    "watch": lambda state: take(state.watch("/tasks/T", after_seq=1), 1),
    "follow": lambda state: take(state.follow("/tasks/*/new"), 1),
    "feed": lambda state: state.feed("/tasks/*/new", wait=30),
    "wait_for": lambda state: asyncio.gather(state.wait_for("/tasks/T/new")),
}


@pytest.fixture
def reads(monkeypatch):
    """Lists the calls of the functions by which events are read."""
    calls = []

    def counting(function):
        async def counted(*arguments):
            found = await function(*arguments)
            calls.append(function.__name__)
            return found

        return counted

    for module, name in [(log, "keys_of_namespace"), (log, "at_seqs"), (archives, "latest"), (feed, "events_of")]:
        monkeypatch.setattr(module, name, counting(getattr(module, name)))
    return calls


@pytest.mark.parametrize("way", WAYS)
async def test_one_event_costs_a_few_reads_however_many_wait_and_each_gets_its_own_copy(
    state, database_url, reads, way
):
    async with statelayer.connect(database_url) as other:
        await other.write("/tasks/T/old", 1)
        waiting = [asyncio.create_task(asyncio.wait_for(WAYS[way](state), 60)) for _ in range(WAITERS)]
        await state.feed(cursor="now")
        event = await other.write("/tasks/T/new", {"n": 1})
        got = await asyncio.gather(*waiting)
    assert all(it == [event] for it in got)
    assert 0 < len(reads) < 25
    assert len({id(it[0].value) for it in got}) == WAITERS


@pytest.mark.parametrize("way", ["watch", "follow"])
async def test_a_stalled_reader_holds_up_nobody_and_later_misses_nothing(state, way):
    def stream():
        return state.watch("/tasks/T") if way == "watch" else state.follow()

    written = [await state.write("/tasks/T/blob", 0)]
    async with aclosing(stream()) as stalled:
        first = await anext(stalled)
        prompt = asyncio.create_task(take(stream(), 13))
        written += [await state.write("/tasks/T/blob", f"{n}" * 200_000) for n in range(12)]
        assert await prompt == written
        assert [first, *await take(stalled, 12)] == written


@pytest.mark.parametrize("size", [150_000, 400_000])
async def test_a_follower_is_served_while_others_keep_asking_from_further_behind(state, size):
    written = [await state.write("/tasks/T/blob", f"{n}" * size) for n in range(4)]
    cursor = (await state.feed(limit=3))[-1].cursor

    async def from_the_start():
        while True:
            await asyncio.gather(state.feed(limit=1), take(state.watch("/tasks/T"), 1))

    behind = [asyncio.create_task(from_the_start()) for _ in range(4)]
    try:
        assert (await asyncio.gather(state.feed(), state.feed(cursor=cursor)))[1] == written[3:]
        assert await take(state.follow(cursor=cursor), 1) == written[3:]
        assert await take(state.watch("/tasks/T", after_seq=3), 1) == written[3:]
    finally:
        for task in behind:
            task.cancel()
        await asyncio.wait(behind)


@pytest.mark.parametrize("way", ["watch", "follow", "feed"])
async def test_closing_the_connection_ends_its_waits(database_url, way):
    async with statelayer.connect(database_url) as state:
        waiting = asyncio.create_task(WAYS[way](state))
        await state.write("/tasks/T/old", 1)
        await state.feed()
    with pytest.raises(statelayer.Unavailable):
        await waiting
