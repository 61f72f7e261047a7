"""Group commit. Proposals that arrive while a commit is in flight share the next; an idle committer waits for nothing.

Two guesses may be in flight, so that Python and the database work at the same time. The second is decided as if the
first had committed, and where that turns out false its statement writes nothing. A commit under lock goes alone.

Callers never own the transaction, so one that is cancelled holds no lock and harms no other.
"""

import asyncio
import contextvars
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from statelayer.engine.backlog import Backlog, Entry, fail
from statelayer.engine.group import Also, Group, Writer
from statelayer.errors import OutcomeUnknown, StateLayerError, Unavailable
from statelayer.logs import logger
from statelayer.model.decisions.change_set import FreeSlots
from statelayer.model.decisions.proposals import Proposal
from statelayer.store.database import CommitInDoubt, StatementRefused

T = TypeVar("T")
Offers = Callable[[int], Sequence[FreeSlots]]
"""Given how many leases are in flight."""

log = logger(__name__)
# A smaller group costs more in its statement than it gains by starting early.
_WORTH_A_SECOND = 12


class Committer:
    def __init__(self, writer: Writer, offers: Offers, publish: Callable[[Group], None]) -> None:
        self._writer, self._offers, self._publish = writer, offers, publish
        self._backlog = Backlog(writer.settings)
        self._flights: dict[asyncio.Task[None], Group] = {}
        self._needs_quiet = False
        """Whether the next group, or the one in flight, goes under lock and so must be the only one."""
        self._due: asyncio.Task[None] | None = None
        """The flight that has yet to take its group."""
        self._is_closed = False

    def commit(self, proposal: Proposal[T], also: Also | None = None) -> asyncio.Future[T]:
        """The proposal's result, once it is durable. A namespace's proposals are decided in the order of the calls."""
        if self._is_closed:
            raise Unavailable("This connection to statelayer is closed. Connect again.")
        future = self._backlog.add(proposal, also)
        self._advance_soon()
        return future

    def refuse_if_overloaded(self) -> None:
        """For callers from outside, whose waiting would grow this process's memory without bound."""
        self._backlog.refuse_if_full()

    async def flush(self) -> None:
        """Waits for what has been proposed so far."""
        if self._backlog or self._flights:
            await self.commit(_Nothing())

    async def close(self) -> None:
        self._is_closed = True
        while self._backlog or self._flights:
            await (asyncio.wait(self._flights) if self._flights else asyncio.sleep(0))

    # Starting a group

    def _advance_soon(self) -> None:
        """Not at once, even under an eager task factory: the callers that are about to run get to join the group."""
        if self._due is None and self._backlog and (not self._flights or self._has_room_for_a_second()):
            self._due = asyncio.Task(self._advance(), context=contextvars.Context())
            self._due.add_done_callback(self._landed)

    async def _advance(self) -> None:
        """Decides and sends in one turn of the loop, so that the database starts before the next group is decided."""
        flight, self._due = self._due, None
        if flight is None or not (entries := self._next_entries()):
            return
        try:
            await self._fly(flight, entries)
        except asyncio.CancelledError:  # The loop is being shut down under us.
            self._backlog.cancel_with(entries)
            raise
        except Exception as error:
            fail(entries, error)

    def _landed(self, flight: asyncio.Task[None]) -> None:
        if flight is self._due:  # It was cancelled before it began.
            self._due = None
        if group := self._flights.pop(flight, None):
            group.is_settled.set()
            self._writer.cache.trim()
        self._advance_soon()

    def _has_room_for_a_second(self) -> bool:
        return len(self._flights) == 1 and not self._needs_quiet and len(self._backlog) >= _WORTH_A_SECOND

    def _next_entries(self) -> list[Entry]:
        """A crowd is halved, so that one half is decided while the database writes the other."""
        if self._flights:
            return self._backlog.take() if self._has_room_for_a_second() else []
        is_crowd = self._writer.database.can_guess and len(self._backlog) >= 2 * _WORTH_A_SECOND
        return self._backlog.take(len(self._backlog) // 2 if is_crowd and not self._needs_quiet else None)

    async def _fly(self, flight: asyncio.Task[None], entries: list[Entry]) -> None:
        group, ahead = self._group_of(entries), [*self._flights.values()]
        may_guess = self._writer.database.can_guess and not entries[0].tries and not entries[0].goes_alone
        self._needs_quiet = not (may_guess and group.guess())
        if self._needs_quiet and ahead:
            self._backlog.put_back(entries)
            return
        self._flights[flight] = group
        if self._needs_quiet:
            await self._commit_under_lock(group, entries)
        else:
            self._advance_soon()
            await self._commit_by_guess(group, entries, ahead)

    def _group_of(self, entries: Sequence[Entry]) -> Group:
        promised = sum(len(group.ledger.leases) for group in self._flights.values())
        return Group(self._writer, [entry.proposal for entry in entries], self._offers(promised))

    # Committing it

    async def _commit_by_guess(self, group: Group, entries: list[Entry], ahead: list[Group]) -> None:
        if await self._attempt(group, entries, group.commit_by_guess(ahead)):
            self._backlog.redo(entries)

    async def _commit_under_lock(self, group: Group, entries: list[Entry]) -> None:
        """If the database refuses a statement, halving finds the caller whose rows it refuses."""
        fault = await self._attempt(group, entries, group.commit_under_lock(entries[0].also))
        if fault and len(entries) == 1:
            fail(entries, _refusal_of(fault))
        elif fault:
            for half in (entries[: len(entries) // 2], entries[len(entries) // 2 :]):
                await self._commit_under_lock(self._group_of(half), half)

    async def _attempt(self, group: Group, entries: list[Entry], commit: Awaitable[None]) -> Exception | None:
        """Answers or queues again each entry; or else returns the fault of a statement, which wrote nothing."""
        try:
            try:
                await commit
            except CommitInDoubt as doubt:
                if not await self._find_out(group):
                    raise Unavailable(str(doubt)) from None
        except Unavailable as error:
            self._backlog.retry_or_fail(entries, error)
        except StatementRefused as fault:
            return fault
        except StateLayerError as error:
            fail(entries, error)
        except Exception as fault:
            return fault
        else:
            self._answer(group, entries)
        return None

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

    def _answer(self, group: Group, entries: list[Entry]) -> None:
        losers = []
        for entry, outcome in zip(entries, group.outcomes, strict=True):
            if not group.stands(outcome):
                losers.append(entry)
            elif outcome.error is not None:
                fail([entry], outcome.error)
            elif not entry.future.done():
                entry.future.set_result(outcome.result)
        self._backlog.redo(losers)
        if group.committed:
            self._publish(group)


class _Nothing(Proposal[None]):
    def decide(self, ledger: object) -> None:
        return None


def _refusal_of(fault: Exception) -> StateLayerError:
    """The database's own message may quote a value, so it is left out."""
    name = f"{type(fault).__name__} {getattr(fault, 'sqlstate', '')}".strip()
    log.error("the database refused a commit", fault=name)
    refusal = StateLayerError(f"The database refused this commit ({name}). Nothing was written; run verify.")
    refusal.__cause__ = fault
    return refusal
