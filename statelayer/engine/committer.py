"""Group commit: proposals that arrive while a commit is under way share the next one. A lone proposal goes at once.

The committer's own tasks run the transactions. A caller only awaits a future, so one that is cancelled holds no lock
and harms no other caller.
"""

import asyncio
import contextvars
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

from statelayer.engine.cache import Cache
from statelayer.engine.group import CommitContext, Group, GroupResult
from statelayer.engine.locked import commit_with_locks
from statelayer.engine.optimistic import commit_optimistically
from statelayer.engine.queue import CommitQueue, Entry, ExtraStatements, Route, distinct
from statelayer.engine.rulebook import Rulebook
from statelayer.engine.verdicts import carry_out, verdicts_after
from statelayer.errors import Unavailable
from statelayer.model.decisions.change_set import FreeSlots
from statelayer.model.decisions.plan import Plan
from statelayer.model.decisions.proposals import Proposal
from statelayer.settings import Settings
from statelayer.store.database import BRIEF_LOCK_WAIT, Committed, Database

T = TypeVar("T")

# How many groups of each route may be under way at once. Each takes a connection.
_MAX_GROUPS = {Route.OPTIMISTIC: 2, Route.LOCKED: 1, Route.LARGE: 1, Route.ALONE: 1, Route.BLOCKED: 2}
_MAX_ROWS, _MAX_LARGE_ROWS = 1000, 32
_LARGE_BYTES = 128 * 1024
# A second optimistic group of fewer proposals costs more in its statement than it gains by starting early.
_MIN_SECOND_GROUP = 12


