"""The tree of asyncio tasks that a handler has started, and what can be known about the order of their calls.

Reads and waits are found in the record under their task's label. Steps are found by name alone, since the name is also
their idempotency key. Two steps may therefore share a name only if their order is the same on every attempt, whatever
has been recorded. That holds within one task, and for the first calls of sibling tasks, which come in the order in
which those started. In `gather(a(), b())` the first call in `a` precedes the first in `b`, but second calls may not.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import Any, NamedTuple

# A logical clock, which orders the creation of tasks, their calls and their ends.
_clock = count(1)


@dataclass(slots=True, eq=False)
class TaskNode:
    """One of a handler's tasks."""

    ancestors: Sequence["TaskNode"] = ()
    """The path through the tree from the handler's main task, without this one."""
    task: asyncio.Task[Any] | None = None
    created_at: int = field(default_factory=lambda: next(_clock))
    ended_at: int | None = None
    number: int = 0
    """Its place among those siblings that have called the run, so that the tasks of libraries cannot shift it."""
    numbered_children: int = 0
    has_awaited: bool = False
    """True once this task or a descendant has begun a step, a read or a wait."""

    def add_child(self) -> "TaskNode":
        return TaskNode(self.ancestry)

    def mark_ended(self) -> None:
        self.ended_at = self.ended_at or next(_clock)

    @property
    def ancestry(self) -> Sequence["TaskNode"]:
        return (*self.ancestors, self)

    @property
    def is_being_cancelled(self) -> bool:
        return self.task is not None and self.task.cancelling() > 0

    @property
    def label(self) -> str:
        """A prefix that names this task in the record: `2:1:` is the first child of the main task's second child."""
        return "".join(f"{it.number}:" for it in self.ancestry[1:])

    def now(self) -> "Moment":
        """Returns the present moment in this task, which is calling the run. It and its ancestors get their numbers."""
        for parent, child in pairwise(self.ancestry):
            if not child.number:
                child.number = parent.numbered_children = parent.numbered_children + 1
        return self.moment()

    def moment(self) -> "Moment":
        ancestry = self.ancestry
        return Moment(ancestry, next(_clock), [it for it in ancestry if not it.has_awaited])

    def was_over_at(self, time: int) -> bool:
        """True if the task had ended by then, or has been cancelled."""
        return self.is_being_cancelled or (self.ended_at is not None and self.ended_at < time)


class Moment(NamedTuple):
    """A point in the execution of one task, such as a call to the run."""

    ancestry: Sequence[TaskNode]
    """The path through the tree from the main task to this one."""
    time: int
    before_first_await: Sequence[TaskNode]
    """The nodes on that path in which, and below which, no step, read or wait had begun yet."""

    @property
    def node(self) -> TaskNode:
        return self.ancestry[-1]

    def always_follows(self, earlier: "Moment") -> bool:
        """True if this moment comes after `earlier` in every execution, and not merely in this one."""
        shared = self._shared_depth(earlier)
        # The earlier moment was in this same task, or in an ancestor of it.
        if shared == len(earlier.ancestry):
            return self.may_have_seen(earlier)
        theirs = earlier.ancestry[shared]
        # It was in a descendant of this task.
        if shared == len(self.ancestry):
            return theirs.was_over_at(self.time)
        # It was in another subtree, so compare the two siblings at which the paths divide.
        mine = self.ancestry[shared]
        are_both_first = mine in self.before_first_await and theirs in earlier.before_first_await
        return mine.created_at > theirs.created_at and (are_both_first or theirs.was_over_at(mine.created_at))

    def may_have_seen(self, earlier: "Moment") -> bool:
        """True if this task may have seen what happened at `earlier`.

        That holds for the task in which it happened, for that task's ancestors, and for a task in a subtree that was
        created afterwards. It does not hold for any other task, which was running concurrently.
        """
        shared = self._shared_depth(earlier)
        return shared == len(self.ancestry) or self.ancestry[shared].created_at > earlier.time

    def _shared_depth(self, other: "Moment") -> int:
        return sum(mine is theirs for mine, theirs in zip(self.ancestry, other.ancestry, strict=False))
