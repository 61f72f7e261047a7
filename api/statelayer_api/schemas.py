"""Derives the OpenAPI schemas of replies from the types that operations return."""

import operator
from dataclasses import fields
from datetime import datetime
from functools import cache, reduce
from types import UnionType
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, create_model

from statelayer.model import events, replies
from statelayer.model.declarations import Operation
from statelayer.model.names import camel
from statelayer.model.replies import Page, Reply


class Schema(BaseModel):
    model_config = ConfigDict(alias_generator=camel, defer_build=True)


class Trigger(Schema):
    """The run that wrote an event."""

    run_id: str
    subscription_id: str
    subscription_version: int
    action_version: int | None


class Read(Schema):
    """A fact that a run had read. Version 0 means never written."""

    path: str
    version: int


class Event(Schema):
    """One write. A fact is the latest event of its path."""

    id: str = Field(json_schema_extra={"format": "uuid"})
    namespace: str
    seq: int
    path: str
    version: int
    op: Literal["set", "merge", "delete"]
    value: Any
    actor: str
    source: str
    caused_by: str | None
    root_id: str
    depth: int
    trigger: Trigger | None
    reads: list[Read]
    at: datetime
    hash: str
    redacted: bool


class FeedEvent(Event):
    """An event with its place in the feed."""

    position: int
    cursor: str


class FeedPage(Schema):
    items: list[FeedEvent]
    next: str


_MAY_BE_ARCHIVED = (events.Event, replies.Aggregate, replies.Run, replies.Namespace)
_ARCHIVED = (int, Field(0, description="The archived namespaces in which more results may lie."))


def reply_schema(operation: Operation) -> Any:
    result = schema_of(operation.result_type)
    return _envelope(*operation.envelope, result) if operation.envelope else result


@cache
def _envelope(name: str, member: str, result: Any) -> type[Schema]:
    return _model(name, {member: result})


@cache
def schema_of(kind: Any) -> Any:
    """Returns the type that pydantic should describe in place of `kind`."""
    origin, inner = get_origin(kind), get_args(kind)
    if kind is replies.FeedPage:
        return FeedPage
    if origin is Page:
        item = schema_of(inner[0])
        page = {"items": list[item], "next": str | None}  # type: ignore[valid-type]
        return _model(f"{item.__name__}Page", page | ({"archived": _ARCHIVED} if inner[0] in _MAY_BE_ARCHIVED else {}))
    if kind is replies.Erased:
        return create_model("Erased", __base__=schema_of(replies.Redaction), erased=int)
    if origin is list:
        return list[schema_of(inner[0])]  # type: ignore[misc]
    if origin is UnionType:
        return reduce(operator.or_, map(schema_of, inner))
    if isinstance(kind, type) and issubclass(kind, Reply):
        members: dict[str, Any] = {field.name: field.type for field in fields(kind)}
        return _model(kind.__name__, {name: schema_of(member) for name, member in members.items()})
    return Event if kind is events.Event else kind


def _model(name: str, members: dict[str, Any]) -> type[Schema]:
    return create_model(name, __base__=Schema, **members)
