"""A job that a worker does again and again."""

import asyncio
from collections.abc import Awaitable, Callable

from statelayer.engine.signals import Signal
from statelayer.errors import StateLayerError
from statelayer.logs import logger

log = logger(__name__)
_AFTER_A_FAILURE = 0.5


class Chore:
    """`job` returns how long to pause, 0 if it found work. The signal ends a pause; no failure ends the chore."""

    def __init__(self, name: str, job: Callable[[], Awaitable[float]], signal: Signal) -> None:
        self._name, self._job, self.signal = name, job, signal
        self._one_at_a_time = asyncio.Lock()
        self._is_stopping = False
        self._task = asyncio.create_task(self._repeat())

    async def do_now(self) -> float:
        async with self._one_at_a_time:
            return await self._job()

    async def stop(self, patience: float) -> None:
        """Lets a round under way finish, so that nothing that it has claimed is dropped."""
        self._is_stopping = True
        self.signal.notify()
        await asyncio.wait([self._task], timeout=patience)
        self._task.cancel()

    async def _repeat(self) -> None:
        was_failing = False
        while not self._is_stopping:
            try:
                pause, was_failing = await self.do_now(), False
            except Exception as error:
                if not was_failing:
                    detail = error.detail if isinstance(error, StateLayerError) else None
                    log.warning(
                        "a chore failed, and is tried again", chore=self._name, detail=detail, exc_info=not detail
                    )
                pause, was_failing = _AFTER_A_FAILURE, True
            await self.signal.wait(pause)
