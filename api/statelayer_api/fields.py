"""The base models of bodies and queries. An unknown field is refused: a misspelt option must not be a blind write."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, Self
from urllib.parse import parse_qsl

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from starlette.types import Scope

from statelayer.errors import InvalidRequest
from statelayer.model.names import camel, suggestion
from statelayer.model.paths import quoted

_REPEATABLE = {"status"}
"""The query parameters that take a list, for which a repeat means the same as a comma."""


class Fields(BaseModel):
    """A JSON object. Types are strict: neither `true` nor `"1"` is a number."""

    model_config = ConfigDict(strict=True, extra="forbid", alias_generator=camel, allow_inf_nan=False)
    noun: ClassVar[str] = "field"

    @classmethod
    def parse(cls, given: object) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as invalid:
            raise InvalidRequest(describe_fault(invalid.errors()[0], cls.noun)) from None

    @model_validator(mode="before")
    @classmethod
    def _in_camel_case(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        spellings, fields = _spellings(cls), {}
        for name, value in given.items():
            if name not in spellings:
                raise cls._unknown(name)
            if spellings[name] in fields:
                raise InvalidRequest(f"The {cls.noun} {spellings[name]} is given in both spellings. Keep one.")
            fields[spellings[name]] = value
        return fields

    @classmethod
    def _unknown(cls, name: str) -> InvalidRequest:
        known = [camel(field) for field in cls.model_fields]
        remedy = suggestion(name, known) if known else "This route takes none."
        return InvalidRequest(f"There is no {cls.noun} {quoted(name)}. {remedy}")


class NoFields(Fields):
    """An empty body, which may be left out."""


class Parameters(Fields):
    """A query string, in which numbers and booleans arrive as text."""

    model_config = ConfigDict(strict=False)
    noun = "query parameter"


class Paging(Parameters):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, description="The `next` of the page before.")

    @field_validator("cursor")
    @classmethod
    def _empty_is_the_start(cls, cursor: str | None) -> str | None:
        return cursor or None


@cache
def _spellings(model: type[Fields]) -> dict[str, str]:
    return {spelling: camel(name) for name in model.model_fields for spelling in (name, camel(name))}


NO_FIELDS = NoFields()


def describe_fault(fault: Mapping[str, Any], noun: str = "field") -> str:
    """Turns one of pydantic's errors into a sentence. It never quotes the input, which may be a token."""
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"]).removeprefix(".")
    subject = f"The {noun} {place}" if place else "The body"
    if fault["type"] == "missing":
        return f"{subject} is missing. Add it."
    if fault["type"] in ("model_type", "dict_type"):
        return f"{subject} must be a JSON object."
    return f"{subject} is wrong. {fault['msg']}."


def query_of(scope: Scope) -> dict[str, str]:
    try:
        pairs = parse_qsl(scope["query_string"].decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InvalidRequest("The query is not UTF-8 text. Percent-encode it as UTF-8.") from None
    query: dict[str, str] = {}
    for name, value in pairs:
        if name in query and name not in _REPEATABLE:
            raise InvalidRequest(f"The query parameter {quoted(name)} is given twice. Keep one.")
        query[name] = f"{query[name]},{value}" if name in query else value
    return query


def header_of(scope: Scope, name: bytes) -> str | None:
    """Returns a header as UTF-8 text, and refuses one that was sent twice. `name` is in lower case."""
    found: list[bytes] = [value for key, value in scope["headers"] if key == name]
    if len(found) > 1:
        raise InvalidRequest(f"The header {name.decode().title()} is given twice. Keep one.")
    try:
        return found[0].decode() if found else None
    except UnicodeDecodeError:
        raise InvalidRequest(f"The header {name.decode().title()} is not UTF-8 text.") from None
