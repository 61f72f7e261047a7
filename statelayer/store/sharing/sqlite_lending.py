"""Lends transactions on SQLite. They go one at a time, under the same writer's lock as any other commit."""

import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import filelock
from sqlalchemy import URL, event
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection

from statelayer.settings import Settings
from statelayer.store.sharing.lending import Lender
from statelayer.store.sqlite_failures import UNAVAILABLE, code_of, translating
from statelayer.store.sqlite_session import PRAGMAS
from statelayer.store.urls import SqliteUrl


class SqliteLender(Lender):
    def __init__(self, url: SqliteUrl, settings: Settings) -> None:
        self._url, timeout = url, settings.database_timeout_seconds
        address = URL.create("sqlite+aiosqlite", database=str(url.path))
        super().__init__(address, 1, timeout, connect_args={"timeout": timeout})
        event.listen(self._engine.sync_engine, "connect", _set_up)
        self._lock = filelock.AsyncFileLock(url.lock_file, run_in_executor=False)

    @asynccontextmanager
    async def _writers_lock(self) -> AsyncIterator[None]:
        with translating(self._url):
            await self._lock.acquire(self._timeout, poll_interval=0.001)
        try:
            yield
        finally:
            await self._lock.release()

    async def _begin(self, connection: AsyncConnection, seconds: float) -> None:
        await connection.exec_driver_sql("BEGIN IMMEDIATE")

    def _is_transient(self, error: DBAPIError) -> bool:
        return code_of(error.orig) in UNAVAILABLE

    def _is_in_doubt(self, error: DBAPIError) -> bool:
        return error.connection_invalidated or code_of(error.orig) == sqlite3.SQLITE_IOERR


def _set_up(connection: Any, _: object) -> None:
    for pragma in PRAGMAS:
        connection.execute(pragma)
