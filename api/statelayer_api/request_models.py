"""Derives the pydantic models that validate bodies and queries from the parameters of operations."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

from pydantic import AfterValidator, Field, SkipValidation, create_model

from statelayer.errors import InvalidRequest
from statelayer.model import parameters, writes
from statelayer.model.declarations import Operation, Parameter
from statelayer.model.parameters import OverHttp
from statelayer.model.paths import quoted
from statelayer_api.fields import Fields, NoFields, Paging, Parameters

Model = TypeVar("Model", bound=Fields)
_models: dict[object, type[Fields]] = {}


def body_model(operation: Operation) -> type[Fields]:
    return model_of(operation.body_schema_name, operation.fields, Fields) if operation.fields else NoFields


def query_model(operation: Operation, **annotations: Any) -> type[Parameters]:
    """Returns the model of an operation's query. `annotations` adds parameters to it, or changes their types."""
    fields = tuple(
        replace(parameter, annotation=annotations.get(parameter.name, parameter.annotation))
        for parameter in operation.parameters
        if parameter.name in operation.field_names or parameter.name in annotations
    )
    name = f"{operation.title}Query"
    if operation.is_paged:
        # Over HTTP a list always comes in pages, so `limit` has a default there.
        return model_of(name, tuple(it for it in fields if it.name not in Paging.model_fields), Paging)
    return model_of(name, fields, Parameters)


def model_of(name: str, fields: tuple[Parameter, ...], base: type[Model]) -> type[Model]:
    """Returns a model with these fields. Equal arguments give the same class, so OpenAPI has one schema for both."""
    if (key := (name, fields, base)) not in _models:
        members: dict[str, Any] = {field.name: _field(field) for field in fields}
        _models[key] = create_model(name, __base__=base, **members)
    return cast(type[Model], _models[key])


def _field(parameter: Parameter) -> tuple[Any, Any]:
    kind = json_type(parameter.annotation)
    if parameter.required:
        return kind, ...
    return (kind | None, None) if parameter.default == () else (kind, parameter.default)


def json_type(annotation: Any) -> Any:
    """Returns the type that pydantic should validate in place of a Python parameter's annotation."""
    if annotation == writes.Writes:
        return Annotated[list[OneWrite], Field(fail_fast=True), AfterValidator(_to_writes)]
    if annotation == writes.Guards:
        # The operation checks guards, so that they give the same errors over HTTP as in Python.
        return SkipValidation[list[VersionGuard | ExistsGuard | UnchangedGuard]]
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        over_http: OverHttp = inner[1]
        kind: Any = Annotated[over_http.json_type or json_type(inner[0]), _constraints_of(annotation)]
        return Annotated[kind, AfterValidator(over_http.decode)] if over_http.decode else kind
    if origin in (Union, UnionType):
        return reduce(operator.or_, map(json_type, inner))
    if origin in (list, Sequence, Iterable):
        # Without `fail_fast`, a long list of bad items would cost an error for each.
        return Annotated[list[json_type(inner[0])], Field(fail_fast=True)]  # type: ignore[misc]
    return annotation


def _constraints_of(annotation: Any) -> Any:
    over_http: OverHttp = get_args(annotation)[1]
    least, most = over_http.bounds or (None, None)
    examples = [over_http.example] if over_http.example else None
    return Field(ge=least, le=most, description=over_http.description, examples=examples)


# The models that are written by hand use these forms of the parameter types.
Count = Annotated[int, _constraints_of(parameters.Count)]
FactPath = Annotated[str, _constraints_of(parameters.FactPath)]
PathPattern = Annotated[str, _constraints_of(parameters.PathPattern)]
Timestamp = Annotated[str, _constraints_of(parameters.Timestamp)]
Wait = Annotated[float, _constraints_of(parameters.Wait)]


class VersionGuard(Fields):
    path: FactPath
    version: Count


class ExistsGuard(Fields):
    path: FactPath
    exists: bool


class UnchangedGuard(Fields):
    """Holds if nothing that matches the pattern, within one namespace, was written after that seq."""

    pattern: PathPattern
    unchanged_since_seq: Count


class OneWrite(Fields):
    path: FactPath
    op: Literal["set", "merge", "delete"] = "set"
    value: Any = Field(None, description="Needed for a set or a merge.")
    expected_version: Count | None = Field(None, description="0 means never written.")
    if_absent: bool = Field(False, description="Skips the write if the fact exists, and replies with its event.")

    def to_write(self) -> writes.Write:
        if self.op != "delete" and "value" not in self.model_fields_set:
            raise InvalidRequest(f"The field value is missing from the write to {quoted(self.path)}. It may be null.")
        return writes.Write(
            self.path, self.value, op=self.op, expected_version=self.expected_version, if_absent=self.if_absent
        )


def _to_writes(given: list[OneWrite]) -> list[writes.Write]:
    return [write.to_write() for write in given]
