"""Executes a webhook agent: a signed POST to another machine, which replies with the result or accepts the run."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import httpx

from statelayer import App, State
from statelayer.model.decisions.progress import HandOff
from statelayer.model.definitions.agents import WebhookAgent
from statelayer.model.runs import RunRecord
from statelayer.model.times import format_time
from statelayer.model.values import dumps
from statelayer.runtime.failures import RunFailure
from statelayer.runtime.journal import Journal
from statelayer.tracing import trace_headers
from statelayer_workers.executors.executor import Executor
from statelayer_workers.executors.webhook_replies import failure_from, result_from
from statelayer_workers.executors.webhook_secrets import WebhookSecrets
from statelayer_workers.outbound import guarded_client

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
        body, secrets = dumps(_payload(journal)), WebhookSecrets(agent.secret_names)
        headers = _headers(journal, secrets, body)
        try:
            async with self._client.stream("POST", agent.url, content=body, headers=headers) as reply:
                if not reply.is_success:
                    raise await failure_from(reply, secrets.advice)
                if reply.status_code != 202:
                    return await result_from(reply, journal.engine.settings, journal.run.id)
        except httpx.HTTPError as error:
            raise RunFailure("execution", "network", f"The webhook failed: {type(error).__name__} {error}") from None
        return await journal.suspend(HandOff())

    async def close(self) -> None:
        await self._client.aclose()


def _payload(journal: Journal) -> dict[str, Any]:
    """Returns what a pull agent would claim and, if the API's public address is known, where to send the token."""
    payload = journal.lease.to_reply().to_dict()
    if public_url := journal.engine.settings.public_url:
        run_url = f"{public_url}/v1/runs/{quote(journal.run.id, safe='')}"
        payload["callbacks"] = {route: f"{run_url}/{route}" for route in ("complete", "fail", "emit")}
    return payload


def _headers(journal: Journal, secrets: WebhookSecrets, body: str) -> dict[str, str]:
    """Returns the CloudEvents and Standard Webhooks headers. The id in both is the same on every attempt."""
    event, id, now = journal.lease.event, _webhook_id(journal.run), datetime.now(UTC)
    cloud_event = {
        "ce-specversion": "1.0",
        "ce-id": journal.run.effect_key,
        "ce-source": event.namespace,
        "ce-type": f"statelayer.fact.{event.op}",
        "ce-subject": event.path,
        "ce-time": format_time(event.at_micros),
    }
    headers = {name: quote(text, _PLAIN_IN_HEADERS) for name, text in cloud_event.items()}
    headers |= {"webhook-id": id, "webhook-timestamp": str(int(now.timestamp()))}
    if signature := secrets.sign(id, now, body):
        headers["webhook-signature"] = signature
    return {**headers, **trace_headers(), "content-type": "application/json", "accept-encoding": "identity"}


def _webhook_id(run: RunRecord) -> str:
    """Returns the percent-encoded effect key. Full stops are encoded too, since they separate what is signed.

    A run of release 0.1 keeps its full stops, or a receiver that has seen its id would not recognise a repeat.
    """
    id = quote(run.effect_key, _PLAIN_IN_HEADERS)
    return id.replace(".", "%2E") if run.escapes_webhook_id else id
