"""Turns a change into the next event of its namespace, whose hash covers the hash of the event before it."""

from collections.abc import Iterable
from typing import NamedTuple

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.events import StoredEvent
from statelayer.model.hashing import event_hash, value_digest
from statelayer.model.ids import event_id
from statelayer.model.writes import Change

# The values of `StoredEvent.errors` for the first error fact in a line of causes, and for every event that follows from
# one. They let a failure trigger a handler, but stop a failing handler of failures from looping for ever.
FIRST_ERROR, BELOW_ERROR = 1, 2


class Author(NamedTuple):
    """Says who writes and why. All of it but the `traceparent` is recorded in each event."""

    actor: str
    source: str
    cause: StoredEvent | None = None
    trigger_json: str | None = None
    """Names the run that writes, if one does."""
    reads_json: str | None = None
    """Lists the facts that this run has read."""
    traceparent: str | None = None
    """The OpenTelemetry span under which any runs that the write triggers are traced."""


def time_of(change_set: ChangeSet, author: Author, namespaces: Iterable[str]) -> int:
    """Returns one time for all of a proposal's events, which is after their cause and after each head they extend."""
    at = change_set.now if author.cause is None else max(change_set.now, author.cause.at_micros + 1)
    for namespace in namespaces:
        at = max(at, change_set.head(namespace).at + 1)
    return at


def append_event(
    change_set: ChangeSet,
    author: Author,
    change: Change,
    value_json: str,
    version: int,
    at: int,
    index: int,
    is_error: bool,
) -> StoredEvent:
    """Adds the event to the change set and returns it. `index` is its place among its proposal's events."""
    namespace, cause = change.namespace, author.cause
    head = change_set.head(namespace)
    random = change_set.random_hex(6 + 16)
    id, salt = event_id(at, index, random[:12]), random[12:]
    event = StoredEvent(
        id=id,
        namespace=namespace,
        seq=head.seq + 1,
        path=change.path,
        version=version,
        op=change.op,
        value_json=value_json,
        actor=author.actor,
        source=author.source,
        caused_by=None,
        root_id=id,
        depth=0,
        trigger_json=author.trigger_json,
        reads_json=author.reads_json,
        at_micros=at,
        hash="",
        salt=salt,
        digest=None,
        epoch=change_set.rules.epoch,
        root_namespace=None,
        errors=0,
    )
    if cause is not None:
        event.caused_by, event.root_id, event.depth = cause.id, cause.root_id, cause.depth + 1
        root_namespace = cause.root_namespace or cause.namespace
        event.root_namespace = None if root_namespace == namespace else root_namespace
        event.errors = BELOW_ERROR if cause.errors else FIRST_ERROR if is_error else 0
    event.hash = event_hash(head.hash, event, value_digest(salt, value_json))
    change_set.put_event(event, head)
    return event
