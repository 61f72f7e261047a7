"""Parses a definition of any kind, and turns pydantic's errors into messages that name the field as it was written."""

from collections.abc import Iterator
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from statelayer.errors import InvalidDefinition
from statelayer.model.definitions.agents import Agent
from statelayer.model.definitions.indexes import Index
from statelayer.model.definitions.policies import Policy
from statelayer.model.definitions.roles import Role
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
    "indexes": Index,
    "roles": Role,
}
SPECS: dict[str, TypeAdapter[Any]] = {kind: TypeAdapter(type_) for kind, type_ in _TYPES.items()}
Location = list[str | int]


def parse_spec(kind: str, id: str, source: Any, settings: Settings | None = None) -> Spec:
    """Validates a definition, or raises `InvalidDefinition`.

    Conditions are limited in size only if `settings` is given.
    """
    if kind == "workflows" and isinstance(source, dict):
        source = {"kind": "nodes", **source}
    try:
        spec: Spec = SPECS[kind].validate_python(source, context=settings)
    except ValidationError as invalid:
        # A misspelt field is reported both as unknown and as missing. Prefer the first, which shows the typo.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        location, known = _locate(kind, error)
        raise invalid_definition([kind, id, *location], _reason(error, known)) from None
    return spec


def models_of(kind: str) -> list[type[Spec]]:
    """Returns the classes that a definition of this kind may have, such as one for each kind of agent."""
    return list(_models_in(_TYPES[kind]))


def invalid_definition(location: Location, reason: str) -> InvalidDefinition:
    """Builds the error for one field. Its message starts with the location, as in `workflows.accept.nodes[0].id`."""
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in location).removeprefix(".")
    return InvalidDefinition(f"{field}: {reason}", location=location)


def _locate(kind: str, error: ErrorDetails) -> tuple[Location, list[str]]:
    """Returns the location of the invalid field, and the names of the fields that are allowed beside it.

    pydantic adds a step to the location for each branch of a union. The author never wrote those, so they are left out.
    """
    location: Location = []
    known: list[str] = []
    models, annotation = models_of(kind), None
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
    """Rewords a pydantic error as a sentence for the definition's author."""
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
    reason = str(error["ctx"]["error"]) if error["type"] == "value_error" else error["msg"]
    return reason if reason.endswith((".", "?")) else f"{reason}."


def _fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    return {field.alias or name: field for name, field in model.model_fields.items()}


def _models_in(annotation: Any) -> Iterator[type[Spec]]:
    """Yields the pydantic models that a type annotation mentions, looking inside unions and containers."""
    if isinstance(annotation, type) and issubclass(annotation, Spec):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
