"""The declaration of an operation: a method of `State`, with its route and its access rule.

Everything but the implementation is derived from it:

    the access check         statelayer/operations/base.py
    the HTTP client method   statelayer/client/http_methods.py
    the blocking method      statelayer/client/blocking.py
    the route and OpenAPI    statelayer_api/derived_routes.py
"""

import inspect
import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from statelayer.model.access_rules import AccessRule
from statelayer.model.names import camel
from statelayer.model.parameters import OverHttp
from statelayer.model.replies import Page

Method = TypeVar("Method", bound=Callable[..., Any])
Effect = Literal["none", "repeatable", "once"]
"""What a request changes: nothing, no more the second time than the first, or something more each time."""
Part = Literal["route", "client", "blocking"]

NO_DEFAULT = inspect.Parameter.empty
_PLACEHOLDER = re.compile(r"\{(\w+)(?::path)?\}")


class Envelope(NamedTuple):
    """The JSON object that carries a result which is not an object itself, such as `{"erased": 3}`."""

    schema_name: str
    member: str


@dataclass(frozen=True)
class Parameter:
    """One parameter of an operation. Its properties are cached, because the client reads them on every request."""

    name: str
    annotation: Any
    default: Any

    @cached_property
    def json_name(self) -> str:
        return camel(self.name)

    @cached_property
    def over_http(self) -> OverHttp:
        annotation = without_none(self.annotation)
        return get_args(annotation)[1] if get_origin(annotation) is Annotated else OverHttp()

    @cached_property
    def required(self) -> bool:
        return self.default is NO_DEFAULT or self.over_http.required


@dataclass(frozen=True, eq=False)
class Operation:
    """What `operation` was told about a method, and what follows from the method's signature."""

    method: Callable[..., Any]
    tag: str
    http_method: str
    path: str
    access: AccessRule
    route_name: str
    effect: Effect
    waits: str | None
    slow: bool
    declared_envelope: Envelope | None
    declared_body_schema_name: str | None
    hand_written: Collection[Part]

    @property
    def name(self) -> str:
        return self.method.__name__

    @property
    def title(self) -> str:
        """The name as the names of its schemas begin, such as `CreateKey`."""
        return self.name.title().replace("_", "")

    @property
    def body_schema_name(self) -> str:
        return self.declared_body_schema_name or f"{self.title}Request"

    @cached_property
    def signature(self) -> inspect.Signature:
        """The method's signature without `self`."""
        signature = inspect.signature(self.method)
        return signature.replace(parameters=list(signature.parameters.values())[1:])

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """The parameters that travel over HTTP. `**options: Unpack[…]` counts as one parameter for each option."""
        found: list[Parameter] = []
        for it in self.signature.parameters.values():
            if it.kind is it.VAR_KEYWORD:
                found += options_of(get_args(it.annotation)[0])
            else:
                found.append(Parameter(it.name, it.annotation, it.default))
        return tuple(parameter for parameter in found if not parameter.over_http.local)

    @cached_property
    def options_parameter(self) -> str | None:
        """The name of the method's `**` parameter, if it has one."""
        return next((name for name, it in self.signature.parameters.items() if it.kind is it.VAR_KEYWORD), None)

    @cached_property
    def option_names(self) -> frozenset[str]:
        return self.field_names.difference(self.signature.parameters)

    @cached_property
    def path_parameters(self) -> dict[str, Parameter]:
        """Maps each placeholder in the path to its parameter. Placeholders stand for the first parameters, in order."""
        return dict(zip(_PLACEHOLDER.findall(self.path), self.parameters, strict=False))

    @cached_property
    def fields(self) -> tuple[Parameter, ...]:
        """The parameters that go in the query of a GET, or in the body of any other request."""
        return self.parameters[len(self.path_parameters) :]

    @cached_property
    def field_names(self) -> frozenset[str]:
        return frozenset(field.name for field in self.fields)

    @property
    def is_paged(self) -> bool:
        return self.field_names >= {"limit", "cursor"}

    @cached_property
    def result_type(self) -> Any:
        return without_none(self.signature.return_annotation)

    @cached_property
    def returns_page(self) -> bool:
        return get_origin(self.result_type) is Page

    @cached_property
    def may_return_none(self) -> bool:
        """True if the method returns None where the route replies 404."""
        return self.result_type is not self.signature.return_annotation

    @cached_property
    def envelope(self) -> Envelope | None:
        """The object that carries the result. By default it is `{"items": […]}` for a list, else `{"result": …}`."""
        kind = self.result_type
        if self.declared_envelope or hasattr(kind, "from_dict") or get_origin(kind) in (dict, Page):
            return self.declared_envelope
        if get_origin(kind) is list and hasattr(item := get_args(kind)[0], "from_dict"):
            return Envelope(f"{item.__name__}s", "items")
        return Envelope(f"{self.title}Reply", "items" if get_origin(kind) is list else "result")


