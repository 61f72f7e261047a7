"""The route that streams a namespace's log as server-sent events."""

from collections.abc import AsyncGenerator
from typing import Annotated, Any

from fastapi import Query, Request, Response

from statelayer.errors import InvalidRequest
from statelayer.model.declarations import declaration_of
from statelayer.model.events import Event
from statelayer.model.numbers import MAX_COUNT
from statelayer.model.paths import quoted
from statelayer.state import State
from statelayer_api.callers import CallerState
from statelayer_api.event_streams import RESPONSES, EventStream
from statelayer_api.fields import header_of
from statelayer_api.openapi import header
from statelayer_api.request_models import query_model
from statelayer_api.routing import strict_router

router = strict_router("Log")
WatchQuery: Any = query_model(declaration_of(State.watch))


@router.get(
    "/watch",
    response_class=Response,
    responses=RESPONSES,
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

    def events_after(state: State, seq: int) -> AsyncGenerator[Event, None]:
        return state.watch(query.namespace, pattern=query.pattern, after_seq=seq)

    # These check the arguments, the key's rights and that the namespace is not archived, before the reply begins.
    await events_after(state, query.after_seq).aclose()
    await state.events(query.namespace, after_seq=MAX_COUNT, limit=1)
    return EventStream(request, events_after, lambda event: event.seq, query.after_seq)
