"""`within` depends on none of a connection's settings, changes none, and refuses a connection that it cannot use."""

import asyncio
import json
import os
import shutil
import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import asyncpg
import psycopg
import psycopg.rows
import psycopg.types.string
import pytest
import sqlalchemy
import sqlalchemy.orm
from sqlalchemy.ext.asyncio import async_scoped_session, async_sessionmaker, create_async_engine

import statelayer
from statelayer.model.access import Caller
from statelayer.model.decisions.appends import Append
from statelayer.model.patterns import parse_pattern
from tests.rig.callers import ON_POSTGRES, calling
from tests.rig.postgres import Cluster

SETTINGS = {
    "search_path": "'mine, all'",
    "lock_timeout": "'1234ms'",
    "synchronous_commit": "off",
    "enable_sort": "on",
    "plan_cache_mode": "force_custom_plan",
    "TimeZone": "'Pacific/Chatham'",
    "DateStyle": "'SQL, DMY'",
    "IntervalStyle": "sql_standard",
    "extra_float_digits": "-3",
}
ALL_SETTINGS = "SELECT name, setting FROM pg_settings WHERE name !~ '^plpgsql'"
ORDERED = {"pattern": "/tasks/*/a", "orderBy": "namespace", "action": {"type": "execute_agent", "agentId": "a"}}
on_postgres = pytest.mark.parametrize("driver", ON_POSTGRES)


async def use_every_type(facts, state):
    """Sends and reads ids, times and packed rows, and checks them against what another connection reads."""
    first = await facts.write("/tasks/T/a", {"n": 1.5}, idempotency_key="k")
    writes = [statelayer.Write("/tasks/T/a", 2), statelayer.Write("/tasks/U/a", 3)]
    batch = await facts.write_many(writes, caused_by=first.id)
    assert await facts.write("/tasks/T/a", {"n": 1.5}, idempotency_key="k") == first
    assert list(await facts.facts("/tasks/*/a")) == batch
    return [first, *batch]


@pytest.fixture
async def subscribed(state):
    await state.apply({"agents": {"a": {"kind": "pull"}}, "subscriptions": {"s": ORDERED}})


async def assert_stored(state, events):
    assert [await state.event(it.id) for it in events] == events
    assert [it.created_at for it in await state.runs()] == [it.at for it in events]
    assert (await state.verify("/tasks/T")).ok


@on_postgres
@pytest.mark.plain_postgres
@pytest.mark.parametrize("scope", ["SESSION", "LOCAL"])
async def test_its_settings_are_neither_needed_nor_changed(caller, state, sql, subscribed, scope):
    sql('CREATE SCHEMA "mine, all"')
    sql('CREATE TABLE "mine, all".state_events (decoy int)')
    async with caller.transaction():
        at_first = await caller.execute(ALL_SETTINGS)
        for name, value in SETTINGS.items():
            await caller.execute(f"SET {scope} {name} = {value}")
        theirs = await caller.execute(ALL_SETTINGS)
        events = await use_every_type(caller, state)
        with pytest.raises(statelayer.VersionConflict):
            await caller.write("/tasks/T/a", 1, expected_version=0)
        assert await caller.execute(ALL_SETTINGS) == theirs
    assert await caller.execute(ALL_SETTINGS) == (theirs if scope == "SESSION" else at_first)
    await assert_stored(state, events)


@pytest.mark.parametrize("driver", ["asyncpg"])
async def test_asyncpgs_codecs_are_the_users_own(caller, state, subscribed):
    connection = caller.driver.connection
    for name in ("json", "jsonb"):
        await connection.set_type_codec(name, schema="pg_catalog", encoder=json.dumps, decoder=json.loads)
    for name in ("timestamptz", "uuid"):
        await connection.set_type_codec(name, schema="pg_catalog", encoder=pytest.fail, decoder=pytest.fail)
    async with caller.transaction():
        events = await use_every_type(caller, state)
    await assert_stored(state, events)


@pytest.mark.plain_postgres
@pytest.mark.parametrize("driver", ["async-psycopg"])
@pytest.mark.parametrize("cursor", [psycopg.AsyncCursor, psycopg.AsyncClientCursor, psycopg.AsyncRawCursor])
async def test_psycopgs_rows_cursors_and_loaders_are_the_users_own(database_url, state, subscribed, cursor):
    options = {"row_factory": psycopg.rows.dict_row, "cursor_factory": cursor}
    async with await psycopg.AsyncConnection.connect(database_url, **options) as connection:
        for name in ("timestamptz", "uuid", "jsonb"):
            connection.adapters.register_loader(name, psycopg.types.string.TextLoader)
        events = await use_every_type(state.within(connection), state)
    await assert_stored(state, events)


