"""Reads a condition, in its text or its object form."""

import re
from collections.abc import Mapping
from typing import Any

from statelayer.errors import InvalidRequest, limit_passed
from statelayer.model.conditions import OPS, Comparison, Condition, Junction, Negation
from statelayer.model.fields import MISSING, STEPS, Field, parse_field
from statelayer.model.names import camel, suggestion
from statelayer.model.paths import quoted
from statelayer.model.values import dumps, encode_value, excerpt, parse_json
from statelayer.settings import Settings

_TEXT = re.compile(rf"(?P<field>\$\w+{STEPS})\s+(?P<op>\S+)(?:\s+(?P<value>.+))?", re.DOTALL)
_TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*+"?|'(?P<single>(?:[^'\\]|\\.)*+)(?P<closed>')?|(?P<word>[^\s'"\[\]{},]+)""", re.DOTALL
)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_WORDS = {"true": "true", "false": "false", "null": "null", "True": "true", "False": "false", "None": "null"}
_KEYS = ("field", "op", "value", "valueField", "all", "any", "not")


def parse_condition(source: Any, roots: tuple[str, ...], settings: Settings | None = None) -> Condition:
    """Without `settings` no limit applies: a stored condition was within those of its day."""
    return _Reader(roots, settings).read(source, depth=1)


class _Reader:
    def __init__(self, roots: tuple[str, ...], settings: Settings | None) -> None:
        self._roots, self._settings, self._terms = roots, settings, 0

    def read(self, source: Any, depth: int) -> Condition:
        self._count(depth)
        if isinstance(source, str):
            return self._text(source)
        if isinstance(source, list | tuple):
            return Junction(all, tuple(self.read(term, depth + 1) for term in source))
        if not isinstance(source, Mapping):
            raise InvalidRequest(f"A condition is text, an object or a list, not {excerpt(source)}.")
        given = {camel(str(key)): value for key, value in source.items()}
        for key in given.keys() - set(_KEYS):
            raise InvalidRequest(f"A condition has no field {quoted(key)}. {suggestion(key, _KEYS)}")
        if given.keys() == {"not"}:
            return Negation(self.read(given["not"], depth + 1))
        if given.keys() in ({"all"}, {"any"}):
            [(join, terms)] = given.items()
            if not isinstance(terms, list | tuple):
                raise InvalidRequest(f"{join} takes a list of conditions.")
            return Junction(all if join == "all" else any, tuple(self.read(term, depth + 1) for term in terms))
        return self._object(given)

    def _count(self, depth: int) -> None:
        self._terms += 1
        if self._settings and self._terms > self._settings.max_condition_terms:
            raise limit_passed("The condition's size", "max_condition_terms", self._settings.max_condition_terms)
        if self._settings and depth > self._settings.max_condition_depth:
            raise limit_passed("The condition's depth", "max_condition_depth", self._settings.max_condition_depth)

    def _text(self, text: str) -> Comparison:
        parts = _TEXT.fullmatch(text.strip())
        if parts is None:
            raise InvalidRequest(f"{quoted(text)} is not FIELD OP VALUE, as in: $event.value.accepted eq true.")
        field, op, value = self._field(parts["field"]), parts["op"], parts["value"]
        if value is not None and value.startswith("$"):
            return _comparison(field, op, MISSING, self._field(value))
        return _comparison(field, op, MISSING if value is None else _literal(value), None)

    def _object(self, given: dict[str, Any]) -> Comparison:
        if given.keys() - {"value"} != {"field", "op"} and given.keys() != {"field", "op", "valueField"}:
            raise InvalidRequest("A condition is {field, op, value}, {field, op, valueField}, {all}, {any} or {not}.")
        other = self._field(given["valueField"]) if "valueField" in given else None
        return _comparison(self._field(given["field"]), given["op"], given.get("value", MISSING), other)

    def _field(self, text: Any) -> Field:
        if not isinstance(text, str):
            raise InvalidRequest(f"A field is text such as $event.op, not {excerpt(text)}.")
        return parse_field(text, self._roots)


def _comparison(field: Field, op: Any, value: Any, other: Field | None) -> Comparison:
    op = camel(str(op))
    if op not in OPS:
        raise InvalidRequest(f"A condition has no op {quoted(op)}. {suggestion(op, OPS)}")
    if op == "changed":
        if value is not MISSING or other or field.root != "event":
            raise InvalidRequest("changed takes a field under $event, and no value.")
        return Comparison(field, op, other=Field(field.text.replace("$event", "$previous", 1), "previous", field.steps))
    if op == "exists":
        if other or not (value is MISSING or isinstance(value, bool)):
            raise InvalidRequest("exists takes true, false or nothing.")
        return Comparison(field, op, value is not False)
    if other:
        return Comparison(field, op, other=other)
    if value is MISSING:
        raise InvalidRequest(f"{quoted(f'{field.text} {op}')} needs a value to compare with.")
    value = parse_json(encode_value(value))
    if op in ("in", "nin") and not isinstance(value, list):
        raise InvalidRequest(f'{op} takes a list, such as ["held", "released"].')
    return Comparison(field, op, value)


def _literal(text: str) -> Any:
    """JSON, or JSON as a Python user writes it: single quotes, bare words, True, False and None."""
    for spelling in (text, _TOKEN.sub(_as_json, text)) if text[0] in '{["' else (_TOKEN.sub(_as_json, text),):
        try:
            return parse_json(spelling)
        except InvalidRequest:
            continue
    raise InvalidRequest(
        f"{quoted(text)} is not one value. Quote text with spaces; join conditions with a list or any."
    )


def _as_json(token: re.Match[str]) -> str:
    if token["closed"]:
        return dumps(re.sub(r"\\(['\\])", r"\1", token["single"]))
    word = token["word"]
    if word is None or word == ":" or _NUMBER.fullmatch(word):
        return token[0]
    if word.startswith("$"):
        raise InvalidRequest(f"A field such as {quoted(word)} cannot stand inside a value. Use any, or quote it.")
    return _WORDS.get(word) or dumps(word)
