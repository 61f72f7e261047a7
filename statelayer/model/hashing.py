"""Computes the hashes that chain a namespace's events together, and each event's leaf in the tree.

These hashes are stored, so the way they are computed must never change. `docs/formats.md` specifies it.
"""

from hashlib import sha256
from json.encoder import encode_basestring as quote

from statelayer.model.events import Event, StoredEvent
from statelayer.model.times import format_time

GENESIS = "0" * 64
"""Stands in for the previous hash when a namespace's first event is hashed."""


def value_digest(salt: str, value_json: str) -> str:
    """Hashes a value with its random salt.

    A redaction erases the value and the salt but keeps this digest. Without the salt, anyone could recover a guessable
    value by hashing candidates until one matched.
    """
    return sha256((salt + value_json).encode()).hexdigest()


def event_hash(previous: str, event: Event, digest: str) -> str:
    """Returns the SHA-256 of a compact JSON array of the previous hash, the event's fields and its value's digest.

    The array is formatted by hand because this runs on every write, and a JSON encoder is slower.
    """
    cause = f'"{event.caused_by}"' if event.caused_by else "null"
    text = (
        f'["{previous}","{event.id}",{quote(event.namespace)},{event.seq},{quote(event.path)},{event.version},'
        f'"{event.op}","{digest}",{quote(event.actor)},{quote(event.source)},{cause},"{event.root_id}",{event.depth},'
        f'{event.trigger_json or "null"},{event.reads_json or "[]"},"{format_time(event.at_micros)}"]'
    )
    return sha256(text.encode()).hexdigest()


def leaf_of(hash: str, epoch: int, root_namespace: str | None, errors: int) -> bytes:
    """Returns an event's leaf: its hash and the columns that the hash leaves out, as compact JSON."""
    root = "null" if root_namespace is None else quote(root_namespace)
    return f"[{quote(hash)},{epoch:d},{root},{errors:d}]".encode()


def leaf_of_event(event: StoredEvent) -> bytes:
    return leaf_of(event.hash, event.epoch, event.root_namespace, event.errors)
