"""Handing runs out and taking them back: find candidates without a lock, then let the committer decide each."""

import asyncio
from typing import Any, NamedTuple

from statelayer.engine.engine import Engine
from statelayer.model.decisions.leases import ClaimRun
from statelayer.model.decisions.progress import Reclaim
from statelayer.model.rules import Defined
from statelayer.model.runs import Lease, Queue
from statelayer.model.values import loads
from statelayer.store import log, queues, workers


class DueQueue(NamedTuple):
    """A queue that is not paused, the code that it needs, and when its first run is due."""

    queue: Queue
    action: Defined[Any]
    due_at: int


async def due_queues(engine: Engine) -> list[DueQueue]:
    """Longest due first."""
    rules = await engine.rulebook.refresh()
    found = []
    for queue, due_at in (await queues.next_due(engine.database)).items():
        is_paused = queue.subscription_id in rules.paused
        if not is_paused and (action := await engine.rulebook.version(queue.kind, queue.id, queue.version)):
            found.append(DueQueue(queue, action, due_at))
    return sorted(found, key=lambda waiting: waiting.due_at)


async def claim(engine: Engine, waiting: DueQueue, count: int, holder: str | None) -> tuple[list[Lease], int]:
    """Up to `count` leases, and how many runs were tried for: others may have been quicker."""
    subscription = engine.rulebook.rules.subscription(waiting.queue.subscription_id)
    if subscription and subscription.spec.concurrency:
        count = min(count, subscription.spec.concurrency - len(await queues.running(engine.database, subscription.id)))
    due = await queues.due(engine.database, waiting.queue, engine.clock.now(), count) if count > 0 else []
    attempts = [
        engine.committer.commit(ClaimRun(waiting.queue, run.namespace, run.seq, run.id, waiting.action, holder))
        for run in due
    ]
    outcomes = await asyncio.gather(*attempts, return_exceptions=True)
    leases = [outcome for outcome in outcomes if isinstance(outcome, Lease)]
    for outcome in outcomes:
        if isinstance(outcome, Exception) and not leases:
            raise outcome
    return leases, len(attempts)


async def reclaim_expired(engine: Engine) -> int:
    """Takes back the runs whose lease has run out and for which no live worker vouches. Returns how many."""
    now = engine.clock.now()
    expired = await queues.expired(engine.database, now)
    vouched = {lease for worker in engine.workers.values() for lease in worker.leases()}
    if any(run.lease not in vouched for run in expired):
        vouched.update(lease for worker in await workers.alive(engine.database, now) for lease in loads(worker.leases))
    lost = [run for run in expired if run.lease not in vouched][:1000]
    events = await log.at_seqs(engine.database, [(run.namespace, run.seq) for run in lost])
    reclaims = [Reclaim(event, run.id, run.lease) for run in lost if (event := events.get((run.namespace, run.seq)))]
    await asyncio.gather(*map(engine.committer.commit, reclaims))
    return len(reclaims)
