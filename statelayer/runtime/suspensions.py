"""Tells what a suspended asyncio task is waiting for, and whose code has started a task or a timer.

asyncio has no interface for that, so this reads frames and the callbacks of futures. It is the only module that does.
Taking a wait for other tasks to be outside work only delays parking. The opposite mistake parks a run while a task
could still go on, so whatever is not recognised counts as outside work.
"""

import asyncio
import gc
import inspect
import sys
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")
_LOCKS = (asyncio.Lock, asyncio.Semaphore)


class Awaiting(Enum):
    OWN_TASKS = auto()
    """Only the handler's other tasks can wake it, as in `gather`, or with a lock or a queue of its own."""
    SHARED_LOCK = auto()
    """It waits for a lock or a semaphore that another run may hold."""
    OUTSIDE_WORK = auto()


def calling_package() -> str:
    """Returns the package whose code has called into asyncio, which in turn has called the caller of this function."""
    frame: FrameType | None = sys._getframe(2)
    while frame is not None and (package := _module_of(frame).partition(".")[0]) == "asyncio":
        frame = frame.f_back
    return package


def awaiting(coroutine: Any, awaited: Any, tasks: Container[Any], possible_holders: Iterable[Any]) -> Awaiting:
    """Classifies a coroutine that is suspended on the future `awaited`. `tasks` are those of its handler.

    An event or a queue counts as the handler's own if the coroutine has it in a variable. A lock does if one of the
    coroutines in `possible_holders` has.
    """
    frames = list(_frames(coroutine))
    if not frames or awaited is None:
        return Awaiting.OUTSIDE_WORK
    # `as_completed` waits for tasks through a queue of its own.
    if any((_module_of(it), it.f_code.co_name) == ("asyncio.tasks", "_wait_for_one") for it in frames[-2:]):
        return Awaiting.OWN_TASKS
    primitive = _primitive_of(frame := frames[-1])
    if isinstance(primitive, _LOCKS):
        is_held_here = any(_has_variable(holder, primitive) for holder in possible_holders)
        return Awaiting.OWN_TASKS if is_held_here else Awaiting.SHARED_LOCK
    if primitive is not None:
        return Awaiting.OWN_TASKS if _has_variable(coroutine, primitive) else Awaiting.OUTSIDE_WORK
    module, function = _module_of(frame), frame.f_code.co_name
    is_task_group = module.startswith(("asyncio.taskgroups", "anyio.")) and function in ("__aexit__", "_aexit")
    is_waiting = is_task_group or (module == "asyncio.tasks" and function != "sleep") or _is_made_of(awaited, tasks)
    return Awaiting.OWN_TASKS if is_waiting else Awaiting.OUTSIDE_WORK


def awaits_message(coroutine: Any) -> bool:
    """Returns true if the coroutine waits for a queue, an event or a condition, by which a task can tell it news."""
    frames = list(_frames(coroutine))
    primitive = _primitive_of(frames[-1]) if frames else None
    return primitive is not None and not isinstance(primitive, _LOCKS)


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


def _has_variable(coroutine: Any, value: Any) -> bool:
    frames = (frame for frame in _frames(coroutine) if not _module_of(frame).startswith("asyncio."))
    return any(it is value for frame in frames for it in frame.f_locals.values())


def _primitive_of(frame: FrameType) -> Any:
    """Returns the lock, event or queue in whose method the frame is, or None."""
    return frame.f_locals.get("self") if _module_of(frame) in ("asyncio.locks", "asyncio.queues") else None


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _frames(awaitable: Any) -> Iterator[FrameType]:
    """Yields the frames of a suspended coroutine, from the outermost in, through any async generators."""
    while awaitable is not None:
        if frame := getattr(awaitable, "cr_frame", None):
            yield frame
            awaitable = awaitable.cr_await
        elif (generator := next(filter(inspect.isasyncgen, gc.get_referents(awaitable)), None)) and generator.ag_frame:
            yield generator.ag_frame
            awaitable = generator.ag_await
        else:
            return
