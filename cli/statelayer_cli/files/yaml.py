"""Reads YAML with JSON's types: an unquoted word is text unless it is spelt as JSON's number, true, false or null.

So `on`, `no`, `2026-01-02`, `012` and `1_000` stay as they were typed, and a key is always text. The value is built
from the parser's events, so that the limits on depth and aliases apply before it can exhaust memory.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from statelayer.errors import InvalidRequest, TooLarge, limit_exceeded
from statelayer.model.names import camel
from statelayer.model.values import MAX_DIGITS
from statelayer.settings import load_settings
from statelayer_cli.files.text import error_at

_KEYWORDS = {
    spelling: value
    for word, value in {"true": True, "false": False, "null": None, "~": None, "": None}.items()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]*)")
_FLOAT = re.compile(r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.inf|\.nan", re.IGNORECASE)
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")
_PLAIN_TAGS = {f"tag:yaml.org,2002:{kind}" for kind in ("int", "float", "bool", "null", "map", "seq")}
_QUOTE_HINT = "Put text in quotes if it starts with { [ * % @ or holds ': '."
# Text copied from a web page has spaces that YAML takes for letters, in an indent or after a colon or a dash.
_UNICODE_SPACE = re.compile(r"(?:^ *-?|:)[\u00a0\u2000-\u200b\u202f\u3000]", re.MULTILINE)
_UNICODE_SPACE_MESSAGE = "This line has a no-break or wide space where YAML needs a plain one. Type the space again."
_MAX_DEPTH = 200

Children = dict[str | int, tuple[int, "Node"]]
"""Maps each key or index of a collection to its line and its node."""


@dataclass(slots=True)
class Node:
    """A parsed value, with the line on which it starts. `height` is the number of levels nested inside it."""

    value: Any
    line: int
    size: int
    """The approximate number of bytes that the value takes once its aliases are expanded."""
    children: Children = field(default_factory=dict)
    height: int = 0

    def line_of(self, location: Sequence[str | int]) -> int:
        """Returns the line of a field, whether the file spells it in camelCase or in snake_case.

        For a field that is missing, it returns the line of the nearest enclosing one.
        """
        line, node = self.line, self
        for step in location:
            spellings = [step, *(key for key in node.children if camel(str(key)) == camel(str(step)))]
            line, node = next((node.children[key] for key in spellings if key in node.children), (line, node))
        return line


def read_yaml(text: str, name: str) -> Node:
    """Parses the one document in `text`. `name` names the file in errors."""
    return _Reader(text, name).document()


def _parse(text: str, name: str) -> Iterator[Any]:
    """Yields the parser's events, and turns its errors into ones that give the line and a remedy."""
    try:
        yield from YAML(typ="safe", pure=True).parse(text)
    except MarkedYAMLError as error:
        if found := _UNICODE_SPACE.search(text):
            raise error_at(name, text.count("\n", 0, found.end()) + 1, _UNICODE_SPACE_MESSAGE) from None
        mark = error.problem_mark or error.context_mark
        start = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
        is_at_tab = text.startswith("\t", mark.index)
        remedy = "Indent with spaces, not tabs." if is_at_tab else f"Check the indents. {_QUOTE_HINT}"
        raise error_at(name, mark.line + 1, f"This is not YAML: {error.problem}{start}. {remedy}") from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise error_at(name, line, f"YAML does not allow the character U+{error.character:04X}. Remove it.") from None
    except (AssertionError, ValueError, OverflowError) as error:  # The parser's errors for a bad %YAML line or escape.
        raise InvalidRequest(f"{name} is not YAML: {error}.") from None


