"""Derives the HTTP client's methods from the declarations of operations."""

from abc import update_abstractmethods
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar, get_args

from statelayer.client.requests import build_request
from statelayer.client.transport import Transport
from statelayer.errors import NotFound
from statelayer.model.declarations import Operation, operations_of
from statelayer.model.replies import Page, from_json_value, paged
from statelayer.model.writes import check_options

Client = TypeVar("Client", bound=type)


def with_http_methods(cls: Client) -> Client:
    """Gives a class that has a `_transport` a method for each of its operations whose client is not hand-written."""
    for name, operation in operations_of(cls).items():
        if "client" not in operation.hand_written:
            setattr(cls, name, _http_method(operation))
    update_abstractmethods(cls)
    return cls


def _http_method(operation: Operation) -> Callable[..., Any]:
    # `updated=()` keeps the new method from being marked abstract, as the declared one is.
    @wraps(operation.method, updated=())
    async def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        arguments = operation.signature.bind(*args, **kwargs).arguments
        if operation.options_parameter and (options := arguments.pop(operation.options_parameter, None)):
            check_options(options, operation.option_names)
            arguments.update(options)
        return await call(self._transport, operation, arguments)

    return method


async def call(transport: Transport, operation: Operation, arguments: Mapping[str, Any]) -> Any:
    """Sends an operation's request, and returns the reply as the type that the operation declares."""
    if operation.returns_page:
        return await _fetch_list(transport, operation, arguments)
    try:
        reply = await transport.send(build_request(operation, arguments))
    except NotFound:
        if operation.may_return_none:
            return None
        raise
    return from_json_value(operation.result_type, reply[operation.envelope.member] if operation.envelope else reply)


async def _fetch_list(transport: Transport, operation: Operation, arguments: Mapping[str, Any]) -> Page[Any]:
    [item_type] = get_args(operation.result_type)

    async def fetch(limit: int, cursor: str | None) -> Page[Any]:
        reply = await transport.send(build_request(operation, {**arguments, "limit": limit, "cursor": cursor}))
        return Page((from_json_value(item_type, item) for item in reply["items"]), reply["next"], reply.get("archived"))

    return await paged(fetch, arguments.get("limit"), arguments.get("cursor"))
