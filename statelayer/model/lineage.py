"""Finds the ancestors and descendants of events by following `caused_by`.

An event has at most one cause, and its id is higher than its cause's. A single pass in id order therefore meets every
cause before its effects. Each function searches only the events that it is given.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import Protocol, TypeVar


class CausalEvent(Protocol):
    """The fields of an event that are needed to place it in the graph of causes."""

    @property
    def id(self) -> str: ...
    @property
    def caused_by(self) -> str | None: ...
    @property
    def namespace(self) -> str: ...
    @property
    def seq(self) -> int: ...


E = TypeVar("E", bound=CausalEvent)


def _by_id(events: Iterable[E]) -> dict[str, E]:
    return {event.id: event for event in sorted(events, key=lambda event: event.id)}


def _ancestors(by_id: dict[str, E], event: E) -> Iterator[E]:
    """Yields the event's cause, then that one's cause, and so on. Ids must fall, so a corrupt log cannot loop."""
    while (cause := by_id.get(event.caused_by or "")) is not None and cause.id < event.id:
        yield (event := cause)


def descendants(events: Iterable[E], ids: Collection[str]) -> list[E]:
    """Returns the events that any of `ids` caused, directly or indirectly, in id order."""
    found: dict[str, E] = {}
    for event in _by_id(events).values():
        if event.caused_by in ids or event.caused_by in found:
            found[event.id] = event
    return list(found.values())


def lineage_of_event(events: Collection[E], id: str) -> list[E]:
    """Returns an event's ancestors, the event itself and its descendants, with causes before their effects."""
    by_id = _by_id(events)
    return [*reversed([by_id[id], *_ancestors(by_id, by_id[id])]), *descendants(events, {id})]


def lineage_of_namespace(events: Iterable[E], namespace: str) -> list[tuple[tuple[int, str], E]]:
    """Returns a namespace's events with their ancestors and descendants, with causes before their effects.

    Each comes with its sort key, which is a `seq` of the namespace and then the event's id. An event in another
    namespace borrows the `seq` of its nearest ancestor in this one or, if it has none, of its first descendant here.
    """
    by_id = _by_id(events)
    seqs: dict[str, int] = {}
    for event in by_id.values():
        if event.namespace == namespace:
            seqs[event.id] = event.seq
        elif event.caused_by in seqs:
            seqs[event.id] = seqs[event.caused_by]
    for event in (event for event in by_id.values() if event.namespace == namespace):
        for ancestor in _ancestors(by_id, event):
            if ancestor.id in seqs:
                break
            seqs[ancestor.id] = event.seq
    return [(key, by_id[key[1]]) for key in sorted((seq, id) for id, seq in seqs.items())]
