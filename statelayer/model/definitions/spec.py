"""The base classes and validated field types that all definitions share. A spec is a definition's parsed content."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, ValidationInfo

from statelayer.errors import InvalidInput
from statelayer.model.condition_syntax import parse_condition
from statelayer.model.fields import EVENT_ROOTS, POLICY_ROOTS, TOKEN_ROOTS, WORKFLOW_ROOTS
from statelayer.model.ids import parse_name
from statelayer.model.names import camel
from statelayer.model.numbers import MAX_SECONDS
from statelayer.model.paths import SYSTEM, parse_path, parse_segment
from statelayer.model.patterns import parse_pattern
from statelayer.model.templates import compile_path, compile_value, outline_path

T = TypeVar("T")

# Release 0.1 spelt this field so. The log keeps that spelling, and it is still accepted.
_STORED_NAMES = {"a2a": "a2A"}


class Spec(BaseModel):
    """The base of every definition and of its parts.

    Fields may be written in camelCase or snake_case. An unknown field is an error.
    """

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False, alias_generator=camel, populate_by_name=True
    )
    stored_defaults: ClassVar[tuple[str, ...]] = ()
    """Fields that are stored even at their default, so that changing a default never changes a stored definition."""

    def to_dict(self) -> dict[str, Any]:
        """Returns the fields as JSON: camelCase, in a fixed order, and without most fields that have their default."""
        return {
            field.alias or name: _to_json_value(getattr(self, name))
            for name, field in type(self).model_fields.items()
            if name in self.stored_defaults or self._is_significant(name)
        }

    def to_stored(self) -> dict[str, Any]:
        """Returns the form that the log holds. Any change to it would give unchanged definitions a new version."""
        return {_STORED_NAMES.get(name, name): value for name, value in self.to_dict().items()}

    def _is_significant(self, name: str) -> bool:
        field = type(self).model_fields[name]
        # `value: null` is a value to write, so it must stay distinct from giving no value.
        if name == "value":
            return name in self.model_fields_set
        return field.is_required() or getattr(self, name) != field.get_default(call_default_factory=True)


class TopSpec(Spec):
    """The base of a whole definition, as opposed to a part of one such as a node or a tool."""

    starts_external_work: ClassVar[bool] = False
    """True if a run starts work outside itself, which must be cancelled if the run ends unfinished."""

    description: str | None = None


def _to_json_value(value: Any) -> Any:
    if isinstance(value, Spec):
        return value.to_dict()
    if isinstance(value, list):
        return [_to_json_value(item) for item in value]
    return {key: _to_json_value(item) for key, item in value.items()} if isinstance(value, dict) else value


def checked(check: Callable[[T], T]) -> AfterValidator:
    """Wraps one of statelayer's own checks as a pydantic validator, so that its error gets the field's location."""
    return AfterValidator(lambda value: with_value_errors(check, value))


def with_value_errors(check: Callable[..., T], *arguments: Any) -> T:
    """Calls `check`, and converts its `InvalidInput` to the `ValueError` that pydantic expects from a validator."""
    try:
        return check(*arguments)
    except InvalidInput as error:
        raise ValueError(error.detail) from None


def parse_definition_id(text: str) -> str:
    return parse_name(parse_segment(text, "id"), "An id")


def _condition(roots: tuple[str, ...]) -> AfterValidator:
    def check(source: Any, info: ValidationInfo) -> Any:
        if source is not None:
            with_value_errors(parse_condition, source, roots, info.context)
        return source

    return AfterValidator(check)


def _value_template(source: Any) -> Any:
    compile_value(source)
    return source


def _path_template(source: str) -> str:
    parse_path(outline_path(compile_path(source), "/a/b", "/a/b", "x"))
    return source


def _read_template(roots: tuple[str, ...]) -> AfterValidator:
    def check(source: str) -> str:
        parse_pattern(outline_path(compile_path(source, roots), "/a/b", "/a/b", "x"))
        return source

    return checked(check)


def _rule_pattern(source: str) -> str:
    """Validates the pattern of a subscription or a policy, which may not be under `/$system`.

    A subscription there would make its runs write among the definitions, and a policy could forbid its own removal.
    """
    pattern = parse_pattern(source)
    if pattern.literals[:1] == (SYSTEM[1:],):
        raise ValueError(f"No rule applies under {SYSTEM}. To follow changes of definitions, watch their namespace.")
    return pattern.text


def _int_if_whole(seconds: float) -> float:
    return int(seconds) if seconds == int(seconds) else seconds


Id = Annotated[str, checked(parse_definition_id)]
Actor = Annotated[str, checked(lambda text: parse_name(text, "An actor"))]
PatternText = Annotated[str, checked(_rule_pattern)]
Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS), AfterValidator(_int_if_whole)]
SecretName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
EventCondition = Annotated[Any, _condition(EVENT_ROOTS)]
PolicyCondition = Annotated[Any, _condition(POLICY_ROOTS)]
WorkflowCondition = Annotated[Any, _condition(WORKFLOW_ROOTS)]
TokenCondition = Annotated[Any, _condition(TOKEN_ROOTS)]
ValueTemplate = Annotated[Any, checked(_value_template)]
PathTemplate = Annotated[str, checked(_path_template)]
PolicyRead = Annotated[str, _read_template(EVENT_ROOTS)]
WorkflowRead = Annotated[str, _read_template(WORKFLOW_ROOTS)]


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not url.isprintable():
        raise ValueError("Give an http:// or https:// address.")
    if parts.username or parts.password:
        raise ValueError("A password in the address would stay in the log for ever. Name a secret instead.")
    return url


Url = Annotated[str, AfterValidator(_check_url)]


class AgentSpec(TopSpec):
    """The fields that every kind of agent has."""

    write: list[WorkflowRead] | None = None
    """Patterns that limit what the agent may write, including the writes that it hands in with its result.

    They may use the run's params, such as `{task}`. By default the agent may write anywhere in the run's namespace.
    """
    a2a: bool = Field(False, validation_alias=AliasChoices("a2a", _STORED_NAMES["a2a"]))
    """True if the agent is served over the A2A protocol, at `/a2a/{id}`."""
