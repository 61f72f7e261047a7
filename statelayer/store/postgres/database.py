"""PostgreSQL: a connection or two for the committer, and a small pool for everything else."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import asyncpg
import sqlalchemy

from statelayer.errors import Unavailable
from statelayer.model.deciding.ledger import Ledger
from statelayer.model.deciding.snapshot import Needs
from statelayer.settings import Settings
from statelayer.store.clock import RemoteClock, ticks
from statelayer.store.database import CommitInDoubt, Database, News, Reader, Transaction
from statelayer.store.postgres import citus
from statelayer.store.postgres.commit import commit_statement
from statelayer.store.postgres.connections import (
    FAILURES,
    LOST,
    Connection,
    cannot_connect,
    connect,
    connection_options,
    durable_commits,
    is_passing,
    is_surely_rolled_back,
    prepare,
    unavailable,
)
from statelayer.store.postgres.news import ANNOUNCE, Newsroom
from statelayer.store.postgres.session import Session
from statelayer.store.query import Query, Row
from statelayer.store.urls import PostgresUrl

T = TypeVar("T")
# Advisory locks. `state_epoch()` takes the first, shared. Unlike a row's lock it is fair: busy writers cannot starve
# a change of definitions.
_DEFINITIONS_LOCK, _SCHEMA_LOCK = 0x5374_6174_6501, 0x5374_6174_6502
_CHECK_CLOCK_EVERY = 5_000_000
_HAS_PGVECTOR = "SELECT to_regtype('vector') IS NOT NULL"
_HAS_SCHEMA = "SELECT to_regclass('state_version') IS NOT NULL"


class Postgres(Database):
    clock: RemoteClock

    def __init__(self, url: PostgresUrl, settings: Settings, clock: RemoteClock | None = None) -> None:
        self.url, self._settings, self.clock = url, settings, clock or RemoteClock()
        self.can_guess = not url.pooled
        self._newsroom = Newsroom(url, settings)
        self._committers: list[Connection] = []
        self._pool: asyncpg.Pool[asyncpg.Record] | None = None
        self._clock_checked_at = -_CHECK_CLOCK_EVERY
        self._is_closed = False

    def _session(self, connection: Connection) -> Session:
        return citus.ShardedSession(connection) if self.is_distributed else Session(connection)

    # Reading

    async def fetch(self, query: Query, **params: Any) -> Sequence[Row]:
        return await self._pooled(lambda connection: self._session(connection).fetch(query, **params))

    async def fetch_each(self, query: Query, names: Sequence[str], keys: Collection[Row]) -> Sequence[Row]:
        if not keys:
            return []
        return await self._pooled(lambda connection: self._session(connection).fetch_each(query, names, keys))

    @asynccontextmanager
    async def frozen(self) -> AsyncIterator[Reader]:
        connection = await connect(self.url, self._settings)
        try:
            await connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT FROM state_meta")
            yield self._session(connection)
        except FAILURES as error:
            raise self._translated(error) from None
        finally:
            connection.terminate()

    async def _pooled(self, job: Callable[[Connection], Awaitable[T]], tries: int = 2) -> T:
        """A connection may have died in the pool, so a job that loses its connection gets another."""
        pool = await self._open_pool()
        try:
            connection: Any = await pool.acquire(timeout=self._settings.database_timeout_seconds)
        except (*FAILURES, ValueError) as error:
            raise cannot_connect(self.url, error) from None
        try:
            await self._check_clock(connection)
            return await job(connection)
        except FAILURES as error:
            if is_surely_rolled_back(error) or not is_passing(error):
                raise self._translated(error) from None
            with suppress(asyncpg.InterfaceError):
                connection.terminate()
            await pool.expire_connections()
            if tries == 1 or isinstance(error, TimeoutError):
                raise unavailable(self.url, error) from None
        finally:
            with suppress(*FAILURES):
                await pool.release(connection, timeout=self._settings.database_timeout_seconds)
        return await self._pooled(job, tries - 1)

    async def _open_pool(self) -> "asyncpg.Pool[asyncpg.Record]":
        if self._is_closed:
            raise Unavailable("This connection to statelayer is closed. Connect again.")
        if self._pool is None:
            options = connection_options(self.url, self._settings)
            self._pool = asyncpg.create_pool(
                **options, min_size=0, max_size=self._settings.pool_size, init=prepare, reset=_leave_as_it_is
            )
            await self._pool
        return self._pool

    async def _check_clock(self, connection: Connection) -> None:
        if (asked_at := ticks()) - self._clock_checked_at >= _CHECK_CLOCK_EVERY:
            self.clock.observe(asked_at, await connection.fetchval("SELECT clock_timestamp()"))
            self._clock_checked_at = asked_at

    def _translated(self, error: Exception) -> Exception:
        return unavailable(self.url, error) if is_passing(error) else error

    # Writing

    def saving_if_true(self, ledger: Ledger, assumed: Needs) -> Callable[[], Awaitable[tuple[set[str], bool]]]:
        return partial(self._save, *commit_statement(ledger, assumed))

    async def _save(self, sql: str, arguments: Sequence[Any]) -> tuple[set[str], bool]:
        connection = await self._committers_connection()
        asked_at = ticks()
        try:
            [(moved, woke, server_time)] = await connection.fetch(sql, *arguments)
        except FAILURES as error:
            raise self._failed_commit(connection, error) from None
        finally:
            self._committers.append(connection)
        self.clock.observe(asked_at, server_time)
        return set(moved), woke

    async def transact(
        self, work: Callable[[Transaction], Awaitable[T]], *, alone: bool = False, apart: bool = False
    ) -> T:
        connection = await (connect(self.url, self._settings) if apart else self._committers_connection())
        try:
            try:
                await self._check_clock(connection)
                await connection.execute(self._begin(alone))
                result = await work(self._session(connection))
            except BaseException as error:
                await _abandon(connection, error)
                if isinstance(error, FAILURES):
                    raise self._translated(error) from None
                raise
            try:
                await connection.execute("COMMIT")
            except FAILURES as error:
                raise self._failed_commit(connection, error) from None
            return result
        finally:
            if apart:
                connection.terminate()
            else:
                self._committers.append(connection)

    def _begin(self, alone: bool) -> str:
        """A process that stops in a transaction loses its locks before those who wait for them give up."""
        timeout = self._settings.database_timeout_seconds
        return f"""BEGIN ISOLATION LEVEL READ COMMITTED;
            SET LOCAL idle_in_transaction_session_timeout = {timeout * 500:.0f};
            SET LOCAL lock_timeout = {timeout * 800:.0f};
            {durable_commits(local=True) + ";" if self.url.pooled else ""}
            SELECT pg_advisory_xact_lock{"" if alone else "_shared"}({_DEFINITIONS_LOCK})"""

    async def _committers_connection(self) -> Connection:
        """An idle one, which the caller puts back."""
        while self._committers:
            if not (connection := self._committers.pop()).is_closed():
                return connection
        return await connect(self.url, self._settings)

    def _failed_commit(self, connection: Connection, error: Exception) -> Exception:
        if is_surely_rolled_back(error) or not is_passing(error):
            return self._translated(error)
        connection.terminate()
        return CommitInDoubt(unavailable(self.url, error).detail)

    async def execute(self, query: Query, *row: Any) -> None:
        await self._pooled(lambda connection: self._session(connection).execute_each(query, [row]))

    # News

    async def announce(self, news: Collection[News]) -> None:
        await self._pooled(lambda connection: connection.execute(ANNOUNCE, self._newsroom.payload(news)), tries=1)

    async def listen(self, hear: Callable[[Collection[News]], None]) -> None:
        await self._newsroom.listen(hear)

    # The schema

    async def schema_revision(self) -> str | None:
        async def look(connection: Connection) -> str | None:
            self.is_distributed = await citus.is_distributed(connection)
            self.can_guess = not self.url.pooled and not self.is_distributed
            has_schema = await connection.fetchval(_HAS_SCHEMA)
            return await connection.fetchval("SELECT version_num FROM state_version") if has_schema else None

        return await self._pooled(look)

    async def change_schema(self, change: Callable[[sqlalchemy.Connection], None]) -> None:
        from sqlalchemy.ext.asyncio import create_async_engine

        engine = create_async_engine(
            "postgresql+asyncpg://",
            async_creator=lambda: asyncpg.connect(self.url.dsn, statement_cache_size=0),
            poolclass=sqlalchemy.NullPool,
            isolation_level="READ COMMITTED",
        )
        try:
            async with engine.begin() as connection:
                await connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})")
                await connection.run_sync(change)
        finally:
            await engine.dispose()

    async def has_pgvector(self) -> bool:
        return bool(await self._pooled(lambda connection: connection.fetchval(_HAS_PGVECTOR)))

    async def distribute(self) -> None:
        connection = await asyncpg.connect(self.url.dsn, statement_cache_size=0)
        try:
            async with connection.transaction():
                await connection.execute(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})")
                await citus.distribute(connection)
        finally:
            connection.terminate()
        self.is_distributed, self.can_guess = True, False

    def twin(self) -> "Postgres":
        return Postgres(self.url, self._settings, self.clock)

    async def close(self) -> None:
        self._is_closed = True
        connections: list[Any] = [it for it in (*self._committers, self._pool) if it is not None]
        for connection in connections:
            with suppress(*FAILURES):
                await asyncio.wait_for(connection.close(), 2)
            connection.terminate()


async def _leave_as_it_is(_: object) -> None:
    """No job changes a pooled connection's state, so the pool's round trip to reset it is saved."""


async def _abandon(connection: Connection, cause: BaseException) -> None:
    if isinstance(cause, Exception) and not isinstance(cause, LOST):
        with suppress(*FAILURES):
            await connection.execute("ROLLBACK")
            return
    connection.terminate()
