"""Holds each seal that the witness kept to the log as it ended, by a tree that is computed here."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256

from faults.checker.history import History
from faults.checker.stored import Stored


def each_seal_is_of_the_feed(history: History, stored: Stored) -> Iterator[str]:
    leaves = (stored.leaves.get((place.namespace, place.seq)) for place in stored.feed)
    roots = dict(_roots(leaves, {size for size, _ in history.seals}))
    for size, root in sorted(history.seals):
        if roots.get(size) != root:
            yield f"seal: the one of size {size} is not of the log's first {size} events"


def the_last_seal_covers_everything(history: History, stored: Stored) -> Iterator[str]:
    if (size := max(history.seals, default=(0, ""))[0]) < len(stored.feed):
        yield f"seal: the last one covers {size} of {len(stored.feed)} events"


def _roots(leaves: Iterable[object], sizes: set[int]) -> Iterator[tuple[int, str]]:
    """Yields the root of RFC 6962 at each of these sizes. The stack has the roots of the complete subtrees."""
    stack: list[bytes] = []
    for size, leaf in enumerate(leaves, 1):
        stack.append(sha256(b"\0" + json.dumps(leaf, ensure_ascii=False, separators=(",", ":")).encode()).digest())
        for _ in range((size & -size).bit_length() - 1):
            stack[-2:] = [sha256(b"\1" + stack[-2] + stack[-1]).digest()]
        if size in sizes:
            root = stack[-1]
            for left in reversed(stack[:-1]):
                root = sha256(b"\1" + left + root).digest()
            yield size, b64encode(root).decode()
