"""One attempt's view of its run's record, and the only way in which that attempt commits."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, NamedTuple, NoReturn, TypeVar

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
from statelayer.runtime.parking import Parking, merged
from statelayer.tracing import current_traceparent

T = TypeVar("T")


class Stopped(BaseException):
    """The attempt is over: it has parked, failed or lost its lease. Not an `Exception`, so handlers let it through."""


class Place(NamedTuple):
    """Where one call stands in the record, and what is there already."""

    position: int
    kind: str
    name: str
    branch: int | None
    begun: StepRecord | None
    outcome: StepRecord | None


class _Held(NamedTuple):
    request: Request
    key: tuple[str, int] | None
    in_order: bool


class Journal:
    def __init__(self, engine: Engine, lease: Lease) -> None:
        self.engine, self.lease = engine, lease
        self.run: RunRecord = lease.run
        """As of the last commit."""
        self.is_over = False
        self.parking = Parking()
        self._fault: RunFailure | None = None
        call = lease.run.agent_call
        self._node = call.node if call else ""
        self._entries: dict[int, StepRecord] = {}
        self._in_order: list[StepRecord] = []
        """Those still to be replayed in order, the next one last."""
        self._by_name: dict[tuple[str, str, int], StepRecord] = {}
        self._next_position = 0
        self._calls: dict[tuple[str, str], int] = {}
        self._committed_writes: set[tuple[str, int]] = set()
        self._reads = {(it["path"], it["version"]): None for it in from_json(lease.run.reads) or ()}
        self._reads_committed = len(self._reads)
        self._held_steps: list[StepRecord] = []
        self._set_aside: list[StepRecord] = []
        self._held_writes: list[_Held] = []
        self._held_size = (0, 0)
        self._one_commit = asyncio.Lock()

    # Replaying

    def load(self, record: Iterable[StepRecord]) -> None:
        for entry in (entry for entry in record if entry.node == self._node):
            self._entries[entry.position] = entry
            self._next_position = entry.position // 2 * 2 + 2
            self._committed_writes.update((path, count) for path, count in from_json(entry.writes) or ())
            if entry.position % 2 == 0 and entry.branch is None:
                self._in_order.append(entry)
            elif entry.branch is not None:
                self._by_name[entry.kind, entry.name, entry.branch] = entry
        self._in_order.reverse()

    def place(self, kind: str, name: str, in_order: bool = False, count: int | None = None) -> Place:
        """Calls in order must repeat the record exactly. The rest, which may race, are found by name and count."""
        self.check_not_over()
        branch = None if in_order else self.count_call(kind, name) if count is None else count
        if branch is not None:
            begun = self._by_name.get((kind, name, branch))
        else:
            begun = self._in_order.pop() if self._in_order else None
            if begun and (begun.kind, begun.name) != (kind, name):
                raise RecordMismatch(f"The handler now calls the {kind} {quoted(name)}, where it once called", begun)
        if begun is None:
            self._next_position += 2
            return Place(self._next_position - 2, kind, name, branch, None, None)
        if in_order and kind not in ("read", "facts") and begun.status not in ("failed", "timed_out"):
            # The handler's own were committed with this entry, even if they come out differently now.
            for held in self._take_held_writes():
                if not held.in_order:
                    self._hold(held)
        return Place(begun.position, kind, name, branch, begun, self._entries.get(begun.position + 1))

    def count_call(self, kind: str, name: str) -> int:
        """How many such calls came before this one."""
        before = self._calls.get((kind, name), 0)
        self._calls[kind, name] = before + 1
        return before

    def check_all_replayed(self) -> None:
        if self._in_order:
            raise RecordMismatch("The handler now returns, where it once went on to call", self._in_order[-1])

    def check_not_over(self) -> None:
        if self.is_over:
            raise Stopped
        if self._fault:
            raise self._fault

    def refuse(self, fault: RunFailure) -> NoReturn:
        """The attempt commits nothing more, even if the handler catches this."""
        self._fault = fault
        raise fault

    # Holding

    def hold_entry(self, place: Place, status: str, value_json: str | None, is_outcome: bool = False) -> StepRecord:
        run, position = self.run, place.position + is_outcome
        entry = StepRecord(
            run.namespace, run.id, self._node, position, place.kind, place.name, None if is_outcome else place.branch,
            status, run.attempt, value_json, None, self.engine.clock.now(),
        )  # fmt: skip
        self._held_steps.append(entry)
        # A branch may be begun again within one attempt.
        if entry.branch is not None and status != "failed":
            self._by_name[entry.kind, entry.name, entry.branch] = entry
        elif is_outcome:
            self._entries[position] = entry
        return entry

    def set_aside(self, entry: StepRecord) -> None:
        """Leaves a held entry out of each commit that goes on, until it is taken up."""
        self._held_steps.remove(entry)
        self._set_aside.append(entry)

    def take_up(self, entry: StepRecord) -> None:
        if entry in self._set_aside:
            self._set_aside.remove(entry)
            self._held_steps.append(entry)

    def hold_write(self, request: Request, counted_as: str | None = None, in_order: bool = False) -> None:
        """A write that is counted is recognised on a replay, and is not made again."""
        self.check_not_over()
        key = None if counted_as is None else (counted_as, self.count_call("write", counted_as))
        if key not in self._committed_writes:
            self._hold(_Held(request, key, in_order))

    def _hold(self, held: _Held) -> None:
        (rows, size), changes = self._held_size, held.request.changes
        self._held_size = (rows + len(changes), size + sum(len(it.value_json) for it in changes))
        check_request_size(self.engine.settings, *self._held_size)
        self._held_writes.append(held)

    def will_write(self, path: str) -> bool:
        return any(change.path == path for held in self._held_writes for change in held.request.changes)

    def note_reads(self, versions: Iterable[tuple[str, int]]) -> None:
        self._reads.update(dict.fromkeys(versions))

    # Committing

    async def commit(self, next: Next = KeepRunning(), survives: bool = False) -> None:  # noqa: B008 - a tuple
        """Commits all that is held. If that is refused, the run fails with the refusal and this raises `Stopped`.

        With `survives`, what was held is dropped instead, and the refusal is raised.
        """
        commit = self._commit(next, survives)
        # A timeout of the handler's own must not leave it open whether what was held is committed.
        await (commit if isinstance(next, Finish) else asyncio.shield(commit))

    async def _commit(self, next: Next, survives: bool) -> None:
        async with self._one_commit:
            self.check_not_over()
            reads_before, work = self._reads_committed, self._take_work(next)
            self.is_over = not isinstance(next, KeepRunning)
            try:
                await self._send(next, work)
            except StateLayerError as refusal:
                if survives:
                    self._reads_committed = reads_before
                    for step in work.steps:
                        self._by_name.pop((step.kind, step.name, step.branch or 0), None)
                    raise
                await self.stop(failure_of_refusal(refusal))
                raise Stopped from None

    async def leave(self, next: Next) -> NoReturn:
        """Commits, and lets go of the worker."""
        if isinstance(next, Park):
            waits, now = await self.parking.until_quiet(next), self.engine.clock.now()
            next = merged(waits, now, self.run.started_at or now)
        await self.commit(next)
        raise Stopped

    async def stop(self, next: Next) -> None:
        """Ends the attempt without anything that it still holds."""
        self.is_over = True
        if isinstance(next, Fail) and self._reads:
            next = next._replace(reads=self._reads_json())
        await self._send(next, Work())

    async def patiently(self, call: Callable[[], Awaitable[T]], again: type[StateLayerError] = Unavailable) -> T:
        """A lost database is not the run's error. After a lease's length the attempt gives up."""
        deadline, pause = None, 0.05
        while True:
            try:
                with self.parking.held_off():
                    return await call()
            except (Unavailable, OutcomeUnknown) as error:
                deadline = deadline or time.monotonic() + self.engine.settings.lease_seconds
                if not isinstance(error, Unavailable | again) or time.monotonic() > deadline:
                    self.is_over = True
                    raise Stopped from None
            await asyncio.sleep(pause)
            pause = min(pause * 2, 1)

    async def _send(self, next: Next, work: Work) -> None:
        """A commit that gives up the lease cannot happen twice, so only that kind is repeated when in doubt."""
        progress = Progress(self.lease.event, self.run.id, self.lease.token, next, work, None, current_traceparent())
        again = Unavailable if isinstance(next, KeepRunning) else OutcomeUnknown
        try:
            self.run = await self.patiently(lambda: self.engine.committer.commit(progress), again)
        except LeaseLost:
            self.is_over = True
            raise Stopped from None

    def _take_work(self, next: Next) -> Work:
        for entry in () if isinstance(next, KeepRunning) else tuple(self._set_aside):
            self.take_up(entry)
        writes = self._take_held_writes()
        keys = [] if isinstance(next, Finish) else [held.key for held in writes if held.key]
        if keys and not self._held_steps:
            self.hold_entry(self.place("writes", "held writes", count=self._next_position), "done", None)
        steps, self._held_steps = self._held_steps, []
        if keys:
            steps[-1] = steps[-1]._replace(writes=dumps(keys))
        if isinstance(next, Finish):
            # Nothing will be replayed, and the events say what was read.
            steps = [step for step in steps if step.kind not in ("read", "facts")]
        has_read_more, self._reads_committed = len(self._reads) > self._reads_committed, len(self._reads)
        return Work([held.request for held in writes], steps, self._reads_json() if has_read_more else None)

    def _reads_json(self) -> str:
        return dumps([{"path": path, "version": version} for path, version in self._reads])

    def _take_held_writes(self) -> list[_Held]:
        writes, self._held_writes, self._held_size = self._held_writes, [], (0, 0)
        return writes


def recorded_value(entry: StepRecord) -> Any:
    if entry.status == "erased":
        raise BusinessError(
            "redacted", f"What the {entry.kind} {quoted(entry.name)} gave was redacted, so the run cannot go on."
        )
    return from_json(entry.value)
