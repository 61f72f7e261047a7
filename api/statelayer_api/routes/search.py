"""Finding facts by meaning."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from statelayer.model.replies import Hit, Reply
from statelayer_api.callers import Acting
from statelayer_api.fields import Count, Fields, PathText, PatternText
from statelayer_api.routing import strict_router

router = strict_router("Search")
Vector = Annotated[list[float], Field(fail_fast=True)]


class IndexRequest(Fields):
    path: PathText
    version: Count
    vectors: Annotated[list[Vector], Field(fail_fast=True)]


@dataclass
class Indexed(Reply):
    indexed: bool


class NearestRequest(Fields):
    pattern: PatternText
    vector: Vector
    limit: int = Field(10, ge=1, le=1000)
    offset: Count = 0


@dataclass
class Hits(Reply):
    items: list[Hit]


@router.post("/index")
async def index_fact(state: Acting, body: IndexRequest) -> Indexed:
    """Lets `nearest` find the fact for as long as it is at that version."""
    return Indexed(await state.index(**vars(body)))


@router.post("/nearest")
async def nearest_facts(state: Acting, body: NearestRequest) -> Hits:
    """The current facts that match and were indexed with vectors of this length, by cosine, the best first."""
    return Hits(await state.nearest(**vars(body)))
