"""Parses a condition from either of its written forms.

The text `$event.value.cents gt 100` and the object `{"field": "$event.value.cents", "op": "gt", "value": 100}` mean the
same. Conditions combine with `{"all": […]}`, `{"any": […]}` and `{"not": …}`, and a plain list means `all`.
"""

import re
from collections.abc import Mapping
from typing import Any

from statelayer.errors import InvalidRequest, limit_exceeded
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
    """Compiles a condition, or raises `InvalidRequest`. `roots` names the variables it may use, such as `event`.

    The limits on size and depth apply only if `settings` is given. Leave it out for a stored condition, which met the
    limits when it was stored and must still load after they are lowered.
    """
    return _Parser(roots, settings).read(source, depth=1)


class _Parser:
    """Parses one condition recursively, counting its terms against the limits."""

    def __init__(self, roots: tuple[str, ...], settings: Settings | None) -> None:
        self._roots, self._settings, self._terms = roots, settings, 0

    def read(self, source: Any, depth: int) -> Condition:
        self._check_limits(depth)
        if isinstance(source, str):
            return self._parse_text(source)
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
        return self._parse_object(given)

    def _check_limits(self, depth: int) -> None:
        self._terms += 1
        if self._settings and self._terms > self._settings.max_condition_terms:
            raise limit_exceeded("The condition's size", "max_condition_terms", self._settings.max_condition_terms)
        if self._settings and depth > self._settings.max_condition_depth:
            raise limit_exceeded("The condition's depth", "max_condition_depth", self._settings.max_condition_depth)

    def _parse_text(self, text: str) -> Comparison:
        parts = _TEXT.fullmatch(text.strip())
        if parts is None:
            raise InvalidRequest(f"{quoted(text)} is not FIELD OP VALUE, as in: $event.value.accepted eq true.")
        field, op, value = self._parse_field(parts["field"]), parts["op"], parts["value"]
        if value is not None and value.startswith("$"):
            return _comparison(field, op, MISSING, self._parse_field(value))
        return _comparison(field, op, MISSING if value is None else _parse_literal(value), None)

    def _parse_object(self, given: dict[str, Any]) -> Comparison:
        if given.keys() - {"value"} != {"field", "op"} and given.keys() != {"field", "op", "valueField"}:
            raise InvalidRequest("A condition is {field, op, value}, {field, op, valueField}, {all}, {any} or {not}.")
        other = self._parse_field(given["valueField"]) if "valueField" in given else None
        return _comparison(self._parse_field(given["field"]), given["op"], given.get("value", MISSING), other)

    def _parse_field(self, text: Any) -> Field:
        if not isinstance(text, str):
            raise InvalidRequest(f"A field is text such as $event.op, not {excerpt(text)}.")
        return parse_field(text, self._roots)


def _comparison(field: Field, op: Any, value: Any, other: Field | None) -> Comparison:
    """Builds a comparison, after checking that the operator exists and has the right kind of operand."""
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


def _parse_literal(text: str) -> Any:
    """Parses the VALUE of a text condition as JSON, also allowing single quotes, bare words, True, False and None."""
    for spelling in (text, _TOKEN.sub(_as_json, text)) if text[0] in '{["' else (_TOKEN.sub(_as_json, text),):
        try:
            return parse_json(spelling)
        except InvalidRequest:
            continue
    raise InvalidRequest(
        f"{quoted(text)} is not one value. Quote text with spaces; join conditions with a list or any."
    )


def _as_json(token: re.Match[str]) -> str:
    """Rewrites one token of a Python-style literal as JSON: `'a'` and `a` become `"a"`, and `None` becomes `null`."""
    if token["closed"]:
        return dumps(re.sub(r"\\(['\\])", r"\1", token["single"]))
    word = token["word"]
    if word is None or word == ":" or _NUMBER.fullmatch(word):
        return token[0]
    if word.startswith("$"):
        raise InvalidRequest(f"A field such as {quoted(word)} cannot stand inside a value. Use any, or quote it.")
    return _WORDS.get(word) or dumps(word)
