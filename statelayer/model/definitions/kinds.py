"""Reads a definition of any kind, and says in the author's terms what is wrong with it."""

from collections.abc import Iterator
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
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
        location, known = _locate(kind, error)
        raise invalid_definition([kind, id, *location], _reason(error, known)) from None
    return spec


def invalid_definition(location: Location, reason: str) -> InvalidDefinition:
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in location).removeprefix(".")
    return InvalidDefinition(f"{field}: {reason}", location=location)


def _locate(kind: str, error: ErrorDetails) -> tuple[Location, list[str]]:
    """Where the error is, without pydantic's names for the branches of a union; and the fields allowed there."""
    location: Location = []
    known: list[str] = []
    models, annotation = list(_models_in(_TYPES[kind])), None
    for step in error["loc"]:
        if len(models) > 1:
            models = [
                model for model in models if any(get_args(f.annotation) == (step,) for f in _fields(model).values())
            ]
        elif get_origin(annotation) in (list, dict):
            location.append(step)
            annotation = None
        elif models:
            location.append(step)
            known = list(_fields(models[0]))
            field = _fields(models[0]).get(camel(str(step)))
            annotation = field.annotation if field else None
            models = list(_models_in(annotation))
    if error["type"].startswith("union_tag"):
        location.append(error["ctx"]["discriminator"].strip("'"))
    return location, known


def _reason(error: ErrorDetails, known: list[str]) -> str:
    match error["type"]:
        case "extra_forbidden":
            name = str(error["loc"][-1])
            if camel(name) in known:
                return "This field is given twice, in two spellings. Keep one."
            return f"There is no such field. {suggestion(name, known)}"
        case "missing" | "union_tag_not_found":
            return "This field is required."
        case "union_tag_invalid":
            tags = error["ctx"]["expected_tags"].replace("'", "").split(", ")
            return f"There is no such kind. {suggestion(error['ctx']['tag'], tags)}"
        case "model_type" | "model_attributes_type" | "dict_type":
            return "This must be an object."
    reason = error["msg"].removeprefix("Value error, ")
    return reason if reason.endswith((".", "?")) else f"{reason}."


def _fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    return {field.alias or name: field for name, field in model.model_fields.items()}


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
