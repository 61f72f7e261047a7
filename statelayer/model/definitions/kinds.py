"""Reads a definition of any kind, and says in the author's terms what is wrong with it."""

from collections.abc import Iterator
from typing import Annotated, Any, get_args

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from statelayer.errors import InvalidDefinition
from statelayer.model.definitions.agents import Agent
from statelayer.model.definitions.policies import Policy
from statelayer.model.definitions.schedules import Schedule
from statelayer.model.definitions.spec import Spec
from statelayer.model.definitions.subscriptions import Subscription
from statelayer.model.definitions.workflows import Workflow
from statelayer.model.names import camel, suggestion
from statelayer.settings import Settings

_TYPES: dict[str, Any] = {
    "subscriptions": Subscription,
    "workflows": Annotated[Workflow, Field(discriminator="kind")],
    "agents": Annotated[Agent, Field(discriminator="kind")],
    "policies": Policy,
    "schedules": Schedule,
}
SPECS: dict[str, TypeAdapter[Any]] = {kind: TypeAdapter(type_) for kind, type_ in _TYPES.items()}
Location = list[str | int]


def parse_spec(kind: str, id: str, source: Any, settings: Settings | None = None) -> Spec:
    if kind == "workflows" and isinstance(source, dict):
        source = {"kind": "nodes", **source}
    try:
        spec: Spec = SPECS[kind].validate_python(source, context=settings)
    except ValidationError as invalid:
        # A misspelt field is also a missing one, and the misspelling is the news.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise invalid_definition([kind, id, *_location(error, source)], _reason(kind, error)) from None
    return spec


def invalid_definition(location: Location, reason: str) -> InvalidDefinition:
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in location).removeprefix(".")
    return InvalidDefinition(f"{field}: {reason}", location=location)


def _location(error: ErrorDetails, source: Any) -> Location:
    """pydantic's location, without the names that it gives to the branches of a union."""
    location: Location = []
    for index, step in enumerate(error["loc"], 1):
        if isinstance(source, dict):
            keys = {camel(str(key)): key for key in source}
            is_tag = step in (source.get("kind"), source.get("type")) and (
                index < len(error["loc"]) or step not in keys
            )
            if is_tag:
                continue
            source = source.get(keys.get(camel(str(step))))
        elif isinstance(source, list) and isinstance(step, int):
            source = source[step]
        else:
            break
        location.append(step)
    if error["type"].startswith("union_tag"):
        location.append(error["ctx"]["discriminator"].strip("'"))
    return location


def _reason(kind: str, error: ErrorDetails) -> str:
    match error["type"]:
        case "extra_forbidden":
            name = str(error["loc"][-1])
            known = _names_at(_TYPES[kind], error["loc"][:-1])
            if camel(name) in known:
                return "This field is given twice, in two spellings. Keep one."
            return f"There is no such field. {suggestion(name, known)}"
        case "missing" | "union_tag_not_found":
            return "This field is required."
        case "union_tag_invalid":
            return suggestion(error["ctx"]["tag"], error["ctx"]["expected_tags"].replace("'", "").split(", "))
        case "model_type" | "model_attributes_type" | "dict_type":
            return "This must be an object."
    return error["msg"].removeprefix("Value error, ").rstrip(".") + "."


def _names_at(annotation: Any, location: tuple[str | int, ...]) -> list[str]:
    """The fields that an object at that location may have."""
    models = list(_models_in(annotation))
    for step in location:
        fields = [
            field for model in models for name, field in model.model_fields.items() if step in (name, field.alias)
        ]
        tagged = [
            model for model in models if any(get_args(f.annotation) == (step,) for f in model.model_fields.values())
        ]
        models = tagged or [model for field in fields for model in _models_in(field.annotation)] or models
    return list({field.alias or name: None for model in models for name, field in model.model_fields.items()})


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