def operation(
    tag: str,
    route: str,
    access: AccessRule,
    *,
    name: str | None = None,
    effect: Effect | None = None,
    waits: str | None = None,
    slow: bool = False,
    envelope: Envelope | None = None,
    body_schema_name: str | None = None,
    hand_written: Collection[Part] = (),
) -> Callable[[Method], Method]:
    """Declares an abstract method of `State` to be an operation. The method keeps its type.

    Args:
        tag: The heading under which OpenAPI lists the route.
        route: The HTTP method and the path below `/v1`, such as `"GET /runs/{id}"`.
        access: Who may call it.
        name: The route's name in OpenAPI and in metrics, if it is not the method's.
        effect: Decides whether the client sends the request again after a lost reply. The default is "none" for a
            GET, and "once" for any other method.
        waits: The parameter that says for how many seconds the operation may wait. The route is then a long poll,
            and forking the process or closing the client interrupts the blocking method.
        slow: True if the work may take any time, so that the client sets no timeout.
        envelope: Names the reply's schema and its member, for a result that is a number, a boolean or a list.
        body_schema_name: The body's name in OpenAPI. By default that of `create_key` is `CreateKeyRequest`.
        hand_written: The parts that are too irregular to be derived.
    """
    http_method, path = route.split()

    def declare(method: Method) -> Method:
        declared = Operation(
            method=method,
            tag=tag,
            http_method=http_method,
            path=path,
            access=access,
            route_name=name or method.__name__,
            effect=effect or ("none" if http_method == "GET" else "once"),
            waits=waits,
            slow=slow,
            declared_envelope=envelope,
            declared_body_schema_name=body_schema_name,
            hand_written=hand_written,
        )
        for parameter in (access.parameter, waits):
            if parameter is not None and parameter not in method.__annotations__:
                raise TypeError(f"The declaration of {declared.name} names {parameter}, which is not its parameter.")
        _DECLARED[method] = declared
        return abstractmethod(method)

    return declare


_DECLARED: dict[object, Operation] = {}


def declaration_of(method: Callable[..., Any]) -> Operation:
    """Returns the declaration of a method, such as `State.read`."""
    return _DECLARED[method]


def operations_of(cls: type) -> dict[str, Operation]:
    """Returns the operations that a class or its bases declare, by name and in the order of their declarations."""
    members = (member for base in reversed(cls.__mro__) for member in vars(base).values())
    return {it.__name__: _DECLARED[it] for it in members if inspect.isfunction(it) and it in _DECLARED}


def options_of(options: Any) -> Iterator[Parameter]:
    """Yields the keys of a `TypedDict` as parameters. One that is left out is False if it is a flag, or else None."""
    for name, annotation in options.__annotations__.items():
        is_flag = bool in (annotation, getattr(annotation, "__origin__", None))
        yield Parameter(name, annotation, False if is_flag else None)


def without_none(annotation: Any) -> Any:
    """Returns `X` for `X | None`, and any other annotation as it is."""
    if get_origin(annotation) in (Union, UnionType) and get_args(annotation)[1:] == (NoneType,):
        return get_args(annotation)[0]
    return annotation
