"""Decides when a run may park, and what it then waits for.

To park is to give up the worker and wait as a database row, until a time, an answer or a write wakes the run. That
stops the whole handler. So if the handler has several asyncio tasks, the run must park only when none of them can make
progress, and must wake for whichever of their waits ends first.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from statelayer.model.decisions.progress import Park
from statelayer.model.times import SECOND

# How many idle iterations of the event loop show that no task can make progress. A result needs several to pass up
# through nested tasks and reach the handler's next call.
_IDLE_ITERATIONS = 8
# The bounds on the pause between polls, for a run that waits on more than one path.
_MIN_POLL_PAUSE, _MAX_POLL_PAUSE = SECOND, 600 * SECOND


class Parking:
    """Tracks the operations in progress and the waits that have begun, across all the tasks of one attempt."""

    def __init__(self) -> None:
        self._in_progress: set[asyncio.Future[None]] = set()
        self._waits: list[Park] = []

    @contextmanager
    def postponed(self) -> Iterator[None]:
        """Keeps the run from parking while the block executes.

        Parking would interrupt the block. A step's effect would then be repeated on the replay, and its task might be
        interrupted at the same point every time.
        """
        self._in_progress.add(ended := asyncio.get_running_loop().create_future())
        try:
            yield
        finally:
            self._in_progress.discard(ended)
            ended.set_result(None)

    async def until_idle(self, wait: Park) -> list[Park]:
        """Registers one task's wait, and returns the waits of all tasks once none of them can make progress."""
        self._waits.append(wait)
        try:
            idle = 0
            while idle < _IDLE_ITERATIONS or self._in_progress:
                idle = 0 if self._in_progress else idle + 1
                await (asyncio.wait(self._in_progress) if self._in_progress else asyncio.sleep(0))
        except asyncio.CancelledError:
            self._waits.remove(wait)
            raise
        return self._waits


def merge_waits(waits: list[Park], now: int, since: int) -> Park:
    """Combines the waits of several tasks into the single wait that a run's row can store.

    The result has the earliest deadline, the first question and the first path. A write to any other path would not
    wake the run, so in that case it also polls, after a tenth of the time that has passed since `since`.
    """
    times = [wait.until for wait in waits if wait.until is not None]
    question = next((wait for wait in waits if wait.prompt is not None), Park(None))
    watch, *others = [wait for wait in waits if wait.path] or [Park(None)]
    has_other_paths = any(wait.path != watch.path for wait in others)
    if has_other_paths:
        times.append(now + min(max((now - since) // 10, _MIN_POLL_PAUSE), _MAX_POLL_PAUSE))
    is_polling = has_other_paths or any(wait.is_polling for wait in waits)
    return Park(min(times, default=None), question.prompt, question.awaits, watch.path, watch.seen, is_polling)
