"""A namespace's log as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import Query, Request, Response
from starlette.requests import ClientDisconnect

from statelayer.errors import InvalidRequest
from statelayer.model.events import Event
from statelayer.model.paths import quoted
from statelayer.state import State
from statelayer_api.callers import Acting
from statelayer_api.fields import Count, NamespaceText, Parameters, PatternText, header_of
from statelayer_api.openapi import header
from statelayer_api.problems import as_problem, problem_json
from statelayer_api.routing import strict_router
from statelayer_api.streams import Stopping, Stream, StreamedReply, beside

router = strict_router("Log")
KEEP_ALIVE_SECONDS = 10
_LAST_WORD_SECONDS = 0.5
# JSON lets these stand unescaped, but some clients' line readers break on them.
_LINE_BREAKS = ("\x85", "\u2028", "\u2029")


class WatchQuery(Parameters):
    namespace: NamespaceText
    pattern: PatternText | None = None
    after_seq: Count = 0


@router.get(
    "/watch",
    response_class=Response,
    responses={200: {"description": "Events, for ever.", "content": {"text/event-stream": {}}}},
    openapi_extra=header("Last-Event-ID", "The seq to go on after. It overrides `afterSeq`."),
)
async def watch(state: Acting, request: Request, query: Annotated[WatchQuery, Query()]) -> Response:
    """One message for each event: `id` is its seq and `data` its JSON. In order, complete, and with no repeats.

    A stream that fails ends with a message of type `error`, whose `data` is the problem.
    """
    if last := header_of(request.scope, b"last-event-id"):
        if not (last.isascii() and last.isdigit() and len(last) < 20):
            raise InvalidRequest(f"The header Last-Event-ID must be a seq, not {quoted(last)}.")
        query.after_seq = int(last)
    reply = Watch(request, query)
    await reply.events(state).aclose()  # it checks the arguments and the key's rights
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
        last_word = b""
        try:
            async with beside(self._keep_alive()):
                await stream.run(self._relay)
        except (ClientDisconnect, Stopping):
            pass  # a client takes a plain end as its cue to reconnect
        except Exception as error:
            last_word = b"event: error\ndata: %s\n\n" % _one_line(problem_json(as_problem(error)).decode())
        with suppress(TimeoutError):
            await asyncio.wait_for(self.put(last_word, last=True), _LAST_WORD_SECONDS)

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
