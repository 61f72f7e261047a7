"""Single faults at chosen moments of a commit."""

import asyncio

import pytest

import statelayer
from tests.rig.locks import heads_locked
from tests.rig.postgres import free_port
from tests.rig.proxy import Proxy

WAYS = {
    "optimistic": [],
    "optimistic, reading another namespace": [{"path": "/tasks/U/a", "exists": False}],
    "locked": [{"pattern": "/tasks/T/other", "unchangedSinceSeq": 0}],
}


@pytest.fixture
async def proxy(postgres_url):
    async with Proxy(postgres_url) as started:
        yield started


@pytest.fixture
async def state(proxy):
    async with statelayer.connect(proxy.url, database_timeout_seconds=1) as connected:
        await connected.write("/tasks/T/a", "first")
        yield connected


async def values(state):
    return [event.value for event in await state.history("/tasks/T/a")]


@pytest.mark.parametrize("way", WAYS)
async def test_a_commit_whose_reply_is_lost_is_found_and_not_repeated(state, proxy, way):
    proxy.replies_to_drop = 1
    assert (await state.write("/tasks/T/a", "second", guards=WAYS[way])).version == 2
    assert (await values(state), proxy.replies_to_drop) == (["first", "second"], 0)


@pytest.mark.plain_postgres
async def test_a_commit_that_arrives_after_it_was_given_up_writes_nothing(state, proxy):
    proxy.commits_to_hold = 1
    with pytest.raises(statelayer.Unavailable):
        await state.write("/tasks/T/a", "late")
    late = proxy.held.get_nowait()
    late.flowing.set()
    await late.writers[1].wait_closed()
    await state.write("/tasks/T/a", "second")
    assert await values(state) == ["first", "second"]


@pytest.mark.plain_postgres
async def test_both_groups_in_flight_may_lose_their_replies(state, proxy):
    proxy.replies_to_drop = 2
    paths = ["/tasks/T/a"] * 30 + [f"/tasks/U{n}/a" for n in range(30)]
    events = await asyncio.gather(*(state.write(path, n) for n, path in enumerate(paths)))
    assert (await values(state), proxy.replies_to_drop) == (["first", *range(30)], 0)
    assert await state.facts("/tasks/*/a", where="$event.value gte 30") == sorted(
        events[30:], key=lambda it: it.namespace
    )


@pytest.mark.plain_postgres
async def test_a_lost_reply_is_resolved_although_the_group_held_a_locked_namespace(state, proxy, postgres_url):
    await state.write("/tasks/locked/a", 1)
    async with heads_locked(postgres_url, "/tasks/locked"):
        proxy.replies_to_drop = 1
        blocked, free = (asyncio.create_task(state.write(f"/tasks/{it}/a", "second")) for it in ("locked", "T"))
        assert ((await free).version, proxy.replies_to_drop) == (2, 0)
    assert (await blocked).version == 2


@pytest.mark.plain_postgres
async def test_a_database_that_does_not_come_back_leaves_the_outcome_unknown(state, proxy):
    proxy.replies_to_drop, proxy.cuts_all_with_a_reply, target = 1, True, proxy.target
    proxy.target = target._replace(netloc=f"127.0.0.1:{free_port()}")
    with pytest.raises(statelayer.OutcomeUnknown):
        await state.write("/tasks/T/a", "second", idempotency_key="k")
    proxy.target = target
    assert (await state.write("/tasks/T/a", "second", idempotency_key="k")).version == 2
    assert await values(state) == ["first", "second"]


async def test_a_full_disk_refuses_the_write_and_loses_nothing(sqlite_url):
    def allow(pages):
        return state.engine.database._writer.run(
            lambda it: it.connection.execute(f"PRAGMA max_page_count = {pages}").close()
        )

    async with statelayer.connect(sqlite_url) as state:
        await state.write("/tasks/T/a", "first")
        await allow(1)
        with pytest.raises(statelayer.Unavailable, match="full"):
            await state.write("/tasks/T/a", "x" * 100_000)
        await allow(1_000_000)
        assert (await state.write("/tasks/T/a", "second")).seq == 2
        assert (await state.verify("/tasks/T")).ok
