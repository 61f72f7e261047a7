"""One small adapter for each kind of connection that a user may pass to `within`.

A kind is recognised by the names of its class, so no driver has to be installed. A failed statement raises the error
that the user's library would raise for one of theirs, so that their retry loop knows it.
"""

import asyncio
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, nullcontext
from contextvars import Context
from functools import cache
from importlib import import_module
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from statelayer.errors import ConfigurationError, InvalidState
from statelayer.store.query import Row

T = TypeVar("T")
_PLACEHOLDER = re.compile(r"\$(\d+)|\?")
_task_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
_thread_locks: WeakKeyDictionary[Any, threading.Lock] = WeakKeyDictionary()


class UserConnection(ABC):
    """Its methods are async. Those of a blocking driver never suspend, and run in the thread that calls them."""

    takes_format = True
    """True if its placeholders are `%s`. Such a driver handles each in Python, so it is better given few."""

    def __init__(self, given: Any, own_loop: asyncio.AbstractEventLoop | None) -> None:
        """`own_loop` is the event loop of statelayer's own connections, if that is in another thread."""
        self._given, self._own_loop = given, own_loop

    async def open(self) -> str:
        """Gets ready for `fetch`, and returns the name of the database system, such as `postgresql`."""
        return "postgresql"

    @abstractmethod
    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        """Runs one statement whose placeholders are `$1` or `?`. Returns no rows if it has no result."""

    @property
    def sqlite(self) -> Any:
        """The connection of `sqlite3` or `aiosqlite` that is underneath."""
        raise NotImplementedError

    def one_call_at_a_time(self) -> AbstractAsyncContextManager[Any]:
        """Calls must not overlap on one connection, since the refusal of one would roll back the other's write too."""
        if self._own_loop is not None:
            return nullcontext()  # SQLAlchemy and Django keep a connection to one thread.
        return _task_locks.setdefault(id(self._given), asyncio.Lock())

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds) if self._own_loop is None else time.sleep(seconds)

    async def on_own_loop(self, job: Coroutine[Any, Any, T]) -> T:
        """Runs a job that needs statelayer's own connections, and waits for it."""
        return await job if self._own_loop is None else asyncio.run_coroutine_threadsafe(job, self._own_loop).result()

    def soon_on_own_loop(self, callback: Callable[[], None]) -> None:
        if self._own_loop is None:
            callback()
        elif not self._own_loop.is_closed():
            self._own_loop.call_soon_threadsafe(callback, context=Context())


class _Asyncpg(UserConnection):
    takes_format = False

    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        rows: Sequence[Row] = await self._given.fetch(sql, *arguments)
        return rows


class _Psycopg(UserConnection):
    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        with self._cursor() as cursor:
            cursor.execute(*self._statement(cursor, sql, arguments))
            return cursor.fetchall() if cursor.pgresult is None or cursor.pgresult.nfields else ()

    def _cursor(self) -> Any:
        return self._given.cursor(row_factory=import_module("psycopg.rows").tuple_row)

    @staticmethod
    def _statement(cursor: Any, sql: str, arguments: Sequence[Any]) -> tuple[str, tuple[Any, ...]]:
        is_raw = "psycopg.RawCursorMixin" in _class_names(cursor.__class__)
        return (sql, tuple(arguments)) if is_raw else _in_format_style(sql, arguments)

    @asynccontextmanager
    async def one_call_at_a_time(self) -> AsyncIterator[None]:
        with _thread_locks.setdefault(self._given, threading.Lock()):
            yield


class _AsyncPsycopg(_Psycopg):
    one_call_at_a_time = UserConnection.one_call_at_a_time  # type: ignore[assignment]

    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        async with self._cursor() as cursor:
            await cursor.execute(*self._statement(cursor, sql, arguments))
            return await cursor.fetchall() if cursor.pgresult is None or cursor.pgresult.nfields else ()


class _SqlAlchemy(UserConnection):
    """Takes a connection or a session. A session's connection is that of its present transaction.

    Statements go to the DB-API cursor underneath, which takes half the time of SQLAlchemy's own `execute`.
    """

    async def open(self) -> str:
        return self._open(self._given if hasattr(self._given, "dialect") else self._given.connection())

    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        return self._fetch(sql, arguments)

    @property
    def sqlite(self) -> Any:
        return self._connection.connection.driver_connection

    def _open(self, connection: Connection) -> str:
        self._connection, self.takes_format = connection, connection.dialect.paramstyle in ("format", "pyformat")
        return connection.dialect.name

    def _fetch(self, sql: str, arguments: Sequence[Any]) -> Sequence[Row]:
        connection = self._connection
        if not connection.in_transaction():
            connection.begin()  # As any statement would. Otherwise the user's `commit` would do nothing.
        underneath = connection.connection
        try:
            with closing(underneath.cursor()) as cursor:
                cursor.execute(*_in_format_style(sql, arguments) if self.takes_format else (sql, tuple(arguments)))
                return cursor.fetchall() if cursor.description else ()
        except BaseException as error:
            # This is what SQLAlchemy does about an error: it wraps it, and discards a connection that is in doubt.
            dialect, base = connection.dialect, connection.dialect.loaded_dbapi.Error
            is_lost = isinstance(error, base) and dialect.is_disconnect(error, underneath, None)
            if is_lost or not isinstance(error, Exception):
                connection.invalidate(error)
            if not isinstance(error, base):
                raise
            raise DBAPIError.instance(
                None, None, error, base, connection_invalidated=is_lost, dialect=dialect
            ) from error


