"""A user's own connection, through each driver that `within` takes, behind one async interface."""

import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, closing, contextmanager
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import asyncpg
import django.conf
import django.db
import django.db.transaction
import psycopg
import sqlalchemy
import sqlalchemy.orm
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

import statelayer
from statelayer.store.urls import parse_database_url


class Driver(NamedTuple):
    connection: Any
    execute: Any
    begin: Any
    begin_nested: Any
    error: type
    """The class that a retry loop of its users catches."""


def _address(url):
    """Without statelayer's own options. A search path stays, since on Citus it stands for the database."""
    parts = urlsplit(url)
    path = parse_database_url(url).search_path
    return parts._replace(query="").geturl(), {"search_path": path} if path else {}, "pgbouncer=true" in parts.query


def _libpq_options(settings):
    return {"options": " ".join(f"-c{name}={value}" for name, value in settings.items())} if settings else {}


def _engine(create, url, driver, autocommit):
    options = {"isolation_level": "AUTOCOMMIT"} if autocommit else {}
    if url.startswith("sqlite"):
        return create(url.replace("sqlite", f"sqlite+{driver}", 1), **options)
    address, settings, is_pooled = _address(url)
    arguments = _libpq_options(settings)
    if driver == "asyncpg":
        arguments = {"server_settings": settings}
        if is_pooled:
            arguments |= {"statement_cache_size": 0, "prepared_statement_cache_size": 0}
            arguments["prepared_statement_name_func"] = lambda: f"_{uuid.uuid4().hex}"
    elif driver == "psycopg" and is_pooled:
        arguments["prepare_threshold"] = None
    return create(address.replace("postgresql", f"postgresql+{driver}", 1), connect_args=arguments, **options)


def _rows(result):
    return [tuple(row) for row in result] if result.returns_rows else []


@asynccontextmanager
async def _async_sqlalchemy(url, autocommit, driver, as_session=False):
    engine = _engine(create_async_engine, url, driver, autocommit)
    try:
        async with AsyncSession(engine) if as_session else engine.connect() as it:

            async def execute(sql):
                return _rows(await it.execute(sqlalchemy.text(sql)))

            yield Driver(it, execute, it.begin, it.begin_nested, sqlalchemy.exc.DBAPIError)
    finally:
        await engine.dispose()


@asynccontextmanager
async def _asyncpg(url, autocommit):
    address, settings, is_pooled = _address(url)
    cache = {"statement_cache_size": 0} if is_pooled else {}
    pool = await asyncpg.create_pool(address, min_size=1, max_size=1, server_settings=settings, **cache)
    try:
        it = await pool.acquire()

        async def execute(sql):
            return [tuple(row) for row in await it.fetch(sql)]

        yield Driver(it, execute, it.transaction, it.transaction, asyncpg.PostgresError)
    finally:
        pool.terminate()


def _psycopg_options(url, autocommit):
    address, settings, is_pooled = _address(url)
    return address, {
        "autocommit": autocommit,
        "prepare_threshold": None if is_pooled else 5,
        **_libpq_options(settings),
    }


@asynccontextmanager
async def _async_psycopg(url, autocommit):
    address, options = _psycopg_options(url, autocommit)
    it = await psycopg.AsyncConnection.connect(address, **options)

    async def execute(sql):
        cursor = await it.execute(sql)
        return await cursor.fetchall() if cursor.description else []

    try:
        yield Driver(it, execute, it.transaction, it.transaction, psycopg.Error)
    finally:
        await it.close()


@contextmanager
def _sqlalchemy(url, autocommit, driver, as_session=False):
    engine = _engine(sqlalchemy.create_engine, url, driver, autocommit)
    try:
        with sqlalchemy.orm.Session(engine) if as_session else engine.connect() as it:
            execute = lambda sql: _rows(it.execute(sqlalchemy.text(sql)))  # noqa: E731
            yield Driver(it, execute, it.begin, it.begin_nested, sqlalchemy.exc.DBAPIError)
    finally:
        engine.dispose()


