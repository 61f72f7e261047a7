"""Matches new events against subscriptions. Each match is a run, committed with its event."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from statelayer.model.conditions import event_scope
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.hash_chain import BELOW_ERROR, FIRST_ERROR, Author, chain, time_of
from statelayer.model.decisions.leases import enqueue, lease_to_a_local_worker
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.decisions.snapshot import Tally
from statelayer.model.definitions.subscriptions import Subscription
from statelayer.model.events import StoredEvent
from statelayer.model.ids import run_id
from statelayer.model.replies import RunError
from statelayer.model.rules import Defined
from statelayer.model.runs import RunRecord
from statelayer.model.times import SECOND
from statelayer.model.values import dumps
from statelayer.model.writes import own_change


def fire(ledger: ChangeSet, event: StoredEvent, previous: StoredEvent | None, traceparent: str | None) -> None:
    matched = ledger.rules.subscriptions.matching(event.path)
    if not matched:
        return
    scope = None
    for subscription in sorted(matched, key=attrgetter("id")):
        spec = subscription.spec
        if spec.status == "draft":
            continue
        params = spec.compiled_pattern.captures(event.path)
        if spec.compiled_condition is not None:
            scope = scope or event_scope(event, previous, params)
            scope["params"] = params
            if not spec.compiled_condition.holds(scope):
                continue
        _create_run(ledger, subscription, event, params, traceparent)


@dataclass(slots=True)
class BackfillRuns(Proposal[int]):
    """Backfill: gives each of these past events a run, unless it has one. Returns how many it made."""

    subscription: Defined[Subscription]
    events: Sequence[StoredEvent]

    def decide(self, ledger: ChangeSet) -> int:
        subscription = self.subscription
        unrun = [event for event in self.events if not ledger.run(event.namespace, run_id(event.id, subscription.id))]
        # One may have been redacted since it was matched.
        fresh = [event for it in unrun if (event := ledger.event_at(it.namespace, it.seq)) and not event.redacted]
        for event in fresh:
            _create_run(ledger, subscription, event, subscription.spec.compiled_pattern.captures(event.path), None)
        return len(fresh)

    def size(self) -> tuple[int, int]:
        return len(self.events), 0


def terms_of(subscription: Subscription) -> dict[str, Any]:
    """What a run keeps of its subscription."""
    retry, timeout = subscription.retry, int(subscription.timeout_seconds * SECOND)
    return {
        "timeout": timeout,
        "time_left": timeout,
        "max_attempts": retry.max_attempts if retry else 1,
        "backoff": int(retry.backoff_seconds * SECOND) if retry else 0,
    }


def _create_run(
    ledger: ChangeSet,
    subscription: Defined[Subscription],
    event: StoredEvent,
    params: dict[str, str],
    trace: str | None,
) -> None:
    spec = subscription.spec
    kind, action_id = spec.target
    action = ledger.rules.by_kind[kind].get(action_id)
    run = RunRecord(
        event.namespace, run_id(event.id, subscription.id), event.id, event.seq, event.path,
        dumps(params) if params else None, subscription.id, subscription.version,
        kind, action_id, action.version if action else None, max(ledger.now, event.at_micros),
        lane=spec.order_by and subscription.id + (event.path if spec.order_by == "path" else ""),
        traceparent=trace,
        **terms_of(spec),
    )  # fmt: skip
    root = (event.root_namespace or event.namespace, event.root_id)
    is_new_root = event.depth == 0 and event.seq > ledger.space(event.namespace).head.seq
    tally = ledger.tally(*root, is_new_root) or Tally(runs=min(event.depth, 1))
    is_limited = event.errors != FIRST_ERROR
    if is_limited and event.depth >= spec.max_trigger_depth:
        message = f"The event's depth of {event.depth} reached the subscription's maxTriggerDepth."
        _suppress(ledger, run, event, "max_trigger_depth", message, report=event.errors != BELOW_ERROR)
    elif is_limited and tally.runs >= ledger.settings.max_runs_per_root:
        report = event.errors != BELOW_ERROR and not tally.reported
        if report:
            _count(ledger, root, tally._replace(reported=True))
        message = f"One root event has led to {tally.runs:,} runs, which reaches STATELAYER_MAX_RUNS_PER_ROOT."
        _suppress(ledger, run, event, "max_runs_per_root", message, report)
    else:
        _count(ledger, root, Tally(tally.runs + 1, tally.reported))
        if not (action and lease_to_a_local_worker(ledger, run, spec, event, action)):
            enqueue(ledger, run)


def _count(ledger: ChangeSet, root: tuple[str, str], tally: Tally) -> None:
    ledger.put(ledger.tallies, root, tally)
    if root[0] not in ledger.heads:
        ledger.revise(root[0])


def _suppress(ledger: ChangeSet, run: RunRecord, event: StoredEvent, reason: str, message: str, report: bool) -> None:
    error = RunError("business", reason, message)
    run = ledger.put_run(
        run, status="suppressed", attempt=0, reason=reason, error=dumps(error.to_dict()), ended_at=run.created_at
    )
    if report:
        write_error_fact(ledger, run, event, error)


def author_of(run: RunRecord, event: StoredEvent, source: str | None = None, traceparent: str | None = None) -> Author:
    """Whom a run's writes are by: its workflow or its agent."""
    kind, id = run.next_action
    actor, usual = (f"agent:{id}", "agent") if kind == "agents" else (f"workflow:{id}", "workflow_node")
    return Author(actor, source or usual, event, run.trigger_json, run.reads, traceparent or run.traceparent)


def write_error_fact(
    ledger: ChangeSet, run: RunRecord, event: StoredEvent, error: RunError, source: str | None = None
) -> None:
    """No policy or limit applies, so that a failure can always be stored."""
    value = {"error": error.to_dict(), "runId": run.id, "subscriptionId": run.subscription_id, "attempts": run.attempt}
    change = own_change(f"{run.namespace}/{run.action_kind}/{run.action_id}/errors/{event.id}", value)
    author = author_of(run.changed(call=None), event, None if run.call else source)
    previous = ledger.latest(change.namespace, change.path)
    version, at = previous.version + 1 if previous else 1, time_of(ledger, author, {change.namespace})
    fact = chain(ledger, author, change, change.value_json, version, at, place=0, is_error=True)
    fire(ledger, fact, previous, run.traceparent)
