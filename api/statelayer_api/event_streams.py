"""A reply that sends events as server-sent events, for as long as its client stays."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from typing import Generic, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from statelayer.model.events import Event
from statelayer.state import State
from statelayer_api.problems import as_problem, problem_json
from statelayer_api.streams import Stopping, Stream, StreamedReply, beside

E = TypeVar("E", bound=Event)
Place = TypeVar("Place")
KEEP_ALIVE_SECONDS = 10
RESPONSES: dict[int | str, dict[str, object]] = {
    200: {"description": "Events, for ever.", "content": {"text/event-stream": {}}}
}
_FINAL_MESSAGE_SECONDS = 0.5
# JSON lets these stand unescaped, but some clients' line readers break on them.
_LINE_BREAKS = ("\x85", "\u2028", "\u2029")


class EventStream(StreamedReply, Generic[E, Place]):
    """Sends what `events_after` yields, starting at `place`. Each message's `id` is `place_of` its event.

    With `announces_start`, a first message has only an `id`, so that a client which loses the stream before any event
    still resumes from there.
    """

    media_type = "text/event-stream; charset=utf-8"

    def __init__(
        self,
        request: Request,
        events_after: Callable[[State, Place], AsyncGenerator[E, None]],
        place_of: Callable[[E], Place],
        place: Place,
        announces_start: bool = False,
    ) -> None:
        super().__init__(request)
        self._events_after, self._place_of, self._place = events_after, place_of, place
        self._announces_start = announces_start

    async def produce(self, stream: Stream) -> None:
        await self.begin()
        final_message = b""
        try:
            if self._announces_start:
                await self.put(f"id: {self._place}\n\n".encode())
            async with beside(self._keep_alive()):
                await stream.run(self._relay)
        except (ClientDisconnect, Stopping):
            pass  # A client reconnects when the stream ends without an error.
        except Exception as error:
            final_message = b"event: error\ndata: %s\n\n" % _one_line(problem_json(as_problem(error)).decode())
        with suppress(TimeoutError):
            await asyncio.wait_for(self.put(final_message, last=True), _FINAL_MESSAGE_SECONDS)

    async def _relay(self, state: State) -> None:
        async with aclosing(self._events_after(state, self._place)) as events:
            async for event in events:
                place = self._place_of(event)
                await self.put(b"id: %s\ndata: %s\n\n" % (str(place).encode(), _one_line(event.to_json())))
                self._place = place

    async def _keep_alive(self) -> None:
        while True:
            await self.put(b": keep-alive\n\n")
            await asyncio.sleep(KEEP_ALIVE_SECONDS)


def _one_line(json: str) -> bytes:
    for character in _LINE_BREAKS:
        json = json.replace(character, f"\\u{ord(character):04x}")
    return json.encode()
