"""Bounds on one connection that uvicorn's httptools protocol does not set."""

import asyncio
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from statelayer.errors import StateLayerError
from statelayer_api.bodies import PATIENCE_SECONDS
from statelayer_api.problems import MEDIA_TYPE, http_error, problem_json

MAX_HEAD_BYTES = 128 * 1024


class BoundedConnection(HttpToolsProtocol):
    _unparsed = 0
    _stalled: asyncio.TimerHandle | None = None

    def data_received(self, data: bytes) -> None:
        # The parser gathers a URL, headers and trailers without limit. Only a body or a request's end is progress.
        self._unparsed += len(data)
        super().data_received(data)
        if self._unparsed > MAX_HEAD_BYTES and not self.transport.is_closing():
            detail = f"The URL and headers are past the limit of {MAX_HEAD_BYTES:,} bytes. Send less."
            self._refuse(http_error(431, "too_large", detail))

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._unparsed = 0
        super().on_message_complete()

    def pause_writing(self) -> None:
        """A client that reads nothing for this long is dropped, with whatever was waiting for it."""
        self._stalled = self.loop.call_later(PATIENCE_SECONDS, self.transport.abort)
        super().pause_writing()

    def resume_writing(self) -> None:
        self._end_stall()
        super().resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        self._end_stall()
        super().connection_lost(exc)

    def send_400_response(self, msg: str) -> None:
        detail = "The request is not valid HTTP/1.1. Percent-encode its URL, and keep that under 64 KiB."
        self._refuse(http_error(400, "invalid_request", detail))

    def _end_stall(self) -> None:
        if self._stalled:
            self._stalled.cancel()

    def _refuse(self, error: StateLayerError) -> None:
        body = problem_json(error)
        status = f"HTTP/1.1 {error.status} {HTTPStatus(error.status).phrase}"
        head = f"{status}\r\ncontent-type: {MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\nconnection: close\r\n\r\n"
        self.transport.write(head.encode() + body)
        self.transport.close()
