"""Turns a change into the next event of its namespace."""

from typing import NamedTuple

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.events import StoredEvent
from statelayer.model.hashing import event_hash, value_digest
from statelayer.model.ids import event_id
from statelayer.model.writes import Change

FIRST_ERROR, BELOW_ERROR = 1, 2


class Author(NamedTuple):
    """Who writes, and why."""

    actor: str
    source: str
    cause: StoredEvent | None = None
    trigger_json: str | None = None
    reads_json: str | None = None
    traceparent: str | None = None


def time_of(ledger: ChangeSet, author: Author, namespaces: set[str]) -> int:
    """One time for all of a proposal's events, after its cause and after every head that it extends."""
    at = ledger.now if author.cause is None else max(ledger.now, author.cause.at_micros + 1)
    for namespace in namespaces:
        at = max(at, ledger.head(namespace).at + 1)
    return at


def chain(
    ledger: ChangeSet,
    author: Author,
    change: Change,
    value_json: str,
    version: int,
    at: int,
    place: int,
    is_error: bool,
) -> StoredEvent:
    namespace, cause = change.namespace, author.cause
    head = ledger.head(namespace)
    randomness = ledger.draw.digits(len(ledger.events))
    id, salt = event_id(at, place, randomness[:12]), randomness[12:]
    event = StoredEvent(
        id, namespace, head.seq + 1, change.path, version, change.op, value_json, author.actor, author.source,
        None, id, 0, author.trigger_json, author.reads_json, at, "", salt, None, ledger.rules.epoch, None, 0,
    )  # fmt: skip
    if cause is not None:
        event.caused_by, event.root_id, event.depth = cause.id, cause.root_id, cause.depth + 1
        root_namespace = cause.root_namespace or cause.namespace
        event.root_namespace = None if root_namespace == namespace else root_namespace
        event.errors = BELOW_ERROR if cause.errors else FIRST_ERROR if is_error else 0
    event.hash = event_hash(head.hash, event, value_digest(salt, value_json))
    ledger.put_event(event, head)
    return event