class Committer:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        rulebook: Rulebook,
        free_slots: Callable[[int], Sequence[FreeSlots]],
        on_commit: Callable[[Plan, Committed], None],
    ) -> None:
        """`free_slots` is given the number of leases that groups under way have already made."""
        cache = Cache(settings.cache_bytes)
        self._context = CommitContext(database, settings, rulebook, cache, lambda: free_slots(self._reserved_slots()))
        self._on_commit = on_commit
        self._queue = CommitQueue(Route.OPTIMISTIC if database.can_commit_optimistically else Route.LOCKED)
        self._routes = deque(Route)
        """The routes, in the order in which they next get a turn."""
        self._groups: list[Group] = []
        self._runners: set[asyncio.Task[None]] = set()
        self._next_runner: asyncio.Task[None] | None = None
        """A runner that is about to look for a group, so that no other need be started."""
        self._is_closed = False

    def commit(self, proposal: Proposal[T], extra_statements: ExtraStatements | None = None) -> asyncio.Future[T]:
        """Returns a future of the proposal's result or refusal, which is set once the commit is durable."""
        if self._is_closed:
            raise Unavailable("This connection to statelayer is closed. Connect again.")
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        rows, size = proposal.size()
        is_alone = extra_statements is not None or proposal.changes_definitions
        route = Route.ALONE if is_alone else Route.LARGE if size > _LARGE_BYTES else self._queue.default_route
        namespaces = distinct(proposal.namespaces())
        self._queue.add(
            Entry(proposal, extra_statements, future, time.monotonic(), rows, size, namespaces, route, is_alone)
        )
        self._start_runner()
        return future

    def refuse_if_overloaded(self, namespace: str) -> None:
        """Protects this process's memory from callers outside it.

        A blocked namespace may fill only half of the queue.
        """
        settings, queue = self._context.settings, self._queue
        share = 0.5 if queue.blocked_among((namespace,)) else 1
        has_too_many = queue.rows >= share * settings.max_queued_writes
        if has_too_many or queue.size >= share * settings.max_queued_bytes:
            name = "STATELAYER_MAX_QUEUED_" + ("WRITES" if has_too_many else "BYTES")
            raise Unavailable(f"Too many writes are waiting to commit ({name}). Try again shortly.", limit=name)

    async def flush(self) -> None:
        """Waits until everything that has been proposed so far is answered, or cancelled by its caller."""
        if futures := [entry.future for entry in self._queue.entries()]:
            await asyncio.wait(futures)

    async def close(self) -> None:
        self._is_closed = True
        while self._runners:
            await asyncio.wait(self._runners)

    # A runner is a task that commits one group after another, for as long as it finds one.

    def _start_runner(self) -> None:
        if self._next_runner is None and self._route_with_work() is not None:
            # This task never starts eagerly, so callers that are about to run can still join its first group.
            self._next_runner = runner = asyncio.Task(self._run(), context=contextvars.Context())
            self._runners.add(runner)
            runner.add_done_callback(self._on_runner_done)

    def _on_runner_done(self, runner: asyncio.Task[None]) -> None:
        self._runners.discard(runner)
        if runner is self._next_runner:  # It was cancelled before it looked for a group.
            self._next_runner = None
        self._start_runner()

    async def _run(self) -> None:
        runner, answered = asyncio.current_task(), 0
        while True:
            if self._next_runner is runner:
                self._next_runner = None
            if (route := self._route_with_work()) is None:
                return
            self._routes.remove(route)
            self._routes.append(route)
            answered = await self._commit_group(route, self._queue.take(route, self._max_rows(route, answered)))
            if self._queue.count < _MIN_SECOND_GROUP:
                # The callers that were just answered may be about to propose again. A small group waits to include
                # them.
                self._next_runner, answered = runner, 0
                await asyncio.sleep(0)

    def _route_with_work(self) -> Route | None:
        """Returns a route that has ready entries and room for another group."""
        if not self._queue.count or (self._groups and self._context.database.has_one_writer):
            return None
        ready_by_route = self._queue.ready
        for route in self._routes:
            if ready_by_route[route]:
                ready, under_way = len(ready_by_route[route]), sum(it.route is route for it in self._groups)
                is_worth_it = route is not Route.OPTIMISTIC or not under_way or ready >= _MIN_SECOND_GROUP
                if under_way < _MAX_GROUPS[route] and is_worth_it:
                    return route
        return None

    def _max_rows(self, route: Route, just_answered: int) -> int:
        """Splits many callers in two, so that Python works for one half while PostgreSQL writes for the other."""
        if route is Route.LARGE:
            return _MAX_LARGE_ROWS
        load = self._queue.rows + just_answered
        return (
            min((load + 1) // 2, _MAX_ROWS)
            if route is Route.OPTIMISTIC and load >= 2 * _MIN_SECOND_GROUP
            else _MAX_ROWS
        )

    async def _commit_group(self, route: Route, taken: Sequence[Entry]) -> int:
        """Makes one attempt, and then answers each entry or queues it again. Returns how many left the queue."""
        entries = []
        for entry in taken:
            if entry.future.done():  # Its caller has gone, or it has timed out.
                self._queue.remove(entry)
            else:
                entries.append(entry)
        if not entries:
            return 0
        self._groups.append(group := Group(route, entries, taken[0].blocked_on))
        self._start_runner()
        try:
            result = await self._attempt(group)
        except asyncio.CancelledError:  # The event loop is shutting down.
            for entry in self._queue.entries():
                entry.future.cancel()
            for entry in entries:
                self._queue.remove(entry)
            raise
        except Exception as error:
            result = GroupResult(verdicts_after(error, group, self._queue, self._context.settings))
        finally:
            self._groups.remove(group)
        answered = carry_out(result.verdicts, group, self._queue, self._context.settings)
        if group.plan is not None and result.committed.namespaces:
            self._on_commit(group.plan, result.committed)
        return answered

    async def _attempt(self, group: Group) -> GroupResult:
        if group.route is Route.OPTIMISTIC:
            return await commit_optimistically(self._context, group)
        # A blocked namespace keeps its place in the database's queue for the lock, unless others need the connection.
        may_wait_long = group.route is Route.BLOCKED and not self._queue.ready[Route.BLOCKED]
        long_wait = min(1, self._context.settings.database_timeout_seconds / 4)
        return await commit_with_locks(self._context, group, long_wait if may_wait_long else BRIEF_LOCK_WAIT)

    def _reserved_slots(self) -> int:
        return sum(len(group.plan.leases) for group in self._groups if group.plan is not None)
