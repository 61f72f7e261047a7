"""Replays a run's record, buffers what the current attempt adds to it, and commits that.

The record is the stored list of a run's steps, reads and waits, each as a `StepRecord` entry. An attempt is one try at
executing the run, under a lease that lets only this attempt commit. New entries and writes are held in memory and then
committed in one transaction, so the record never says that something was done whose writes were lost.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, NamedTuple, NoReturn, TypeVar

from statelayer.backoff import pause_after
from statelayer.engine.engine import Engine
from statelayer.errors import (
    BusinessError,
    LeaseLost,
    OutcomeUnknown,
    StateLayerError,
    Unavailable,
)
from statelayer.model.decisions.progress import Finish, KeepRunning, Next, Park, Progress, Work
from statelayer.model.decisions.run_endings import Fail
from statelayer.model.paths import quoted
from statelayer.model.runs import Lease, RunRecord, StepRecord, from_json
from statelayer.model.values import dumps
from statelayer.model.writes import Request, check_request_size
from statelayer.runtime.failures import RecordMismatch, RunFailure, failure_of_refusal
from statelayer.runtime.parking import Parking, merge_waits
from statelayer.tracing import current_traceparent

T = TypeVar("T")


class Stopped(BaseException):
    """Unwinds a handler whose attempt is over, because the run has parked, failed or lost its lease.

    This is not an `Exception`, so a handler's `except Exception` lets it through.
    """


class ReplayPoint(NamedTuple):
    """The position of one of the handler's calls in the record, with whatever is already recorded there."""

    position: int
    kind: str
    name: str
    branch: int | None
    """None if the call is matched by order, and otherwise the number of earlier calls of the same kind and name."""
    entry: StepRecord | None
    """The call's own entry if it is being replayed, or None if the call is new."""
    outcome: StepRecord | None
    """The entry that says how the call ended, if that was recorded separately, as it is for a wait."""


class _HeldWrite(NamedTuple):
    """A write that waits for the next commit."""

    request: Request
    key: tuple[str, int] | None
    """Identifies the write on a replay. It is None if something else, such as its step's entry, prevents a repeat."""
    in_order: bool
    """True if the handler's main task made the write outside any step."""


