"""The hash chain. The recipe is a stored format: `docs/formats.md` gives it, and it cannot change."""

from hashlib import sha256
from json.encoder import encode_basestring as quote

from statelayer.model.events import Event
from statelayer.model.times import format_time

GENESIS = "0" * 64


def value_digest(salt: str, value_json: str) -> str:
    """The salt keeps a guessable value from being found again, from its digest, once both are erased."""
    return sha256((salt + value_json).encode()).hexdigest()


def event_hash(previous: str, event: Event, digest: str) -> str:
    """SHA-256 of one compact JSON array, spelled out by hand because every write pays for it."""
    cause = f'"{event.caused_by}"' if event.caused_by else "null"
    text = (
        f'["{previous}","{event.id}",{quote(event.namespace)},{event.seq},{quote(event.path)},{event.version},'
        f'"{event.op}","{digest}",{quote(event.actor)},{quote(event.source)},{cause},"{event.root_id}",{event.depth},'
        f'{event.trigger_json or "null"},{event.reads_json or "[]"},"{format_time(event.at_micros)}"]'
    )
    return sha256(text.encode()).hexdigest()