class _AsyncSqlAlchemy(_SqlAlchemy):
    def __init__(self, given: Any, own_loop: None) -> None:
        # All tasks share one scoped session, which returns the calling task's own when it is called.
        super().__init__(given() if callable(given) else given, own_loop)

    async def open(self) -> str:
        self._async = self._given if hasattr(self._given, "dialect") else await self._given.connection()
        if self._async.sync_connection is None:
            raise InvalidState("The connection has not been started. Use it in `async with`, or await it first.")
        return self._open(self._async.sync_connection)

    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        rows: Sequence[Row] = await self._async.run_sync(lambda _: self._fetch(sql, arguments))
        return rows


class _Django(UserConnection):
    async def open(self) -> str:
        return str(self._given.vendor)

    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        with self._given.cursor() as cursor:
            cursor.execute(*_in_format_style(sql, arguments))
            return cursor.fetchall() if cursor.description else ()

    @property
    def sqlite(self) -> Any:
        return self._given.connection


_FOR_ASYNC: Mapping[str, type[UserConnection]] = {
    "sqlalchemy.AsyncConnection": _AsyncSqlAlchemy,
    "sqlalchemy.AsyncSession": _AsyncSqlAlchemy,
    "sqlalchemy.async_scoped_session": _AsyncSqlAlchemy,
    "asyncpg.Connection": _Asyncpg,
    "asyncpg.PoolConnectionProxy": _Asyncpg,
    "psycopg.AsyncConnection": _AsyncPsycopg,
}
_FOR_BLOCKING: Mapping[str, type[UserConnection]] = {
    "sqlalchemy.Connection": _SqlAlchemy,
    "sqlalchemy.Session": _SqlAlchemy,
    "sqlalchemy.scoped_session": _SqlAlchemy,
    "psycopg.Connection": _Psycopg,
    "django.ConnectionProxy": _Django,
    "django.BaseDatabaseWrapper": _Django,
}
_POOLS = {"sqlalchemy.Engine", "sqlalchemy.AsyncEngine", "asyncpg.Pool", "psycopg_pool.BasePool"}


def adapter_for(connection: object, *, is_blocking: bool) -> type[UserConnection]:
    """Returns the adapter for the connection, or raises an error that says what to pass instead."""
    kind: type = type(connection)
    names = _class_names(kind)
    fitting, others = (_FOR_BLOCKING, _FOR_ASYNC) if is_blocking else (_FOR_ASYNC, _FOR_BLOCKING)
    for name in names & fitting.keys():
        return fitting[name]
    if names & others.keys():
        its_kind, opener = ("async", "connect") if is_blocking else ("blocking", "connect_sync")
        raise ConfigurationError(f"This {kind.__name__} is {its_kind}, so it needs a state from statelayer.{opener}.")
    if names & _POOLS:
        raise ConfigurationError(f"This {kind.__name__} has no transaction. Pass one of its connections to within.")
    raise ConfigurationError(
        f"within cannot use a {kind.__module__}.{kind.__name__}. Pass a connection or a session of SQLAlchemy, "
        "a connection of asyncpg or psycopg 3, or django.db.connection."
    )


def not_in_a_transaction() -> InvalidState:
    return InvalidState(
        "The connection is in autocommit mode and has no open transaction, so a fact would not commit with your rows. "
        "Begin one first, as with connection.transaction() or Django's transaction.atomic()."
    )


@cache
def _class_names(kind: type) -> frozenset[str]:
    return frozenset(f"{it.__module__.partition('.')[0]}.{it.__name__}" for it in kind.__mro__)


def _in_format_style(sql: str, arguments: Sequence[Any]) -> tuple[str, tuple[Any, ...]]:
    text, order = _with_format_placeholders(sql)
    return text, tuple(arguments[index] for index in order)


@cache
def _with_format_placeholders(sql: str) -> tuple[str, list[int]]:
    """Returns the statement with `%s` for each placeholder, and the index of the argument that each stands for."""
    order = [int(number) - 1 if number else place for place, number in enumerate(_PLACEHOLDER.findall(sql))]
    return _PLACEHOLDER.sub("%s", sql.replace("%", "%%")), order
