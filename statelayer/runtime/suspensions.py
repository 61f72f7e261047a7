"""Tells what a suspended asyncio task is waiting for, and whose code has started a task or a timer.

asyncio has no interface for that, so this reads frames and the callbacks of futures. It is the only
module that does. What it does not recognise counts as outside work, which delays parking and harms nothing else.
"""

import asyncio
import sys
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")
_COORDINATING_MODULES = ("asyncio.locks", "asyncio.queues", "asyncio.taskgroups", "asyncio.tasks")


def calling_package() -> str:
    """Returns the package whose code has called into asyncio, which in turn has called the caller of this function."""
    frame: FrameType | None = sys._getframe(2)
    while frame is not None and (package := str(frame.f_globals.get("__name__")).partition(".")[0]) == "asyncio":
        frame = frame.f_back
    return package


def waits_for_tasks(coroutine: Any, awaited: Any, tasks: Container[Any]) -> bool:
    """Returns true if only one of these tasks can wake the coroutine, as when it is in `gather`, a lock or a queue."""
    frame = _innermost_frame(coroutine)
    if frame is not None and frame.f_globals.get("__name__") in _COORDINATING_MODULES:
        return awaited is not None and frame.f_code.co_name != "sleep"
    return _is_made_of(awaited, tasks)


def callbacks_of(future: Any) -> list[Any]:
    return [callback for callback, _ in getattr(future, "_callbacks", None) or ()]


def futures_in(callbacks: Iterable[Any], kind: type[T]) -> Iterator[T]:
    """Yields the futures that the callbacks refer to.

    That is how `gather`, `wait` and `shield` are tied to what they wait for, and an asyncio future to a thread's.
    """
    for callback in callbacks:
        for cell in getattr(callback, "__closure__", None) or ():
            with suppress(ValueError):  # The variable has no value.
                if isinstance(cell.cell_contents, kind):
                    yield cell.cell_contents


def _is_made_of(future: Any, tasks: Container[Any]) -> bool:
    if gathered := getattr(future, "_children", None):
        return all(child.done() or _is_made_of(child, tasks) for child in gathered)
    return future in tasks or any(shielded in tasks for shielded in futures_in(callbacks_of(future), asyncio.Task))


def _innermost_frame(coroutine: Any) -> FrameType | None:
    while hasattr(getattr(coroutine, "cr_await", None), "cr_frame"):
        coroutine = coroutine.cr_await
    return getattr(coroutine, "cr_frame", None)
