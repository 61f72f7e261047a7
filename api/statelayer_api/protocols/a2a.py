"""Serves an agent over A2A. A message is a fact and a task is a run, so nothing is kept in this process."""

import re
import uuid
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

from a2a import types
from a2a.server.context import ServerCallContext as Context
from a2a.server.request_handlers import RequestHandler
from a2a.server.request_handlers.request_handler import validate_request_params
from a2a.server.request_handlers.response_helpers import agent_card_to_dict, build_error_response
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils import errors
from a2a.utils.task import apply_history_length, validate_history_length, validate_page_size
from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp

from statelayer import (
    Archived,
    Conflict,
    Event,
    InvalidInput,
    InvalidState,
    Run,
    StaleQuestion,
    StateLayerError,
    TooLarge,
    backoff,
)
from statelayer.integrations.a2a_parts import value_of
from statelayer.integrations.names import escape
from statelayer.model.access import Caller
from statelayer.model.ids import run_id
from statelayer.model.rules import DefinitionVersion, Rules
from statelayer.model.times import to_datetime
from statelayer.operations.embedded import Embedded
from statelayer.store import questions
from statelayer_api.idempotency import unquoted
from statelayer_api.protocols import a2a_questions
from statelayer_api.protocols.a2a_tasks import context_of, direct_reply, task_of

_MAX_LISTED = 1000
_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.02, 0.25
_PAGE_TOKEN = re.compile(r"[0-9]{20}-[0-9a-f-]{36}")
_MODES = ["text/plain", "application/json"]


