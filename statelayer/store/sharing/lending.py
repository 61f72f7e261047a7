"""Lends transactions to the user's functions, on SQLAlchemy connections from a bounded pool."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import Any, NamedTuple

from sqlalchemy import URL, Connection, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncTransaction, create_async_engine

from statelayer.errors import InvalidState, Unavailable
from statelayer.store.database import CommitInDoubt

_ENDS_TRANSACTION = re.compile(r"\s*(COMMIT|END|ABORT|PREPARE\s+TRANSACTION|ROLLBACK(?!.*\bTO\b))\b", re.I | re.S)


class Loan(NamedTuple):
    connection: AsyncConnection
    transaction: AsyncTransaction


class Lender(ABC):
    """Only `commit` can commit what it lends, so a function cannot commit its SQL without its progress."""

    def __init__(self, url: URL | str, size: int, timeout: float, **options: Any) -> None:
        self._timeout = timeout
        self._engine = create_async_engine(url, pool_size=size, max_overflow=0, **options)
        self._places = asyncio.Semaphore(size)
        self._committing: set[Connection | None] = set()
        event.listen(self._engine.sync_engine, "commit", self._refuse_early_commit)
        event.listen(self._engine.sync_engine, "before_cursor_execute", _refuse_ending)
        event.listen(self._engine.sync_engine, "handle_error", _forget_parameters)

    @asynccontextmanager
    async def lend(self, seconds: float) -> AsyncIterator[Loan]:
        """Gives an open transaction, which is rolled back unless the block commits it.

        It waits its turn for a connection, which may then be left idle for `seconds`. If the database is at fault, this
        raises `TransactionConflict` or another `Unavailable` in place of the driver's error.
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
            if kind := Unavailable if error.connection_invalidated else self._kind_of(error):
                raise kind(f"The database rolled back a transaction ({type(error.orig).__name__}).") from None
            raise

    @asynccontextmanager
    async def taken_back(self, loan: Loan) -> AsyncIterator[None]:
        """Surrounds statelayer's own statements, once the function has returned."""
        if not loan.transaction.is_active:
            raise ended_early()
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
            raise _may_not_end()

    async def _abandon(self, connection: AsyncConnection, error: BaseException) -> None:
        """After a commit that failed, SQLAlchemy would return the connection to its pool with the transaction open."""
        if not connection.closed and not connection.in_transaction():
            await connection.invalidate()

    def _writers_lock(self) -> AbstractAsyncContextManager[Any]:
        return nullcontext()

    @abstractmethod
    async def _begin(self, connection: AsyncConnection, seconds: float) -> None: ...

    @abstractmethod
    async def _prepare_commit(self, connection: AsyncConnection) -> None: ...

    @abstractmethod
    def _kind_of(self, error: DBAPIError) -> type[Unavailable] | None:
        """Returns the class of error to raise if starting over may help, and None if the error is the function's."""

    @abstractmethod
    def _is_in_doubt(self, error: DBAPIError) -> bool:
        """Returns true if a commit that raised this may have succeeded."""


def ended_early() -> InvalidState:
    return InvalidState("The function ended its transaction, so its SQL cannot commit with its progress.")


def _may_not_end() -> InvalidState:
    return InvalidState(
        "The function may not commit or roll back: its SQL commits with the progress of its run or its projection. "
        "To undo its work, raise an exception; to undo a part of it, use connection.begin_nested()."
    )


def _refuse_ending(_connection: Connection, _cursor: object, statement: str, *_: object) -> None:
    if _ENDS_TRANSACTION.match(statement):
        raise _may_not_end()


def _forget_parameters(context: ExceptionContext) -> None:
    """A step's error is stored, and shown to whoever may see the run."""
    if context.sqlalchemy_exception is not None:
        context.sqlalchemy_exception.params = None