@on_postgres
@pytest.mark.plain_postgres
async def test_the_log_may_be_in_a_schema_that_the_connection_does_not_know(driver, database_url, sql, orders):
    sql('CREATE SCHEMA "Our 100% log"')
    own_schema = f"{database_url}?schema=Our%20100%25%20log"
    async with calling(driver, database_url, state_url=own_schema) as caller, caller.transaction():
        await caller.write("/tasks/T/a", 1)
        await caller.execute("INSERT INTO orders VALUES ('T')")
    counts = [sql(f"SELECT count(*) FROM {it}.state_events")[0][0] for it in ('"Our 100% log"', "public")]
    assert (counts, orders()) == ([1, 0], ["T"])


@pytest.mark.plain_postgres
async def test_another_database_is_refused_even_if_it_is_a_copy(driver, database_url, request, tmp_path):
    if driver.startswith("sqlite"):
        copy = f"sqlite:///{shutil.copy(database_url.removeprefix('sqlite:///'), tmp_path / 'copy.db')}"
        others = [copy, f"sqlite:///{tmp_path / 'blank.db'}"]
    else:
        server = request.getfixturevalue("postgres")
        others = [server.new_database(database_url), server.new_database()]
    for url, state_url in [*((it, database_url) for it in others), (database_url, other_kind(driver, request))]:
        async with calling(driver, url, state_url) as caller, caller.transaction():
            for call in (lambda: caller.write("/tasks/T/a", 1), lambda: caller.read("/tasks/T/a")):
                with pytest.raises(statelayer.ConfigurationError, match="another database"):
                    await call()
            assert await caller.execute("SELECT 1") == [(1,)]
    async with statelayer.connect(others[0]) as copied:
        assert list(await copied.namespaces()) == []


def other_kind(driver, request):
    return request.getfixturevalue("postgres_url" if driver.startswith("sqlite") else "sqlite_url")


@pytest.mark.plain_postgres
@pytest.mark.usefixtures("postgres_url")
def test_the_same_database_is_known_again_after_a_restart():
    with Cluster() as server, statelayer.connect_sync(server.url) as state:
        server.crash()
        server.start()
        with psycopg.connect(server.url) as connection:
            event = state.within(connection).write("/tasks/T/a", 1)
        assert state.read("/tasks/T/a") == event


@pytest.mark.plain_postgres
@pytest.mark.parametrize("driver", ["asyncpg"])
async def test_a_role_without_privileges_is_told_what_it_needs(database_url, state, sql):
    sql(f"CREATE ROLE {(role := f'shop_{uuid.uuid4().hex}')} LOGIN")
    connection = await asyncpg.connect(database_url.replace("postgres@", f"{role}@"))
    async with connection.transaction():
        with pytest.raises(statelayer.ConfigurationError, match="lacks a privilege"):
            await state.within(connection).write("/tasks/T/a", 1)
        sql(f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}")
        event = await state.within(connection).write("/tasks/T/a", 1)
    await connection.close()
    assert await state.read("/tasks/T/a") == event


async def test_what_is_no_fitting_connection_is_refused_with_what_to_pass(sqlite_url):
    blocking_engine = sqlalchemy.create_engine(sqlite_url)
    async with statelayer.connect(sqlite_url) as state, statelayer.connect("http://127.0.0.1:9") as remote:
        with statelayer.connect_sync(sqlite_url) as blocking, closing(sqlite3.connect(":memory:")) as bare:
            session = sqlalchemy.orm.Session(blocking_engine)
            async_session = async_sessionmaker(create_async_engine("sqlite+aiosqlite://"))()
            for on, connection, message in [
                (state, session, "is blocking, so it needs a state from statelayer.connect_sync"),
                (blocking, async_session, "is async, so it needs a state from statelayer.connect"),
                (blocking, blocking_engine, "Pass one of its connections"),
                (blocking, bare, "cannot use a sqlite3.Connection"),
                (state, None, "cannot use a builtins.NoneType"),
                (remote, async_session, "not over HTTP"),
            ]:
                with pytest.raises(statelayer.ConfigurationError, match=message):
                    on.within(connection)
    with statelayer.connect_sync("http://127.0.0.1:9") as remote, pytest.raises(statelayer.ConfigurationError):
        remote.within(session)
    with pytest.raises(statelayer.Unavailable, match="closed"):
        await state.within(async_session).write("/tasks/T/a", 1)


