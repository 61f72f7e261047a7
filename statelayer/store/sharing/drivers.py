"""One small adapter for each kind of connection that a user may pass to `within`.

A kind is recognised by the names of its class, so no driver has to be installed. A failed statement raises the error
that the user's library would raise for one of theirs, so that their retry loop knows it.
"""

import asyncio
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from contextvars import Context
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, UnboundExecutionError

from statelayer.errors import ConfigurationError, InvalidState
from statelayer.store.query import Row

T = TypeVar("T")
_PLACEHOLDER = re.compile(r"\$(\d+)|\?")


class UserConnection(ABC):
    """Its methods are async. Those of a blocking driver never suspend, and run in the thread that calls them."""

    system = "postgresql"
    """The name that SQLAlchemy and Django give to its kind of database."""
    takes_format = True
    """True if its placeholders are `%s`. Such a driver handles each in Python, so it is better given few."""

    def __init__(self, given: Any, own_loop: asyncio.AbstractEventLoop | None) -> None:
        """`own_loop` is the event loop of statelayer's own connections, if that is in another thread."""
        self.given, self._own_loop = given, own_loop
        self.is_blocking = own_loop is not None
        self.identity: object = given
        """Once it is open, this is the same for all that lead to one connection. None if no two calls can share it."""

    async def open(self) -> None:  # noqa: B027
        """Must be called before anything else."""

    @abstractmethod
    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        """Runs one statement whose placeholders are `$1` or `?`. Returns no rows if it has no result."""

    @property
    def sqlite(self) -> Any:
        """The connection of `sqlite3` or `aiosqlite` that is underneath."""
        raise NotImplementedError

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
        rows: Sequence[Row] = await self.given.fetch(sql, *arguments)
        return rows


class _Psycopg(UserConnection):
    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        with self._cursor() as cursor:
            cursor.execute(*self._statement(cursor, sql, arguments))
            return cursor.fetchall() if cursor.pgresult is None or cursor.pgresult.nfields else ()

    def _cursor(self) -> Any:
        return self.given.cursor(row_factory=import_module("psycopg.rows").tuple_row)

    @staticmethod
    def _statement(cursor: Any, sql: str, arguments: Sequence[Any]) -> tuple[str, tuple[Any, ...]]:
        is_raw = "psycopg.RawCursorMixin" in _class_names(cursor.__class__)
        return (sql, tuple(arguments)) if is_raw else _in_format_style(sql, arguments)


class _AsyncPsycopg(_Psycopg):
    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        async with self._cursor() as cursor:
            await cursor.execute(*self._statement(cursor, sql, arguments))
            return await cursor.fetchall() if cursor.pgresult is None or cursor.pgresult.nfields else ()


class _SqlAlchemy(UserConnection):
    """Takes a connection or a session. A session's connection is that of its present transaction.

    Statements go to the DB-API cursor underneath, which takes half the time of SQLAlchemy's own `execute`.
    """

    async def open(self) -> None:
        with _needing_one_bind():
            self._open(self.given if hasattr(self.given, "dialect") else self.given.connection())

    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        return self._fetch(sql, arguments)

    @property
    def sqlite(self) -> Any:
        return self._connection.connection.driver_connection

    def _open(self, connection: Connection) -> None:
        self.identity = self._connection = connection
        self.system = connection.dialect.name
        self.takes_format = connection.dialect.paramstyle in ("format", "pyformat")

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

    async def open(self) -> None:
        with _needing_one_bind():
            self._async = self.given if hasattr(self.given, "dialect") else await self.given.connection()
        if self._async.sync_connection is None:
            raise InvalidState("The connection has not been started. Use it in `async with`, or await it first.")
        self._open(self._async.sync_connection)

    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        rows: Sequence[Row] = await self._async.run_sync(lambda _: self._fetch(sql, arguments))
        return rows


class _Django(UserConnection):
    async def open(self) -> None:
        self.system, self.identity = self.given.vendor, None  # Django gives each thread a connection of its own.

    async def fetch(self, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Row]:
        with self.given.cursor() as cursor:
            cursor.execute(*_in_format_style(sql, arguments))
            return cursor.fetchall() if cursor.description else ()

    @property
    def sqlite(self) -> Any:
        return self.given.connection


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
        "Begin one first, as with connection.transaction() or Django's transaction.atomic(). "
        "To read or write facts outside a transaction, use the state itself and not within."
    )


@contextmanager
def _needing_one_bind() -> Iterator[None]:
    try:
        yield
    except UnboundExecutionError as error:
        raise ConfigurationError(
            "The session has no default bind, so within cannot tell which of its connections to use. "
            'Pass that connection instead, as in session.connection(bind_arguments={"mapper": Order}).'
        ) from error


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
