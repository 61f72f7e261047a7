"""Turns a change into the next event of its namespace, whose hash covers the hash of the event before it."""

from collections.abc import Iterable
from typing import NamedTuple

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.events import StoredEvent
from statelayer.model.hashing import event_hash, value_digest
from statelayer.model.ids import event_id
from statelayer.model.writes import Change

# `StoredEvent.errors` is one of these. An error fact reports a run's failure. The mark lets a failure trigger a
# handler, but stops a handler of failures that itself fails from looping for ever.
NO_ERROR = 0
FIRST_ERROR = 1
"""The event is an error fact, and none of its causes is."""
AFTER_ERROR = 2
"""The event descends from an error fact."""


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
    reads_reference: str | None = None
    """What to store in place of `reads_json`, if a part of that is in pages."""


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
    # The arguments are positional because every write pays for this call.
    event = StoredEvent(
        id, namespace, head.seq + 1, change.path, version, change.op, value_json, author.actor, author.source,
        None, id, 0,  # caused_by, root_id and depth: it is its own root, unless it has a cause
        author.trigger_json, author.reads_json, at,
        "", salt, None, change_set.rules.epoch, None, NO_ERROR,  # hash, salt, digest, epoch, root_namespace, errors
    )  # fmt: skip
    if cause is not None:
        event.caused_by, event.root_id, event.depth = cause.id, cause.root_id, cause.depth + 1
        root_namespace = cause.root_namespace or cause.namespace
        event.root_namespace = None if root_namespace == namespace else root_namespace
        if cause.errors != NO_ERROR:
            event.errors = AFTER_ERROR
        elif is_error:
            event.errors = FIRST_ERROR
    if author.reads_reference is not None:
        event.reads_reference, event.paged_bytes = author.reads_reference, len(author.reads_json or "")
    event.hash = event_hash(head.hash, event, value_digest(salt, value_json))
    change_set.put_event(event, head)
    return event
