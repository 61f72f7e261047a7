"""Decides ordinary writes.

The checks run in the documented order: idempotency keys, the policies' writers, guards, expected versions, and then
the policies' schemas and conditions. Subscriptions are matched last.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from statelayer.errors import Forbidden, GuardFailed, InvalidState, NotFound, VersionConflict
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.forecasts import request_lookups, request_needs_read
from statelayer.model.decisions.guards import check_guards
from statelayer.model.decisions.hash_chain import Author, append_event, time_of
from statelayer.model.decisions.idempotency import earlier_events, store_receipts
from statelayer.model.decisions.lookups import Lookup
from statelayer.model.decisions.policies import check_policies, check_writers
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.decisions.snapshot import Snapshot
from statelayer.model.decisions.triggers import create_runs
from statelayer.model.events import StoredEvent, is_fact
from statelayer.model.paths import quoted
from statelayer.model.rules import Rules
from statelayer.model.values import encode_value, loads, merge_patch
from statelayer.model.writes import Change, Request

Written = tuple[StoredEvent, StoredEvent | None]
"""A new event, and the event before it on the same path."""


@dataclass(slots=True)
class Append(Proposal[list[StoredEvent]]):
    """Proposes one write, merge or delete, or one batch of them."""

    author: Author
    request: Request

    def decide(self, change_set: ChangeSet) -> list[StoredEvent]:
        return append(change_set, self.author, (self.request,))

    def namespaces(self) -> Sequence[str]:
        return [change.namespace for change in self.request.changes]

    def lookups(self, rules: Rules) -> list[Lookup]:
        return request_lookups(rules, self.author, self.request)

    def needs_read(self, cached: Snapshot) -> bool:
        return request_needs_read(cached, self.author, self.request)

    def size(self) -> tuple[int, int]:
        return size_of((self.request,))


def append(change_set: ChangeSet, author: Author, requests: Sequence[Request]) -> list[StoredEvent]:
    """Applies the requests and returns one event for each change, in order.

    The event is an existing one if the request repeats an idempotency key, or if `ifAbsent` found a fact.
    """
    namespaces = {change.namespace for request in requests for change in request.changes}
    # Even a proposal that is refused at once must count as touching these. Otherwise a later write to one of them could
    # commit while the refusal is still being checked, and the calls would take effect out of order.
    change_set.touched |= namespaces
    has_policies = bool(change_set.rules.by_kind["policies"])
    for request in requests:
        if has_policies or request.guards:
            _check_preconditions(change_set, author, request)

    at = time_of(change_set, author, namespaces)
    replies: list[StoredEvent] = []
    written: list[Written] = []
    for request in requests:
        if request.key is not None and (earlier := earlier_events(change_set, author, request)) is not None:
            replies += earlier
            continue
        events = [_apply(change_set, author, change, at, written) for change in request.changes]
        if request.key is not None:
            store_receipts(change_set, author, request, events)
        replies += events

    if has_policies:
        check_policies(change_set, written)
    for event, previous in written:
        create_runs(change_set, event, previous, author.traceparent)
    return replies


def _check_preconditions(change_set: ChangeSet, author: Author, request: Request) -> None:
    """Checks the policies' writers and the guards. A repeated request is exempt, because it has already succeeded."""
    try:
        check_writers(change_set.rules, author.actor, request.changes)
        if request.guards:
            check_guards(change_set, request.guards)
    except (Forbidden, GuardFailed):
        if earlier_events(change_set, author, request) is None:
            raise


def _apply(change_set: ChangeSet, author: Author, change: Change, at: int, written: list[Written]) -> StoredEvent:
    """Checks one change against its path's latest event, appends its event, and adds that to `written`."""
    previous = change_set.latest(change.namespace, change.path)
    if change.if_absent and previous is not None and is_fact(previous):
        return previous
    version = 0 if previous is None else previous.version
    if change.expected_version is not None and change.expected_version != version:
        raise VersionConflict(
            f"{quoted(change.path)} is at version {version}, not {change.expected_version}. Read it and decide again.",
            path=change.path,
            expectedVersion=change.expected_version,
            actualVersion=version,
        )
    value_json = change.value_json if change.op == "set" else _value_after(change_set, change, previous)
    event = append_event(change_set, author, change, value_json, version + 1, at, len(written), is_error=False)
    written.append((event, previous))
    return event


def _value_after(change_set: ChangeSet, change: Change, previous: StoredEvent | None) -> str:
    """Returns the JSON of the fact after a merge or a delete."""
    if change.op == "delete":
        if not is_fact(previous):
            raise NotFound(f"There is no fact at {quoted(change.path)} to delete.", path=change.path)
        return "null"
    target = previous.value_json if previous is not None and is_fact(previous) else "null"
    if target is None:
        raise InvalidState(f"The value of {quoted(change.path)} was redacted. Set a new value instead of merging.")
    return encode_value(merge_patch(loads(target), loads(change.value_json)), change_set.settings)


def size_of(requests: Sequence[Request]) -> tuple[int, int]:
    rows = size = 0
    for request in requests:
        rows += len(request.changes)
        for change in request.changes:
            size += len(change.value_json)
    return rows or 1, size
