"""Turns every error into an RFC 9457 problem reply."""

import json
import traceback
from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException
from starlette.routing import Match

from statelayer.errors import InvalidRequest, NotFound, StateLayerError
from statelayer.logs import logger
from statelayer.model.paths import quoted
from statelayer_api.fields import describe_fault
from statelayer_api.mounting import prefix_of, route_path_of

MEDIA_TYPE = "application/problem+json"
_METHODS = ("GET", "HEAD", "PUT", "PATCH", "POST", "DELETE")
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}

log = logger("statelayer_api")


def http_error(status: int, code: str, detail: str) -> StateLayerError:
    """Builds an error that only occurs over HTTP, and so has no class of its own."""
    error = StateLayerError(detail)
    error.status, error.code = status, code
    return error


def problem_json(error: StateLayerError) -> bytes:
    """Serialises a problem. The result is valid UTF-8, even if the error quotes a caller's lone surrogate."""
    return json.dumps(error.to_problem(), ensure_ascii=False, default=repr).encode(errors="replace")


def problem_reply(error: StateLayerError, headers: dict[str, str] | None = None) -> Response:
    headers = {"X-Content-Type-Options": "nosniff", **_HEADERS.get(error.status, {}), **(headers or {})}
    headers["Cache-Control"] = "no-store"  # A browser would keep a 410 for good, and never see the namespace restored.
    return Response(problem_json(error), error.status, headers, MEDIA_TYPE)


def as_problem(error: Exception) -> StateLayerError:
    """Returns the error to reply with. An unexpected one is logged without its text, which can quote a value."""
    if isinstance(error, StateLayerError):
        return error
    log.error("request failed", error=type(error).__name__, stack="".join(traceback.format_tb(error.__traceback__)))
    return StateLayerError("statelayer met an error of its own. The server's log says where; please report it.")


async def _refused(request: Request, error: StateLayerError) -> Response:
    # The header tells a client that this 404 is about the thing asked for, and not about a wrong URL.
    headers = {"Statelayer-Route": "found"} if error.status == 404 else None
    return problem_reply(error, headers)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    return problem_reply(InvalidRequest(describe_fault(error.errors()[0])))


async def _unrouted(request: Request, error: HTTPException) -> Response:
    path = quoted(request.scope["path"])
    if error.status_code == 404:
        prefix = prefix_of(request.scope)
        if prefix and not route_path_of(request.scope):
            # The console's links are relative, so its address must end in a slash.
            public_url = request.app.state.database.settings.public_url
            root = public_url or f"./{quote(prefix.rpartition('/')[2], safe='')}"
            return RedirectResponse(f"{root}/")
        return problem_reply(NotFound(f"There is no route {path}. {prefix}/openapi.json lists the routes."))
    if error.status_code == 405:
        allowed = ", ".join(method for method in _METHODS if _has_route(request, method))
        detail = f"{path} does not take {request.method}. Use one of: {allowed}."
        return problem_reply(http_error(405, "method_not_allowed", detail), {"Allow": allowed})
    code = HTTPStatus(error.status_code).name.lower()
    return problem_reply(http_error(error.status_code, code, str(error.detail)), dict(error.headers or {}))


def _has_route(request: Request, method: str) -> bool:
    return any(route.matches({**request.scope, "method": method})[0] is Match.FULL for route in request.app.routes)


HANDLERS: dict[int | type[Exception], Callable[[Request, Any], Coroutine[Any, Any, Response]]] = {
    StateLayerError: _refused,
    RequestValidationError: _invalid,
    HTTPException: _unrouted,
}
