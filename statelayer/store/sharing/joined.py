"""What SQLite and PostgreSQL have in common when one call joins the user's transaction."""

from abc import abstractmethod
from typing import Self

from statelayer.errors import ConfigurationError, StateLayerError
from statelayer.store.database import Transaction
from statelayer.store.sharing.drivers import UserConnection


class JoinedTransaction(Transaction):
    """One call's part of the user's transaction, for use in `async with`.

    Its statements run inside a savepoint. If the block raises, they are rolled back with the locks that they took, and
    the user's transaction goes on as it was. The driver's errors pass unchanged, except for those in `_translated`.
    """

    system: str
    """The name that SQLAlchemy and Django give to this kind of database."""
    id: str | None = None
    """Identifies the user's transaction once a write has begun, if the database can tell when it ends."""

    def __init__(self, connection: UserConnection, url: object) -> None:
        self.connection, self._url = connection, url
        self._has_savepoint = False

    async def __aenter__(self) -> Self:
        if self.connection.system != self.system:
            raise self._another_database()
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is not None:
            return await self._roll_back(error)
        try:
            await self._restore_settings()
            if self._has_savepoint:
                await self.connection.fetch("RELEASE SAVEPOINT statelayer")
        except BaseException as late:
            await self._roll_back(late)
            raise

    async def pause(self, seconds: float) -> None:
        await self.connection.pause(seconds)

    def is_lock_timeout(self, error: Exception) -> bool:
        """Returns true if the driver's error says that a wait for one of statelayer's locks has run out."""
        return False

    async def _make_savepoint(self) -> None:
        await self.connection.fetch("SAVEPOINT statelayer")
        self._has_savepoint = True

    async def _roll_back(self, error: BaseException) -> None:
        ours = self._translated(error)
        try:
            if self._has_savepoint:
                await self.connection.fetch("ROLLBACK TO SAVEPOINT statelayer")
                await self.connection.fetch("RELEASE SAVEPOINT statelayer")
            await self._restore_after_rollback()
        except Exception:
            # The transaction is lost. An error of ours would say that it goes on, whereas any other already says why.
            if ours or isinstance(error, StateLayerError):
                raise
        if ours:
            raise ours from error

    @abstractmethod
    async def _restore_settings(self) -> None:
        """Gives the connection back the settings that it came with."""

    async def _restore_after_rollback(self) -> None:
        """Does the same for the settings that a rollback leaves as they are."""

    def _translated(self, error: BaseException) -> Exception | None:
        """Returns statelayer's error for a driver's, if its cause lies with statelayer."""
        return None

    def _another_database(self) -> ConfigurationError:
        return ConfigurationError(
            f"The connection leads to another database than {self._url}, which has this state's log. "
            "Only tables in that database can share a transaction with it."
        )