async def test_a_session_without_a_default_bind_is_told_to_pass_a_connection(sqlite_url):
    table, engine = sqlalchemy.Table("orders", sqlalchemy.MetaData()), sqlalchemy.create_engine(sqlite_url)
    with statelayer.connect_sync(sqlite_url) as state, sqlalchemy.orm.Session(binds={table: engine}) as session:
        with pytest.raises(statelayer.ConfigurationError, match="no default bind"):
            state.within(session).write("/tasks/T/a", 1)
        assert state.within(session.connection(bind_arguments={"clause": table})).write("/tasks/T/a", 1).version == 1
    engine.dispose()
    async with statelayer.connect(sqlite_url) as state, async_sessionmaker()() as session:
        with pytest.raises(statelayer.ConfigurationError, match="no default bind"):
            await state.within(session).write("/tasks/T/a", 1)


@pytest.mark.parametrize("driver", ["sqlite-sqlalchemy-aiosqlite"])
async def test_a_callers_rights_hold_inside_a_transaction(caller, state):
    seller = Caller("seller", read=(parse_pattern("/tasks/T/**"),), write=(parse_pattern("/tasks/T/**"),))
    await state.write("/tasks/U/a", "secret")
    facts = state.acting_as(seller).within(caller.driver.connection)
    async with caller.transaction():
        assert (await facts.write("/tasks/T/a", 1)).actor == "seller"
        assert [it.path for it in await facts.facts()] == ["/tasks/T/a"]
        for call in (lambda: facts.write("/tasks/U/a", 1), lambda: facts.read("/tasks/U/a")):
            with pytest.raises(statelayer.Forbidden):
                await call()


@pytest.mark.plain_postgres
def test_one_scoped_session_serves_many_threads_and_a_forked_child(postgres_url):
    engine = sqlalchemy.create_engine(
        postgres_url.replace("postgresql", "postgresql+psycopg"), poolclass=sqlalchemy.NullPool
    )
    session = sqlalchemy.orm.scoped_session(sqlalchemy.orm.sessionmaker(engine))

    def order(n):
        facts.merge("/tasks/T/orders", {str(n): True})
        session.rollback() if n % 2 else session.commit()

    with statelayer.connect_sync(postgres_url) as state:
        facts = state.within(session)
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(order, range(20)))
        if (child := os.fork()) == 0:
            try:
                order(20)
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        order(22)
        assert sorted(map(int, state.read("/tasks/T/orders").value)) == list(range(0, 24, 2))


@pytest.mark.plain_postgres
async def test_one_scoped_session_serves_many_tasks(postgres_url):
    engine = create_async_engine(
        postgres_url.replace("postgresql", "postgresql+asyncpg"), poolclass=sqlalchemy.NullPool
    )
    session = async_scoped_session(async_sessionmaker(engine), asyncio.current_task)

    async def order(n):
        await state.within(session).merge("/tasks/T/orders", {str(n): True})
        await (session.rollback() if n % 2 else session.commit())

    async with statelayer.connect(postgres_url) as state:
        await asyncio.gather(*map(order, range(8)))
        assert sorted((await state.read("/tasks/T/orders")).value) == list("0246")


@on_postgres
@pytest.mark.plain_postgres
@pytest.mark.parametrize("when", ["before the call", "during a refusal"])
async def test_a_lost_connection_is_the_drivers_own_error(driver, caller, state, sql, monkeypatch, when):
    async def write_after_the_loss():
        [(pid,)] = await caller.execute("SELECT pg_backend_pid()")

        def lose_and_refuse(*_):
            sql(f"SELECT pg_terminate_backend({pid}, 10000)")
            raise statelayer.PolicyViolation("No.")

        if when == "during a refusal":
            monkeypatch.setattr(Append, "decide", lose_and_refuse)
        else:
            sql(f"SELECT pg_terminate_backend({pid}, 10000)")
        with pytest.raises((caller.driver.error, asyncpg.InterfaceError)) as raised:
            await caller.write("/tasks/T/a", 1)
        return raised.value

    error = None
    with suppress(caller.driver.error, asyncpg.InterfaceError, sqlalchemy.exc.PendingRollbackError):
        async with caller.transaction():
            error = await write_after_the_loss()
    assert error.connection_invalidated if "sqlalchemy" in driver else error
    assert await state.read("/tasks/T/a") is None
