"""Tracks the asyncio tasks that a handler starts, so that a replay gives each task its own recorded results.

A replay is faster than the first execution, so concurrent tasks reach their calls in a different order. Only two orders
are the same every time: that of the calls within one task, and that of the first calls of sibling tasks, which follows
the order in which they were started. This module tells whether two calls have such a fixed order. For example, in
`gather(a(), b())` the first call in `a` always precedes the first in `b`, but their second calls may come either way.

asyncio reveals which task starts which only to a task factory. One is therefore installed on the event loop, and it
delegates to any factory that the loop already had.
"""

import asyncio
from collections.abc import Sequence
from contextvars import ContextVar, copy_context
from itertools import count
from typing import Any, NamedTuple

Task = asyncio.Task[Any]
# A logical clock, which orders the creation of tasks and their calls.
_clock = count()


class TaskNode:
    """One task in the tree of tasks that a handler has started.

    A task is numbered among its siblings only when it or a descendant first calls the run. Tasks that never do, such as
    those that libraries start, therefore cannot shift the numbers between one execution and the next.
    """

    def __init__(self, parent: "TaskNode | None", task: Task | None = None) -> None:
        self.task, self.created_at, self.number = task, next(_clock), 0
        self.has_awaited = False
        """True once this task or a descendant has begun a step, a read or a wait."""
        self.ancestry: Sequence[TaskNode] = (*parent.ancestry, self) if parent else (self,)
        """The path through the tree, from the handler's main task down to this one."""
        self._numbered_children = 0
        self._running_children: list[TaskNode] = []
        if parent:
            parent._running_children = [it for it in parent._running_children if not it.has_ended]
        self._older_siblings = parent._numbered_children if parent else 0
        self._concurrent_siblings = tuple(parent._running_children) if parent else ()

    @property
    def has_ended(self) -> bool:
        return self.task is not None and (self.task.done() or bool(self.task.cancelling()))

    @property
    def label(self) -> str:
        """A prefix that names this task in the record: `2:1:` is the first child of the main task's second child."""
        return "".join(f"{it.number}:" for it in self.ancestry[1:])

    def assign_number(self) -> None:
        """Numbers this task and each of its ancestors that has no number yet."""
        for parent, child in zip(self.ancestry, self.ancestry[1:], strict=False):
            if not child.number:
                child.number = parent._numbered_children = parent._numbered_children + 1
                parent._running_children.append(child)

    def began_after(self, sibling: "TaskNode") -> bool:
        """True if the sibling had already ended when this task was created."""
        return sibling.number <= self._older_siblings and sibling not in self._concurrent_siblings

    def shared_depth(self, other: "TaskNode") -> int:
        """Returns how many nodes the two tasks' paths from the main task have in common."""
        return sum(mine is theirs for mine, theirs in zip(self.ancestry, other.ancestry, strict=False))


class Moment(NamedTuple):
    """A point in the execution of one task, such as a call to the run."""

    node: TaskNode
    time: int
    before_first_await: Sequence[TaskNode]
    """The nodes on the task's path in which, and below which, no step, read or wait had begun yet."""

    def always_follows(self, earlier: "Moment") -> bool:
        """True if this moment comes after `earlier` in every execution, and not merely in this one."""
        shared = self.node.shared_depth(earlier.node)
        # The earlier moment was in this same task, or in an ancestor of it.
        if shared == len(earlier.node.ancestry):
            return self.may_have_seen(earlier)
        theirs = earlier.node.ancestry[shared]
        # It was in a descendant of this task.
        if shared == len(self.node.ancestry):
            return theirs.has_ended
        # It was in another subtree, so compare the two siblings at which the paths divide.
        mine = self.node.ancestry[shared]
        are_both_first = mine in self.before_first_await and theirs in earlier.before_first_await
        return mine.began_after(theirs) or (are_both_first and mine.created_at > theirs.created_at)

    def may_have_seen(self, earlier: "Moment") -> bool:
        """True if this task may have seen what happened at `earlier`.

        That holds for the task in which it happened, for that task's ancestors, and for a task in a subtree that was
        created afterwards. It does not hold for any other task, which was running concurrently.
        """
        shared = self.node.shared_depth(earlier.node)
        return shared == len(self.node.ancestry) or self.node.ancestry[shared].created_at > earlier.time


_current_node: ContextVar[TaskNode | None] = ContextVar("statelayer_task_node", default=None)


class _TaskFactory:
    """An asyncio task factory that adds each task that a running handler starts to that handler's tree."""

    def __init__(self, inner: Any) -> None:
        self._inner: Any = inner or (lambda loop, coroutine, **options: asyncio.Task(coroutine, loop=loop, **options))

    def __call__(self, loop: asyncio.AbstractEventLoop, coroutine: Any, /, **options: Any) -> Any:
        parent = _current_node.get()
        if parent is None or parent.ancestry[0].has_ended or options.get("context") is not None:
            return self._inner(loop, coroutine, **options)
        node, context = TaskNode(parent), copy_context()
        context.run(_current_node.set, node)
        node.task = context.run(self._inner, loop, coroutine, **options)
        return node.task


class TaskTree:
    """The tasks of one handler. It must be created in the handler's main task, which becomes the root."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.main = TaskNode(None, asyncio.current_task())
        self._last_calls: dict[tuple[str, str], Moment] = {}
        _current_node.set(self.main)
        if not isinstance(factory := self._loop.get_task_factory(), _TaskFactory):
            self._loop.set_task_factory(_TaskFactory(factory))

    def now(self) -> Moment:
        """Returns the current moment in the calling task. A thread counts as the task that started it."""
        node = _current_node.get()
        if node is None or node.ancestry[0] is not self.main:
            node = self.main
        task = asyncio.current_task() if asyncio._get_running_loop() is self._loop else None
        # A task that was created with an explicit context has no node from the factory, so it gets one now.
        if task is not None and node.task not in (task, None):
            _current_node.set(node := TaskNode(node, task))
        node.assign_number()
        return Moment(node, next(_clock), [it for it in node.ancestry if not it.has_awaited])

    def has_fixed_order(self, call: Moment, kind: str, name: str) -> bool:
        """Notes a call, and tells whether it follows the previous call of that kind and name in every execution.

        Only then can a replay tell calls of the same name apart by counting them.
        """
        earlier, self._last_calls[kind, name] = self._last_calls.get((kind, name)), call
        return earlier is None or call.always_follows(earlier)
