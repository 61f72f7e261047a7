"""Leases due runs, and takes back those whose lease has expired.

Candidates are found by a plain read, which may be out of date. Each is then proposed, and the commit checks it again.
"""

import asyncio
from typing import Any, NamedTuple

from statelayer.engine.engine import Engine
from statelayer.model.decisions.leases import ClaimRun
from statelayer.model.decisions.progress import Reclaim
from statelayer.model.rules import DefinitionVersion
from statelayer.model.runs import Lease, Queue
from statelayer.model.values import loads
from statelayer.store import log, queues, workers


class DueQueue(NamedTuple):
    """A queue of runs that is not paused, the workflow or agent that they need, and when the first of them is due."""

    queue: Queue
    action: DefinitionVersion[Any]
    due_at: int


async def due_queues(engine: Engine) -> list[DueQueue]:
    """Returns every queue that has a run with a due time, the earliest first. That time may still be ahead."""
    rules = await engine.rulebook.refresh()
    found = []
    for queue, due_at in (await queues.next_due(engine.database)).items():
        is_paused = queue.subscription_id in rules.paused
        if not is_paused and (action := await engine.rulebook.version(queue.kind, queue.id, queue.version)):
            found.append(DueQueue(queue, action, due_at))
    return sorted(found, key=lambda due_queue: due_queue.due_at)


async def claim(engine: Engine, due_queue: DueQueue, count: int, holder: str | None) -> tuple[list[Lease], int]:
    """Returns up to `count` leases, and how many runs it tried for.

    Another claimant may have got some of those first.
    """
    subscription = engine.rulebook.rules.subscription(due_queue.queue.subscription_id)
    if subscription and subscription.spec.concurrency:
        count = min(count, subscription.spec.concurrency - len(await queues.running(engine.database, subscription.id)))
    due = await queues.due(engine.database, due_queue.queue, engine.clock.now(), count) if count > 0 else []
    attempts = [
        engine.committer.commit(ClaimRun(due_queue.queue, run.namespace, run.seq, run.id, due_queue.action, holder))
        for run in due
    ]
    outcomes = await asyncio.gather(*attempts, return_exceptions=True)
    leases = [outcome for outcome in outcomes if isinstance(outcome, Lease)]
    for outcome in outcomes:
        if isinstance(outcome, Exception) and not leases:
            raise outcome
    return leases, len(attempts)


async def reclaim_expired(engine: Engine) -> int:
    """Takes back each run whose lease has expired and is in no live worker's heartbeat. Returns how many there were."""
    now = engine.clock.now()
    expired = await queues.expired(engine.database, now)
    still_held = {lease for worker in engine.workers.values() for lease in worker.leases()}
    if any(run.lease not in still_held for run in expired):
        still_held.update(
            lease for worker in await workers.alive(engine.database, now) for lease in loads(worker.leases)
        )
    lost = [run for run in expired if run.lease not in still_held][:1000]
    events = await log.at_seqs(engine.database, [(run.namespace, run.seq) for run in lost])
    reclaims = [Reclaim(event, run.id, run.lease) for run in lost if (event := events.get((run.namespace, run.seq)))]
    await asyncio.gather(*map(engine.committer.commit, reclaims))
    return len(reclaims)
