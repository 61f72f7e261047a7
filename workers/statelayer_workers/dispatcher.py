"""Claims the runs that are due and that this worker can run, as far as it has room."""

import asyncio
from collections.abc import Callable

from statelayer.engine import claims
from statelayer.engine.engine import Engine
from statelayer.model.runs import Lease
from statelayer.model.times import SECOND
from statelayer_workers.executors.registry import Executors
from statelayer_workers.slots import Slots


class Dispatcher:
    def __init__(
        self, engine: Engine, holder: str, slots: Slots, executors: Executors, start: Callable[[Lease], None]
    ) -> None:
        self._engine, self._holder, self._slots, self._executors, self._start = engine, holder, slots, executors, start
        self.backlogged: frozenset[str] = frozenset()
        """Subscriptions with due runs that there was no room for."""

    def has_room_at_once(self, subscription_id: str, promised: int) -> bool:
        """A new run never jumps its own subscription's queue. Counting all of `promised` against it errs safely."""
        room = self._slots.room_for(subscription_id, promised, promised)
        return room > 0 and subscription_id not in self.backlogged

    async def claim(self) -> float:
        """Returns how many seconds may pass before it is worth trying again, if no news comes."""
        engine, pause = self._engine, self._engine.settings.poll_seconds
        shares: list[tuple[claims.DueQueue, int]] = []
        planned: dict[str, int] = {}
        for waiting in await claims.due_queues(engine):
            if not self._executors.can_run(waiting.queue.kind, waiting.action):
                continue
            if (early := waiting.due_at - engine.clock.now()) > 0:
                pause = min(pause, early / SECOND)
                continue
            id = waiting.queue.subscription_id
            count = self._slots.room_for(id, sum(planned.values()), planned.get(id, 0))
            planned[id] = planned.get(id, 0) + count
            shares.append((waiting, count))
        outcomes = await asyncio.gather(*(self._claim(*claim) for claim in shares), return_exceptions=True)
        tried = [outcome if isinstance(outcome, int) else 0 for outcome in outcomes]
        self.backlogged = frozenset(
            waiting.queue.subscription_id for (waiting, count), got in zip(shares, tried, strict=True) if got == count
        )
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome
        return 0 if any(tried) else pause

    async def _claim(self, waiting: claims.DueQueue, count: int) -> int:
        leases, tried = await claims.claim(self._engine, waiting, count, self._holder) if count else ([], 0)
        for lease in leases:
            self._start(lease)
        return tried
