"""Lends transactions to the user's functions, on SQLAlchemy connections from a bounded pool."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import Any, NamedTuple

from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncTransaction, create_async_engine

from statelayer.errors import InvalidState, Unavailable
from statelayer.store.database import CommitInDoubt


class Loan(NamedTuple):
    connection: AsyncConnection
    transaction: AsyncTransaction


class Lender(ABC):
    """Only `commit` can commit what it lends, so a function cannot commit its SQL without the run's progress."""

    def __init__(self, url: URL | str, size: int, timeout: float, **options: Any) -> None:
        self._timeout = timeout
        # An error's message is stored with the run, so it must not quote the statement's parameters.
        self._engine = create_async_engine(url, pool_size=size, max_overflow=0, hide_parameters=True, **options)
        self._places = asyncio.Semaphore(size)
        self._committing: set[Connection | None] = set()
        event.listen(self._engine.sync_engine, "commit", self._refuse_early_commit)

    @asynccontextmanager
    async def lend(self, seconds: float) -> AsyncIterator[Loan]:
        """Gives an open transaction, which is rolled back unless the block commits it.

        It waits its turn for a connection, which may then be left idle for `seconds`. If the database is at fault, as
        in an outage or a deadlock, this raises `Unavailable` in place of the driver's error.
        """
        try:
            async with self._places, self._writers_lock(), self._engine.connect() as connection:
                transaction = await connection.begin()
                try:
                    async with self._in_time():
                        await self._begin(connection, seconds)
                    yield Loan(connection, transaction)
                except BaseException as error:
                    await self._abandon(connection, error)
                    raise
        except DBAPIError as error:
            if error.connection_invalidated or self._is_transient(error):
                raise Unavailable(f"The database rolled back a transaction ({type(error.orig).__name__}).") from None
            raise

    @asynccontextmanager
    async def taken_back(self, loan: Loan) -> AsyncIterator[None]:
        """Surrounds statelayer's own statements, once the function has returned."""
        if not loan.transaction.is_active:
            raise InvalidState(
                "The function of run.transaction ended its transaction. To undo its work, raise an exception; "
                "to undo a part of it, use connection.begin_nested()."
            )
        async with self._in_time():
            await self._prepare_commit(loan.connection)
            yield

    async def commit(self, loan: Loan) -> None:
        """Raises `CommitInDoubt` if it cannot tell whether it committed."""
        self._committing.add(connection := loan.connection.sync_connection)
        try:
            async with self._in_time():
                await loan.transaction.commit()
        except (DBAPIError, OSError, Unavailable) as error:
            if not isinstance(error, DBAPIError) or self._is_in_doubt(error):
                await loan.connection.invalidate()
                raise CommitInDoubt("The database was lost while a transaction was committing.") from None
            raise
        finally:
            self._committing.discard(connection)

    async def close(self) -> None:
        await self._engine.dispose()

    @asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        """Gives up on a database that has gone silent. The limit leaves room for a wait for a lock to end first."""
        try:
            async with asyncio.timeout(self._timeout * 1.5):
                yield
        except OSError as error:
            raise Unavailable("The database stopped answering during a transaction.") from error

    def _refuse_early_commit(self, connection: Connection) -> None:
        if connection not in self._committing:
            raise InvalidState("The function of run.transaction may not commit. It commits with the run's progress.")

    async def _abandon(self, connection: AsyncConnection, error: BaseException) -> None:
        """After a commit that failed, SQLAlchemy would return the connection to its pool with the transaction open."""
        if not connection.closed and not connection.in_transaction():
            await connection.invalidate()

    def _writers_lock(self) -> AbstractAsyncContextManager[Any]:
        return nullcontext()

    @abstractmethod
    async def _begin(self, connection: AsyncConnection, seconds: float) -> None: ...

    async def _prepare_commit(self, connection: AsyncConnection) -> None:
        return

    @abstractmethod
    def _is_transient(self, error: DBAPIError) -> bool: ...

    @abstractmethod
    def _is_in_doubt(self, error: DBAPIError) -> bool:
        """Returns true if a commit that raised this may have succeeded."""
