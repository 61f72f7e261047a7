"""When a run may park, and on what, if several of its tasks are waiting or still at work."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from statelayer.model.decisions.progress import Park
from statelayer.model.times import SECOND

# Turns of the loop for a result to pass up through nested tasks and reach the next call.
_QUIET_TURNS = 8
_SOONEST_LOOK, _LATEST_LOOK = SECOND, 600 * SECOND


class Parking:
    def __init__(self) -> None:
        self._under_way: set[asyncio.Future[None]] = set()
        self._waits: list[Park] = []

    @contextmanager
    def held_off(self) -> Iterator[None]:
        """Parking now would cut this short: a step's effect would be repeated, and its task might never get further."""
        self._under_way.add(ended := asyncio.get_running_loop().create_future())
        try:
            yield
        finally:
            self._under_way.discard(ended)
            ended.set_result(None)

    async def until_quiet(self, wait: Park) -> list[Park]:
        """What the run's tasks are waiting for, once none of them can go on."""
        self._waits.append(wait)
        try:
            turns = 0
            while turns < _QUIET_TURNS or self._under_way:
                turns = 0 if self._under_way else turns + 1
                await (asyncio.wait(self._under_way) if self._under_way else asyncio.sleep(0))
        except asyncio.CancelledError:
            self._waits.remove(wait)
            raise
        return self._waits


def merged(waits: list[Park], now: int, since: int) -> Park:
    """The earliest time, the first question and the first path. It wakes now and then to look at other paths."""
    times = [wait.until for wait in waits if wait.until is not None]
    question = next((wait for wait in waits if wait.prompt is not None), Park(None))
    watch, *others = [wait for wait in waits if wait.path] or [Park(None)]
    must_look = any(wait.path != watch.path for wait in others)
    if must_look:
        times.append(now + min(max((now - since) // 10, _SOONEST_LOOK), _LATEST_LOOK))
    is_polling = must_look or any(wait.is_polling for wait in waits)
    return Park(min(times, default=None), question.prompt, question.awaits, watch.path, watch.seen, is_polling)
