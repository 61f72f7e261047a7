"""An agent on another machine, called by a signed POST."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import httpx
from standardwebhooks import Webhook as Signer

from statelayer import App, State
from statelayer.errors import InvalidRequest, InvalidValue, limit_passed
from statelayer.model.decisions.progress import HandOff
from statelayer.model.definitions.agents import WebhookAgent
from statelayer.model.times import format_time
from statelayer.model.values import dumps, parse_json
from statelayer.runtime.failures import RunFailure
from statelayer.runtime.journal import Journal
from statelayer.tracing import current_traceparent
from statelayer_workers.executors.executor import Executor
from statelayer_workers.outbound import guarded_client, secret_named

_RETRYABLE = (408, 429)
# CloudEvents wants everything else in a header percent-encoded: space, quote, percent and whatever is not ASCII.
_PLAIN_IN_HEADERS = "!#$&'()*+,/:;<=>?@[\\]^`{|}"


class Webhook(Executor):
    def __init__(self, state: State, app: App) -> None:
        super().__init__(state, app)
        self._client = guarded_client()

    async def execute(self, journal: Journal) -> Any:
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
        return await journal.leave(HandOff())

    async def close(self) -> None:
        await self._client.aclose()


def _headers(journal: Journal, agent: WebhookAgent, body: str) -> dict[str, str]:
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
    # Not compressed, so that the bytes counted are the bytes held.
    return {**headers, "content-type": "application/json", "accept-encoding": "identity"}


def _signer(name: str) -> Any:
    secret = secret_named(name)
    try:
        return Signer(secret)
    except (ValueError, RuntimeError):
        raise RunFailure("validation", "invalid_secret", f"The secret {name} must be whsec_ and then base64.") from None


async def _result(reply: httpx.Response, limit: int) -> Any:
    if not reply.is_success:
        is_transient = reply.status_code in _RETRYABLE or reply.is_server_error
        said = (await _read(reply, 500))[:500].decode(errors="replace").strip()
        message = f"The webhook replied {reply.status_code}" + (f": {said}" if said else ".")
        raise RunFailure("execution" if is_transient else "business", f"http_{reply.status_code}", message)
    body = await _read(reply, limit)
    if len(body) > limit:
        raise limit_passed("The size of the webhook's reply", "max_value_bytes", limit)
    return _value_of(body, says_json="json" in reply.headers.get("content-type", ""))


async def _read(reply: httpx.Response, limit: int) -> bytes:
    """Stops as soon as it has more than `limit`."""
    body = bytearray()
    async for chunk in reply.aiter_raw():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)


def _value_of(body: bytes, says_json: bool) -> Any:
    """JSON; null if it is empty; and its text, if it neither is JSON nor claims to be."""
    try:
        return parse_json(body, "The webhook's reply") if body.strip() else None
    except InvalidRequest as error:
        try:
            if not says_json:
                return body.decode()
        except UnicodeDecodeError:
            pass
        raise InvalidValue(error.detail) from None
