"""What a worker does between runs: take back lost ones, drop those that it has lost, and stop work left outside."""

import asyncio
import time

from statelayer.engine import claims
from statelayer.engine.engine import Engine
from statelayer.logs import logger
from statelayer.model.runs import RunRecord
from statelayer.model.times import SECOND
from statelayer.store import queues, runs
from statelayer_workers.executors.registry import Executors
from statelayer_workers.slots import Slots

log = logger(__name__)
_RECALL_TIMEOUT, _RECALL_AGAIN_AFTER, _RECALL_FOR = 10, 30 * SECOND, 86_400 * SECOND
# A younger attempt will most likely have ended, and found out for itself, before a look would tell it.
_WORTH_A_LOOK_AFTER = 0.2


class Upkeep:
    def __init__(self, engine: Engine, slots: Slots, executors: Executors) -> None:
        self._engine, self._slots, self._executors = engine, slots, executors
        self._reclaim_from = 0.0

    async def reclaim(self) -> float:
        poll = self._engine.settings.poll_seconds
        try:
            await self._drop_lost_attempts()
            if time.monotonic() < self._reclaim_from:
                return poll
            return (
                0 if await claims.reclaim_expired(self._engine) else min(poll, self._engine.settings.lease_seconds / 4)
            )
        except Exception:
            # While the database is away nobody's heartbeat arrives. The others get time to show that they live.
            self._reclaim_from = time.monotonic() + poll + self._engine.settings.lease_seconds / 4
            raise

    async def _drop_lost_attempts(self) -> None:
        """Cancels the handlers of runs that were stopped or handed on by another process."""
        since = time.monotonic() - _WORTH_A_LOOK_AFTER
        attempts = {lease: attempt for lease, attempt in self._slots.attempts.items() if attempt.began < since}
        held = await queues.leases_on(self._engine.database, [attempt.lease.run[:2] for attempt in attempts.values()])
        for lease in attempts.keys() - held:
            attempts[lease].stop(None)

    async def recall(self) -> float:
        due = await queues.to_recall(self._engine.database, self._engine.clock.now(), 100)
        return 0 if any(await asyncio.gather(*map(self._recall, due))) else self._engine.settings.poll_seconds

    async def _recall(self, run: RunRecord) -> bool:
        engine = self._engine
        action = await engine.rulebook.version(*run.next_queue[1:])
        if action is None or (executor := self._executors.of(action)) is None:
            return False
        try:
            async with asyncio.timeout(_RECALL_TIMEOUT):
                await executor.recall(run, action, await runs.whole_record(engine.database, run))
            again = None
        except Exception as error:
            log.warning("could not stop a run's outside work", run_id=run.id, fault=type(error).__name__)
            now = engine.clock.now()
            again = now + _RECALL_AGAIN_AFTER if now < (run.ended_at or now) + _RECALL_FOR else None
        await queues.recall_at(engine.database, run, again)
        return True