class _Reader:
    def __init__(self, text: str, name: str) -> None:
        self._text, self._name, self._settings = text, name, load_settings()
        self._events = _parse(text, name)
        self._anchors: dict[str, Node] = {}
        self._aliases = self._expanded = 0

    def document(self) -> Node:
        found = []
        for event in self._events:
            if isinstance(event, events.NodeEvent) and (node := self._node(event, 0)).size:
                found.append(node)
            if len(found) > 1:
                raise error_at(
                    self._name, found[1].line, "A second document starts here. Join the two, or split the file."
                )
        if not found:
            raise InvalidRequest(f"{self._name} is empty.")
        return found[0]

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, events.AliasEvent):
            node = self._alias(event)
            self._check_depth(event, depth + node.height)
            return node
        self._check_depth(event, depth)
        if event.tag is not None and event.tag not in _TEXT_TAGS and event.tag not in _PLAIN_TAGS:
            raise self._error_at(event, f"The tag {event.tag} has no meaning in JSON. Remove it, or quote the text.")
        if isinstance(event, events.ScalarEvent):
            node = Node(self._scalar(event), _line(event), event.end_mark.index - event.start_mark.index)
        elif isinstance(event, events.SequenceStartEvent):
            node = self._sequence(event, depth)
        else:
            node = self._mapping(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _check_depth(self, event: Any, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise self._limit_error_at(
                event, limit_exceeded("The depth", "max_value_depth", self._settings.max_value_depth)
            )

    def _alias(self, event: Any) -> Node:
        if event.anchor not in self._anchors:
            raise self._error_at(event, f"*{event.anchor} names no anchor that ends before it. {_QUOTE_HINT}")
        node, limits = self._anchors[event.anchor], self._settings
        self._aliases += 1
        self._expanded += node.size
        if self._aliases > limits.max_yaml_aliases:
            raise self._limit_error_at(
                event, limit_exceeded("The number of aliases", "max_yaml_aliases", limits.max_yaml_aliases)
            )
        if len(self._text) + self._expanded > limits.max_file_bytes:
            raise self._limit_error_at(
                event, limit_exceeded("The size with aliases expanded", "max_file_bytes", limits.max_file_bytes)
            )
        return node

    def _scalar(self, event: Any) -> Any:
        text = event.value
        if event.tag in _TEXT_TAGS or (event.style and event.tag is None):
            return self._as_text(event)
        if text in _KEYWORDS:
            return _KEYWORDS[text]
        if _INTEGER.fullmatch(text):
            if len(text.lstrip("-")) <= MAX_DIGITS:
                return int(text)
        elif _FLOAT.fullmatch(text):
            if math.isfinite(float(text)):
                return float(text)
        elif not _NOT_FINITE.fullmatch(text) and event.tag is None:
            return self._as_text(event)
        raise self._error_at(event, f"{text[:40]} is not a number that JSON can hold. If it is text, put it in quotes.")

    def _as_text(self, event: Any) -> str:
        """Returns a scalar as text. A character that was escaped as a surrogate pair, as JSON does, is joined again."""
        if not event.style and _UNICODE_SPACE.search(event.value):
            raise self._error_at(event, _UNICODE_SPACE_MESSAGE)
        try:
            return str(event.value.encode("utf-16", "surrogatepass").decode("utf-16"))
        except UnicodeDecodeError:
            raise self._error_at(event, "This text holds a lone surrogate. Write whole characters.") from None

    def _sequence(self, start: Any, depth: int) -> Node:
        items = [self._node(event, depth + 1) for event in self._until_collection_end()]
        return _collection(
            [item.value for item in items], start, {n: (each.line, each) for n, each in enumerate(items)}
        )

    def _mapping(self, start: Any, depth: int) -> Node:
        own: Children = {}
        merged: Children = {}
        for key in self._until_collection_end():
            value = next(self._events)
            self._check_key(key, value, start)
            if (name := self._as_text(key)) in own:
                raise self._error_at(key, f"The key {name!r} was already given on line {own[name][0]}. Keep one.")
            own[name] = _line(key), self._node(value, depth + 1)
            if name == "<<" and not key.style:
                merged |= self._merged(*own.pop(name))
        children = merged | own
        return _collection({name: node.value for name, (_, node) in children.items()}, start, children)

    def _check_key(self, key: Any, value: Any, mapping: Any) -> None:
        if not isinstance(key, events.ScalarEvent):
            raise self._error_at(key, f"A key must be text. {_QUOTE_HINT}")
        if mapping.flow_style and ":" not in self._text[key.end_mark.index : value.start_mark.index]:
            raise self._error_at(key, f"{{{key.value}}} is read as a map whose key has no value. {_QUOTE_HINT}")

    def _merged(self, line: int, node: Node) -> Children:
        """Returns the entries that a `<<` key merges in. If several maps have one key, the first map wins."""
        maps = [each for _, each in node.children.values()] if isinstance(node.value, list) else [node]
        if not all(isinstance(each.value, dict) for each in maps):
            raise error_at(self._name, line, "<< takes a map, such as *defaults, or a list of maps.")
        return {name: child for each in reversed(maps) for name, child in each.children.items()}

    def _until_collection_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield event

    def _error_at(self, event: Any, message: str) -> InvalidRequest:
        return error_at(self._name, _line(event), message)

    def _limit_error_at(self, event: Any, error: TooLarge) -> TooLarge:
        return TooLarge(self._error_at(event, error.detail).detail, **error.fields)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _collection(value: Any, start: Any, children: Children) -> Node:
    size = 2 + sum(len(str(key)) + 2 + node.size for key, (_, node) in children.items())
    return Node(value, _line(start), size, children, 1 + max((node.height for _, node in children.values()), default=0))
