"""A remote A2A agent. The run sends a message, and looks at the task from time to time without holding a worker."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from hashlib import sha256
from typing import Any

import httpx
from a2a import types
from a2a.client import A2ACardResolver, A2AClientError, Client, ClientConfig, ClientFactory
from a2a.types import TaskState
from a2a.utils.errors import A2AError, InternalError, TaskNotCancelableError, TaskNotFoundError

from statelayer.integrations.a2a_parts import parts_of, value_of
from statelayer.logs import logger
from statelayer.model.definitions.agents import A2aAgent
from statelayer.model.rules import Defined
from statelayer.model.runs import RunRecord, StepRecord, from_json
from statelayer.model.values import encode_value
from statelayer.runtime import waits
from statelayer.runtime.failures import RunFailure
from statelayer.runtime.journal import Journal, recorded_value
from statelayer.settings import load_settings
from statelayer.tracing import current_traceparent
from statelayer_workers.executors.executor import Executor
from statelayer_workers.executors.polling import look_again_later
from statelayer_workers.outbound import bounded_client, secret_named

log = logger(__name__)
_PASSING = (A2AClientError, InternalError, httpx.HTTPError, TimeoutError)
_ASKING = (TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED)
_ENDINGS = {
    TaskState.TASK_STATE_FAILED: "a2a_failed",
    TaskState.TASK_STATE_REJECTED: "a2a_rejected",
    TaskState.TASK_STATE_CANCELED: "a2a_cancelled",
}
_LOOK_SECONDS = 20


class A2a(Executor):
    async def execute(self, journal: Journal) -> Any:
        """Each round is a message, and the question that it leads to. A retry by hand begins a new task."""
        run, event = journal.run, journal.lease.event
        given = event.value if run.input is None else from_json(run.input)
        sent: dict[str, Any] = {}
        try:
            for number in itertools.count():
                name = f"{run.retries}.{number}"
                if (message := journal.place("step", f"a2a message {name}")).begun is None:
                    sent = await _send(journal, f"{run.effect_key}:{name}", given, sent)
                    since = journal.hold_entry(message, "done", encode_value(sent, journal.engine.settings)).at
                    await journal.commit()
                else:
                    sent, since = recorded_value(message.begun), message.begun.at
                if "result" in sent:
                    return sent["result"]
                question, prompt = journal.place("ask", f"a2a question {name}"), None
                if question.outcome is None:
                    task = await _once_it_stops(journal, sent, since)
                    if task.status.state not in _ASKING:
                        return _outcome(task)
                    prompt = value_of(task.status.message.parts)
                given = await waits.ask(journal, question, encode_value(prompt, journal.engine.settings), None)
        except _PASSING as error:
            raise RunFailure("execution", "network", f"The A2A agent failed: {type(error).__name__} {error}") from None
        except A2AError as error:
            raise RunFailure("business", "a2a_refused", f"{type(error).__name__}: {error}") from None

    async def recall(self, run: RunRecord, action: Defined[Any], record: Sequence[StepRecord]) -> None:
        node = call.node if (call := run.agent_call) else ""
        sent = [
            from_json(it.value) for it in record if it.node == node and it.name.startswith("a2a message") and it.value
        ]
        if sent and "taskId" in sent[-1]:
            with suppress(TaskNotCancelableError, TaskNotFoundError):
                async with _connected(action.spec) as client:
                    await client.cancel_task(types.CancelTaskRequest(id=sent[-1]["taskId"]))


@asynccontextmanager
async def _connected(agent: A2aAgent, **headers: str) -> AsyncIterator[Client]:
    if agent.secret:
        headers["authorization"] = f"Bearer {secret_named(agent.secret)}"
    if traceparent := current_traceparent():
        headers["traceparent"] = traceparent
    origin = httpx.URL(agent.url) if agent.secret else None
    async with bounded_client(load_settings().max_request_bytes, headers, origin) as http:
        base, _, card_file = agent.url.rpartition("/")
        resolver = (
            A2ACardResolver(http, base, card_file) if card_file.endswith(".json") else A2ACardResolver(http, agent.url)
        )
        config = ClientConfig(
            streaming=False, polling=True, httpx_client=http, supported_protocol_bindings=["JSONRPC", "HTTP+JSON"]
        )
        yield ClientFactory(config).create(await resolver.get_agent_card())


async def _send(journal: Journal, key: str, value: Any, before: dict[str, Any]) -> dict[str, Any]:
    """The message's id is the same on every attempt. The status that it answers is noted, not to be asked twice."""
    id, event = sha256(key.encode()).hexdigest()[:32], journal.lease.event
    message = types.Message(message_id=id, role=types.Role.ROLE_USER, parts=parts_of(value, with_text=True))
    message.metadata.update(
        {"path": event.path, "eventId": event.id, "runId": journal.run.id, "params": journal.run.param_values}
    )
    answered = None
    async with _connected(journal.lease.action.spec, **{"idempotency-key": id}) as client:
        if before:
            message.task_id, message.context_id = before["taskId"], before["contextId"]
            task = await client.get_task(types.GetTaskRequest(id=message.task_id))
            if task.status.state not in _ASKING or any(it.message_id == id for it in task.history):
                return before
            answered = _mark_of(task)
        [reply] = [it async for it in client.send_message(types.SendMessageRequest(message=message))]
    if reply.HasField("message"):
        return {"result": value_of(reply.message.parts)}
    return {"taskId": reply.task.id, "contextId": reply.task.context_id, "answered": answered}


async def _once_it_stops(journal: Journal, sent: dict[str, Any], since: int) -> types.Task:
    """The task, if it has ended or asks something new. Otherwise the run is parked, also while the agent is away."""
    agent: A2aAgent = journal.lease.action.spec
    try:
        async with asyncio.timeout(_LOOK_SECONDS), _connected(agent) as client:
            task = await client.get_task(types.GetTaskRequest(id=sent["taskId"], history_length=0))
    except _PASSING as error:
        log.warning(
            "an A2A agent cannot be reached, so the run waits", run_id=journal.run.id, fault=type(error).__name__
        )
    else:
        if (
            task.status.state in (*_ASKING, *_ENDINGS, TaskState.TASK_STATE_COMPLETED)
            and _mark_of(task) != sent["answered"]
        ):
            return task
    return await look_again_later(journal, since, agent.poll_seconds)


def _mark_of(task: types.Task) -> str:
    return sha256(task.status.SerializeToString(deterministic=True)).hexdigest()[:16]


def _outcome(task: types.Task) -> Any:
    said = value_of(task.status.message.parts)
    if code := _ENDINGS.get(task.status.state):
        raise RunFailure("business", code, str(said or "The remote task ended so."))
    values = [value_of(artifact.parts) for artifact in task.artifacts]
    return values if len(values) > 1 else values[0] if values else said or None
