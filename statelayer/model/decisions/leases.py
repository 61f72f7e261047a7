"""How a run joins its queue and is handed out. Only the attempt that holds the lease may write."""

import os
from dataclasses import dataclass
from typing import Any

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.definitions.subscriptions import Subscription
from statelayer.model.events import StoredEvent
from statelayer.model.rules import Defined
from statelayer.model.runs import Lease, Queue, RunRecord, token_hash
from statelayer.model.times import SECOND
from statelayer.model.values import dumps


def enqueue(ledger: ChangeSet, run: RunRecord) -> RunRecord:
    """For a run that is new, or had ended: it is due now, unless another is ahead of it in its lane."""
    is_blocked = run.lane is not None and any(ledger.lane(run.namespace, run.lane))
    return ledger.put_run(run, status="pending", queue=str(run.next_queue), due_at=None if is_blocked else ledger.now)


def release(ledger: ChangeSet, run: RunRecord, **changes: Any) -> RunRecord:
    """Takes a run off its worker, to be due again now unless `changes` say otherwise."""
    used = 0 if run.leased_at is None else ledger.now - run.leased_at
    fields = {"status": "pending", "due_at": ledger.now, "time_left": max(run.time_left - used, 0), **changes}
    run = run.changed(lease=None, leased_at=None, lease_until=None, holder=None, **fields)
    return ledger.put_run(run, queue=str(run.next_queue))


def lease_to_a_local_worker(
    ledger: ChangeSet, run: RunRecord, subscription: Subscription, event: StoredEvent, action: Defined[Any]
) -> bool:
    """Saves a new run the claim, where nothing but a free slot stands between it and its start."""
    if subscription.status == "paused" or subscription.concurrency or subscription.order_by:
        return False
    for offer in ledger.offers:
        promised = offer.promised + len(ledger.leases)
        if offer.can_run(run.action_kind, action) and offer.has_room(run.subscription_id, promised):
            ledger.leases.append(_lease(ledger, run, event, action, offer.holder))
            return True
    return False


@dataclass(slots=True)
class ClaimRun(Proposal[Lease | None]):
    """Leases a run that was seen to be due; None if it no longer is, or may not start yet.

    Its event is read under the lock, so that a value which has just been redacted is not handed out.
    """

    queue: Queue
    namespace: str
    seq: int
    run_id: str
    action: Defined[Any]
    holder: str | None

    def decide(self, ledger: ChangeSet) -> Lease | None:
        subscription = ledger.rules.subscription(self.queue.subscription_id)
        limit = subscription and subscription.spec.concurrency
        is_full = limit and ledger.count_running(self.queue.subscription_id) >= limit
        run, event = ledger.run(self.namespace, self.run_id), ledger.event_at(self.namespace, self.seq)
        if (
            run is None
            or event is None
            or run.due_at is None
            or run.due_at > ledger.now
            or run.next_queue != self.queue
        ):
            return None
        if is_full or self.queue.subscription_id in ledger.rules.paused:
            return None
        current = ledger.rules.by_kind[self.queue.kind].get(self.queue.id)
        if self.queue.version is None and (current is None or current.version != self.action.version):
            return None
        return _lease(ledger, run, event, self.action, self.holder)


def lease_end(ledger: ChangeSet, holder: str | None, deadline: int) -> int:
    """A worker times its own runs out. Nobody does that for a remote agent, so its lease ends with its timeout."""
    end = ledger.now + int(ledger.settings.lease_seconds * SECOND)
    return end if holder else min(end, deadline)


def _lease(ledger: ChangeSet, run: RunRecord, event: StoredEvent, action: Defined[Any], holder: str | None) -> Lease:
    token, call = os.urandom(24).hex(), run.agent_call
    run = ledger.put_run(
        run,
        status="running",
        action_version=run.action_version if call else action.version,
        call=dumps(call._replace(version=action.version)) if call else None,
        started_at=run.started_at or max(ledger.now, run.created_at),
        prompt=None,
        awaits=None,
        lease=token_hash(token),
        recall_at=ledger.now if action.spec.works_outside else None,
        due_at=None,
        leased_at=ledger.now,
        lease_until=lease_end(ledger, holder, ledger.now + run.time_left),
        holder=holder,
        wait_path=None,
    )
    return Lease(run, token, event, action)
