"""Follows a handler's tasks as they run, so that the scheduler knows when none of them can go on.

Each task's coroutine is wrapped, and the wrapper sees every time that it resumes and suspends. asyncio reveals a new
task only to a task factory. The loop has ours only while a handler's own code is executing, between two awaits, so no
other task ever meets it. It passes each task on to any factory that the loop had.
"""

import asyncio
import types
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from statelayer.engine.signals import Signal
from statelayer.runtime.suspensions import Timer, linked_futures, timer_of, waits_for_tasks
from statelayer.runtime.tasks import TaskNode

T = TypeVar("T")
# A task that spins on `sleep(0)` never suspends for long, and may be waiting for the very result that is held back.
_MAX_SPINS = 1000

_inherited: ContextVar["TrackedTask | None"] = ContextVar("statelayer_task", default=None)
"""The task that started the present thread or task, or else the present task itself."""


@dataclass(slots=True, eq=False)
class TrackedTask:
    """What one task is doing. `coroutine` is None for a task that was made without the loop, and is not wrapped."""

    node: TaskNode
    coroutine: Any = None
    awaited: Any = None
    """The future on which it is suspended."""
    is_in_call: bool = False
    sleeps_until: float = 0
    timers_started: int = 0
    owes_cancellation: bool = False
    """True if it was cancelled while a recorded result was on its way. `turns.py` says why that must wait."""


