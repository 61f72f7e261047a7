"""Turns a webhook's reply into the run's result or its failure.

A 2xx says that the effect has happened. So once its body has arrived whole, nothing in that body fails the run.
"""

import zlib
from contextlib import suppress
from gzip import BadGzipFile, GzipFile
from io import BytesIO
from json import detect_encoding
from typing import Any

import httpx

from statelayer.errors import InvalidInput, TooLarge, limit_exceeded
from statelayer.logs import logger
from statelayer.model.values import encode_value, parse_json
from statelayer.runtime.failures import RunFailure
from statelayer.settings import Settings
from statelayer.text import BYTE_ORDER_MARK
from statelayer_workers.executors.retry_after import pause_asked_by

log = logger(__name__)
_RETRYABLE_STATUSES = (408, 429)
_REFUSAL_BYTES, _EXCERPT_LENGTH = 4096, 500
_BROKEN_OFF = (httpx.HTTPError, EOFError)
_BAD_CHARSET = (LookupError, ValueError, TypeError)
"""The codecs raise the first two, and the parser of `Content-Type` the last two."""


async def failure_from(reply: httpx.Response, advice: str) -> RunFailure:
    """Returns the failure for a status that is not 2xx. The status decides, even if the body cannot be read."""
    excerpt = ""
    with suppress(*_BROKEN_OFF, *_BAD_CHARSET):
        excerpt = _text_of(reply, await _read_body(reply, _REFUSAL_BYTES))[:_EXCERPT_LENGTH].strip()
    code = f"http_{reply.status_code}"
    message = f"The webhook replied {reply.status_code}" + (f": {excerpt}" if excerpt else "")
    message += "." + advice if advice or not excerpt else ""
    if reply.status_code in _RETRYABLE_STATUSES or reply.is_server_error:
        return RunFailure("execution", code, message, pause_asked_by(reply))
    return RunFailure("business", code, message)


async def result_from(reply: httpx.Response, settings: Settings, run_id: str) -> Any:
    """Returns the body of a 2xx as JSON if that can be stored, or else as text if that can, or else None."""
    body = await _whole_body(reply, settings.max_value_bytes)
    try:
        return _value_of(_text_of(reply, body), settings)
    except (*_BAD_CHARSET, InvalidInput, TooLarge) as error:
        # The charset is not one for text, or the text has outgrown the limit by being escaped.
        log.warning(
            "a webhook's reply cannot be stored, so the result is null", run_id=run_id, fault=type(error).__name__
        )
        return None


async def _whole_body(reply: httpx.Response, limit: int) -> bytes:
    """Fails the run unless all of the body is there, since later runs would take a part of it for the result."""
    try:
        body = await _read_body(reply, limit)
    except _BROKEN_OFF as error:
        message = f"The webhook replied {reply.status_code}, but its body broke off: {type(error).__name__} {error}"
        raise RunFailure("execution", "network", message) from None
    if len(body) > limit:
        what = f"The webhook replied {reply.status_code}, but the size of its body"
        raise limit_exceeded(what, "max_value_bytes", limit)
    return body


async def _read_body(reply: httpx.Response, limit: int) -> bytes:
    """Reads and unpacks the body, but stops as soon as it has more than `limit` bytes."""
    body = bytearray()
    async for chunk in reply.aiter_raw():
        body += chunk
        if len(body) > limit:
            return bytes(body)
    try:
        return _unpacked(bytes(body), reply.headers.get("content-encoding", "").lower(), limit + 1)
    except (BadGzipFile, zlib.error):  # A body that is not what its header says stays as it came.
        return bytes(body)


def _unpacked(body: bytes, compression: str, most: int) -> bytes:
    """httpx would unpack it without a bound. Raises `EOFError` if the compressed stream is cut short."""
    if compression in ("gzip", "x-gzip"):
        return GzipFile(fileobj=BytesIO(body)).read(most)
    if compression != "deflate":
        return body
    unpacker = zlib.decompressobj()
    unpacked = unpacker.decompress(body, most)
    if 0 < len(unpacked) < most and not unpacker.eof:
        raise EOFError("The compressed stream has no end.")
    return unpacked if unpacked or unpacker.eof else body


def _text_of(reply: httpx.Response, body: bytes) -> str:
    """Decodes with the encoding that httpx gives: the reply's charset, or else the Unicode form, as for any JSON."""
    content_type = [header for header in reply.headers.raw if header[0].lower() == b"content-type"]
    whole = httpx.Response(reply.status_code, headers=content_type, content=body, default_encoding=detect_encoding)
    return body.decode(str(whole.encoding), errors="replace").removeprefix(BYTE_ORDER_MARK)


def _value_of(text: str, settings: Settings) -> Any:
    if not text.strip():
        return None
    try:
        encode_value(value := parse_json(text), settings)
    except (InvalidInput, TooLarge):
        encode_value(value := text, settings)
    return value
