"""Finds the patterns that match a path, in time that does not depend on how many do not."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from statelayer.model.patterns import ANY, Pattern, segments_overlap

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Matcher(Generic[T]):
    """A segment trie of items by id. It never changes: `with_item` copies one branch and shares the rest."""

    children: "dict[str, Matcher[T]]" = field(default_factory=dict)
    ending: dict[str, T] = field(default_factory=dict)
    open: dict[str, T] = field(default_factory=dict)

    def with_item(self, pattern: Pattern, id: str, item: T | None, depth: int = 0) -> "Matcher[T]":
        """A matcher in which `id` stands under `pattern`, or no longer does if `item` is None."""
        if depth == len(pattern.segments):
            if pattern.open:
                return replace(self, open=_put(self.open, id, item))
            return replace(self, ending=_put(self.ending, id, item))
        segment = pattern.segments[depth]
        child = self.children.get(segment, Matcher()).with_item(pattern, id, item, depth + 1)
        in_use = child.children or child.ending or child.open
        return replace(self, children=_put(self.children, segment, child if in_use else None))

    def matching(self, path: str) -> list[T]:
        if not self.children and not self.open:
            return []
        found: list[T] = []
        segments = path.split("/")
        last_reserved = max(i for i, segment in enumerate(segments) if segment[:1] == "$") if "/$" in path else 0
        nodes = [self]
        for depth in range(1, len(segments)):
            segment, deeper = segments[depth], []
            for node in nodes:
                if node.open and depth > last_reserved:
                    found += node.open.values()
                if child := node.children.get(segment):
                    deeper.append(child)
                if (child := node.children.get(ANY)) and segment[0] != "$":
                    deeper.append(child)
            if not deeper:
                return found
            nodes = deeper
        for node in nodes:
            found += node.ending.values()
            found += node.open.values()
        return found

    def overlapping(self, pattern: Pattern, depth: int = 0) -> Iterator[T]:
        """The items whose pattern matches some path that `pattern` matches too."""
        rest = pattern.segments[depth:]
        if not any(segment[0] == "$" for segment in rest):
            yield from self.open.values()
        if not rest:
            yield from self.ending.values()
            if not pattern.open:
                return
        segment = rest[0] if rest else ANY
        for key in self.children if segment == ANY else (segment, ANY):
            if key in self.children and segments_overlap(key, segment):
                yield from self.children[key].overlapping(pattern, depth + 1)


def _put(items: dict[str, T], key: str, item: T | None) -> dict[str, T]:
    items = items.copy()
    if item is None:
        items.pop(key, None)
    else:
        items[key] = item
    return items
