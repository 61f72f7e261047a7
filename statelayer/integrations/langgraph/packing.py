"""A graph's values as JSON, however large.

What is plain JSON stays so, for people to read. Anything else goes through the saver's serialiser.
"""

import asyncio
import json
import math
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import Any

from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from statelayer import Event, State, Write

PART = 400_000
"""Characters in one fact. Escaped once more, they still fit in the default limit of a value."""
_PLAIN_AT_MOST, _DEEPEST = 50_000, 40


class Packer:
    """Counts the size of what it has packed, so that only a large document is measured exactly."""

    def __init__(self, serde: SerializerProtocol) -> None:
        self._serde, self._size = serde, 0
        self._keeps_plain = type(serde) is JsonPlusSerializer
        """False for a serialiser of the user's own, which may encrypt."""

    def pack(self, value: Any, is_public: bool = False) -> dict[str, Any]:
        if (self._keeps_plain or is_public) and (room := _room_left(value, _PLAIN_AT_MOST, _DEEPEST)) >= 0:
            self._size += 6 * (_PLAIN_AT_MOST - room) + 200
            return {"json": value}
        type_, data = self._serde.dumps_typed(value)
        self._size += 2 * len(data) + 200
        return {"type": type_, "base64": b64encode(data).decode()}

    def measured(self) -> "Packer":
        """For a document that was packed earlier."""
        self._size = PART
        return self

    def writes(self, path: str, document: dict[str, Any], **options: Any) -> list[Write]:
        """The fact, last. Parts are named by their content, so that they never replace another document's."""
        size, self._size = self._size, 0
        if size < PART or len(text := json.dumps(document)) < PART:
            return [Write(path, document, **options)]
        digest, starts = sha256(text.encode()).hexdigest()[:16], range(0, len(text), PART)
        parts = [
            Write(f"{path}/{digest}-{i}", text[start : start + PART], if_absent=True) for i, start in enumerate(starts)
        ]
        return [*parts, Write(path, {"parts": len(parts), "digest": digest, "runId": document.get("runId")}, **options)]


def _room_left(value: Any, room: int, levels: int) -> int:
    """Negative if the value is too large, or would not come back from JSON as it is."""
    kind = type(value)
    if kind is str:
        return room - len(value) - 3 if value.isascii() or _is_whole(value) else -1
    if kind is dict and levels:
        for key, item in value.items():
            if type(key) is not str or (room := _room_left(item, _room_left(key, room, 0), levels - 1)) < 0:
                return -1
        return room - 2
    if kind is list and levels:
        for item in value:
            if (room := _room_left(item, room, levels - 1)) < 0:
                return -1
        return room - 2
    is_plain = (
        value is None
        or kind is bool
        or (kind is int and value.bit_length() < 64)
        or (kind is float and math.isfinite(value))
    )
    return room - 8 if is_plain else -1


def _is_whole(text: str) -> bool:
    return text.encode(errors="ignore").decode() == text


def is_tiny(value: Any) -> bool:
    """No longer than the path that would refer to it."""
    return _room_left(value, 64, 0) >= 0


def unpack(serde: SerializerProtocol, packed: dict[str, Any]) -> Any:
    return packed["json"] if "json" in packed else serde.loads_typed((packed["type"], b64decode(packed["base64"])))


async def document_of(state: State, fact: Event | None) -> dict[str, Any] | None:
    """None if it is missing, or if any of it has been redacted."""
    document: dict[str, Any] | None = fact.value if fact else None
    if fact is None or document is None or "parts" not in document:
        return document
    parts = await asyncio.gather(
        *(state.read(f"{fact.path}/{document['digest']}-{i}") for i in range(document["parts"]))
    )
    texts = [part.value for part in parts if part and part.value is not None]
    return dict(json.loads("".join(texts))) if len(texts) == len(parts) else None
