"""One request and its reply, sent again only where that cannot do anything twice."""

import asyncio
import random
import sys
import time
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, Literal

import httpx

from statelayer.client.connections import Connections
from statelayer.errors import (
    ConfigurationError,
    OutcomeUnknown,
    StateLayerError,
    TooLarge,
    TooMany,
    Unauthenticated,
    Unavailable,
    from_problem,
)
from statelayer.model.values import loads

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
PASSING = (Unavailable, OutcomeUnknown, TooMany)
"""Errors that a later attempt may not get."""


@dataclass(frozen=True)
class Call:
    method: str
    target: str
    """The route and its query, escaped."""
    body: bytes | AsyncIterable[bytes] | None = None
    effect: Literal["none", "repeatable", "once"] = "none"
    """What the server changes: nothing, no more the second time than the first, or something more each time."""
    waits: float | None = 0
    """How long the server may be silent on purpose; None for work that takes as long as it takes."""
    idempotency_key: str | None = None


class Backoff:
    """Pauses that double, with jitter, and end `seconds` after the first."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._pause = seconds, 0.05
        self._deadline: float | None = None

    async def waited(self) -> bool:
        self._deadline = self._deadline or time.monotonic() + self._seconds
        if (left := self._deadline - time.monotonic()) <= 0:
            return False
        await asyncio.sleep(min(left, self._pause * random.uniform(0.5, 1)))
        self._pause = min(2 * self._pause, 2)
        return True


class Exchange:
    def __init__(self, connections: Connections, timeout: float, retry_seconds: float) -> None:
        self.connections, self.retry_seconds, self._timeout = connections, retry_seconds, timeout
        self._changes: set[asyncio.Future[None]] = set()

    async def send(self, call: Call) -> Any:
        """The reply's JSON. `Unavailable` always means that nothing was changed."""
        if call.effect == "none" or call.waits != 0:
            return await self._send_until_answered(call)
        self._changes.add(ended := asyncio.get_running_loop().create_future())
        try:
            return await self._send_until_answered(call)
        finally:
            self._changes.discard(ended)
            ended.set_result(None)

    async def close(self) -> None:
        if self._changes:
            await asyncio.wait(self._changes)
        await self.connections.close()

    async def _send_until_answered(self, call: Call) -> Any:
        backoff, in_doubt = Backoff(self.retry_seconds), False
        while True:
            try:
                async with self.opened(call) as reply:
                    return self._json(await reply.aread())
            except (*PASSING, Unauthenticated) as error:
                in_doubt = in_doubt or (isinstance(error, OutcomeUnknown) and call.effect != "none")
                if not self._may_repeat(call, error) or not await backoff.waited():
                    raise (_outcome_unknown(call, error) if in_doubt else error) from None

    def _may_repeat(self, call: Call, error: StateLayerError) -> bool:
        if self.connections.closed or isinstance(error, Unauthenticated) or isinstance(call.body, AsyncIterable):
            return False
        return call.effect != "once" or not isinstance(error, OutcomeUnknown)

    @asynccontextmanager
    async def opened(self, call: Call) -> AsyncIterator[httpx.Response]:
        """One attempt: a successful reply whose body is yet to be read. Only statelayer's own errors come out."""
        limit = httpx.Timeout(None if call.waits is None else self._timeout + call.waits, connect=self._timeout)
        kind = "application/x-ndjson" if isinstance(call.body, AsyncIterable) else "application/json"
        url, headers = f"{self.connections.url}/v1/{call.target}", {"Content-Type": kind} if call.body else {}
        # A program that has not loaded OpenTelemetry has no trace, and should not wait for the import.
        if "opentelemetry.trace" in sys.modules:
            from statelayer.tracing import current_traceparent

            if traceparent := current_traceparent():
                headers["traceparent"] = traceparent
        try:
            async with (
                self.connections.lend(long=call.waits != 0, fresh=call.effect == "once") as client,
                client.stream(call.method, url, content=call.body, headers=headers, timeout=limit) as reply,
            ):
                if not reply.is_success:
                    raise self._refusal(call, reply.status_code, await reply.aread())
                yield reply
        except httpx.InvalidURL:
            raise TooLarge("The request's query is too long for a URL. Send a shorter condition.") from None
        except httpx.RequestError as error:
            raise self._unreachable(call, error) from None

    def _unreachable(self, call: Call, error: httpx.RequestError) -> StateLayerError:
        reason = (str(error) or type(error).__name__).rstrip(".")
        if "CERTIFICATE_VERIFY_FAILED" in reason:
            remedy = "To trust a private authority, set SSL_CERT_FILE."
            return ConfigurationError(f"The certificate of {self.connections.url} is not trusted: {reason}. {remedy}")
        if isinstance(error, _NEVER_SENT):
            remedy = "Check the URL, and that `statelayer serve` is running."
            return Unavailable(f"Cannot reach {self.connections.url}: {reason}. {remedy}")
        return _unanswered(call, f"The reply from {self.connections.url} was lost: {reason}.")

    def _refusal(self, call: Call, status: int, body: bytes) -> StateLayerError:
        """Only statelayer's own problems are believed: a proxy's 404 does not say that a fact is missing."""
        problem = _parsed(body)
        if isinstance(problem, dict) and problem.get("status") == status and isinstance(problem.get("code"), str):
            if str(problem.get("detail")).startswith("There is no route"):
                return ConfigurationError(f"{problem['detail']} Check the URL, and that the server is as new as this.")
            return from_problem(problem)
        detail = f"{self.connections.url} replied {status}, and not as statelayer does."
        if status >= 500 or status == 408:
            return _unanswered(call, detail)
        if status in (413, 414, 431):
            return TooLarge(f"{detail} Send less, or raise the limit of the proxy in front of it.")
        return (TooMany if status == 429 else ConfigurationError)(f"{detail} Check the URL and any proxy.")

    def _json(self, body: bytes) -> Any:
        if not isinstance(reply := _parsed(body), dict):
            raise ConfigurationError(f"{self.connections.url} did not reply with statelayer's JSON. Check the URL.")
        return reply


def _parsed(body: bytes) -> Any:
    try:
        return loads(body.decode())
    except ValueError:
        return None


def _unanswered(call: Call, detail: str) -> StateLayerError:
    return Unavailable(f"{detail} Try again.") if call.effect == "none" else OutcomeUnknown(detail)


def _outcome_unknown(call: Call, last: StateLayerError) -> OutcomeUnknown:
    if call.idempotency_key is None:
        return OutcomeUnknown(f"{last.detail} The request may have been carried out: look before you repeat it.")
    remedy = f"repeat it with the idempotency key {call.idempotency_key} to find out"
    return OutcomeUnknown(
        f"{last.detail} The write may have been committed: {remedy}.", idempotencyKey=call.idempotency_key
    )