def card_of(agent: DefinitionVersion[Any], url: str, needs_key: bool) -> dict[str, Any]:
    description = agent.spec.description or f"The agent {agent.id}."
    card = types.AgentCard(
        name=agent.id,
        description=description,
        version=str(agent.version),
        supported_interfaces=[types.AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")],
        capabilities=types.AgentCapabilities(streaming=True),
        default_input_modes=_MODES,
        default_output_modes=_MODES,
        skills=[types.AgentSkill(id=agent.id, name=agent.id, description=description, tags=["statelayer"])],
    )
    if needs_key:
        card.security_schemes["key"].http_auth_security_scheme.scheme = "bearer"
        card.security_requirements.add().schemes["key"].SetInParent()
    return agent_card_to_dict(card)


def agents_callable_by(caller: Caller, rules: Rules) -> list[DefinitionVersion[Any]]:
    """Returns the served agents, in the order of their ids, to which the caller may send a message in some context."""
    reached = {it.id for pattern in caller.write for it in rules.subscriptions.overlapping(pattern)}
    served = [agent for _, agent in sorted(rules.by_kind["agents"].items()) if agent.spec.a2a]
    return [agent for agent in served if caller.admin or f"$a2a:{agent.id}" in reached]


def application(state: Embedded, agent_id: str) -> ASGIApp:
    async def answer(scope: Any, receive: Any, send: Any) -> None:
        request = Request(scope, receive)
        if "json" in request.headers.get("content-type", "json"):
            dispatcher = JsonRpcDispatcher(_AgentHandler(state, agent_id), enable_v0_3_compat=True)
            reply = await dispatcher.handle_requests(request)
        else:
            reply = JSONResponse(
                build_error_response(None, errors.ContentTypeNotSupportedError("Send application/json."))
            )
        await reply(scope, receive, send)

    return answer


class _AgentHandler(RequestHandler):
    """Answers one caller's A2A requests.

    Sending a message needs the right to write its path. Its task is then visible to that caller and to admins. The
    handler checks that itself, and so reads and resumes runs with an admin's rights.
    """

    def __init__(self, state: Embedded, agent_id: str) -> None:
        self._state, self._agent_id, self._subscription = state, agent_id, f"$a2a:{agent_id}"
        self._as_admin = state.acting_as(Caller(state.caller.actor, admin=True))

    @validate_request_params
    async def on_message_send(self, params: types.SendMessageRequest, context: Context) -> types.Task | types.Message:
        run, event = await self._accept_message(params, context)
        if not params.configuration.return_immediately:
            async for run in self._changes(run, until_input_needed=True):  # noqa: B007, B020 - keeps the last
                pass
        return direct_reply(run) or apply_history_length(await self._show(run, event), params.configuration)

    @validate_request_params
    async def on_message_send_stream(self, params: types.SendMessageRequest, context: Context) -> AsyncGenerator[Any]:
        async for update in self._updates(*await self._accept_message(params, context), until_input_needed=True):
            yield apply_history_length(update, params.configuration) if isinstance(update, types.Task) else update

    @validate_request_params
    async def on_subscribe_to_task(self, params: types.SubscribeToTaskRequest, context: Context) -> AsyncGenerator[Any]:
        run, event = await self._find(params.id)
        if run.ended_at:
            raise errors.UnsupportedOperationError("The task has ended.")
        async for update in self._updates(run, event, until_input_needed=False):
            yield update

    @validate_request_params
    async def on_get_task(self, params: types.GetTaskRequest, context: Context) -> types.Task:
        validate_history_length(params)
        return apply_history_length(await self._show(*await self._find(params.id)), params)

    @validate_request_params
    async def on_cancel_task(self, params: types.CancelTaskRequest, context: Context) -> types.Task:
        run, event = await self._find(params.id)
        with _as_a2a_errors():
            try:
                return await self._task(await self._as_admin.cancel(run.id), event)
            except InvalidState:
                raise errors.TaskNotCancelableError("The task has ended.") from None

    @validate_request_params
    async def on_list_tasks(self, params: types.ListTasksRequest, context: Context) -> types.ListTasksResponse:
        """Lists the caller's tasks among the latest thousand of the agent, or of the given context."""
        validate_history_length(params)
        validate_page_size(size := params.page_size if params.HasField("page_size") else 50)
        if (token := params.page_token) and not _PAGE_TOKEN.fullmatch(token):
            raise errors.InvalidParamsError("The page token is not one of this list's.")
        runs: list[Run] = []
        with _as_a2a_errors(), self._hiding_foreign_archives():
            namespace = f"/a2a/{escape(params.context_id)}" if params.context_id else None
            runs = await self._as_admin.runs(
                namespace=namespace, subscription_id=self._subscription, order="desc", limit=_MAX_LISTED
            )
        since = params.status_timestamp_after.ToMicroseconds()
        tasks = [await self._task(run, event) for run in runs if (event := await self._own_event(run))]
        tasks = [
            it
            for it in tasks
            if params.status in (0, it.status.state) and it.status.timestamp.ToMicroseconds() >= since
        ]
        rest = sorted((it for it in tasks if not token or _place_of(it) < token), key=_place_of, reverse=True)
        page = [apply_history_length(it, params) for it in rest[:size]]
        listed = {task.id for task in page}
        with _as_a2a_errors():
            for run in runs:
                if run.id in listed:
                    await a2a_questions.note_shown(self._as_admin, run)
        for task in page if not params.include_artifacts else ():
            task.ClearField("artifacts")
        next_token = _place_of(page[-1]) if len(rest) > size else ""
        return types.ListTasksResponse(tasks=page, next_page_token=next_token, page_size=size, total_size=len(tasks))

    async def _accept_message(self, params: types.SendMessageRequest, context: Context) -> tuple[Run, Event]:
        validate_history_length(params.configuration)
        if params.configuration.HasField("task_push_notification_config"):
            raise errors.PushNotificationNotSupportedError
        with _as_a2a_errors():
            if params.message.task_id:
                return await self._answer(params.message)
            return await self._start_task(params.message, context.state["headers"].get("idempotency-key"))

    async def _start_task(self, message: types.Message, key: str | None) -> tuple[Run, Event]:
        """Writes the message as a fact. Sent again, in its context or with its key, it gets the same task."""
        path = self._message_path(message, key and unquoted(key))
        if key and key != unquoted(key) and not message.context_id:
            # Release 0.1 derived the context from the key with its quotes. A retry across the upgrade goes there.
            earlier_path = self._message_path(message, key)
            if await self._as_admin.read_version(earlier_path, 1):
                path = earlier_path
        event = await self._state.write(
            path, value_of(message.parts), source="a2a", idempotency_key=sha256(path.encode()).hexdigest()
        )
        return await self._find(run_id(event.id, self._subscription))

    def _message_path(self, message: types.Message, key: str | None) -> str:
        """Returns the path of a message's fact. One with no context gets a new one, which its key determines."""
        new = sha256(f"{self._state.caller.actor}\n{key}".encode()).hexdigest()[:32] if key else uuid.uuid4().hex
        return f"/a2a/{escape(message.context_id or new)}/messages/{self._agent_id}/{escape(message.message_id)}"

    async def _answer(self, message: types.Message) -> tuple[Run, Event]:
        run, event = await self._find(message.task_id)
        if message.context_id not in ("", context_of(run.namespace)):
            raise errors.InvalidParamsError("The task is in another context.")
        self._state.caller.require_write(event.path)
        try:
            return await a2a_questions.answer(self._as_admin, run, message), event
        except StaleQuestion as stale:
            detail = f"{stale.code}: The task is not waiting for input to that question. {stale.detail}"
            raise errors.UnsupportedOperationError(detail) from None
        except InvalidState as refusal:
            raise errors.UnsupportedOperationError(f"The task is not waiting for input. {refusal.detail}") from None

    async def _show(self, run: Run, event: Event) -> types.Task:
        """Returns the task to send to the caller, having noted which question it shows them."""
        with _as_a2a_errors():
            await a2a_questions.note_shown(self._as_admin, run)
        return await self._task(run, event)

    async def _task(self, run: Run, event: Event) -> types.Task:
        with _as_a2a_errors():
            asked_at = await questions.asked_at(self._state.engine.database, run)
        return task_of(run, event, to_datetime(asked_at) if asked_at else None)

    async def _find(self, task_id: str) -> tuple[Run, Event]:
        run = None
        with _as_a2a_errors(), self._hiding_foreign_archives():
            run = await self._as_admin.run(task_id)
        if run is None or run.subscription_id != self._subscription or (event := await self._own_event(run)) is None:
            raise errors.TaskNotFoundError
        return run, event

    async def _own_event(self, run: Run) -> Event | None:
        event, caller = None, self._state.caller
        with _as_a2a_errors(), self._hiding_foreign_archives():
            event = await self._as_admin.event(run.event_id)
        return event if event and (caller.admin or event.actor == caller.actor) else None

    @contextmanager
    def _hiding_foreign_archives(self) -> Iterator[None]:
        """To a caller with no rights in it, an archived context looks like one that never existed."""
        try:
            yield
        except Archived as error:
            if error.namespace is None or self._state.caller.has_rights_in(error.namespace):
                raise

    async def _changes(self, run: Run, until_input_needed: bool) -> AsyncGenerator[Run]:
        with self._state.engine.signals.on_events(run.namespace) as signal:
            pauses = backoff.pauses(_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS)
            while not run.ended_at and not (until_input_needed and run.status == "needs_input"):
                await signal.wait(next(pauses))
                with _as_a2a_errors():
                    run = await self._as_admin.run(run.id) or run
                yield run

    async def _updates(self, run: Run, event: Event, until_input_needed: bool) -> AsyncGenerator[Any]:
        yield (shown := await self._show(run, event))
        async for changed in self._changes(run, until_input_needed):
            task = await self._show(changed, event)
            ids: dict[str, Any] = {"task_id": task.id, "context_id": task.context_id}
            for artifact in task.artifacts:
                yield types.TaskArtifactUpdateEvent(**ids, artifact=artifact, last_chunk=True)
            if task.status != shown.status:
                yield types.TaskStatusUpdateEvent(**ids, status=(shown := task).status)

    async def _no_push(self, params: Any, context: Context) -> Any:
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = on_get_task_push_notification_config = _no_push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _no_push

    async def on_get_extended_agent_card(self, params: Any, context: Context) -> types.AgentCard:
        raise errors.UnsupportedOperationError("There is no extended card.")


def _place_of(task: types.Task) -> str:
    """Returns the text by which a list is sorted. As a page token, it holds its place while other tasks change."""
    return f"{task.status.timestamp.ToMicroseconds():020}-{task.id}"


@contextmanager
def _as_a2a_errors() -> Iterator[None]:
    try:
        yield
    except Archived as error:
        # Runs are read with an admin's rights, so the error's own words would name the file.
        raise errors.InvalidRequestError(f"{error.code}: The context is archived. An admin can restore it.") from None
    except StateLayerError as error:
        detail = f"{error.code}: {error.detail}"
        if isinstance(error, InvalidInput | TooLarge | Conflict):
            raise errors.InvalidParamsError(detail) from None
        raise (errors.InternalError if error.status >= 500 else errors.InvalidRequestError)(detail) from None
