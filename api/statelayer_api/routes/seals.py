"""The route of the latest seal, which is text so that any tool for signed notes can read it as it comes."""

from fastapi import Response

from statelayer.errors import NotFound
from statelayer.model.declarations import declaration_of
from statelayer.state import State
from statelayer_api.callers import CallerState
from statelayer_api.derived_routes import description_of
from statelayer_api.replies import NO_CACHE_HEADERS
from statelayer_api.routing import strict_router

router = strict_router("Seals")


@router.get(
    "/seal",
    description=description_of(declaration_of(State.seal)),
    response_class=Response,
    responses={200: {"description": "A signed note.", "content": {"text/plain": {"schema": {"type": "string"}}}}},
)
async def get_seal(state: CallerState) -> Response:
    if (note := await state.seal()) is None:
        raise NotFound("The log has no seal yet. Give a worker STATELAYER_SEAL_KEY, or run `statelayer seal sign`.")
    reply = Response(note, media_type="text/plain")
    reply.raw_headers += NO_CACHE_HEADERS
    return reply
