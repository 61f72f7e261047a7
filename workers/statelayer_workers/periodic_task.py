"""Runs one of a worker's background jobs repeatedly, until the worker stops."""

import asyncio
from collections.abc import Awaitable, Callable

from statelayer.engine.signals import Signal
from statelayer.errors import StateLayerError
from statelayer.logs import logger

log = logger(__name__)
_PAUSE_AFTER_FAILURE_SECONDS = 0.5


class PeriodicTask:
    """Calls `job` in a loop. The job returns the seconds to pause before the next call, or 0 if it found work.

    Notifying `signal` ends a pause early. A job that raises is logged and called again, so no failure ends the loop.
    """

    def __init__(self, name: str, job: Callable[[], Awaitable[float]], signal: Signal) -> None:
        self._name, self._job, self.signal = name, job, signal
        self._one_at_a_time = asyncio.Lock()
        self._is_stopping = False
        self._task = asyncio.create_task(self._repeat())

    async def run_once(self) -> float:
        """Calls the job now, after any call in progress, and returns the pause that it asks for."""
        async with self._one_at_a_time:
            return await self._job()

    async def stop(self, timeout: float) -> None:
        """Ends the loop. A call in progress gets `timeout` seconds to finish, so runs that it claimed are not lost."""
        self._is_stopping = True
        self.signal.notify()
        await asyncio.wait([self._task], timeout=timeout)
        self._task.cancel()

    async def _repeat(self) -> None:
        was_failing = False
        while not self._is_stopping:
            try:
                pause, was_failing = await self.run_once(), False
            except Exception as error:
                if not was_failing:
                    detail = error.detail if isinstance(error, StateLayerError) else None
                    log.warning(
                        "a chore failed, and is tried again", chore=self._name, detail=detail, exc_info=not detail
                    )
                pause, was_failing = _PAUSE_AFTER_FAILURE_SECONDS, True
            await self.signal.wait(pause)
