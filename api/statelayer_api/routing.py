"""The class of every route. It parses requests strictly, and FastAPI makes OpenAPI from the same signatures.

An endpoint names what it needs, and returns what its operation returned, or a `Response`:

    state     `CallerState`, or `KeylessState`
    query     `Annotated[SomeParameters, Query()]`; without it, any query parameter is refused
    body      some `Fields`, or a plain dict; JSON whatever its Content-Type, and `{}` if it is empty
    request   and any parameter of the path
"""

from collections.abc import Callable, Coroutine
from time import monotonic
from typing import Any, get_type_hints

from fastapi import APIRouter, Request, Response
from fastapi.datastructures import DefaultPlaceholder
from fastapi.routing import APIRoute

from statelayer.errors import InvalidRequest
from statelayer.model.names import camel
from statelayer.model.paths import quoted
from statelayer.model.values import parse_json
from statelayer_api.callers import KeylessState, caller_state, keyless_state
from statelayer_api.fields import Fields, Parameters, query_of
from statelayer_api.replies import JsonReply
from statelayer_api.schemas import schema_of
from statelayer_api.streams import RECHECK_SECONDS


class StrictRoute(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        hints = get_type_hints(endpoint)
        self._takes_request = "request" in hints
        self._query: type[Parameters] | None = hints.get("query")
        self._body: Any = hints.get("body")
        self._keyless = endpoint.__annotations__.get("state") is KeylessState
        self._authenticate = "state" in hints and (keyless_state if self._keyless else caller_state)
        if isinstance(options["response_model"], DefaultPlaceholder) and hints["return"] is not Response:
            options["response_model"] = schema_of(hints["return"])
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self._answer

    async def _answer(self, request: Request) -> Response:
        """Answers a request. It checks the key first, so that a stranger sees no other error and uses no memory."""
        # Under a mount, `path_params` also holds those of the host application's prefix.
        arguments = {name: request.path_params[name] for name in self.param_convertors}
        if self._authenticate:
            arguments["state"] = await self._authenticate(request)
        if self._takes_request:
            arguments["request"] = request
        if self._query:
            arguments["query"] = self._query.parse(query_of(request.scope))
        elif request.scope["query_string"]:
            self._refuse_query(request)
        reply = await (self._call_with_body(request, arguments) if self._body else self.endpoint(**arguments))
        return reply if isinstance(reply, Response) else JsonReply(reply)

    async def _call_with_body(self, request: Request, arguments: dict[str, Any]) -> object:
        body_budget = request.app.state.keyless_body_budget if self._keyless else request.app.state.body_budget
        began = monotonic()
        body = await body_budget.read(request)
        try:
            # A slow body gets a second check, or it could outlive its key's revocation or the making of the first key.
            if self._authenticate and monotonic() - began > RECHECK_SECONDS:
                arguments["state"] = await self._authenticate(request)
            return await self.endpoint(**arguments, body=self._parse(body))
        finally:
            body_budget.release(body)

    def _parse(self, body: bytes) -> object:
        given = parse_json(body) if body else {}
        if not isinstance(given, dict):
            raise InvalidRequest('The body must be a JSON object, such as {"value": 1}.')
        return self._body.parse(given) if hasattr(self._body, "parse") else given

    def _refuse_query(self, request: Request) -> None:
        for name in query_of(request.scope):
            takes_fields = isinstance(self._body, type) and issubclass(self._body, Fields)
            remedy = "Put its options in the body." if takes_fields else "Leave it out."
            raise InvalidRequest(f"This route takes no query parameter, and got {quoted(name)}. {remedy}")


def strict_router(tag: str, prefix: str = "/v1") -> APIRouter:
    """Returns a router of strict routes. A route's name is its OpenAPI id, on which generated clients depend."""
    return APIRouter(
        prefix=prefix, tags=[tag], route_class=StrictRoute, generate_unique_id_function=lambda route: camel(route.name)
    )
