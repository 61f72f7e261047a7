"""Leases due runs, and takes back those whose lease has expired.

Candidates are found by a plain read, which may be out of date. Each is then proposed, and the commit checks it again.
The runs of a namespace that another transaction keeps locked are passed over, so that they hold up no other run.
"""

import asyncio
import time
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from statelayer.engine.engine import Engine
from statelayer.engine.verdicts import NamespaceBlocked
from statelayer.model.decisions.admission import Claimant
from statelayer.model.decisions.leases import ClaimRun
from statelayer.model.decisions.reclaims import Reclaim
from statelayer.model.queues import Queue
from statelayer.model.rules import DefinitionVersion
from statelayer.model.runs import Lease
from statelayer.model.times import SECOND
from statelayer.model.values import loads
from statelayer.store import log, queues, workers

_PASS_OVER_SECONDS = 1


class DueQueue(NamedTuple):
    """A queue that is not paused and has a due run, and the workflow or agent that its runs need."""

    queue: Queue
    action: DefinitionVersion[Any]
    due_at: int
    room: int | None
    """How many more runs its subscription's `concurrency` allows, or None if it has no such limit."""


async def due_queues(engine: Engine) -> tuple[list[DueQueue], float]:
    """Returns the queues whose runs could start now, the longest due first, and the seconds until the next look.

    A queue that is not due costs almost nothing here, so old versions with parked runs do not slow a claim down.
    """
    rules, now = await engine.rulebook.refresh(), engine.clock.now()
    due, later = await queues.next_due(engine.database, now)
    pause = engine.settings.poll_seconds if later is None else min(engine.settings.poll_seconds, (later - now) / SECOND)
    due = {queue: due_at for queue, due_at in due.items() if queue.subscription_id not in rules.paused}
    subscriptions = filter(None, map(rules.subscription, {queue.subscription_id for queue in due}))
    limits = {it.id: it.spec.concurrency for it in subscriptions if it.spec.concurrency}
    running = await queues.running_counts(engine.database) if limits else {}
    room = {id: limit - running.get(id, 0) for id, limit in limits.items()}
    actions = await engine.rulebook.versions({queue[1:4] for queue in due})
    found = [
        DueQueue(queue, action, due_at, room.get(queue.subscription_id))
        for queue, due_at in due.items()
        if (action := actions.get(queue[1:4])) and room.get(queue.subscription_id, 1) > 0
    ]
    return sorted(found, key=attrgetter("due_at")), pause


async def candidates(engine: Engine, due_queue: DueQueue, count: int, claimant: Claimant) -> list[ClaimRun]:
    """Returns proposals to lease up to `count` of the queue's runs, the longest due first."""
    queue, action, due_at, room = due_queue
    count, due_before = min(count, room or count), claimant.due_before(queue, engine.clock.now())
    if count <= 0 or due_at > due_before:
        return []
    due = await queues.due(engine.database, queue, due_before, count, _blocked_namespaces(engine))
    return [ClaimRun(queue, run.namespace, run.seq, run.id, action, claimant) for run in due]


async def claim(engine: Engine, claims: Sequence[ClaimRun]) -> list[Lease]:
    """Returns the leases that were granted. Another claimant may have got some of the runs first."""
    outcomes = await _commit_all(engine, claims)
    leases = [outcome for outcome in outcomes if isinstance(outcome, Lease)]
    if not leases:
        _raise_any(outcomes)
    return leases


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
