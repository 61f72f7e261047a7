"""The route by which a pull agent reports a failure. Its body nests the error, which `State.fail` takes flat."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from statelayer.model.replies import ErrorType, Run
from statelayer_api.callers import KeylessState
from statelayer_api.fields import Fields
from statelayer_api.routing import strict_router

router = strict_router("Runs")


class Failure(Fields):
    type: ErrorType = Field("business", description="Only `execution` is retried, and only if the subscription asks.")
    code: str = "failed"
    message: str = ""


def _from_message(error: object) -> object:
    return {"message": error} if isinstance(error, str) else error


class FailRequest(Fields):
    token: str
    error: Annotated[Failure, BeforeValidator(_from_message, json_schema_input_type=Failure | str)]


@router.post("/runs/{id}/fail")
async def fail_run(state: KeylessState, id: str, body: FailRequest) -> Run:
    """Ends the attempt with an error. A string alone is its message."""
    return await state.fail(id, body.token, **vars(body.error))
