"""What happened, why, and the proof of it."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query
from pydantic import Field

from statelayer.model.replies import Explanation, Rebuild, Redaction, Reply, Trace, Verification
from statelayer_api.callers import Acting
from statelayer_api.fields import Count, Fields, NamespaceText, Paging, Parameters, PathText
from statelayer_api.routing import strict_router

router = strict_router("Forensics")


class TraceQuery(Paging):
    task_id: str | None = None
    namespace: NamespaceText | None = None
    event_id: str | None = None


class ExplainQuery(Parameters):
    event_id: str


@dataclass
class Explanations(Reply):
    items: list[Explanation]


class VerifyQuery(Parameters):
    namespace: NamespaceText
    seq: Count | None = Field(None, description="With `hash`, an anchor that was noted earlier.")
    hash: str | None = None


class RebuildRequest(Fields):
    namespace: NamespaceText


class RedactRequest(Fields):
    path: PathText
    version: Count | None = Field(None, description="Every version, if left out.")
    reason: str


class EraseRequest(Fields):
    paths: Annotated[list[PathText], Field(fail_fast=True)]
    reason: str


@dataclass
class Erased(Reply):
    erased: int


@router.get("/trace")
async def trace_causation(state: Acting, query: Annotated[TraceQuery, Query()]) -> Trace:
    """Ancestors, selves and descendants, causes first. Give one of `taskId`, `namespace` and `eventId`."""
    return await state.trace_causation(**vars(query))


@router.get("/explain")
async def explain(state: Acting, query: Annotated[ExplainQuery, Query()]) -> Explanations:
    """Why each subscription whose pattern matched the event did or did not fire."""
    return Explanations(await state.explain(query.event_id))


@router.get("/verify")
async def verify(state: Acting, query: Annotated[VerifyQuery, Query()]) -> Verification:
    """Replays the log against the hash chain and the current view. A mismatch is a 200 with `ok` false."""
    return await state.verify(**vars(query))


@router.post("/rebuild")
async def rebuild(state: Acting, body: RebuildRequest) -> Rebuild:
    """Restores the current view from the log."""
    return await state.rebuild(body.namespace)


@router.post("/redact")
async def redact(state: Acting, body: RedactRequest) -> Redaction:
    """Erases a value for good. The chain still checks."""
    return await state.redact(**vars(body))


@router.post("/erase")
async def erase(state: Acting, body: EraseRequest) -> Erased:
    """Redacts every version of these paths and deletes their facts, in one commit."""
    return Erased(await state.erase(**vars(body)))
