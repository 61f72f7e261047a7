"""uvicorn's httptools protocol, with bounds on what one connection can hold and problems for its errors."""

import asyncio
from http import HTTPStatus

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from statelayer.errors import StateLayerError
from statelayer_api.bodies import PATIENCE_SECONDS
from statelayer_api.problems import MEDIA_TYPE, http_error, problem_json

MAX_HEAD_BYTES = 128 * 1024


class BoundedConnection(HttpToolsProtocol):
    _unparsed = 0
    _stalled: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        # uvicorn logs requests whenever its logger has a handler, and a query can hold a value.
        self.access_log = False
        super().connection_made(transport)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        # The parser gathers a URL, headers and trailers without limit. Only a body or a request's end is progress.
        self._unparsed += len(data)
        try:
            while data:
                data = self._feed(data)
        except httptools.HttpParserError:
            detail = "The request is not valid HTTP/1.1. Percent-encode its URL, and keep that under 64 KiB."
            self._refuse(http_error(400, "invalid_request", detail))
        if self._unparsed > MAX_HEAD_BYTES and not self.transport.is_closing():
            detail = f"The URL and headers are past the limit of {MAX_HEAD_BYTES:,} bytes. Send less."
            self._refuse(http_error(431, "too_large", detail))

    def _feed(self, data: bytes) -> bytes:
        """Returns what must be parsed again.

        The parser skips the body of a request that offers an upgrade, as Java's client always does. A DELETE would
        lose its `expectedVersion`, so the request is parsed again without the offer.
        """
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as offer:
            method, version = self.parser.get_method(), self.parser.get_http_version().encode()
            if method == b"CONNECT":
                raise httptools.HttpParserError from None
            self.parser = httptools.HttpRequestParser(self)
            headers = [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
            return b"\r\n".join([b"%s %s HTTP/%s" % (method, self.url, version), *headers, b"", data[offer.args[0] :]])
        return b""

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._unparsed = 0
        if not self.parser.should_upgrade():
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

    def _end_stall(self) -> None:
        if self._stalled:
            self._stalled.cancel()

    def _refuse(self, error: StateLayerError) -> None:
        body = problem_json(error)
        status = f"HTTP/1.1 {error.status} {HTTPStatus(error.status).phrase}"
        head = f"{status}\r\ncontent-type: {MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\nconnection: close\r\n\r\n"
        self.transport.write(head.encode() + body)
        self.transport.close()
