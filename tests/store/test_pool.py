"""The pool shares its connections when the server gives no more, and closes those that it does not need."""

import asyncio

import pytest

import statelayer
from statelayer.settings import Settings
from statelayer.store.postgres import pool as pool_module
from statelayer.store.postgres.pool import Pool
from statelayer.store.urls import parse_database_url
from tests.rig.postgres import run_sql


def backend(connection):
    return connection.fetchval("SELECT pg_backend_pid()")


@pytest.fixture
async def new_pool(empty_url, new_role):
    """Makes a pool whose role may have only so many connections."""
    pools = []

    def make(limit=-1, **settings):
        role, url = new_role()
        run_sql(empty_url, f"ALTER ROLE {role} CONNECTION LIMIT {limit}")
        pools.append(Pool(parse_database_url(url), Settings(**settings)))
        return pools[-1]

    yield make
    for pool in pools:
        await pool.close()


async def test_reads_and_commits_share_a_single_connection(new_pool):
    pool = new_pool(limit=1)

    async def commit():
        connection = await pool.take_for_commit()
        try:
            return await backend(connection)
        finally:
            pool.give_back(connection)

    used = await asyncio.gather(*(pool.run(backend) for _ in range(20)), *(commit() for _ in range(7)))
    assert len(set(used)) == 1


async def test_a_whole_process_works_on_a_single_connection(empty_url, new_role):
    role, url = new_role()
    run_sql(empty_url, f"GRANT CREATE ON SCHEMA public TO {role}")
    await (await statelayer.connect(url)).close()
    run_sql(empty_url, f"ALTER ROLE {role} CONNECTION LIMIT 1")

    async def write_and_read(path):
        return [await state.write(path, 1)] == await state.history(path)

    async with statelayer.connect(url) as state:
        assert all(await asyncio.gather(*(write_and_read(f"/tasks/T{number}/n") for number in range(50))))


async def test_a_caller_gives_up_when_the_only_connection_stays_busy(new_pool):
    pool = new_pool(limit=1, database_timeout_seconds=1.5)
    held = await pool.take_for_commit()
    with pytest.raises(statelayer.Unavailable, match="stayed busy"):
        await pool.run(backend)
    pool.give_back(held)
    assert await pool.run(backend) == held.get_server_pid()


async def test_the_servers_refusal_is_passed_on_when_there_is_nothing_to_share(new_pool):
    with pytest.raises(statelayer.Unavailable, match="too many connections"):
        await new_pool(limit=0).run(backend)


async def test_a_cancelled_read_leaves_its_connection_fit_for_the_next(new_pool):
    pool, started = new_pool(pool_size=1), asyncio.Event()

    async def wait_for_a_lock(connection):
        started.set()
        await connection.execute("SELECT pg_advisory_lock(1)")

    holder, first = await pool.take_for_commit(), await pool.run(backend)
    await holder.execute("SELECT pg_advisory_lock(1)")
    reading = asyncio.create_task(pool.run(wait_for_a_lock))
    await started.wait()
    while not await holder.holds("EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted)"):
        assert not reading.done()
    reading.cancel()
    assert await pool.run(backend) == first
    pool.give_back(holder)


async def test_idle_commit_connections_are_closed_but_for_one(new_pool, monkeypatch):
    monkeypatch.setattr(pool_module, "_SWEEP_SECONDS", 0.01)
    pool, closed = new_pool(), asyncio.Queue()
    busy, *idle = [await pool.take_for_commit() for _ in range(5)]
    for connection in idle:
        connection.add_termination_listener(closed.put_nowait)
        pool.give_back(connection)
    assert {await closed.get() for _ in range(3)} == set(idle[:3])
    assert not busy.is_closed() and await pool.take_for_commit() is idle[3]
    pool.give_back(busy)
    pool.give_back(idle[3])


async def test_a_closed_pool_opens_nothing(new_pool):
    pool = new_pool()
    await pool.run(backend)
    await pool.close()
    for call in (pool.run(backend), pool.take_for_commit()):
        with pytest.raises(statelayer.Unavailable, match="closed"):
            await call
