"""Reading the log."""

from typing import Annotated

from fastapi import Query

from statelayer.model.events import Event
from statelayer.model.replies import Namespace, Page
from statelayer_api.callers import Acting
from statelayer_api.fields import Count, Moment, NamespaceText, Paging, PatternText
from statelayer_api.replies import found
from statelayer_api.routing import strict_router

router = strict_router("Log")


class EventsQuery(Paging):
    namespace: NamespaceText | None = None
    after_seq: Count | None = None
    pattern: PatternText | None = None
    actor: str | None = None
    since: Moment | None = None
    until: Moment | None = None


class NamespacesQuery(Paging):
    pattern: PatternText | None = None


@router.get("/events")
async def list_events(state: Acting, query: Annotated[EventsQuery, Query()]) -> Page[Event]:
    """One namespace's log in `seq` order. With no namespace, all events newest first: to look at, not to consume."""
    return await state.events(**vars(query))


@router.get("/events/{id}")
async def get_event(state: Acting, id: str) -> Event:
    return found(await state.event(id), "event", id)


@router.get("/namespaces")
async def list_namespaces(state: Acting, query: Annotated[NamespacesQuery, Query()]) -> Page[Namespace]:
    """The head of each namespace."""
    return await state.namespaces(**vars(query))