class Journal:
    """One attempt's copy of its run's record. Everything that the attempt commits goes through it."""

    def __init__(self, engine: Engine, lease: Lease) -> None:
        self.engine, self.lease = engine, lease
        self.run: RunRecord = lease.run
        """The run's row as of the last commit."""
        self.is_over = False
        self.parking = Parking()
        self._failure: RunFailure | None = None
        call = lease.run.agent_call
        self._node = call.node if call else ""
        self._entries: dict[int, StepRecord] = {}
        self._in_order: list[StepRecord] = []
        """The entries still to be replayed in order. The list is reversed, so that `pop` gives the next one."""
        self._by_name: dict[tuple[str, str, int], StepRecord] = {}
        self._next_position = 0
        self._call_counts: dict[tuple[str, str], int] = {}
        self._committed_writes: set[tuple[str, int]] = set()
        self._reads = {(it["path"], it["version"]): None for it in from_json(lease.run.reads) or ()}
        self._reads_committed = len(self._reads)
        self._held_steps: list[StepRecord] = []
        self._tentative: list[StepRecord] = []
        """The entries of failed steps that are not final yet. See `mark_tentative`."""
        self._held_writes: list[_HeldWrite] = []
        self._held_size = (0, 0)
        self._commit_lock = asyncio.Lock()

    # Replaying

    def load(self, record: Iterable[StepRecord]) -> None:
        """Indexes the stored entries for replay. A workflow and each agent that it calls see only their own."""
        for entry in (entry for entry in record if entry.node == self._node):
            self._entries[entry.position] = entry
            self._next_position = entry.position // 2 * 2 + 2
            self._committed_writes.update((path, count) for path, count in from_json(entry.writes) or ())
            if entry.position % 2 == 0 and entry.branch is None:
                self._in_order.append(entry)
            elif entry.branch is not None:
                self._by_name[entry.kind, entry.name, entry.branch] = entry
        self._in_order.reverse()

    def locate(self, kind: str, name: str, in_order: bool = False, count: int | None = None) -> ReplayPoint:
        """Finds a call in the record, or gives it the next free position if it is new.

        A call that is `in_order` must match the next recorded one, or this raises `RecordMismatch`. Other calls may
        come in any order, so they are found by their kind, their name and the `count` of such calls before them. The
        journal keeps that count itself unless it is given.
        """
        self.check_not_over()
        branch = None if in_order else self.count_call(kind, name) if count is None else count
        if branch is not None:
            entry = self._by_name.get((kind, name, branch))
        else:
            entry = self._in_order.pop() if self._in_order else None
            if entry and (entry.kind, entry.name) != (kind, name):
                raise RecordMismatch(f"The handler now calls the {kind} {quoted(name)}, where it once called", entry)
        if entry is None:
            self._next_position += 2
            return ReplayPoint(self._next_position - 2, kind, name, branch, None, None)
        if in_order and kind not in ("read", "facts") and entry.status not in ("failed", "timed_out"):
            # The main task's earlier writes were committed with this entry. Drop them even if they differ on this
            # replay, and keep only the other held writes.
            for held in self._take_held_writes():
                if not held.in_order:
                    self._hold(held)
        return ReplayPoint(entry.position, kind, name, branch, entry, self._entries.get(entry.position + 1))

    def count_call(self, kind: str, name: str) -> int:
        """Counts a call, and returns how many of the same kind and name came before it."""
        before = self._call_counts.get((kind, name), 0)
        self._call_counts[kind, name] = before + 1
        return before

    def check_all_replayed(self) -> None:
        """Raises `RecordMismatch` if the handler has returned without making every call that was recorded in order."""
        if self._in_order:
            raise RecordMismatch("The handler now returns, where it once went on to call", self._in_order[-1])

    def check_not_over(self) -> None:
        """Raises if the attempt may do nothing more, because it has ended or `fail_attempt` was called."""
        if self.is_over:
            raise Stopped
        if self._failure:
            raise self._failure

    def fail_attempt(self, failure: RunFailure) -> NoReturn:
        """Raises the failure now and on every later call, so that a handler which catches it still commits nothing."""
        self._failure = failure
        raise failure

    # Holding entries and writes until the next commit

    def hold_entry(
        self, point: ReplayPoint, status: str, value_json: str | None, is_outcome: bool = False
    ) -> StepRecord:
        """Adds a call's entry to the next commit or, with `is_outcome`, the entry that says how the call ended."""
        run, position = self.run, point.position + is_outcome
        entry = StepRecord(
            run.namespace, run.id, self._node, position, point.kind, point.name, None if is_outcome else point.branch,
            status, run.attempt, value_json, None, self.engine.clock.now(),
        )  # fmt: skip
        self._held_steps.append(entry)
        # Index the entry now, because a `Branch` may start over within this attempt and must then find it.
        if entry.branch is not None and status != "failed":
            self._by_name[entry.kind, entry.name, entry.branch] = entry
        elif is_outcome:
            self._entries[position] = entry
        return entry

    def mark_tentative(self, entry: StepRecord) -> None:
        """Withholds the entry of a failed step from commits, until `confirm` is called or a commit ends the attempt.

        `stop` discards it. So if the failure ends the attempt, nothing is recorded, and a retry calls the step again.
        """
        self._held_steps.remove(entry)
        self._tentative.append(entry)

    def confirm(self, entry: StepRecord) -> None:
        """Makes a tentative entry part of the next commit."""
        if entry in self._tentative:
            self._tentative.remove(entry)
            self._held_steps.append(entry)

    def hold_write(self, request: Request, replay_key: str | None = None, in_order: bool = False) -> None:
        """Adds a write to the next commit.

        Writes that have a `replay_key` are numbered within that key. If the record shows that the write with this
        number was committed, it is skipped, so a replay does not make it twice.
        """
        self.check_not_over()
        key = None if replay_key is None else (replay_key, self.count_call("write", replay_key))
        if key not in self._committed_writes:
            self._hold(_HeldWrite(request, key, in_order))

    def _hold(self, held: _HeldWrite) -> None:
        (rows, size), changes = self._held_size, held.request.changes
        self._held_size = (rows + len(changes), size + sum(len(it.value_json) for it in changes))
        check_request_size(self.engine.settings, *self._held_size)
        self._held_writes.append(held)

    def will_write(self, path: str) -> bool:
        """True if a held write will change this path."""
        return any(change.path == path for held in self._held_writes for change in held.request.changes)

    def note_reads(self, versions: Iterable[tuple[str, int]]) -> None:
        """Adds (path, version) pairs to the run's reads, which the events that it writes will list."""
        self._reads.update(dict.fromkeys(versions))

    # Committing

    async def commit(self, next: Next = KeepRunning(), raise_refusal: bool = False) -> None:  # noqa: B008 - a tuple
        """Commits the held entries and writes in one transaction, together with the run's `next` state.

        If the commit is refused, as by a guard or a policy, the run fails with that error and this raises `Stopped`.
        With `raise_refusal`, what was held is dropped instead, the run keeps going, and the error is raised to the
        caller.
        """
        commit = self._commit(next, raise_refusal)
        # Shield the commit from the handler's own timeouts. If it were cancelled halfway, the attempt would carry on
        # without knowing whether its held writes were committed.
        await (commit if isinstance(next, Finish) else asyncio.shield(commit))

    async def _commit(self, next: Next, raise_refusal: bool) -> None:
        async with self._commit_lock:
            self.check_not_over()
            reads_before, work = self._reads_committed, self._take_work(next)
            self.is_over = not isinstance(next, KeepRunning)
            try:
                await self._send(next, work)
            except StateLayerError as refusal:
                if raise_refusal:
                    self._reads_committed = reads_before
                    for step in work.steps:
                        self._by_name.pop((step.kind, step.name, step.branch or 0), None)
                    raise
                await self.stop(failure_of_refusal(refusal))
                raise Stopped from None

    async def suspend(self, next: Next) -> NoReturn:
        """Commits with a `next` state that gives up the worker, and unwinds the handler by raising `Stopped`.

        Before parking, it waits until none of the handler's other tasks can make progress, and combines their waits.
        """
        if isinstance(next, Park):
            waits, now = await self.parking.until_idle(next), self.engine.clock.now()
            next = merge_waits(waits, now, self.run.started_at or now)
        await self.commit(next)
        raise Stopped

    async def stop(self, next: Next) -> None:
        """Ends the attempt and moves the run to its `next` state, discarding the held entries and writes."""
        self.is_over = True
        if isinstance(next, Fail) and self._reads:
            next = next._replace(reads=self._reads_json())
        await self._send(next, Work())

    async def with_retries(self, call: Callable[[], Awaitable[T]], retry_on: type[StateLayerError] = Unavailable) -> T:
        """Makes a database call, and retries it with backoff while it raises `Unavailable` or `retry_on`.

        An outage is not the run's own error, so the handler never sees it. After the length of a lease, or on an
        `OutcomeUnknown` that may not be retried, this raises `Stopped`, and the run is taken over once its lease
        expires.
        """
        deadline, failures = None, 0
        while True:
            try:
                with self.parking.postponed():
                    return await call()
            except (Unavailable, OutcomeUnknown) as error:
                deadline = deadline or time.monotonic() + self.engine.settings.lease_seconds
                if not isinstance(error, Unavailable | retry_on) or time.monotonic() > deadline:
                    self.is_over = True
                    raise Stopped from None
            await asyncio.sleep(pause_after(failures, first=0.05, longest=1))
            failures += 1

    async def _send(self, next: Next, work: Work) -> None:
        """Sends one commit, and raises `Stopped` if the lease has been lost.

        A commit whose outcome is unknown is sent again only if it gives up the lease. Such a commit cannot apply twice,
        because the repeat finds the lease gone. One that keeps the lease could duplicate its writes.
        """
        progress = Progress(self.lease.event, self.run.id, self.lease.token, next, work, None, current_traceparent())
        retry_on = Unavailable if isinstance(next, KeepRunning) else OutcomeUnknown
        try:
            self.run = await self.with_retries(lambda: self.engine.committer.commit(progress), retry_on)
        except LeaseLost:
            self.is_over = True
            raise Stopped from None

    def _take_work(self, next: Next) -> Work:
        """Empties the buffers, and returns the writes, entries and reads that the next commit must store."""
        for entry in () if isinstance(next, KeepRunning) else tuple(self._tentative):
            self.confirm(entry)
        writes = self._take_held_writes()
        keys = [] if isinstance(next, Finish) else [held.key for held in writes if held.key]
        # The keys of committed writes are stored on an entry, so add one if the commit has none.
        if keys and not self._held_steps:
            self.hold_entry(self.locate("writes", "held writes", count=self._next_position), "done", None)
        steps, self._held_steps = self._held_steps, []
        if keys:
            steps[-1] = steps[-1]._replace(writes=dumps(keys))
        if isinstance(next, Finish):
            # A finished run is never replayed, and its events list what it read, so its reads need no entries.
            steps = [step for step in steps if step.kind not in ("read", "facts")]
        has_read_more, self._reads_committed = len(self._reads) > self._reads_committed, len(self._reads)
        return Work([held.request for held in writes], steps, self._reads_json() if has_read_more else None)

    def _reads_json(self) -> str:
        return dumps([{"path": path, "version": version} for path, version in self._reads])

    def _take_held_writes(self) -> list[_HeldWrite]:
        writes, self._held_writes, self._held_size = self._held_writes, [], (0, 0)
        return writes


def recorded_value(entry: StepRecord) -> Any:
    """Returns the value that an entry recorded. If that has been redacted, the run cannot be replayed, and fails."""
    if entry.status == "erased":
        raise BusinessError(
            "redacted", f"What the {entry.kind} {quoted(entry.name)} gave was redacted, so the run cannot go on."
        )
    return from_json(entry.value)
