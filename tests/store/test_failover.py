"""A process finds the server that accepts writes, and finds it again after a failover."""

import asyncio
import socket
from urllib.parse import urlsplit

import pytest

import statelayer
from statelayer.store import workers
from tests.rig import pooler
from tests.rig.needs import need
from tests.rig.postgres import Cluster, find_programs, run_sql
from tests.rig.processes import eventually


def heartbeat(state):
    return workers.beat(state.engine.database, workers.Heartbeat("worker", "host", 1, 0, 0, "[]"))


def write(state):
    return state.write("/tasks/T/n", 1)


def ping(state):
    return state.ping()


@pytest.fixture
def silent_host():
    """Gives the address of a socket that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        yield f"127.0.0.1:{silent.getsockname()[1]}"


@pytest.fixture
def replicas():
    """Gives a primary that has the schema, its standby, and a URL that lists the standby first."""
    need(find_programs(), "PostgreSQL")
    with Cluster() as primary:
        statelayer.connect_sync(primary.url).close()
        standby = Cluster()
        try:
            standby.call("pg_basebackup", "-d", primary.url, "-D", "data", "-R", "-c", "fast", "--no-sync")
            standby.start()
            yield primary, standby, f"postgresql://postgres@127.0.0.1:{standby.port},127.0.0.1:{primary.port}/postgres"
        finally:
            standby.__exit__()


@pytest.mark.parametrize("act", [write, heartbeat, ping])
async def test_the_first_call_after_a_read_only_spell_succeeds(plain_server, empty_url, act):
    name = urlsplit(empty_url).path[1:]
    async with statelayer.connect(empty_url) as state:
        await act(state)
        run_sql(plain_server.url, f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        run_sql(
            plain_server.url, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1", name
        )
        assert await asyncio.gather(*(state.history("/tasks/U/n") for _ in range(5))) == [[]] * 5
        for _ in range(2):
            with pytest.raises((statelayer.Unavailable, statelayer.OutcomeUnknown), match=r"read-only|lost"):
                await act(state)
        await asyncio.gather(*(state.history("/tasks/U/n") for _ in range(5)))
        run_sql(plain_server.url, f"ALTER DATABASE {name} RESET default_transaction_read_only")
        await act(state)


@pytest.mark.parametrize("act", [write, heartbeat, ping])
async def test_a_pooler_is_made_to_drop_its_read_only_session(plain_server, empty_url, act):
    need(pooler.PROGRAM, "PgBouncer")
    name = urlsplit(empty_url).path[1:]
    await (await statelayer.connect(empty_url)).close()
    run_sql(plain_server.url, f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    with pooler.pooled(empty_url, default_pool_size=1) as url:
        async with statelayer.connect(url) as state:
            with pytest.raises(statelayer.Unavailable, match="read-only"):
                await act(state)
            assert await state.history("/tasks/T/n") == []
            run_sql(plain_server.url, f"ALTER DATABASE {name} RESET default_transaction_read_only")
            await act(state)


async def test_a_silent_host_does_not_use_up_the_timeout(empty_url, silent_host):
    login, _, rest = empty_url.rpartition("@")
    async with asyncio.timeout(60), statelayer.connect(f"{login}@{silent_host},{rest}?connect_timeout=600") as state:
        assert (await write(state)).version == 1


async def test_a_servers_refusal_is_reported_rather_than_anothers_silence(empty_url, silent_host):
    login, _, rest = empty_url.rpartition("@")
    with pytest.raises(statelayer.Unavailable, match="does not exist"):
        await statelayer.connect(f"{login}@{silent_host},{rest}_missing?connect_timeout=2")


async def test_writes_go_to_the_primary_and_follow_a_promotion(replicas):
    primary, standby, url = replicas
    async with (
        statelayer.connect(url) as state,
        statelayer.connect(f"{url}?target_session_attrs=prefer-standby") as reader,
    ):
        first = await write(state)
        eventually(lambda: run_sql(standby.url, "SELECT FROM state_events"))
        with pytest.raises(statelayer.Unavailable, match="read-only"):
            await reader.ping()

        primary.crash()
        assert await state.history("/tasks/T/n") == [first]
        with pytest.raises(statelayer.Unavailable, match="read-only"):
            await state.ping()

        standby.call("pg_ctl", "-D", "data", "-w", "promote")
        assert (await write(state)).version == 2
        await state.ping()


async def test_reads_leave_a_lagging_standby_once_the_primary_is_back(replicas):
    primary, standby, url = replicas
    run_sql(standby.url, "SELECT pg_wal_replay_pause()")
    primary.crash()
    async with statelayer.connect(url) as state:
        assert await state.history("/tasks/T/n") == []
        primary.start()
        event = await write(state)
        assert await state.history("/tasks/T/n") == [event]


async def test_a_write_is_not_refused_on_what_a_lagging_standby_says(replicas):
    primary, standby, url = replicas
    run_sql(standby.url, "SELECT pg_wal_replay_pause()")
    eventually(lambda: run_sql(standby.url, "SELECT pg_get_wal_replay_pause_state()") == [("paused",)])
    async with statelayer.connect(url) as state:
        await write(state)
    primary.crash()
    async with statelayer.connect(url) as state:
        with pytest.raises(statelayer.Unavailable, match="read-only"):
            await state.write("/tasks/T/n", 2, expected_version=1)
