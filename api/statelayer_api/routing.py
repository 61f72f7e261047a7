"""Routes that read their requests strictly. FastAPI describes them from the same signatures.

An endpoint names what it needs, and returns what its operation returned, or a `Response`:

    state     `Acting`, or `Keyless`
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
from statelayer_api.callers import Keyless, acting, keyless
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
        self._keyless = endpoint.__annotations__.get("state") is Keyless
        self._authenticate = "state" in hints and (keyless if self._keyless else acting)
        if isinstance(options["response_model"], DefaultPlaceholder) and hints["return"] is not Response:
            options["response_model"] = schema_of(hints["return"])
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self._answer

    async def _answer(self, request: Request) -> Response:
        """The key is checked first, so a stranger learns nothing from errors and gets no body buffered."""
        arguments = dict(request.path_params)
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
        buffers = request.app.state.keyless_buffers if self._keyless else request.app.state.buffers
        began = monotonic()
        body = await buffers.read(request)
        try:
            # Holding a body back must not keep a revoked key alive, nor an open server open.
            if self._authenticate and monotonic() - began > RECHECK_SECONDS:
                arguments["state"] = await self._authenticate(request)
            return await self.endpoint(**arguments, body=self._parse(body))
        finally:
            buffers.release(body)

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
    """An operation's id is its function's name, so clients made from OpenAPI depend on those names."""
    return APIRouter(
        prefix=prefix, tags=[tag], route_class=StrictRoute, generate_unique_id_function=lambda route: camel(route.name)
    )
