"""Lets the application that mounts the API say who a caller is."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from fastapi import Request
from starlette.concurrency import run_in_threadpool

from statelayer.errors import ConfigurationError, Forbidden, InvalidInput, InvalidRequest
from statelayer.model.access import Caller
from statelayer.model.ids import parse_name
from statelayer.model.patterns import Pattern, parse_pattern


class Rights(TypedDict):
    """Who a caller is, and what they may do. A right that is left out is not given."""

    actor: str
    admin: NotRequired[bool]
    read: NotRequired[Sequence[str]]
    write: NotRequired[Sequence[str]]


Authenticate = Callable[[Request], Rights | Awaitable[Rights | None] | None]


async def host_caller_of(request: Request, authenticate: Authenticate) -> Caller | None:
    """Returns None if the host does not know the caller. A function that is not `async` runs in a thread."""
    is_async = inspect.iscoroutinefunction(authenticate)
    answer = authenticate(request) if is_async else await run_in_threadpool(authenticate, request)
    rights = await answer if inspect.isawaitable(answer) else answer
    if rights is None:
        return None
    if _may_be_forged(request):
        raise Forbidden("Another site's page may post here only with `Content-Type: application/json`.")
    try:
        return _as_caller(rights)
    except InvalidInput as error:
        raise ConfigurationError(f"The function `authenticate` gave a wrong answer. {error.detail}") from None


def _as_caller(rights: Any) -> Caller:
    if not isinstance(rights, Mapping) or not {"actor"} <= rights.keys() <= Rights.__annotations__.keys():
        raise InvalidRequest("It returns None, or a dict with actor and any of admin, read and write.")
    if not isinstance(admin := rights.get("admin", False), bool):
        raise InvalidRequest("admin must be True or False.")
    read, write = _patterns(rights.get("read", ())), _patterns(rights.get("write", ()))
    return Caller(parse_name(rights["actor"], "actor"), admin, read, write, credential="caller")


def _patterns(given: Any) -> tuple[Pattern, ...]:
    if not isinstance(given, list | tuple):
        raise InvalidRequest("read and write are lists of patterns.")
    return tuple(map(parse_pattern, given))


def _may_be_forged(request: Request) -> bool:
    """True for a write that any site can make a browser send, with the host's cookies and without asking CORS first."""
    headers = request.headers
    if request.method != "POST" or headers.get("content-type", "").lower().startswith("application/json"):
        return False
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")
