"""Group commit. Proposals that arrive while a commit is in flight share the next; an idle committer waits for nothing.

Callers never own the transaction, so one that is cancelled holds no lock and harms no other.
"""

import asyncio
import contextvars
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from statelayer.engine.group import Also, Group, Writer
from statelayer.errors import OutcomeUnknown, StateLayerError, Unavailable
from statelayer.logs import logger
from statelayer.model.deciding.ledger import Offer
from statelayer.model.deciding.proposals import Proposal
from statelayer.store.database import CommitInDoubt

T = TypeVar("T")
log = logger(__name__)
_GROUP_ROWS, _GROUP_BYTES = 1000, 4 * 1024 * 1024
_TRIES = 3


@dataclass(slots=True)
class _Entry:
    proposal: Proposal[Any]
    future: asyncio.Future[Any]
    rows: int
    size: int
    queued_at: float
    also: Also | None
    tries: int = 0

    @property
    def goes_alone(self) -> bool:
        return self.also is not None or self.proposal.changes_definitions


class Committer:
    def __init__(self, writer: Writer, offers: Callable[[], Sequence[Offer]], publish: Callable[[Group], None]) -> None:
        self._writer, self._offers, self._publish = writer, offers, publish
        self._queue: deque[_Entry] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._is_closed = False
        self.queued_rows = self.queued_bytes = 0

    def commit(self, proposal: Proposal[T], also: Also | None = None) -> asyncio.Future[T]:
        """The proposal's result, once it is durable. Proposals are decided in the order of these calls."""
        if self._is_closed:
            raise Unavailable("This connection to statelayer is closed. Connect again.")
        loop = asyncio.get_running_loop()
        rows, size = proposal.size()
        entry = _Entry(proposal, loop.create_future(), rows, size, time.monotonic(), also)
        self._queue.append(entry)
        self.queued_rows += rows
        self.queued_bytes += size
        if self._draining is None:
            self._draining = loop.create_task(self._drain(), context=contextvars.Context())
        return entry.future

    def refuse_if_overloaded(self) -> None:
        """For callers from outside, whose waiting would grow this process's memory without bound."""
        settings = self._writer.settings
        if self.queued_rows >= settings.max_queued_writes or self.queued_bytes >= settings.max_queued_bytes:
            name = "STATELAYER_MAX_QUEUED_" + ("WRITES" if self.queued_rows >= settings.max_queued_writes else "BYTES")
            raise Unavailable(f"Too many writes are waiting to commit ({name}). Try again shortly.", limit=name)

    async def flush(self) -> None:
        """Waits for what has been proposed so far."""
        if self._draining is not None:
            await self.commit(_Nothing())

    async def close(self) -> None:
        self._is_closed = True
        if self._draining is not None:
            await asyncio.wait([self._draining])

    async def _drain(self) -> None:
        entries: list[_Entry] = []
        try:
            while self._queue:
                if entries := self._take():
                    await self._commit(entries)
        finally:
            self._draining = None
            # Anything left means that the loop is being shut down under us.
            for entry in (*entries, *self._queue):
                entry.future.cancel()

    def _take(self) -> list[_Entry]:
        entries: list[_Entry] = []
        rows = size = 0
        while self._queue and rows < _GROUP_ROWS and size < _GROUP_BYTES:
            if entries and (self._queue[0].goes_alone or entries[0].goes_alone):
                break
            entry = self._queue.popleft()
            rows, size = rows + entry.rows, size + entry.size
            if not entry.future.done():
                entries.append(entry)
        self.queued_rows -= rows
        self.queued_bytes -= size
        return entries

    def _redo(self, entries: Sequence[_Entry]) -> None:
        for entry in reversed(entries):
            entry.tries += 1
            self._queue.appendleft(entry)
            self.queued_rows += entry.rows
            self.queued_bytes += entry.size

    async def _commit(self, entries: list[_Entry]) -> None:
        try:
            group = Group(self._writer, [entry.proposal for entry in entries], self._offers())
            await self._send(group, entries)
        except Unavailable as error:
            self._retry_or_fail(entries, error)
        except StateLayerError as error:
            _fail(entries, error)
        except Exception as error:
            await self._isolate(entries, error)
        else:
            self._answer(group, entries)
        self._writer.cache.trim()

    async def _send(self, group: Group, entries: list[_Entry]) -> None:
        may_guess = self._writer.database.can_guess and not entries[0].tries and not entries[0].goes_alone
        try:
            if not (may_guess and await group.commit_by_guess()):
                await group.commit_under_lock(entries[0].also)
        except CommitInDoubt as doubt:
            if not await self._find_out(group):
                raise Unavailable(str(doubt)) from None

    async def _find_out(self, group: Group) -> bool:
        deadline, pause = time.monotonic() + self._writer.settings.database_timeout_seconds, 0.05
        while True:
            try:
                return await group.find_out()
            except Exception:
                if time.monotonic() + pause > deadline:
                    log.error("lost the database during a commit", namespaces=sorted(group.ledger.heads)[:20])
                    raise OutcomeUnknown(
                        "The database was lost during the commit, and has not come back. "
                        "Repeat the request with the same idempotency key, or read the fact, to find out."
                    ) from None
            await asyncio.sleep(pause)
            pause = min(pause * 2, 0.5)

    def _answer(self, group: Group, entries: list[_Entry]) -> None:
        losers = []
        for entry, outcome in zip(entries, group.outcomes, strict=True):
            if not group.stands(outcome):
                losers.append(entry)
            elif outcome.error is not None:
                _fail([entry], outcome.error)
            elif not entry.future.done():
                entry.future.set_result(outcome.result)
        self._redo(losers)
        if group.committed:
            self._publish(group)

    def _retry_or_fail(self, entries: list[_Entry], error: Unavailable) -> None:
        """Nothing was written. A dead connection or a deadlock passes at once; an outage must not pile callers up."""
        oldest = time.monotonic() - self._writer.settings.database_timeout_seconds
        _fail([entry for entry in entries if entry.tries + 1 >= _TRIES], error)
        _fail([entry for entry in (*entries, *self._queue) if entry.queued_at < oldest], error)
        self._redo(entries)

    async def _isolate(self, entries: list[_Entry], error: Exception) -> None:
        """The database refused a statement, and wrote nothing. Halving finds the caller whose rows it refuses."""
        if len(entries) == 1:
            # The database's own message may quote a value.
            fault = f"{type(error).__name__} {getattr(error, 'sqlstate', '')}".strip()
            log.error("the database refused a commit", fault=fault)
            failure = StateLayerError(f"The database refused this commit ({fault}). Nothing was written; run verify.")
            failure.__cause__ = error
            _fail(entries, failure)
        else:
            await self._commit(entries[: len(entries) // 2])
            await self._commit(entries[len(entries) // 2 :])


class _Nothing(Proposal[None]):
    def decide(self, ledger: object) -> None:
        return None


def _fail(entries: Sequence[_Entry], error: Exception) -> None:
    for entry in entries:
        if not entry.future.done():
            entry.future.set_exception(error)