def _through_cursor(connection, sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def _psycopg(url, autocommit):
    address, options = _psycopg_options(url, autocommit)
    with closing(psycopg.connect(address, **options)) as it:
        yield Driver(it, partial(_through_cursor, it), it.transaction, it.transaction, psycopg.Error)


@contextmanager
def _django(url, autocommit):
    if not django.conf.settings.configured:
        django.conf.settings.configure()
        django.setup()
    if url.startswith("sqlite"):
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": url.removeprefix("sqlite:///")}
    else:
        parts, (_, settings, _) = urlsplit(url), _address(url)
        database = {"ENGINE": "django.db.backends.postgresql", "NAME": parts.path[1:], "USER": parts.username}
        database |= {"HOST": parts.hostname, "PORT": parts.port, "OPTIONS": _libpq_options(settings)}
    connections, alias = django.db.connections, uuid.uuid4().hex
    connections.settings[alias] = connections.configure_settings({"default": database})["default"]
    with closing(connections[alias]) as it:
        atomic = partial(django.db.transaction.atomic, alias)
        yield Driver(it, partial(_through_cursor, it), atomic, atomic, django.db.Error)


ASYNC = {
    "sqlalchemy-asyncpg": partial(_async_sqlalchemy, driver="asyncpg"),
    "sqlalchemy-async-psycopg-session": partial(_async_sqlalchemy, driver="psycopg", as_session=True),
    "asyncpg": _asyncpg,
    "async-psycopg": _async_psycopg,
    "sqlite-sqlalchemy-aiosqlite": partial(_async_sqlalchemy, driver="aiosqlite"),
    "sqlite-sqlalchemy-aiosqlite-session": partial(_async_sqlalchemy, driver="aiosqlite", as_session=True),
}
BLOCKING = {
    "sqlalchemy-psycopg": partial(_sqlalchemy, driver="psycopg"),
    "sqlalchemy-psycopg2-session": partial(_sqlalchemy, driver="psycopg2", as_session=True),
    "psycopg": _psycopg,
    "django": _django,
    "sqlite-sqlalchemy-session": partial(_sqlalchemy, driver="pysqlite", as_session=True),
    "sqlite-django": _django,
}
DRIVERS = [*ASYNC, *BLOCKING]
ON_POSTGRES = [name for name in DRIVERS if not name.startswith("sqlite")]
ON_SQLITE = [name for name in DRIVERS if name.startswith("sqlite")]


class Caller:
    """It has the methods of what `within` returns. A blocking driver's calls are all made in one thread of its own."""

    def __init__(self, state, driver, run):
        self.state, self.driver, self.run = state, driver, run

    def __getattr__(self, method):
        def call(*args, **kwargs):
            return self.run(lambda: getattr(self.state.within(self.driver.connection), method)(*args, **kwargs))

        return call

    def execute(self, sql):
        return self.run(partial(self.driver.execute, sql))

    @asynccontextmanager
    async def transaction(self, isolation=None):
        async with self._entered(self.driver.begin):
            if isolation:
                await self.execute(f"SET TRANSACTION ISOLATION LEVEL {isolation}")
            yield

    def savepoint(self):
        return self._entered(self.driver.begin_nested)

    def _entered(self, begin):
        return _in_thread(self.run, begin) if isinstance(self.state, statelayer.BlockingState) else begin()


@asynccontextmanager
async def _in_thread(run, make_context):
    stack = ExitStack()
    entered = await run(lambda: stack.enter_context(make_context()))
    try:
        yield entered
    except BaseException as error:
        await run(partial(stack.__exit__, type(error), error, error.__traceback__))
        raise
    await run(stack.close)


@asynccontextmanager
async def calling(name, url, state_url=None, autocommit=False, **settings):
    """Gives a `Caller` with a state of its own, as in another process."""
    async with AsyncExitStack() as stack:
        if name in ASYNC:
            state = await stack.enter_async_context(statelayer.connect(state_url or url, **settings))
            yield Caller(state, await stack.enter_async_context(ASYNC[name](url, autocommit)), lambda job: job())
        else:
            run = partial(asyncio.get_running_loop().run_in_executor, stack.enter_context(ThreadPoolExecutor(1)))
            connect = partial(statelayer.connect_sync, state_url or url, **settings)
            state = await stack.enter_async_context(_in_thread(run, connect))
            driver = await stack.enter_async_context(_in_thread(run, partial(BLOCKING[name], url, autocommit)))
            yield Caller(state, driver, run)
