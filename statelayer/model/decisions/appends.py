"""Decides writes, in the contract's order: idempotency, writers, guards, versions, policies, then subscriptions."""

from collections.abc import Sequence
from dataclasses import dataclass

from statelayer.errors import InvalidState, NotFound, VersionConflict
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.guards import check_guards
from statelayer.model.decisions.hash_chain import Author, chain, time_of
from statelayer.model.decisions.idempotency import earlier_events, keep_receipts
from statelayer.model.decisions.policies import check_policies, check_writers
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.decisions.triggers import fire
from statelayer.model.events import StoredEvent, is_fact
from statelayer.model.paths import quoted
from statelayer.model.values import encode_value, loads, merge_patch
from statelayer.model.writes import Change, Request

Written = tuple[StoredEvent, StoredEvent | None]
"""A new event, and the one before it on its path."""


@dataclass(slots=True)
class Append(Proposal[list[StoredEvent]]):
    author: Author
    request: Request

    def decide(self, ledger: ChangeSet) -> list[StoredEvent]:
        return append(ledger, self.author, (self.request,))

    def size(self) -> tuple[int, int]:
        return size_of((self.request,))


def size_of(requests: Sequence[Request]) -> tuple[int, int]:
    rows = size = 0
    for request in requests:
        rows += len(request.changes)
        for change in request.changes:
            size += len(change.value_json)
    return rows or 1, size


def append(ledger: ChangeSet, author: Author, requests: Sequence[Request]) -> list[StoredEvent]:
    """The event that stands for each change, in order: a new one, or an old one for a repeat or an ifAbsent."""
    # Everything is consulted before anything is refused, so that one read of the database fetches it all.
    namespaces = set()
    for request in requests:
        for change in request.changes:
            namespaces.add(change.namespace)
            ledger.latest(change.namespace, change.path)
    repeats = [request.key is not None and earlier_events(ledger, author, request) is not None for request in requests]
    is_policed = bool(ledger.rules.by_kind["policies"])
    for request, is_repeat in zip(requests, repeats, strict=True):
        if is_policed and not is_repeat:
            check_writers(ledger.rules, author.actor, request.changes)
        if request.guards and not is_repeat:
            check_guards(ledger, request.guards)

    at = time_of(ledger, author, namespaces)
    standing: list[StoredEvent] = []
    written: list[Written] = []
    for request in requests:
        events = None if request.key is None else earlier_events(ledger, author, request)
        if events is None:
            events = [_apply(ledger, author, change, at, written) for change in request.changes]
            if request.key is not None:
                keep_receipts(ledger, author, request, events)
        standing += events

    if is_policed:
        check_policies(ledger, written)
    for event, previous in written:
        fire(ledger, event, previous, author.traceparent)
    return standing


def _apply(ledger: ChangeSet, author: Author, change: Change, at: int, written: list[Written]) -> StoredEvent:
    previous = ledger.latest(change.namespace, change.path)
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
    value_json = change.value_json if change.op == "set" else _value_after(ledger, change, previous)
    event = chain(ledger, author, change, value_json, version + 1, at, len(written), is_error=False)
    written.append((event, previous))
    return event


def _value_after(ledger: ChangeSet, change: Change, previous: StoredEvent | None) -> str:
    if change.op == "delete":
        if not is_fact(previous):
            raise NotFound(f"There is no fact at {quoted(change.path)} to delete.", path=change.path)
        return "null"
    target = previous.value_json if previous is not None and is_fact(previous) else "null"
    if target is None:
        raise InvalidState(f"The value of {quoted(change.path)} was redacted. Set a new value instead of merging.")
    return encode_value(merge_patch(loads(target), loads(change.value_json)), ledger.settings)
