"""Looking at runs, steering them, and doing them from another process."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Query, Request
from pydantic import BeforeValidator, Field

from statelayer.model.replies import Claim, ErrorType, Page, Reply, Run, RunStatus, RunStep
from statelayer_api.callers import Acting, Keyless
from statelayer_api.fields import NO_FIELDS, Fields, NamespaceText, NoFields, Paging, Wait
from statelayer_api.replies import found
from statelayer_api.routing import strict_router
from statelayer_api.streams import long_poll
from statelayer_api.writes import Writes

router = strict_router("Runs")


class RunsQuery(Paging):
    namespace: NamespaceText | None = None
    event_id: str | None = None
    subscription_id: str | None = None
    status: RunStatus | None = None
    order: Literal["asc", "desc"] = "asc"


class ResumeRequest(Fields):
    value: Any


class ClaimRequest(Fields):
    agent_id: str
    limit: int = Field(1, ge=1, le=1000)
    wait: Wait = 0


@dataclass
class Claims(Reply):
    items: list[Claim]


class HeartbeatRequest(Fields):
    token: str


class CompleteRequest(HeartbeatRequest):
    result: Any = None
    writes: Writes | None = None


class Failure(Fields):
    type: ErrorType = Field("business", description="Only `execution` is retried, and only if the subscription asks.")
    code: str = "failed"
    message: str = ""


def _from_message(error: object) -> object:
    return {"message": error} if isinstance(error, str) else error


class FailRequest(HeartbeatRequest):
    error: Annotated[Failure, BeforeValidator(_from_message, json_schema_input_type=Failure | str)]


@router.post("/runs/claim")
async def claim_runs(state: Acting, request: Request, body: ClaimRequest) -> Claims:
    """Leases runs of a `pull` agent, waiting up to `wait` seconds for the first."""
    if not body.wait:
        return Claims(await state.claim(body.agent_id, limit=body.limit))
    return Claims(
        await long_poll(request, body.wait, lambda now, left: now.claim(body.agent_id, limit=body.limit, wait=left))
    )


@router.post("/runs/{id}/heartbeat")
async def heartbeat_run(state: Keyless, id: str, body: HeartbeatRequest) -> Run:
    """Renews the lease. The token is all that this needs."""
    return await state.heartbeat(id, body.token)


@router.post("/runs/{id}/complete")
async def complete_run(state: Keyless, id: str, body: CompleteRequest) -> Run:
    """Commits the result and the writes together. Repeating one that succeeded writes nothing."""
    return await state.complete(id, body.token, body.result, writes=[write.to_write() for write in body.writes or ()])


@router.post("/runs/{id}/fail")
async def fail_run(state: Keyless, id: str, body: FailRequest) -> Run:
    """Ends the attempt with an error. A string alone is its message."""
    return await state.fail(id, body.token, **vars(body.error))


@router.get("/runs")
async def list_runs(state: Acting, query: Annotated[RunsQuery, Query()]) -> Page[Run]:
    """Runs in the order of their events."""
    return await state.runs(**vars(query))


@router.get("/runs/{id}")
async def get_run(state: Acting, id: str) -> Run:
    return found(await state.run(id), "run", id)


@router.get("/runs/{id}/steps")
async def list_run_steps(state: Acting, id: str, query: Annotated[Paging, Query()]) -> Page[RunStep]:
    """The run's record, for those who may resume it."""
    return await state.run_steps(id, **vars(query))


@router.post("/runs/{id}/resume")
async def resume_run(state: Acting, id: str, body: ResumeRequest) -> Run:
    """Answers the prompt of a run in `needs_input`."""
    return await state.resume(id, body.value)


@router.post("/runs/{id}/cancel")
async def cancel_run(state: Acting, id: str, body: NoFields = NO_FIELDS) -> Run:
    """Stops the run: it writes nothing more."""
    return await state.cancel(id)


@router.post("/runs/{id}/retry")
async def retry_run(state: Acting, id: str, body: NoFields = NO_FIELDS) -> Run:
    """Runs an ended, uncompleted run again from its last finished step."""
    return await state.retry(id)
