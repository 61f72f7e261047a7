"""The routes of export and import, which stream JSON Lines."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Annotated, Any

from fastapi import Query, Request, Response

from statelayer.errors import Forbidden
from statelayer.model.declarations import declaration_of
from statelayer.model.replies import Imported
from statelayer.state import State
from statelayer_api.bodies import lines_of
from statelayer_api.callers import CallerState, caller_of, database_of
from statelayer_api.request_models import query_model
from statelayer_api.routing import strict_router
from statelayer_api.streams import Stream, StreamedReply

router = strict_router("Export and import")
_LINES: dict[str, Any] = {"application/x-ndjson": {"schema": {"type": "string"}}}
# An import is read whatever its Content-Type, and not every client made from OpenAPI can send the first.
_SENT_LINES = {**_LINES, "text/plain": {"schema": {"type": "string"}}}
_PIECE_BYTES = 64 * 1024
# A line may hold all that one request wrote, escaped once more, so its limit is this many times a request's.
_LINE_FACTOR = 4


ExportQuery: Any = query_model(declaration_of(State.export_lines))


@router.get("/export", response_class=Response, responses={200: {"description": "JSON Lines.", "content": _LINES}})
async def export_lines(state: CallerState, request: Request, query: Annotated[ExportQuery, Query()]) -> Response:
    """Exports everything, or one namespace's events as evidence. A failure cuts the connection before the end."""
    return Export(request, query.namespace)


class Export(StreamedReply):
    media_type = "application/x-ndjson"

    def __init__(self, request: Request, namespace: str | None) -> None:
        super().__init__(request)
        self._namespace = namespace

    async def produce(self, stream: Stream) -> None:
        await self.put(await stream.run(self._relay), last=True)

    async def _relay(self, state: State) -> bytes:
        """Sends the export but for its last piece, which it returns, so that the key is checked before the end."""
        if self.begun:
            raise Forbidden("The key was changed during the export. Start it again.")
        async with aclosing(state.export_lines(self._namespace)) as lines:
            piece = bytearray((await anext(lines, "")).encode())
            await self.begin()
            async for line in lines:
                piece += line.encode()
                if len(piece) >= _PIECE_BYTES:
                    await self.put(bytes(piece))
                    piece.clear()
        return bytes(piece)


@router.post("/import", openapi_extra={"requestBody": {"required": True, "content": _SENT_LINES}})
async def import_lines(state: CallerState, request: Request) -> Imported:
    """Fills an empty database from a whole export, or leaves it empty. The body may be of any size."""
    return await state.import_lines(_lines_then_recheck(request))


async def _lines_then_recheck(request: Request) -> AsyncIterator[bytes]:
    """Yields the body's lines, then checks the key again: it may have been revoked before the import commits."""
    async for line in lines_of(request, _LINE_FACTOR * database_of(request).settings.max_request_bytes):
        yield line
    declaration_of(State.import_lines).access.enforce(await caller_of(request), {})
