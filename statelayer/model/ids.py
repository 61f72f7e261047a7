"""Ids and names.

An event's id is a UUIDv7 that holds its `at` to the microsecond, then its place in its request. So ids sort as
times do, a cause sorts before its effects, and one index serves look-ups by id and by time.
"""

import re
from hashlib import sha256

from statelayer.errors import InvalidRequest
from statelayer.model.paths import quoted

MAX_NAME_BYTES = 255
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LAST_TIME = (1 << 48) * 1000 - 1


def event_id(at: int, place: int, randomness: str) -> str:
    """`randomness` is twelve hex digits."""
    millis, micros = divmod(at, 1000)
    return "%08x-%04x-7%03x-%04x-%s" % (  # noqa: UP031 - twice as fast as an f-string, on every write
        millis >> 16, millis & 0xFFFF, micros * 4096 // 1000, 0x8000 | place & 0x3FFF, randomness
    )  # fmt: skip


def first_id_at(at: int) -> str:
    """No event at or after that time has a lower id."""
    return event_id(min(max(at, 0), _LAST_TIME), 0, "0" * 12)


def time_of_id(id: str) -> int:
    """To the millisecond."""
    return int(id[:8] + id[9:13], 16) * 1000


def run_id(event: str, subscription: str) -> str:
    """One event and one subscription always give the same id, so the primary key forbids a second run."""
    return event[:24] + sha256(f"{event}{subscription}".encode()).hexdigest()[:12]


def run_ids_of(event: str) -> tuple[str, str]:
    """The lowest and highest id that a run of this event can have."""
    return event[:24] + "0" * 12, event[:24] + "f" * 12


def next_id(id: str, step: int = 1) -> str:
    digits = f"{int(id.replace('-', ''), 16) + step:032x}"
    return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))


def parse_id(text: object) -> str | None:
    """An event's or a run's id in its one spelling; None for what cannot be one."""
    id = str(text).strip().lower()
    return id if _UUID.fullmatch(id) else None


def parse_name(text: str, what: str) -> str:
    """An actor, a source, an id or an idempotency key."""
    if not isinstance(text, str):
        raise InvalidRequest(f"{what} must be text, not {type(text).__name__}.")
    if _CONTROL.search(text) or not 0 < len(text.encode()) <= MAX_NAME_BYTES:
        raise InvalidRequest(f"{what} must be 1 to {MAX_NAME_BYTES} bytes with no control characters: {quoted(text)}.")
    return text