class TaskTracker:
    """The tasks of one attempt. It has none unless a handler is run through `run`."""

    def __init__(self) -> None:
        self.main = TrackedTask(TaskNode())
        self.live: dict[Any, TrackedTask] = {}
        """The tasks that have not ended, by their asyncio task."""
        self.changed = Signal()
        self.await_timer: Callable[[TrackedTask, Timer, float], Awaitable[None]] | None = None
        """Awaits a task's timer in its place, given when it was set. If this is None, timers are left alone."""
        self.last_call_at = 0.0
        self._changes = 0
        self._followed: set[asyncio.Future[Any]] = set()

    async def run(self, handler: Coroutine[Any, Any, T]) -> T:
        """Awaits the handler in the present task, which becomes the root of the tree."""
        self.main.coroutine, self.main.node.task = handler, asyncio.current_task()
        self.live[self.main.node.task] = self.main
        result: T = await self._wrapped(self.main)
        return result

    def current(self) -> TrackedTask:
        """Returns the calling task. A thread counts as the task that started it."""
        task = asyncio.current_task() if asyncio._get_running_loop() else None
        if tracked := self.live.get(task):
            return tracked
        parent = _inherited.get()
        if parent is None or parent.node.ancestry[0] is not self.main.node:
            parent = self.main
        if task is None or self.main.node.task is None or task.get_loop() is not self.main.node.task.get_loop():
            return parent
        _inherited.set(tracked := TrackedTask(parent.node.add_child()))
        self._add(tracked, task)
        return tracked

    @contextmanager
    def in_call(self, tracked: TrackedTask) -> Iterator[None]:
        """Marks a task as inside a step, a read or a wait. What it does and starts there is not the handler's own."""
        was_in_call, tracked.is_in_call = tracked.is_in_call, True
        self.last_call_at = asyncio.get_running_loop().time()
        try:
            yield
        finally:
            tracked.is_in_call, self.last_call_at = was_in_call, asyncio.get_running_loop().time()
            self.note_change()

    def note_change(self) -> None:
        self._changes += 1
        self.changed.notify()

    async def settle(self) -> None:
        """Returns once no task is about to run.

        The loop runs callbacks in order. Whatever could wake a task was scheduled before this one yields, and notes a
        change when it runs. So if nothing has changed when this resumes, nothing is under way.
        """
        for _ in range(_MAX_SPINS):
            before = self._changes
            await asyncio.sleep(0)
            if self._changes == before:
                return

    def may_wake_by(self, time: float) -> bool:
        """True if some task is waiting for outside work, such as a thread or a sleep, that may end by then."""
        return any(
            not (it.is_in_call or it.sleeps_until > time or waits_for_tasks(it.coroutine, it.awaited, self.live))
            for it in self.live.values()
        )

    def awaited_threads(self) -> list[Future[Any]]:
        """Returns the futures of the threads that tasks are waiting for, as in `asyncio.to_thread`."""
        return [thread for it in self.live.values() for thread in linked_futures(it.awaited, Future)]

    def cancel_callers(self) -> None:
        """Cancels the main task, and every task that has called the run. Others may belong to a library."""
        for task, tracked in list(self.live.items()):
            if tracked is self.main or tracked.node.number:
                task.cancel()

    def start_child(self, parent: TrackedTask, coroutine: Any, create: Callable[[Any], asyncio.Task[Any]]) -> Any:
        child = TrackedTask(parent.node.add_child(), coroutine)
        self._add(child, task := create(self._wrapped(child)))
        return task

    def _add(self, tracked: TrackedTask, task: asyncio.Task[Any]) -> None:
        if tracked.node.task is None:  # An eager task is added as it starts, which is before its factory returns.
            tracked.node.task, self.live[task] = task, tracked
            task.add_done_callback(partial(self._on_done, tracked))

    def _on_done(self, tracked: TrackedTask, task: asyncio.Task[Any]) -> None:
        if tracked.coroutine is not None:
            tracked.coroutine.close()  # It has not even started if the task was cancelled at once.
        if self.main.node.ended_at and tracked.node.number and not task.cancelled():
            task.exception()  # It was unwound with its attempt, which is nothing for asyncio to log.
        self._end(tracked)

    def _end(self, tracked: TrackedTask) -> None:
        tracked.node.mark_ended()
        self.live.pop(tracked.node.task, None)
        self.note_change()

    def _follow(self, future: Any) -> None:
        """Makes the futures that a result passes through on its way to another task note a change, as tasks do."""
        for linked in list(linked_futures(future, asyncio.Future)):
            if not linked.done() and linked not in self._followed and not isinstance(linked, asyncio.Task):
                self._followed.add(linked)
                self._follow(linked)
                linked.add_done_callback(self._on_followed_done)

    def _on_followed_done(self, future: asyncio.Future[Any]) -> None:
        self._followed.discard(future)
        self.note_change()

    async def _wrapped(self, tracked: TrackedTask) -> Any:
        _inherited.set(tracked)
        self._add(tracked, asyncio.current_task())  # type: ignore[arg-type]
        try:
            return await self._drive(tracked)
        finally:
            self._end(tracked)
            self._follow(tracked.node.task)

    @types.coroutine
    def _drive(self, tracked: TrackedTask) -> Generator[Any, None, Any]:
        """Does what `await tracked.coroutine` would, one stretch of its code at a time."""
        coroutine, loop = tracked.coroutine, asyncio.get_running_loop()
        error: BaseException | None = None
        while True:
            resumed_at, own_factory = loop.time(), loop.get_task_factory()
            factory: Any = _TaskFactory(self, tracked, own_factory)
            loop.set_task_factory(factory)
            try:
                tracked.awaited = coroutine.send(None) if error is None else coroutine.throw(error)
            except StopIteration as end:
                return end.value
            finally:
                if loop.get_task_factory() is factory:
                    loop.set_task_factory(own_factory)
            timer, error = None, None
            if not tracked.is_in_call:
                self.note_change()
                timer = timer_of(coroutine, tracked.awaited)
            tracked.sleeps_until = resumed_at + timer.seconds if timer and timer.is_sleep else 0
            try:
                if timer and self.await_timer:
                    timer.future._asyncio_future_blocking = False  # A task does this to each future that it is yielded.
                    yield from self.await_timer(tracked, timer, resumed_at).__await__()
                else:
                    yield tracked.awaited
            except BaseException as thrown:
                error = thrown


class _TaskFactory(NamedTuple):
    """Wraps the tasks that `parent` starts, except inside its calls or in a context that is not the handler's."""

    tracker: TaskTracker
    parent: TrackedTask
    previous: Any

    def __call__(self, loop: asyncio.AbstractEventLoop, coroutine: Any, /, **options: Any) -> Any:
        own = self.previous
        while isinstance(own, _TaskFactory):  # An eager task runs inside the code that starts it.
            own = own.previous

        def create(coroutine: Any) -> Any:
            return own(loop, coroutine, **options) if own else asyncio.Task(coroutine, loop=loop, **options)

        context = options.get("context")
        is_foreign = context is not None and context.get(_inherited) is None
        if is_foreign or self.parent.is_in_call or not asyncio.iscoroutine(coroutine):
            return create(coroutine)
        return self.tracker.start_child(self.parent, coroutine, create)
