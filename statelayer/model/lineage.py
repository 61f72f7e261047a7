"""Ancestors and descendants. An event has one cause and a higher id than it, so one pass in id order finds them."""

from collections.abc import Collection, Iterable, Iterator
from typing import Protocol, TypeVar


class Link(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def caused_by(self) -> str | None: ...
    @property
    def namespace(self) -> str: ...
    @property
    def seq(self) -> int: ...


L = TypeVar("L", bound=Link)


def _by_id(family: Iterable[L]) -> dict[str, L]:
    return {link.id: link for link in sorted(family, key=lambda link: link.id)}


def _ancestors(links: dict[str, L], link: L) -> Iterator[L]:
    while (cause := links.get(link.caused_by or "")) is not None and cause.id < link.id:
        yield (link := cause)


def descendants(family: Iterable[L], ids: Collection[str]) -> list[L]:
    below: dict[str, L] = {}
    for link in _by_id(family).values():
        if link.caused_by in ids or link.caused_by in below:
            below[link.id] = link
    return list(below.values())


def around_event(family: Collection[L], id: str) -> list[L]:
    """Its ancestors, itself and its descendants, causes first."""
    links = _by_id(family)
    return [*reversed([links[id], *_ancestors(links, links[id])]), *descendants(family, {id})]


def around_namespace(family: Iterable[L], namespace: str) -> list[tuple[tuple[int, str], L]]:
    """The namespace's events with their ancestors and descendants, each with its place, causes first.

    A place is a `seq` of the namespace and then an id. An event elsewhere takes the `seq` of its nearest ancestor in
    the namespace or, if it has none, of its first descendant there.
    """
    links = _by_id(family)
    seqs: dict[str, int] = {}
    for link in links.values():
        if link.namespace == namespace:
            seqs[link.id] = link.seq
        elif link.caused_by in seqs:
            seqs[link.id] = seqs[link.caused_by]
    for link in (link for link in links.values() if link.namespace == namespace):
        for ancestor in _ancestors(links, link):
            if ancestor.id in seqs:
                break
            seqs[ancestor.id] = link.seq
    return [(place, links[place[1]]) for place in sorted((seq, id) for id, seq in seqs.items())]
