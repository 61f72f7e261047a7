"""Idempotency keys: a request that repeats a key writes nothing, and gets the events of the first request.

A key belongs to one actor. A receipt is stored for it in each namespace that its request writes.
"""

from collections.abc import Sequence

from statelayer.errors import IdempotencyMismatch
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.decisions.lookups import ReceiptOf
from statelayer.model.decisions.rows import Receipt
from statelayer.model.events import StoredEvent
from statelayer.model.paths import quoted
from statelayer.model.values import encode_value, loads
from statelayer.model.writes import Request


def earlier_events(change_set: ChangeSet, author: Author, request: Request) -> list[StoredEvent] | None:
    """Returns the events that this request got the first time, or None if its key is new or it has none."""
    is_used = False
    for key in _spellings(request):
        lookups = _lookups_of_key(author, request, key)
        if receipts := [receipt for lookup in lookups if (receipt := change_set.get(Receipt, lookup))]:
            if events := _events_of_same_request(change_set, author, request, receipts):
                return events
            is_used = True
    if is_used:
        raise key_reused(request)
    return None


def key_reused(request: Request) -> IdempotencyMismatch:
    return IdempotencyMismatch(
        f"The idempotency key {quoted(str(request.key))} was used for a different request. Use a new key."
    )


def _events_of_same_request(
    change_set: ChangeSet, author: Author, request: Request, receipts: Sequence[Receipt]
) -> list[StoredEvent] | None:
    """Returns the events that the receipts record, or None if they are those of a different request."""
    fingerprints = request.fingerprints(_fingerprint_context(author))
    if any(receipt.fingerprint not in (None, fingerprints[receipt.namespace]) for receipt in receipts):
        return None
    found = [change_set.event_at(receipt.namespace, seq) for receipt in receipts for seq in loads(receipt.seqs)]
    events = {event.path: event for event in found if event}
    # A redaction erases the fingerprint, and then the paths and the ops are all that can be compared.
    if events.keys() != {change.path for change in request.changes}:
        return None
    if any(change.op != events[change.path].op and not change.if_absent for change in request.changes):
        return None
    return [events[change.path] for change in request.changes]


def store_receipts(change_set: ChangeSet, author: Author, request: Request, events: Sequence[StoredEvent]) -> None:
    seqs: dict[str, list[int]] = {}
    for event in events:
        seqs.setdefault(event.namespace, []).append(event.seq)
    key = request.key or ""
    for namespace, fingerprint in request.fingerprints(_fingerprint_context(author)).items():
        receipt = Receipt(namespace, author.actor, key, fingerprint, encode_value(seqs[namespace]))
        change_set.put(ReceiptOf(namespace, author.actor, key), receipt)


def receipt_lookups(author: Author, request: Request) -> list[ReceiptOf]:
    return [lookup for key in _spellings(request) for lookup in _lookups_of_key(author, request, key)]


def _lookups_of_key(author: Author, request: Request, key: str) -> set[ReceiptOf]:
    return {ReceiptOf(change.namespace, author.actor, key) for change in request.changes}


def _spellings(request: Request) -> tuple[str, ...]:
    """Returns each text under which the key may be stored. Release 0.1 stored a quoted HTTP header with its quotes."""
    if request.key is None:
        return ()
    return (request.key,) if request.key_alias is None else (request.key_alias, request.key)


def _fingerprint_context(author: Author) -> tuple[str | None, ...]:
    """Returns what besides the request must be equal for a repeat: the source, and the cause if the caller chose it.

    A run does not choose its cause, so two runs that make the same write with the same key count as one request.
    """
    return (author.source, author.cause.id if author.cause and not author.trigger_json else None)
