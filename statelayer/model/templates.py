"""Templates in values and paths. They are compiled once, and what is substituted is never scanned again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from statelayer.errors import InvalidPath, UnresolvedReference
from statelayer.model.events import EventDocument
from statelayer.model.fields import MISSING, STEPS, WORKFLOW_ROOTS, Field, Scope, parse_field
from statelayer.model.paths import character_fault, quoted
from statelayer.model.values import dumps, excerpt

_FIELD = rf"\$(?:{'|'.join(WORKFLOW_ROOTS)}){STEPS}"
_WHOLE = re.compile(_FIELD)
_INSIDE = re.compile(rf"\{{(?P<field>{_FIELD})\}}")
_INSIDE_PATH = re.compile(rf"\{{(?:(?P<field>{_FIELD})|(?P<param>[^\W\d][\w-]*))\}}")


@dataclass(frozen=True, slots=True)
class Text:
    """A string with fields inside it."""

    parts: tuple[str | Field, ...]


def compile_value(source: Any, roots: tuple[str, ...] = WORKFLOW_ROOTS) -> Any:
    """The value with a `Field` or a `Text` in place of each string that refers to something."""
    if isinstance(source, dict):
        return {key: compile_value(value, roots) for key, value in source.items()}
    if isinstance(source, list | tuple):
        return [compile_value(item, roots) for item in source]
    if not isinstance(source, str) or "$" not in source:
        return source
    if _WHOLE.fullmatch(source):
        return parse_field(source, roots)
    return Text(tuple(_split(source[1:] if source.startswith("$$") else source, _INSIDE, roots)))


def render_value(template: Any, scope: Scope) -> Any:
    if isinstance(template, Field):
        return _resolve(template, scope)
    if isinstance(template, dict):
        return {key: render_value(value, scope) for key, value in template.items()}
    if isinstance(template, list):
        return [render_value(item, scope) for item in template]
    if isinstance(template, Text):
        return "".join(part if isinstance(part, str) else _as_text(_resolve(part, scope)) for part in template.parts)
    return template


def compile_path(source: str, roots: tuple[str, ...] = WORKFLOW_ROOTS) -> Text:
    return Text(tuple(_split(f"{{{source}}}" if _WHOLE.fullmatch(source) else source, _INSIDE_PATH, roots)))


def render_path(template: Text, scope: Scope) -> str:
    """No substitution can add a segment or a wildcard, so a fact's value never steers a write elsewhere."""
    path = ""
    for part in template.parts:
        if isinstance(part, str):
            path += part
        elif _is_event_path(part, scope):
            path = path.removesuffix("/") + _resolve(part, scope)
        else:
            path += _segment_part(part, _resolve(part, scope), starts_segment=path[-1:] in ("", "/"))
    return path


def outline_path(template: Text, event_path: str, namespace: str, segment: str) -> str:
    """The path with a stand-in for each substitution: for checking a template before any event exists."""
    path = ""
    for part in template.parts:
        if isinstance(part, str):
            path += part
        elif may_be_event_path(part):
            path = path.removesuffix("/") + (event_path if part.steps[-1] == "path" else namespace)
        else:
            path += segment
    return path


def may_be_event_path(field: Field) -> bool:
    names = [step for step in field.steps if isinstance(step, str)]
    depth = {"event": 1, "previous": 1, "reads": 2, "nodes": 2}.get(field.root)
    return len(names) == depth and field.steps[-1] in ("path", "namespace")


def _split(source: str, places: re.Pattern[str], roots: tuple[str, ...]) -> Iterator[str | Field]:
    position = 0
    for place in places.finditer(source):
        yield source[position : place.start()]
        yield parse_field(place["field"] or f"$params.{place['param']}", roots)
        position = place.end()
    yield source[position:]


def _resolve(field: Field, scope: Scope) -> Any:
    value = field.find(scope)
    if value is MISSING:
        raise UnresolvedReference(f"{field.text} is missing. Test for it with `exists` before you use it.")
    return value


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value)


def _is_event_path(field: Field, scope: Scope) -> bool:
    if not field.steps or field.steps[-1] not in ("path", "namespace"):
        return False
    return isinstance(Field(field.text, field.root, field.steps[:-1]).find(scope), EventDocument)


def _segment_part(field: Field, value: Any, starts_segment: bool) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or value == "":
        raise InvalidPath(
            f"{field.text} is {excerpt(value, 40)}, which cannot be part of a path. Use text or a number."
        )
    text = _as_text(value)
    if fault := "a leading $" if starts_segment and text[0] == "$" else character_fault(text):
        raise InvalidPath(f"{field.text} is {quoted(text)}, which has {fault} and cannot be one segment of a path.")
    return text
