"""The route that streams a run's live output as server-sent events."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Any, cast

from fastapi import Query, Request, Response

from statelayer.model.declarations import declaration_of
from statelayer.model.values import encode_value
from statelayer.operations.embedded import Embedded
from statelayer.state import State
from statelayer_api.callers import CallerState
from statelayer_api.event_streams import EventStream, Messages, last_event_number, message
from statelayer_api.openapi import event_stream, header
from statelayer_api.request_models import query_model
from statelayer_api.routing import strict_router

router = strict_router("Runs")
StreamQuery: Any = query_model(declaration_of(State.stream))


@router.get(
    "/runs/{id}/stream",
    response_class=Response,
    responses=event_stream("Messages, until the run has ended.", "Chunk"),
    openapi_extra=header("Last-Event-ID", "The position to go on after. It overrides `after`."),
)
async def stream_run(state: CallerState, request: Request, id: str, query: Annotated[StreamQuery, Query()]) -> Response:
    """Sends each chunk once and in order, as a message whose `id` is its position and whose `data` is its JSON.

    Once the run has ended, a message of type `end` follows the last chunk. A stream that fails ends with a message of
    type `error`, whose `data` is the problem. One that closes with neither should be resumed.
    """

    async def messages_after(state: State, after: int) -> AsyncGenerator[Messages[int], None]:
        async with aclosing(cast(Embedded, state).stream_pages(id, after)) as pages:
            async for page in pages:
                text = b"".join(message(chunk.position, encode_value(vars(chunk))) for chunk in page)
                yield Messages(text, page[-1].position)

    after = last_event_number(request, "a position", query.after)
    await cast(Embedded, state).run_to_stream(id)  # So that a refusal comes before the reply begins.
    return EventStream(request, messages_after, after)
