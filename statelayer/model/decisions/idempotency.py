"""Idempotency keys. A key belongs to an actor in each namespace that its request writes."""

from collections.abc import Sequence

from statelayer.errors import IdempotencyMismatch
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.decisions.snapshot import Receipt, ReceiptOf
from statelayer.model.events import StoredEvent
from statelayer.model.paths import quoted
from statelayer.model.values import dumps, loads
from statelayer.model.writes import Request


def earlier_events(ledger: ChangeSet, author: Author, request: Request) -> list[StoredEvent] | None:
    """The events that this request got the first time; None if this is the first time."""
    if request.key_alias is None:
        return _events_under_key(ledger, author, request)
    # Release 0.1 took the two spellings for two keys, so each may hold another request. Either one makes a repeat.
    mismatch = None
    for key in (request.key_alias, request.key):
        try:
            if (events := _events_under_key(ledger, author, request._replace(key=key))) is not None:
                return events
        except IdempotencyMismatch as error:
            mismatch = error
    if mismatch:
        raise mismatch
    return None


def _events_under_key(ledger: ChangeSet, author: Author, request: Request) -> list[StoredEvent] | None:
    receipts = {question.namespace: ledger.receipt(question) for question in _questions(author, request)}
    if not any(receipts.values()):
        return None
    events: dict[str, StoredEvent] = {}
    fingerprints = request.fingerprints(_context(author))
    for namespace, receipt in receipts.items():
        if receipt is not None and receipt.fingerprint in (None, fingerprints[namespace]):
            found = [ledger.event_at(namespace, seq) for seq in loads(receipt.seqs)]
            events.update((event.path, event) for event in found if event)
    # A redaction erases the fingerprint, and then the paths and the ops are all that can be compared.
    if events.keys() != {change.path for change in request.changes} or any(
        change.op != events[change.path].op and not change.if_absent for change in request.changes
    ):
        raise IdempotencyMismatch(
            f"The idempotency key {quoted(str(request.key))} was used for a different request. Use a new key."
        )
    return [events[change.path] for change in request.changes]


def keep_receipts(ledger: ChangeSet, author: Author, request: Request, events: Sequence[StoredEvent]) -> None:
    seqs: dict[str, list[int]] = {}
    for event in events:
        seqs.setdefault(event.namespace, []).append(event.seq)
    fingerprints = request.fingerprints(_context(author))
    for question in _questions(author, request):
        namespace = question.namespace
        ledger.put(ledger.receipts, question, Receipt(fingerprints[namespace], dumps(seqs[namespace])))
        ledger.revise(namespace)


def _questions(author: Author, request: Request) -> list[ReceiptOf]:
    namespaces = {change.namespace for change in request.changes}
    return [ReceiptOf(namespace, author.actor, request.key or "") for namespace in namespaces]


def _context(author: Author) -> tuple[str | None, ...]:
    """A run does not choose its cause, so two runs that make the same keyed write make the same request."""
    return (author.source, author.cause.id if author.cause and not author.trigger_json else None)
