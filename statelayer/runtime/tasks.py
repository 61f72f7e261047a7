"""Tells a handler's tasks apart, so that a replay gives each what was its own.

A replay is quicker than the first pass, so tasks reach their calls in another order. Only this order is the same each
time: a task's own calls, and the first calls of tasks in the order in which they were started.

Only a task factory learns which task starts which, so the loop gets one, in front of any that it has.
"""

import asyncio
from collections.abc import Sequence
from contextvars import ContextVar, copy_context
from itertools import count
from typing import Any, NamedTuple

Task = asyncio.Task[Any]
_moments = count()


class Strand:
    """One task. It gets its number, among those that its parent has started, once it or one below it calls the run."""

    def __init__(self, parent: "Strand | None", task: Task | None = None) -> None:
        self.task, self.born, self.number, self.has_waited = task, next(_moments), 0, False
        self.line: Sequence[Strand] = (*parent.line, self) if parent else (self,)
        """From the handler's own task down to this one."""
        self._numbered = 0
        self._unfinished: list[Strand] = []
        if parent:
            parent._unfinished = [it for it in parent._unfinished if not it.has_ended]
        self._older = parent._numbered if parent else 0
        self._beside = tuple(parent._unfinished) if parent else ()

    @property
    def has_ended(self) -> bool:
        return self.task is not None and (self.task.done() or bool(self.task.cancelling()))

    @property
    def label(self) -> str:
        return "".join(f"{it.number}:" for it in self.line[1:])

    def take_number(self) -> None:
        for parent, child in zip(self.line, self.line[1:], strict=False):
            if not child.number:
                child.number = parent._numbered = parent._numbered + 1
                parent._unfinished.append(child)

    def began_after(self, sibling: "Strand") -> bool:
        """Whether that one had ended when this one was started."""
        return sibling.number <= self._older and sibling not in self._beside

    def parting_from(self, other: "Strand") -> int:
        """How many strands their lines share."""
        return sum(mine is theirs for mine, theirs in zip(self.line, other.line, strict=False))


class Moment(NamedTuple):
    """A point in one task. `fresh` are the strands of its line in and below which nothing had been awaited yet."""

    strand: Strand
    time: int
    fresh: Sequence[Strand]

    def surely_follows(self, earlier: "Moment") -> bool:
        shared = self.strand.parting_from(earlier.strand)
        if shared == len(earlier.strand.line):
            return self.may_know_of(earlier)
        theirs = earlier.strand.line[shared]
        if shared == len(self.strand.line):
            return theirs.has_ended
        mine = self.strand.line[shared]
        are_both_first = mine in self.fresh and theirs in earlier.fresh
        return mine.began_after(theirs) or (are_both_first and mine.born > theirs.born)

    def may_know_of(self, earlier: "Moment") -> bool:
        """A task that was running beside that one does not."""
        shared = self.strand.parting_from(earlier.strand)
        return shared == len(self.strand.line) or self.strand.line[shared].born > earlier.time


_inherited: ContextVar[Strand | None] = ContextVar("statelayer_strand", default=None)


class _Factory:
    def __init__(self, inner: Any) -> None:
        self._inner: Any = inner or (lambda loop, coroutine, **options: asyncio.Task(coroutine, loop=loop, **options))

    def __call__(self, loop: asyncio.AbstractEventLoop, coroutine: Any, /, **options: Any) -> Any:
        parent = _inherited.get()
        if parent is None or parent.line[0].has_ended or options.get("context") is not None:
            return self._inner(loop, coroutine, **options)
        strand, context = Strand(parent), copy_context()
        context.run(_inherited.set, strand)
        strand.task = context.run(self._inner, loop, coroutine, **options)
        return strand.task


class Strands:
    """Made in the handler's own task."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.main = Strand(None, asyncio.current_task())
        self._last: dict[tuple[str, str], Moment] = {}
        _inherited.set(self.main)
        if not isinstance(factory := self._loop.get_task_factory(), _Factory):
            self._loop.set_task_factory(_Factory(factory))

    def now(self) -> Moment:
        """A thread counts as the task that started it."""
        strand = _inherited.get()
        if strand is None or strand.line[0] is not self.main:
            strand = self.main
        task = asyncio.current_task() if asyncio._get_running_loop() is self._loop else None
        if task is not None and strand.task not in (task, None):  # It was started with a context of its own.
            _inherited.set(strand := Strand(strand, task))
        strand.take_number()
        return Moment(strand, next(_moments), [it for it in strand.line if not it.has_waited])

    def is_in_turn(self, call: Moment, kind: str, name: str) -> bool:
        """Whether this call comes after the last of its name on every pass, so that a count can tell them apart."""
        earlier, self._last[kind, name] = self._last.get((kind, name)), call
        return earlier is None or call.surely_follows(earlier)
