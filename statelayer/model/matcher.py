"""An index of patterns that finds those matching a path, however many other patterns there are."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from statelayer.model.patterns import ANY, Pattern, segments_overlap

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Matcher(Generic[T]):
    """An immutable trie with one level for each path segment, which holds items under their patterns.

    `with_item` copies only the branch that it changes and shares the rest, so an update is cheap and never disturbs a
    reader of the old trie. A wildcard never matches a reserved segment, which is one that starts with `$`.
    """

    children: "dict[str, Matcher[T]]" = field(default_factory=dict)
    exact_items: dict[str, T] = field(default_factory=dict)
    """The items, by id, whose pattern ends at this node."""
    subtree_items: dict[str, T] = field(default_factory=dict)
    """The items, by id, whose pattern ends at this node with `**`, and so also matches the paths below it."""

    def with_item(self, pattern: Pattern, id: str, item: T | None, depth: int = 0) -> "Matcher[T]":
        """Returns a matcher that has `item` under this pattern and id, or that lacks the entry if `item` is None."""
        if depth == len(pattern.segments):
            if pattern.open:
                return replace(self, subtree_items=_put(self.subtree_items, id, item))
            return replace(self, exact_items=_put(self.exact_items, id, item))
        segment = pattern.segments[depth]
        child = self.children.get(segment, Matcher()).with_item(pattern, id, item, depth + 1)
        in_use = child.children or child.exact_items or child.subtree_items
        return replace(self, children=_put(self.children, segment, child if in_use else None))

    def matching(self, path: str) -> list[T]:
        """Returns the items whose pattern matches the path."""
        if not self.children and not self.subtree_items:
            return []
        found: list[T] = []
        segments = path.split("/")
        last_reserved = max(i for i, segment in enumerate(segments) if segment[:1] == "$") if "/$" in path else 0
        nodes = [self]
        for depth in range(1, len(segments)):
            segment, deeper = segments[depth], []
            for node in nodes:
                if node.subtree_items and depth > last_reserved:
                    found += node.subtree_items.values()
                if child := node.children.get(segment):
                    deeper.append(child)
                if (child := node.children.get(ANY)) and segment[0] != "$":
                    deeper.append(child)
            if not deeper:
                return found
            nodes = deeper
        for node in nodes:
            found += node.exact_items.values()
            found += node.subtree_items.values()
        return found

    def overlapping(self, pattern: Pattern, depth: int = 0) -> Iterator[T]:
        """Yields the items whose pattern matches at least one path that `pattern` also matches."""
        rest = pattern.segments[depth:]
        if not any(segment[0] == "$" for segment in rest):
            yield from self.subtree_items.values()
        if not rest:
            yield from self.exact_items.values()
            if not pattern.open:
                return
        segment = rest[0] if rest else ANY
        for key in self.children if segment == ANY else (segment, ANY):
            if key in self.children and segments_overlap(key, segment):
                yield from self.children[key].overlapping(pattern, depth + 1)


def _put(items: dict[str, T], key: str, item: T | None) -> dict[str, T]:
    """Returns a copy of the dictionary with the key set to `item`, or removed if `item` is None."""
    items = items.copy()
    if item is None:
        items.pop(key, None)
    else:
        items[key] = item
    return items
