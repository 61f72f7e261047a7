"""Subscriptions, workflows, agents, policies and schedules."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Query

from statelayer.model.replies import Backfill, Page, Reply
from statelayer.state import Definition, Kind
from statelayer_api.callers import Acting
from statelayer_api.definition_schemas import NOUNS
from statelayer_api.fields import NO_FIELDS, Fields, Moment, NoFields, Paging
from statelayer_api.replies import found
from statelayer_api.routing import strict_router

router = strict_router("Definitions")


class ApplyRequest(Fields):
    definitions: dict[str, Any]
    dry_run: bool = False


@dataclass
class DefinitionWarning(Reply):
    code: str
    message: str


@dataclass
class AppliedDefinition(Reply):
    kind: Kind
    id: str
    version: int
    change: Literal["created", "updated", "unchanged"]
    warnings: list[DefinitionWarning]


@dataclass
class Applied(Reply):
    items: list[AppliedDefinition]


class BackfillRequest(Fields):
    since: Moment | None = None
    dry_run: bool = False
    cursor: str | None = None


def _add_routes(kind: Kind, noun: str) -> None:
    @router.put(f"/{kind}/{{id}}", name=f"put_{noun}")
    async def put(state: Acting, id: str, body: Definition) -> Definition:
        """Every write that commits after the reply is subject to it. One that changes nothing makes no version."""
        return await state.define(kind, id, body)

    @router.get(f"/{kind}/{{id}}", name=f"get_{noun}")
    async def get(state: Acting, id: str) -> Definition:
        return found(await state.definition(kind, id), noun, id)

    @router.delete(f"/{kind}/{{id}}", name=f"delete_{noun}")
    async def delete(state: Acting, id: str, body: NoFields = NO_FIELDS) -> Definition:
        """Replies with the definition that was removed."""
        return await state.undefine(kind, id)

    @router.get(f"/{kind}", name=f"list_{kind}", response_model=None)
    async def list_all(state: Acting, query: Annotated[Paging, Query()]) -> Page[Definition]:
        return await state.definitions(kind, **vars(query))


for _kind, _noun in NOUNS.items():
    _add_routes(_kind, _noun)


@router.post("/apply")
async def apply(state: Acting, body: ApplyRequest) -> Applied:
    """Defines many at once, all or nothing."""
    return Applied.from_dict({"items": await state.apply(body.definitions, dry_run=body.dry_run)})


@router.post("/subscriptions/{id}/backfill")
async def backfill(state: Acting, id: str, body: BackfillRequest = BackfillRequest()) -> Backfill:  # noqa: B008
    """Runs the subscription over one page of past events, never twice for one. Go on while `next` is set."""
    return await state.backfill(id, **vars(body))
