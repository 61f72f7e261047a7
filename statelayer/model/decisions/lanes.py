"""Lanes implement a subscription's `orderBy`: the runs of one lane go one at a time, in the order of their events.

A lane lies within one namespace. Only its first unfinished run has a due time; the others are pending without one.
"""

from collections.abc import Iterator

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.lookups import FrontOfLane
from statelayer.model.definitions.subscriptions import Subscription
from statelayer.model.rules import DefinitionVersion, Rules
from statelayer.model.runs import RunRecord


def lane_of(subscription: DefinitionVersion[Subscription], path: str) -> str | None:
    """Returns the lane of the run that an event at this path triggers, or None if the subscription keeps no order."""
    order_by = subscription.spec.order_by
    return order_by and subscription.id + (path if order_by == "path" else "")


def lane_lookup(namespace: str, lane: str, ended_in_group: int = 0) -> FrontOfLane:
    """Asks for enough stored runs to find the lane's first unfinished one.

    The answer may start with the runs that have ended in this group, and with the active run, and must reach one past
    those. At least one end is always allowed for, so that starting a run and ending one share a lookup. The limit grows
    in large steps, because each new lookup means another read and another decision.
    """
    limit = 3
    while limit < ended_in_group + 2:
        limit *= 8
    return FrontOfLane(namespace, lane, limit)


def lane_lookups(rules: Rules, namespace: str, path: str) -> list[FrontOfLane]:
    """Returns the lookups for the lanes that the runs of an event at this path would be in."""
    subscriptions = rules.subscriptions.matching(path) if rules.looks_at_runs else ()
    return [lane_lookup(namespace, lane) for it in subscriptions if (lane := lane_of(it, path))]


def front_of_lane(change_set: ChangeSet, namespace: str, lane: str) -> Iterator[RunRecord]:
    """Yields runs of the lane that are in the outbox, in no set order. If it has any, its first is among them."""
    changed = [run for run in change_set.upserted_rows(RunRecord) if run.lane == lane and run.namespace == namespace]
    yield from (run for run in changed if run.is_in_outbox)
    stored = change_set.stored(lane_lookup(namespace, lane, sum(not run.is_in_outbox for run in changed))) or ()
    changed_ids = {run.id for run in changed}
    yield from (run for run in stored if run.id not in changed_ids)
