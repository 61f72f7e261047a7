"""Writing and reading facts."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Path, Query, Request
from pydantic import Field

from statelayer.errors import InvalidRequest, NotFound
from statelayer.model.events import Event
from statelayer.model.names import camel
from statelayer.model.paths import quoted
from statelayer.model.replies import Page, Reply
from statelayer.model.values import parse_json
from statelayer.state import State
from statelayer_api.callers import Acting
from statelayer_api.fields import Count, Moment, Paging, Parameters, PatternText, Wait
from statelayer_api.routing import strict_router
from statelayer_api.streams import long_poll
from statelayer_api.writes import IDEMPOTENCY_HEADER, Options, Preconditions, Writes, arguments_of

router = strict_router("Facts")
FactPath = Annotated[str, Path(description="The fact's path, after its first slash.", examples=["tasks/T/escrow"])]


class WriteRequest(Options, Preconditions):
    value: Any


class DeleteRequest(Options, Preconditions):
    pass


class DeleteQuery(Parameters):
    expected_version: Count | None = None
    if_absent: bool = False
    guards: str | None = Field(None, description="The list, as JSON.")
    idempotency_key: str | None = None
    actor: str | None = None
    source: str | None = None
    caused_by: str | None = None


class WriteManyRequest(Options):
    writes: Writes


@dataclass
class Written(Reply):
    events: list[Event]


class ReadQuery(Parameters):
    version: Count | None = Field(None, description="That event, a delete included.")
    as_of: Moment | None = None
    as_of_seq: Count | None = None
    wait: Wait | None = None
    after_version: Count | None = Field(None, description="Only a version above this one ends the wait.")


class FactsQuery(Paging):
    pattern: PatternText = "/**"
    where: str | None = Field(None, description="A condition, as text or JSON.", examples=["$event.value.ok eq true"])
    as_of: Moment | None = None
    as_of_seq: Count | None = None


@router.put("/facts/{path:path}", openapi_extra=IDEMPOTENCY_HEADER)
async def write(state: Acting, request: Request, path: FactPath, body: WriteRequest) -> Event:
    """Sets the fact. A reply of 200 means that the event is durable."""
    return await state.write("/" + path, **arguments_of(request, body))


@router.get("/facts/{path:path}")
async def read(state: Acting, request: Request, path: FactPath, query: Annotated[ReadQuery, Query()]) -> Event:
    """The fact's latest event: now, at a version, as it stood at a time or a seq, or once it exists."""
    event = await _read(state, request, "/" + path, query)
    if event is None:
        given = " and ".join(
            f"{name}={value}" for name, value in query.model_dump(by_alias=True).items() if value is not None
        )
        scope = f" for {given}" if given else ""
        raise NotFound(f"There is no fact at {quoted('/' + path)}{scope}. Its history shows whether there ever was.")
    return event


async def _read(state: State, request: Request, path: str, query: ReadQuery) -> Event | None:
    waits = query.wait is not None or query.after_version is not None
    if waits + sum(choice is not None for choice in (query.version, query.as_of, query.as_of_seq)) > 1:
        raise InvalidRequest("Give only one of version, asOf, asOfSeq, and wait with afterVersion.")
    if query.version is not None:
        return await state.read_version(path, query.version)
    if not waits:
        return await state.read(path, as_of=query.as_of, as_of_seq=query.as_of_seq)
    after = query.after_version or 0
    event = await state.wait_for(path, timeout=0, after_version=after)
    if event or not query.wait:
        return event
    return await long_poll(request, query.wait, lambda now, left: now.wait_for(path, timeout=left, after_version=after))


@router.patch("/facts/{path:path}", openapi_extra=IDEMPOTENCY_HEADER)
async def merge(state: Acting, request: Request, path: FactPath, body: WriteRequest) -> Event:
    """Applies `value` as an RFC 7386 merge patch, creating the fact if it is missing."""
    return await state.merge("/" + path, **arguments_of(request, body))


@router.delete("/facts/{path:path}", openapi_extra=IDEMPOTENCY_HEADER)
async def delete(
    state: Acting,
    request: Request,
    path: FactPath,
    query: Annotated[DeleteQuery, Query()],
    body: DeleteRequest = DeleteRequest(),  # noqa: B008 - never changed; it makes the body optional in OpenAPI
) -> Event:
    """Deletes the fact and keeps its history. The options go in the body or in the query."""
    options = query.model_dump(exclude_unset=True)
    for name in options.keys() & body.model_fields_set:
        raise InvalidRequest(f"{camel(name)} is given in both the query and the body. Keep one.")
    if query.guards is not None:
        options["guards"] = parse_json(query.guards, "The query parameter guards")
    return await state.delete("/" + path, **arguments_of(request, body.model_copy(update=options)))


@router.post("/writes", openapi_extra=IDEMPOTENCY_HEADER)
async def write_many(state: Acting, request: Request, body: WriteManyRequest) -> Written:
    """All or nothing, also across namespaces. The events are in the order of the writes."""
    arguments = {**arguments_of(request, body), "writes": [write.to_write() for write in body.writes]}
    return Written(await state.write_many(**arguments))


@router.get("/facts")
async def list_facts(state: Acting, query: Annotated[FactsQuery, Query()]) -> Page[Event]:
    """Current facts by namespace, then path. `asOf` and `asOfSeq` need a pattern within one namespace."""
    where: Any = query.where
    if where and where.lstrip().startswith(("{", "[", '"')):
        where = parse_json(where, "The query parameter where")
    return await state.facts(**{**vars(query), "where": where})


@router.get("/history/{path:path}")
async def history(state: Acting, path: FactPath, query: Annotated[Paging, Query()]) -> Page[Event]:
    """The path's events, oldest first."""
    return await state.history("/" + path, **vars(query))
