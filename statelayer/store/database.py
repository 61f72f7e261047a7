"""What the rest of statelayer needs of a database."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Literal, TypeVar

from sqlalchemy import Connection

from statelayer.errors import ConfigurationError, StateLayerError, Unavailable
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.snapshot import Needs
from statelayer.store.clock import Clock
from statelayer.store.query import Query, Row

T = TypeVar("T")
News = Literal["facts", "runs"]
ALL_NEWS: tuple[News, ...] = ("facts", "runs")


class CommitInDoubt(Exception):
    """The connection was lost after the commit may have been sent."""


class LockTimeout(Unavailable):
    """Another transaction held a lock for longer than this one would wait. Nothing was written."""


class StatementRefused(StateLayerError):
    """A constraint or a trigger of the database refused a row. Nothing was written."""

    def __init__(self, reason: str) -> None:
        """`reason` names the driver's error. The database's own message is left out, because it may quote a value."""
        super().__init__(f"The database refused this commit ({reason}). Nothing was written; run verify.")


class Reader(ABC):
    """Each method raises `Unavailable` if the database cannot be reached."""

    is_distributed = False
    """Whether it is Citus, where a commit may show on one node before it does on another."""

    @abstractmethod
    async def fetch(self, query: Query, **params: Any) -> Sequence[Row]: ...

    @abstractmethod
    async def fetch_each(self, query: Query, names: Sequence[str], keys: Collection[Row]) -> Sequence[Row]:
        """The rows that the query gives for each key, in one round trip and no set order."""


class Transaction(Reader):
    @abstractmethod
    async def execute_each(self, query: Query, rows: Sequence[Row]) -> None:
        """Each row holds the query's parameters, in the order of their placeholders."""

    def vector(self, numbers: Sequence[float]) -> Any:
        """As this database takes it."""
        return numbers

    @abstractmethod
    async def lock_heads(self, namespaces: Collection[str]) -> Sequence[Row]:
        """Holds the namespaces still until the commit. One with no row in the result is at revision 0."""

    @abstractmethod
    async def save(self, ledger: ChangeSet) -> bool:
        """Writes a ledger whose namespaces are locked. Returns whether that woke any waiting run."""


class Database(Reader):
    clock: Clock
    can_guess = False
    """Whether `saving_if_true` works, and saves round trips."""

    @abstractmethod
    async def transact(
        self, work: Callable[[Transaction], Awaitable[T]], *, alone: bool = False, apart: bool = False
    ) -> T:
        """Commits what `work` does, unless it raises. `work` may await nothing but the transaction.

        No definition changes meanwhile; with `alone`, nothing else is committed at all. Without `apart` it takes one of
        the committer's connections, so only the committer may leave that out. Raises `CommitInDoubt` if it cannot tell
        whether it committed.
        """

    def saving_if_true(self, ledger: ChangeSet, assumed: Needs) -> Callable[[], Awaitable[tuple[set[str], bool]]]:
        """Prepares one statement, which commits each namespace whose revision and assumed absences are as taken.

        Calling the result sends it, and gives those namespaces and whether any waiting run was woken.
        """
        raise NotImplementedError

    @abstractmethod
    async def execute(self, query: Query, *row: Any) -> None:
        """Commits one statement on a table that belongs to no namespace. It must be safe to repeat."""

    @abstractmethod
    def frozen(self) -> AbstractAsyncContextManager[Reader]:
        """A reader that sees the database as it stands now, however long it is used."""

    @abstractmethod
    async def announce(self, news: Collection[News]) -> None:
        """Tells other processes to look. It may be lost: polling alone must be correct."""

    @abstractmethod
    async def listen(self, hear: Callable[[Collection[News]], None]) -> None:
        """Passes on other processes' news until it is cancelled, and says everything after any break."""

    @abstractmethod
    async def schema_revision(self) -> str | None:
        """None if there is no schema."""

    @abstractmethod
    async def change_schema(self, change: Callable[[Connection], None]) -> None:
        """Runs `change` in one transaction, while no other process does the same."""

    @abstractmethod
    async def check_writable(self) -> None:
        """Raises `Unavailable` unless the database answers and accepts writes."""

    async def has_pgvector(self) -> bool:
        return False

    async def distribute(self) -> None:
        """Shards the tables by namespace, unless they are."""
        raise ConfigurationError("Only PostgreSQL with Citus can be distributed.")

    @abstractmethod
    def twin(self) -> "Database":
        """The same database and clock, with connections of its own: for another thread's event loop."""

    @abstractmethod
    async def close(self) -> None: ...
