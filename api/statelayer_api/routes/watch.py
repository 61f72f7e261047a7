"""The route that streams a namespace's log as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Annotated, Any

from fastapi import Query, Request, Response
from starlette.requests import ClientDisconnect

from statelayer.errors import InvalidRequest
from statelayer.model.declarations import declaration_of
from statelayer.model.events import Event
from statelayer.model.paths import quoted
from statelayer.state import State
from statelayer_api.callers import CallerState
from statelayer_api.fields import header_of
from statelayer_api.openapi import header
from statelayer_api.problems import as_problem, problem_json
from statelayer_api.request_models import query_model
from statelayer_api.routing import strict_router
from statelayer_api.streams import Stopping, Stream, StreamedReply, beside

router = strict_router("Log")
KEEP_ALIVE_SECONDS = 10
_FINAL_MESSAGE_SECONDS = 0.5
# JSON lets these stand unescaped, but some clients' line readers break on them.
_LINE_BREAKS = ("\x85", "\u2028", "\u2029")


WatchQuery: Any = query_model(declaration_of(State.watch))


@router.get(
    "/watch",
    response_class=Response,
    responses={200: {"description": "Events, for ever.", "content": {"text/event-stream": {}}}},
    openapi_extra=header("Last-Event-ID", "The seq to go on after. It overrides `afterSeq`."),
)
async def watch(state: CallerState, request: Request, query: Annotated[WatchQuery, Query()]) -> Response:
    """Sends each event once and in order, as a message whose `id` is its seq and whose `data` is its JSON.

    A stream that fails ends with a message of type `error`, whose `data` is the problem.
    """
    if last := header_of(request.scope, b"last-event-id"):
        if not (last.isascii() and last.isdigit() and len(last) < 20):
            raise InvalidRequest(f"The header Last-Event-ID must be a seq, not {quoted(last)}.")
        query.after_seq = int(last)
    reply = Watch(request, query)
    await reply.events(state).aclose()  # This checks the arguments and the key's rights before the reply begins.
    return reply


class Watch(StreamedReply):
    media_type = "text/event-stream; charset=utf-8"

    def __init__(self, request: Request, query: WatchQuery) -> None:
        super().__init__(request)
        self._query, self._seq = query, query.after_seq

    def events(self, state: State) -> AsyncGenerator[Event, None]:
        return state.watch(self._query.namespace, pattern=self._query.pattern, after_seq=self._seq)

    async def produce(self, stream: Stream) -> None:
        await self.begin()
        final_message = b""
        try:
            async with beside(self._keep_alive()):
                await stream.run(self._relay)
        except (ClientDisconnect, Stopping):
            pass  # A client reconnects when the stream ends without an error.
        except Exception as error:
            final_message = b"event: error\ndata: %s\n\n" % _one_line(problem_json(as_problem(error)).decode())
        with suppress(TimeoutError):
            await asyncio.wait_for(self.put(final_message, last=True), _FINAL_MESSAGE_SECONDS)

    async def _relay(self, state: State) -> None:
        async with aclosing(self.events(state)) as events:
            async for event in events:
                await self.put(b"id: %d\ndata: %s\n\n" % (event.seq, _one_line(event.to_json())))
                self._seq = event.seq

    async def _keep_alive(self) -> None:
        while True:
            await self.put(b": keep-alive\n\n")
            await asyncio.sleep(KEEP_ALIVE_SECONDS)


def _one_line(json: str) -> bytes:
    for character in _LINE_BREAKS:
        json = json.replace(character, f"\\u{ord(character):04x}")
    return json.encode()
