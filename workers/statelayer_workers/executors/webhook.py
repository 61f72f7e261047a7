"""Executes a webhook agent: a signed POST to another machine, which replies with the result or accepts the run."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import httpx
from standardwebhooks import Webhook as Signer

from statelayer import App, State
from statelayer.errors import InvalidRequest, InvalidValue, limit_exceeded
from statelayer.model.decisions.progress import HandOff
from statelayer.model.definitions.agents import WebhookAgent
from statelayer.model.times import format_time
from statelayer.model.values import dumps, parse_json
from statelayer.runtime.failures import RunFailure
from statelayer.runtime.journal import Journal
from statelayer.text import decode
from statelayer.tracing import current_traceparent
from statelayer_workers.executors.executor import Executor
from statelayer_workers.outbound import guarded_client, secret_named

_RETRYABLE_STATUSES = (408, 429)
# CloudEvents allows these in a header as they are. A space, a double quote, a percent sign and whatever is not ASCII
# must be percent-encoded.
_PLAIN_IN_HEADERS = "!#$&'()*+,/:;<=>?@[\\]^`{|}"


class Webhook(Executor):
    def __init__(self, state: State, app: App) -> None:
        super().__init__(state, app)
        self._client = guarded_client()

    async def execute(self, journal: Journal) -> Any:
        """Returns the reply's body as the result. After a 202, the agent itself completes or fails the run later."""
        agent: WebhookAgent = journal.lease.action.spec
        body = dumps(journal.lease.to_reply().to_dict())
        try:
            async with self._client.stream(
                "POST", agent.url, content=body, headers=_headers(journal, agent, body)
            ) as reply:
                if reply.status_code != 202:
                    return await _result(reply, journal.engine.settings.max_value_bytes)
        except httpx.HTTPError as error:
            raise RunFailure("execution", "network", f"The webhook failed: {type(error).__name__} {error}") from None
        return await journal.suspend(HandOff())

    async def close(self) -> None:
        await self._client.aclose()


def _headers(journal: Journal, agent: WebhookAgent, body: str) -> dict[str, str]:
    """Returns the CloudEvents and Standard Webhooks headers. The id in both is the same on every attempt."""
    event, now = journal.lease.event, datetime.now(UTC)
    texts = {
        "ce-specversion": "1.0",
        "ce-id": journal.run.effect_key,
        "ce-source": event.namespace,
        "ce-type": f"statelayer.fact.{event.op}",
        "ce-subject": event.path,
        "ce-time": format_time(event.at_micros),
        "webhook-id": journal.run.effect_key,
        "webhook-timestamp": str(int(now.timestamp())),
    }
    headers = {name: quote(text, _PLAIN_IN_HEADERS) for name, text in texts.items()}
    if agent.secret:
        headers["webhook-signature"] = _signer(agent.secret).sign(headers["webhook-id"], now, body)
    if traceparent := current_traceparent() or journal.run.traceparent:
        headers["traceparent"] = traceparent
    # A compressed reply could expand past the size limit, which counts the bytes as they arrive.
    return {**headers, "content-type": "application/json", "accept-encoding": "identity"}


def _signer(name: str) -> Any:
    secret = secret_named(name)
    try:
        return Signer(secret)
    except (ValueError, RuntimeError):
        raise RunFailure("validation", "invalid_secret", f"The secret {name} must be whsec_ and then base64.") from None


async def _result(reply: httpx.Response, limit: int) -> Any:
    if not reply.is_success:
        is_transient = reply.status_code in _RETRYABLE_STATUSES or reply.is_server_error
        excerpt = (await _read_body(reply, 500))[:500].decode(errors="replace").strip()
        message = f"The webhook replied {reply.status_code}" + (f": {excerpt}" if excerpt else ".")
        raise RunFailure("execution" if is_transient else "business", f"http_{reply.status_code}", message)
    body = await _read_body(reply, limit)
    if len(body) > limit:
        raise limit_exceeded("The size of the webhook's reply", "max_value_bytes", limit)
    return _value_of(body, says_json="json" in reply.headers.get("content-type", ""))


async def _read_body(reply: httpx.Response, limit: int) -> bytes:
    """Reads the body, but stops as soon as it has more than `limit` bytes."""
    body = bytearray()
    async for chunk in reply.aiter_raw():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)


def _value_of(body: bytes, says_json: bool) -> Any:
    """Returns the body as JSON, None if it is empty, or its text if it is not JSON and does not claim to be."""
    try:
        return _parse_reply(decode(body, "The webhook's reply"), says_json) if body.strip() else None
    except InvalidRequest as error:
        raise InvalidValue(error.detail) from None


def _parse_reply(text: str, says_json: bool) -> Any:
    try:
        return parse_json(text, "The webhook's reply")
    except InvalidRequest:
        if says_json:
            raise
        return text
