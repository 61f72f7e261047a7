"""PostgreSQL: a connection or two for the committer, and a small pool for everything else."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import sqlalchemy

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.snapshot import Needs
from statelayer.settings import Settings
from statelayer.store.clock import RemoteClock, ticks
from statelayer.store.database import Database, News, Reader, Transaction
from statelayer.store.postgres import catalog, citus
from statelayer.store.postgres.commit import commit_statement
from statelayer.store.postgres.connections import (
    FAILURES,
    LOST,
    Connection,
    connect,
    durable_commits,
    failed_commit,
    local_search_path,
    translated,
)
from statelayer.store.postgres.notifications import ANNOUNCE, Notifications
from statelayer.store.postgres.pool import Pool
from statelayer.store.postgres.session import Session
from statelayer.store.query import Query, Row
from statelayer.store.urls import PostgresUrl

T = TypeVar("T")
# Advisory locks. `state_epoch()` takes the first, shared. Unlike a row's lock it is fair: busy writers cannot starve
# a change of definitions.
_DEFINITIONS_LOCK = 0x5374_6174_6501
_CHECK_CLOCK_EVERY = 5_000_000


class Postgres(Database):
    clock: RemoteClock

    def __init__(self, url: PostgresUrl, settings: Settings, clock: RemoteClock | None = None) -> None:
        self.url, self._settings, self.clock = url, settings, clock or RemoteClock()
        self.can_guess = not url.pooled
        self._notifications = Notifications(url, settings)
        self._pool = Pool(url, settings)
        self._clock_checked_at = -_CHECK_CLOCK_EVERY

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
            begin = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {local_search_path(self.url)}"
            await connection.execute(f"{begin} SELECT FROM state_meta")
            yield self._session(connection)
        except FAILURES as error:
            raise translated(self.url, error) from None
        finally:
            connection.terminate()

    async def _pooled(self, job: Callable[[Connection], Awaitable[T]], tries: int = 2) -> T:
        async def with_clock(connection: Connection) -> T:
            await self._check_clock(connection)
            return await job(connection)

        return await self._pool.run(with_clock, tries)

    async def _check_clock(self, connection: Connection) -> None:
        if (asked_at := ticks()) - self._clock_checked_at >= _CHECK_CLOCK_EVERY:
            self.clock.observe(asked_at, await connection.fetchval("SELECT clock_timestamp()"))
            self._clock_checked_at = asked_at

    # Writing

    def saving_if_true(self, ledger: ChangeSet, assumed: Needs) -> Callable[[], Awaitable[tuple[set[str], bool]]]:
        return partial(self._save, *commit_statement(ledger, assumed))

    async def _save(self, sql: str, arguments: Sequence[Any]) -> tuple[set[str], bool]:
        connection = await self._pool.take_for_commit()
        asked_at = ticks()
        try:
            [(moved, woke, server_time)] = await connection.fetch(sql, *arguments)
        except FAILURES as error:
            raise failed_commit(self.url, connection, error) from None
        finally:
            self._pool.give_back(connection)
        self.clock.observe(asked_at, server_time)
        return set(moved), woke

    async def transact(
        self, work: Callable[[Transaction], Awaitable[T]], *, alone: bool = False, apart: bool = False
    ) -> T:
        connection = await (connect(self.url, self._settings) if apart else self._pool.take_for_commit())
        try:
            try:
                await self._check_clock(connection)
                await connection.execute(self._begin(alone))
                result = await work(self._session(connection))
            except BaseException as error:
                await _abandon(connection, error)
                if isinstance(error, FAILURES):
                    raise translated(self.url, error) from None
                raise
            try:
                await connection.execute("COMMIT")
            except FAILURES as error:
                raise failed_commit(self.url, connection, error) from None
            return result
        finally:
            if apart:
                connection.terminate()
            else:
                self._pool.give_back(connection)

    def _begin(self, alone: bool) -> str:
        """A process that stops in a transaction loses its locks before those who wait for them give up."""
        timeout = self._settings.database_timeout_seconds
        return f"""BEGIN ISOLATION LEVEL READ COMMITTED;
            {local_search_path(self.url)}
            SET LOCAL idle_in_transaction_session_timeout = {timeout * 500:.0f};
            SET LOCAL lock_timeout = {timeout * 800:.0f};
            {durable_commits(local=True) + ";" if self.url.pooled else ""}
            SELECT pg_advisory_xact_lock{"" if alone else "_shared"}({_DEFINITIONS_LOCK})"""

    async def execute(self, query: Query, *row: Any) -> None:
        await self._pooled(lambda connection: self._session(connection).execute_each(query, [row]))

    # News

    async def announce(self, news: Collection[News]) -> None:
        await self._pooled(lambda connection: connection.execute(ANNOUNCE, self._notifications.payload(news)), tries=1)

    async def listen(self, hear: Callable[[Collection[News]], None]) -> None:
        await self._notifications.listen(hear)

    # The schema

    async def schema_revision(self) -> str | None:
        self.is_distributed = await self._pooled(citus.is_distributed)
        self.can_guess = not self.url.pooled and not self.is_distributed
        return await self._pooled(lambda connection: catalog.schema_revision(self.url, connection))

    async def change_schema(self, change: Callable[[sqlalchemy.Connection], None]) -> None:
        await catalog.change_schema(self.url, self._settings, change)

    async def check_writable(self) -> None:
        await self._pooled(lambda connection: catalog.check_writable(self.url, connection))

    async def has_pgvector(self) -> bool:
        return await self._pooled(catalog.has_pgvector)

    async def distribute(self) -> None:
        await catalog.distribute(self.url, self._settings)
        self.is_distributed, self.can_guess = True, False

    def twin(self) -> "Postgres":
        return Postgres(self.url, self._settings, self.clock)

    async def close(self) -> None:
        await self._pool.close()


async def _abandon(connection: Connection, cause: BaseException) -> None:
    if isinstance(cause, Exception) and not isinstance(cause, LOST):
        with suppress(*FAILURES):
            await connection.execute("ROLLBACK")
            return
    connection.terminate()
