"""Tells a handler's tasks apart, so that a replay gives each what was its own.

A replay is quicker than the first pass, so tasks reach their calls in another order. Only this order is the same each
time: a task's own calls, and the first calls of tasks that were started together.
"""

import asyncio
from collections import deque
from contextvars import ContextVar
from typing import Any, NamedTuple

Task = asyncio.Task[Any]


class Strand:
    """One task. Those that it starts come in waves, of which each begins once the one before has ended."""

    def __init__(self, task: Task, above: tuple["Strand", ...] = (), label: str = "", wave: int | None = 0) -> None:
        self.task, self.above, self.label = task, above, label
        self.wave = wave
        """None if it was started in the middle of one."""
        self.has_waited = False
        self._children = self._waves = 0
        self._unfinished: deque[Task] = deque()
        self._started_together: set[Task] = set()

    def child(self, task: Task) -> "Strand":
        while self._unfinished and _has_ended(self._unfinished[0]):
            self._unfinished.popleft()
        if not self._unfinished:
            self._waves, self._started_together = self._waves + 1, asyncio.all_tasks()
        self._unfinished.append(task)
        self._children += 1
        wave = self._waves if task in self._started_together else None
        return Strand(task, (*self.above, self), f"{self.label}{self._children}:", wave)


class _Call(NamedTuple):
    strand: Strand
    is_first: bool

    def surely_follows(self, earlier: "_Call") -> bool:
        lines = zip((*earlier.strand.above, earlier.strand), (*self.strand.above, self.strand), strict=False)
        for one, other in lines:
            if one is other:
                continue
            if one.wave is None or other.wave is None:
                return False
            are_both_first = earlier == _Call(one, True) and self == _Call(other, True)
            return one.wave < other.wave or are_both_first
        depth = len(self.strand.above)
        return len(earlier.strand.above) <= depth or _has_ended(earlier.strand.task)


def _has_ended(task: Task) -> bool:
    return task.done() or bool(task.cancelling())


_inherited: ContextVar[Strand | None] = ContextVar("statelayer_strand", default=None)


class Strands:
    def __init__(self, task: Task) -> None:
        self.main = Strand(task)
        self._last: dict[tuple[str, str], _Call] = {}

    def current(self) -> Strand:
        """A thread counts as the task that started it."""
        task = asyncio.current_task() if asyncio._get_running_loop() is self.main.task.get_loop() else None
        if task is self.main.task:
            return self.main
        strand = _inherited.get()
        if strand is None or strand.above[0] is not self.main:
            strand = self.main
        if task is not None and task is not strand.task:
            _inherited.set(strand := strand.child(task))
        return strand

    def is_in_turn(self, strand: Strand, kind: str, name: str) -> bool:
        """Whether this call comes after the last of its name on every pass, so that a count can tell them apart."""
        call = _Call(strand, not strand.has_waited)
        earlier, self._last[kind, name] = self._last.get((kind, name)), call
        return earlier is None or call.surely_follows(earlier)
