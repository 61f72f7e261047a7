"""Leases due runs, and takes back those whose lease has expired.

Candidates are found by a plain read, which may be out of date. Each is then proposed, and the commit checks it again.
The runs of a namespace that another transaction keeps locked are passed over, so that they hold up no other run.
"""

import asyncio
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from statelayer.engine.engine import Engine
from statelayer.engine.verdicts import NamespaceBlocked
from statelayer.model.decisions.leases import ClaimRun
from statelayer.model.decisions.progress import Reclaim
from statelayer.model.rules import DefinitionVersion
from statelayer.model.runs import Lease, Queue
from statelayer.model.values import loads
from statelayer.store import log, queues, workers

_PASS_OVER_SECONDS = 1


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
    if count <= 0:
        return [], 0
    due = await queues.due(engine.database, due_queue.queue, engine.clock.now(), count, _blocked_namespaces(engine))
    claims = [ClaimRun(due_queue.queue, run.namespace, run.seq, run.id, due_queue.action, holder) for run in due]
    outcomes = await _commit_all(engine, claims)
    leases = [outcome for outcome in outcomes if isinstance(outcome, Lease)]
    if not leases:
        _raise_any(outcomes)
    return leases, len(claims)


async def reclaim_expired(engine: Engine) -> int:
    """Takes back each run whose lease has expired and is in no live worker's heartbeat. Returns how many there were."""
    now = engine.clock.now()
    expired = await queues.expired(engine.database, now)
    still_held = {lease for worker in engine.workers.values() for lease in worker.leases()}
    if any(run.lease not in still_held for run in expired):
        still_held.update(
            lease for worker in await workers.alive(engine.database, now) for lease in loads(worker.leases)
        )
    blocked = _blocked_namespaces(engine)
    lost = [run for run in expired if run.lease not in still_held and run.namespace not in blocked][:1000]
    events = await log.at_seqs(engine.database, [(run.namespace, run.seq) for run in lost])
    reclaims = [Reclaim(event, run.id, run.lease) for run in lost if (event := events.get((run.namespace, run.seq)))]
    _raise_any(await _commit_all(engine, reclaims))
    return len(reclaims)


async def _commit_all(engine: Engine, proposals: Sequence[ClaimRun | Reclaim]) -> list[Any]:
    """Returns each proposal's result or exception. One that meets a blocked namespace gives None."""
    outcomes = await asyncio.gather(*map(engine.committer.commit, proposals), return_exceptions=True)
    for proposal, outcome in zip(proposals, outcomes, strict=True):
        if isinstance(outcome, NamespaceBlocked):
            engine.blocked_until[proposal.namespaces()[0]] = time.monotonic() + _PASS_OVER_SECONDS
    return [None if isinstance(outcome, NamespaceBlocked) else outcome for outcome in outcomes]


def _blocked_namespaces(engine: Engine) -> set[str]:
    now = time.monotonic()
    engine.blocked_until = {namespace: until for namespace, until in engine.blocked_until.items() if until > now}
    return set(engine.blocked_until)


def _raise_any(outcomes: Sequence[Any]) -> None:
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome
