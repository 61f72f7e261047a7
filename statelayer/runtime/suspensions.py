"""Tells what a suspended asyncio task is waiting for.

asyncio has no interface for that, so this reads the task's innermost frame and the callbacks of futures. It is the only
module that does. What it does not recognise counts as outside work, which delays parking and harms nothing else.
"""

import asyncio
from collections.abc import Container, Iterator
from contextlib import suppress
from types import FrameType
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
_COORDINATING_MODULES = ("asyncio.locks", "asyncio.queues", "asyncio.taskgroups", "asyncio.tasks")


class Timer(NamedTuple):
    """A task's `asyncio.sleep`, or its `asyncio.wait` with a timeout. When the time is up, `future` gets `result`."""

    future: asyncio.Future[Any]
    seconds: float
    result: Any
    is_sleep: bool


def timer_of(coroutine: Any, awaited: Any) -> Timer | None:
    """Returns the timer in which the coroutine has just yielded the future `awaited`, if it is in one."""
    frame = _innermost_frame(coroutine)
    if awaited is None or frame is None or frame.f_globals.get("__name__") != "asyncio.tasks":
        return None
    match frame.f_code.co_name, frame.f_locals:
        case "sleep", {"delay": seconds, "result": result}:
            return Timer(awaited, seconds, result, is_sleep=True)
        case "_wait", {"timeout": seconds} if seconds is not None:
            return Timer(awaited, seconds, None, is_sleep=False)
    return None


def waits_for_tasks(coroutine: Any, awaited: Any, tasks: Container[Any]) -> bool:
    """Returns true if only one of these tasks can wake the coroutine, as when it is in `gather`, a lock or a queue."""
    frame = _innermost_frame(coroutine)
    if frame is not None and frame.f_globals.get("__name__") in _COORDINATING_MODULES:
        return awaited is not None and frame.f_code.co_name != "sleep"
    return _is_made_of(awaited, tasks)


def linked_futures(future: Any, kind: type[T]) -> Iterator[T]:
    """Yields the futures that the future's callbacks refer to.

    That is how `gather`, `wait` and `shield` are tied to what they wait for, and an asyncio future to a thread's.
    """
    for callback, _ in getattr(future, "_callbacks", None) or ():
        for cell in getattr(callback, "__closure__", None) or ():
            with suppress(ValueError):  # The variable has no value.
                if isinstance(cell.cell_contents, kind) and cell.cell_contents is not future:
                    yield cell.cell_contents


def _is_made_of(future: Any, tasks: Container[Any]) -> bool:
    if gathered := getattr(future, "_children", None):
        return all(child.done() or _is_made_of(child, tasks) for child in gathered)
    return future in tasks or any(shielded in tasks for shielded in linked_futures(future, asyncio.Task))


def _innermost_frame(coroutine: Any) -> FrameType | None:
    while hasattr(getattr(coroutine, "cr_await", None), "cr_frame"):
        coroutine = coroutine.cr_await
    return getattr(coroutine, "cr_frame", None)
