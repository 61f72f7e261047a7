"""The routes that stream the feed, and that wait for a projection."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query, Request, Response

from statelayer.model.declarations import declaration_of
from statelayer.model.feed import NOW, FeedEvent
from statelayer.model.replies import Reply
from statelayer.state import State
from statelayer_api.callers import CallerState
from statelayer_api.derived_routes import description_of
from statelayer_api.event_streams import EventStream, messages_of_events
from statelayer_api.fields import Parameters, header_of
from statelayer_api.openapi import event_stream, header
from statelayer_api.request_models import Wait, query_model
from statelayer_api.routing import strict_router
from statelayer_api.streams import long_poll

router = strict_router("Feed")
FollowQuery: Any = query_model(declaration_of(State.follow))


class WaitForProjectionQuery(Parameters):
    event_id: str
    wait: Wait = 0


@dataclass
class Projected(Reply):
    projected: bool


@router.get(
    "/feed/stream",
    response_class=Response,
    responses=event_stream("Messages, for ever.", "FeedEvent"),
    openapi_extra=header("Last-Event-ID", "The cursor to go on after. It overrides `cursor`."),
)
async def follow(state: CallerState, request: Request, query: Annotated[FollowQuery, Query()]) -> Response:
    """Sends each event once and in order, as a message whose `id` is its cursor and whose `data` is its JSON.

    A stream that fails ends with a message of type `error`, whose `data` is the problem.
    """

    def events_after(state: State, cursor: str | None) -> AsyncGenerator[FeedEvent, None]:
        return state.follow(
            query.pattern, cursor=cursor, redactions=query.redactions, skip_archived=query.skip_archived
        )

    given: str | None = header_of(request.scope, b"last-event-id") or query.cursor or None
    # Before the reply begins, the arguments are checked, `now` is settled, and an archive that comes first is refused.
    await events_after(state, given).aclose()
    page = await state.feed(
        query.pattern, cursor=given, limit=1, redactions=query.redactions, skip_archived=query.skip_archived
    )
    start = page.next if given == NOW else given
    messages_after = messages_of_events(events_after, lambda event: event.cursor)
    return EventStream(request, messages_after, start, announces_start=given == NOW)


@router.get("/projections/{id}/wait", description=description_of(declaration_of(State.wait_for_projection)))
async def wait_for_projection(
    state: CallerState, request: Request, id: str, query: Annotated[WaitForProjectionQuery, Query()]
) -> Projected:
    async def wait(state: State, seconds: float) -> bool:
        return await state.wait_for_projection(id, query.event_id, timeout=seconds)

    return Projected(await (long_poll(request, query.wait, wait) if query.wait else wait(state, 0)))
