"""The feed has each event once, at positions with no gap, in an order that fits the log and real time."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from faults.checker.history import History, Operation, Transaction
from faults.checker.stored import Event, Stored


def positions_have_no_gap(_: History, stored: Stored) -> Iterator[str]:
    expected = 1
    for place in stored.feed:
        if place.position != expected:
            yield f"position: {place} follows position {expected - 1}"
        expected = place.position + 1


def each_event_has_one_position(_: History, stored: Stored) -> Iterator[str]:
    counts = Counter((place.namespace, place.seq) for place in stored.feed)
    for event in stored.events:
        if (count := counts.pop((event.namespace, event.seq), 0)) != 1:
            yield f"{'doubled' if count else 'skipped'}: {event} has {count} positions"
    for namespace, seq in counts:
        yield f"invented: the feed has seq {seq} of {namespace}, which is not in the log"


def each_namespace_keeps_its_order(_: History, stored: Stored) -> Iterator[str]:
    for namespace, events in stored.by_namespace.items():
        for before, after in pairwise(_positions(events, stored)):
            if after < before:
                yield f"sequence: in {namespace}, the event at position {after} was written after that at {before}"


def each_batch_is_adjacent(_: History, stored: Stored) -> Iterator[str]:
    for id, events in stored.by_operation.items():
        positions = sorted(_positions(events, stored))
        if any(after != before + 1 for before, after in pairwise(positions)):
            yield f"adjacent: the write {id} has the positions {positions}"


def acknowledged_writes_come_first(history: History, stored: Stored) -> Iterator[str]:
    """No write may have been acknowledged before one that is earlier in the feed began."""
    placed = [(position, it) for it, events in _writes(history, stored) for position in _positions(events, stored)]
    latest_start, latest = -math.inf, None
    for position, write in sorted(placed, key=lambda it: it[0]):
        if write.deadline < latest_start:
            yield f"precedence: {write.id}, at position {position}, ended before {latest} began"
        if write.start > latest_start:
            latest_start, latest = write.start, f"{write.id}, at position {position},"


def causes_come_first(_: History, stored: Stored) -> Iterator[str]:
    """A run begins only once its event has committed."""
    for event in stored.events:
        cause, effect = stored.positions.get(event.caused_by or "", 0), stored.positions.get(event.id, math.inf)
        if effect < cause:
            yield f"precedence: the event at position {effect} was caused by that at {cause}"


def followers_saw_the_feed(history: History, stored: Stored) -> Iterator[str]:
    feed = [(position, event.id, event.namespace, event.seq) for position, event in stored.in_feed_order]
    for name, seen in history.followed.items():
        if difference := first_difference([(it.position, it.id, it.namespace, it.seq) for it in seen], feed):
            yield f"follow: for the {name} follower, {difference}"


def followers_got_the_same_cursors(history: History, _: Stored) -> Iterator[str]:
    cursors: dict[tuple[int, str], str] = {}
    for name, seen in history.followed.items():
        if other := next((it for it in seen if cursors.setdefault((it.position, it.id), it.cursor) != it.cursor), None):
            yield f"cursor: the {name} follower saw {other}, and another had {cursors[other.position, other.id]}"


def first_difference(found: Sequence[object], expected: Sequence[object]) -> str | None:
    for number, (one, other) in enumerate(zip_longest(found, expected, fillvalue="nothing"), 1):
        if one != other:
            return f"number {number} of {len(found)} was {one}, and should have been {other}"
    return None


def _writes(history: History, stored: Stored) -> Iterator[tuple[Operation | Transaction, list[Event]]]:
    for operation in history.operations:
        yield operation, stored.by_operation.get(operation.id, [])
    for transaction in history.transactions:
        yield transaction, [event for entry in transaction.entries for event in stored.by_path.get(entry.path, [])]


def _positions(events: list[Event], stored: Stored) -> list[int]:
    """An event that has no position is left out, since another check reports it."""
    return [stored.positions[event.id] for event in events if event.id in stored.positions]
