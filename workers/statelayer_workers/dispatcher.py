"""Claims the due runs that this worker can execute, as far as it has free slots."""

import asyncio
from collections.abc import Callable

from statelayer.engine import claims
from statelayer.engine.engine import Engine
from statelayer.model.runs import Lease
from statelayer.model.times import SECOND
from statelayer_workers.executors.registry import Executors
from statelayer_workers.slots import Slots


class Dispatcher:
    """Divides a worker's free slots among the queues that have due runs, and passes each new lease to `start`."""

    def __init__(
        self, engine: Engine, holder: str, slots: Slots, executors: Executors, start: Callable[[Lease], None]
    ) -> None:
        self._engine, self._holder, self._slots, self._executors, self._start = engine, holder, slots, executors, start
        self.waiting_for_slots: frozenset[str] = frozenset()
        """The subscriptions that used their whole share of slots at the last claim, and so may have more due runs."""

    def can_start_in_commit(self, subscription_id: str, reserved: int) -> bool:
        """Returns whether a new run may be leased to this worker by the commit that creates it.

        It may not while older runs of its subscription wait for a slot, because it would overtake them. `reserved` is
        the number of slots that commits in flight will fill. All are counted against this subscription, which can only
        underestimate its share.
        """
        room = self._slots.available_to(subscription_id, reserved, reserved)
        return room > 0 and subscription_id not in self.waiting_for_slots

    async def claim(self) -> float:
        """Claims and starts due runs. Returns the seconds until the next claim, unless a notification comes first."""
        engine, pause = self._engine, self._engine.settings.poll_seconds
        allotments: list[tuple[claims.DueQueue, int]] = []
        planned: dict[str, int] = {}
        for due in await claims.due_queues(engine):
            if not self._executors.can_run(due.queue.kind, due.action):
                continue
            if (not_due_for := due.due_at - engine.clock.now()) > 0:
                pause = min(pause, not_due_for / SECOND)
                continue
            id = due.queue.subscription_id
            count = self._slots.available_to(id, sum(planned.values()), planned.get(id, 0))
            planned[id] = planned.get(id, 0) + count
            allotments.append((due, count))
        outcomes = await asyncio.gather(*(self._claim(*claim) for claim in allotments), return_exceptions=True)
        tried = [outcome if isinstance(outcome, int) else 0 for outcome in outcomes]
        self.waiting_for_slots = frozenset(
            due.queue.subscription_id for (due, count), got in zip(allotments, tried, strict=True) if got == count
        )
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome
        return 0 if any(tried) else pause

    async def _claim(self, due: claims.DueQueue, count: int) -> int:
        """Claims up to `count` runs of one queue, starts those that it got, and returns how many it tried to claim."""
        leases, tried = await claims.claim(self._engine, due, count, self._holder) if count else ([], 0)
        for lease in leases:
            self._start(lease)
        return tried
