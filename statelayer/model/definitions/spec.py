"""What every kind of definition shares."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo
from pydantic.alias_generators import to_camel

from statelayer.errors import InvalidInput
from statelayer.model.condition_syntax import parse_condition
from statelayer.model.fields import EVENT_ROOTS, POLICY_ROOTS, WORKFLOW_ROOTS
from statelayer.model.ids import parse_name
from statelayer.model.numbers import MAX_SECONDS
from statelayer.model.paths import SYSTEM, parse_path, parse_segment
from statelayer.model.patterns import parse_pattern
from statelayer.model.templates import compile_path, compile_value, outline_path

T = TypeVar("T")


class Spec(BaseModel):
    """A definition as its author wrote it, in either spelling. An unknown field is an error."""

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False, alias_generator=to_camel, populate_by_name=True
    )
    shown_defaults: ClassVar[tuple[str, ...]] = ()
    """Fields that are stored even when left out, so that a later default cannot change an earlier definition."""

    def to_dict(self) -> dict[str, Any]:
        """What is stored: camelCase, in one order, and without the fields that say nothing."""
        return {
            field.alias or name: _plain(getattr(self, name))
            for name, field in type(self).model_fields.items()
            if name in self.shown_defaults or self._says_something(name)
        }

    def _says_something(self, name: str) -> bool:
        field = type(self).model_fields[name]
        if name == "value":
            return name in self.model_fields_set
        return field.is_required() or getattr(self, name) != field.get_default(call_default_factory=True)


class TopSpec(Spec):
    works_outside: ClassVar[bool] = False
    """Whether a run of it starts work elsewhere, which must be called back if the run ends unfinished."""

    description: str | None = None


def _plain(value: Any) -> Any:
    if isinstance(value, Spec):
        return value.to_dict()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return {key: _plain(item) for key, item in value.items()} if isinstance(value, dict) else value


def checked(check: Callable[[T], T]) -> AfterValidator:
    """Makes one of statelayer's own checks a validator, so that its error gets the field's location."""
    return AfterValidator(lambda value: reporting(check, value))


def reporting(check: Callable[..., T], *arguments: Any) -> T:
    try:
        return check(*arguments)
    except InvalidInput as error:
        raise ValueError(error.detail) from None


def parse_definition_id(text: str) -> str:
    return parse_name(parse_segment(text, "id"), "An id")


def _condition(roots: tuple[str, ...]) -> AfterValidator:
    def check(source: Any, info: ValidationInfo) -> Any:
        if source is not None:
            reporting(parse_condition, source, roots, info.context)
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
    """A run would write among the definitions, and a policy could forbid its own removal."""
    pattern = parse_pattern(source)
    if pattern.literals[:1] == (SYSTEM[1:],):
        raise ValueError(f"No rule applies under {SYSTEM}. To follow changes of definitions, watch their namespace.")
    return pattern.text


def _whole_if_possible(seconds: float) -> float:
    return int(seconds) if seconds == int(seconds) else seconds


Id = Annotated[str, checked(parse_definition_id)]
Actor = Annotated[str, checked(lambda text: parse_name(text, "An actor"))]
PatternText = Annotated[str, checked(_rule_pattern)]
Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS), AfterValidator(_whole_if_possible)]
SecretName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
EventCondition = Annotated[Any, _condition(EVENT_ROOTS)]
PolicyCondition = Annotated[Any, _condition(POLICY_ROOTS)]
WorkflowCondition = Annotated[Any, _condition(WORKFLOW_ROOTS)]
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
    write: list[WorkflowRead] | None = None
    """Patterns that bound what `complete` may write. `{task}` is the run's param; the default is its namespace."""
    a2a: bool = False
    """Whether it is served at `/a2a/{id}`."""
