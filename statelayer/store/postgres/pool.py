"""The connections that one process keeps open: a pool for reads, and a few more for commits."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

import asyncpg

from statelayer.errors import Unavailable
from statelayer.settings import Settings
from statelayer.store.postgres.connections import (
    FAILURES,
    Connection,
    cannot_connect,
    connect,
    connection_options,
    is_surely_rolled_back,
    is_transient,
    prepare,
    translated,
    unavailable,
)
from statelayer.store.urls import PostgresUrl

T = TypeVar("T")


class Pool:
    def __init__(self, url: PostgresUrl, settings: Settings) -> None:
        self._url, self._settings = url, settings
        self._committers: list[Connection] = []
        self._pool: asyncpg.Pool[asyncpg.Record] | None = None
        self._is_closed = False

    async def run(self, job: Callable[[Connection], Awaitable[T]], tries: int = 2) -> T:
        """A connection may have died in the pool, so a job that loses its connection gets another."""
        pool = await self._open_pool()
        try:
            connection: Any = await pool.acquire(timeout=self._settings.database_timeout_seconds)
        except (*FAILURES, ValueError) as error:
            raise cannot_connect(self._url, error) from None
        try:
            return await job(connection)
        except FAILURES as error:
            if is_surely_rolled_back(error) or not is_transient(error):
                raise translated(self._url, error) from None
            with suppress(asyncpg.InterfaceError):
                connection.terminate()
            await pool.expire_connections()
            if tries == 1 or isinstance(error, TimeoutError):
                raise unavailable(self._url, error) from None
        finally:
            with suppress(*FAILURES):
                await pool.release(connection, timeout=self._settings.database_timeout_seconds)
        return await self.run(job, tries - 1)

    async def take_for_commit(self) -> Connection:
        """Returns a connection whose commits are durable. The caller must `give_back` it, even if it has closed it."""
        while self._committers:
            if not (connection := self._committers.pop()).is_closed():
                return connection
        return await connect(self._url, self._settings)

    def give_back(self, connection: Connection) -> None:
        self._committers.append(connection)

    async def _open_pool(self) -> "asyncpg.Pool[asyncpg.Record]":
        if self._is_closed:
            raise Unavailable("This connection to statelayer is closed. Connect again.")
        if self._pool is None:
            options = connection_options(self._url, self._settings)
            self._pool = asyncpg.create_pool(
                **options, min_size=0, max_size=self._settings.pool_size, init=prepare, reset=_leave_as_it_is
            )
            await self._pool
        return self._pool

    async def close(self) -> None:
        self._is_closed = True
        connections: list[Any] = [it for it in (*self._committers, self._pool) if it is not None]
        for connection in connections:
            with suppress(*FAILURES):
                await asyncio.wait_for(connection.close(), 2)
            connection.terminate()


async def _leave_as_it_is(_: object) -> None:
    """No job changes a pooled connection's state, so the pool's round trip to reset it is saved."""
