"""Conversations in which a user has several tasks open, of which one is active and the others are paused.

Each task is a run of a workflow, so a paused task is simply a run that is waiting for an answer. Each message is one
turn. A resolver, which may be a language model, proposes what the message means. This module validates the proposal and
commits it as a fact, and the `session-turn` workflow then carries it out and writes the response.

The fact `/sessions/{conversation}` lists the open tasks. Below it are `turns/{id}`, `turns/{id}/response`,
`tasks/{type}/{id}`, and `questions/{task}`, the id of the question that the task's latest response showed.
"""

import asyncio
import inspect
import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from statelayer import (
    App,
    Event,
    InvalidRequest,
    InvalidState,
    Run,
    RunContext,
    State,
    Unavailable,
    VersionConflict,
    Write,
)
from statelayer.backoff import pauses

__all__ = ["Proposal", "Response", "Sessions"]

_MAX_TRIES = 5
_MAX_PAUSED_TASKS = 10
_MAX_WAIT_SECONDS = 50


class Proposal(BaseModel):
    """What a resolver takes a message to mean.

    `create` and `switch` need a `task_type`, and `resume` needs a `task_id`. `cancel` applies to `task_id` if that is
    given, and otherwise to the active task. `continue` passes the message to the active task as its answer.
    """

    model_config = ConfigDict(extra="forbid", strict=True)

    action: Literal["create", "continue", "switch", "resume", "cancel"]
    task_type: str | None = None
    task_id: str | None = None


@dataclass
class Response:
    """The reply to one message.

    `status` is the status of the task's run, or `refused` if nothing was done. `text` is the task's next question, the
    `response` field of its result, or the reason for the refusal.
    """

    status: str
    text: Any
    task_id: str | None = None
    task_type: str | None = None


class _Refused(Exception):
    """The message cannot be acted on. The exception's text is shown to the user."""


class Sessions:
    """Routes each message of a conversation to a task.

    `workflows` maps each type of task to the id of its workflow. That workflow is triggered by a fact with the value
    `{"message": …}`, and gets further messages by calling `run.ask`.

    `resolver(message, summary)` returns a `Proposal`, or the same as a dictionary or JSON text. It may be async. The
    summary is `{active, paused, types}`, with each task's id, type and open question.
    """

    def __init__(self, app: App, workflows: Mapping[str, str], resolver: Callable[[Any, dict[str, Any]], Any]) -> None:
        self._types, self._resolver = list(workflows), resolver
        for type, workflow in workflows.items():
            app.subscribe(
                f"session-{type}", f"/sessions/*/tasks/{type}/*", condition="$event.op eq set", workflow=workflow
            )
        app.workflow("session-turn")(_execute_turn)
        app.subscribe(
            "session-turn",
            "/sessions/*/turns/*",
            condition="$event.op eq set",
            workflow="session-turn",
            order_by="namespace",
        )

    async def send(
        self, state: State, conversation: str, message: Any, *, message_id: str | None = None, timeout: float = 60
    ) -> Response:
        """Handles one message and returns the response.

        A message that is sent again with the same `message_id` gets the same response, and is not acted on twice.
        """
        id = message_id or uuid.uuid4().hex
        if "/" in conversation + id:
            raise InvalidRequest("A conversation's id and a message's id cannot hold a slash.")
        namespace = f"/sessions/{conversation}"
        for tries_left in reversed(range(_MAX_TRIES)):
            try:
                await self._submit(state, namespace, id, message, timeout)
                break
            except _Refused as refusal:
                return Response("refused", str(refusal))
            except VersionConflict:
                if not tries_left:
                    raise
        response = await _response_to(state, f"{namespace}/turns/{id}", timeout)
        return Response(**response) if response else Response("refused", "It was answered, and the answer was erased.")

    async def _submit(self, state: State, namespace: str, id: str, message: Any, timeout: float) -> None:
        """Commits the message as a turn once the previous turn has its response, unless it is already committed.

        Raises `VersionConflict` if the conversation changed meanwhile, so that the caller decides again. That applies
        to a refusal too, which might otherwise rest on stale state. The conversation is read before the check for an
        existing turn, so a duplicate of this message that commits after that check always shows up as a change.
        """
        fact = await state.read(namespace)
        if await state.read(f"{namespace}/turns/{id}"):
            return
        if fact and fact.value:
            await _response_to(state, f"{namespace}/turns/{fact.value['turn']}", timeout)
        try:
            await self._commit_turn(state, namespace, fact, id, message)
        except _Refused:
            if (now := _version_of(await state.read(namespace))) == _version_of(fact):
                raise
            detail = "Other messages keep moving this conversation on. Send this one again."
            raise VersionConflict(
                detail, path=namespace, expectedVersion=_version_of(fact), actualVersion=now
            ) from None

    async def _commit_turn(self, state: State, namespace: str, fact: Event | None, id: str, message: Any) -> None:
        """Asks the resolver, and atomically writes the updated conversation, the turn and any new task."""
        known = fact.value if fact and not fact.redacted else {"tasks": [], "active": None}
        runs = {task: await _run_of(state, namespace, task) for task in known["tasks"]}
        tasks = {task: run for task, run in runs.items() if run and not run.ended_at}
        active = known["active"] if known["active"] in tasks else None
        proposal = await self._propose(message, tasks, active)
        task = self._task_for(proposal, list(tasks), active, _version_of(fact) + 1)
        run, is_cancel = tasks.get(task), proposal.action == "cancel"
        if proposal.action == "continue" and run and run.status != "needs_input":
            raise _Refused("The task is still at work. Send this again once it asks.")
        turn = {
            "action": proposal.action,
            "task": task,
            "message": message,
            "answers": run and len(run.interventions),
            "questionId": run and run.question_id,
        }
        conversation = {
            "active": (None if task == active else active) if is_cancel else task,
            "tasks": [it for it in {**tasks, task: run} if not (is_cancel and it == task)],
            "turn": id,
        }
        writes = [Write(namespace, conversation, expected_version=_version_of(fact))]
        writes += [Write(f"{namespace}/turns/{id}", turn, expected_version=0)]
        await state.write_many(writes + ([] if run else [Write(_task_path(namespace, task), {"message": message})]))

    async def _propose(self, message: Any, tasks: Mapping[str, Run], active: str | None) -> Proposal:
        """Calls the resolver with a summary of the open tasks, and validates the shape of what it returns."""
        brief = {id: {"id": id, "type": _type_of(id), "question": run.prompt} for id, run in tasks.items()}
        summary = {"active": brief.pop(active or "", None), "paused": list(brief.values()), "types": list(self._types)}
        proposed = await asyncio.to_thread(self._resolver, message, summary)
        proposed = await proposed if inspect.isawaitable(proposed) else proposed
        try:
            return (
                Proposal.model_validate_json(proposed)
                if isinstance(proposed, str)
                else Proposal.model_validate(proposed)
            )
        except ValidationError:
            raise _Refused("The message was not understood. Try other words.") from None

    def _task_for(self, proposal: Proposal, tasks: list[str], active: str | None, number: int) -> str:
        """Returns the id of the task that the proposal applies to, or raises `_Refused` if it is not allowed."""
        if proposal.action in ("create", "switch"):
            if proposal.task_type not in self._types:
                raise _Refused(f"There is no such kind of task. There are: {', '.join(self._types)}.")
            if proposal.action == "create" and active:
                raise _Refused("A task is under way. Finish it, cancel it, or switch from it.")
            if len(tasks) > _MAX_PAUSED_TASKS:
                raise _Refused("Too many tasks are paused. Finish or cancel one first.")
            return f"{proposal.task_type}-{number}"
        task = proposal.task_id or (None if proposal.action == "resume" else active)
        if task is None or task not in tasks or (proposal.action == "continue" and task != active):
            raise _Refused(f"There is no such task to {proposal.action}.")
        return task


async def _execute_turn(run: RunContext) -> None:
    """The workflow that carries out a committed turn, and writes its response.

    It may be executed more than once, so it resumes a task only if nobody has acted on that task since the turn was
    decided. It always writes a response, because the next turn waits for one. If the task is still busy after
    `_MAX_WAIT_SECONDS`, the response says so in its status.

    A message answers the question that the task's latest response showed. If that question has closed, the message is
    dropped, and the response shows the task as it now is. If that response showed no question, the message answers the
    one that the resolver saw.
    """
    turn, state, began = run.event.value, run.state, time.monotonic()
    poll_pauses = pauses(first=0.005, longest=0.25)
    response = Response("failed", None, turn["task"], _type_of(turn["task"]))
    shown_path = f"{run.event.namespace}/questions/{turn['task']}"
    shown = fact.value if (fact := await state.read(shown_path)) else None
    while task := await _run_of(state, run.event.namespace, turn["task"]):
        task = await _act_on(state, task, turn, shown or turn.get("questionId"))
        result = task.result.get("response") if isinstance(task.result, dict) else None
        response.status, response.text = task.status, result if task.ended_at else task.prompt
        if task.status not in ("pending", "running") or time.monotonic() > began + _MAX_WAIT_SECONDS:
            break
        await asyncio.sleep(next(poll_pauses))
    run.write(f"{run.event.path}/response", vars(response))
    if task and task.question_id != shown:
        run.write(shown_path, task.question_id)


async def _act_on(state: State, task: Run, turn: Mapping[str, Any], question_id: str | None) -> Run:
    """Cancels or answers the task if the turn says so and that is still possible. Returns the task as it then is."""
    try:
        if turn["action"] == "cancel":
            return await state.cancel(task.id)
        if turn["action"] == "continue" and len(task.interventions) == turn["answers"]:
            return await state.resume(task.id, turn["message"], question_id=question_id)
    except InvalidState:
        return await state.run(task.id) or task
    return task


def _version_of(fact: Event | None) -> int:
    return fact.version if fact else 0


def _type_of(task: str) -> str:
    return task.rpartition("-")[0]


def _task_path(namespace: str, task: str) -> str:
    return f"{namespace}/tasks/{_type_of(task)}/{task}"


async def _run_of(state: State, namespace: str, task: str) -> Run | None:
    event = await state.read_version(_task_path(namespace, task), 1)
    runs = await state.runs(event_id=event.id, subscription_id=f"session-{_type_of(task)}") if event else []
    return runs[0] if runs else None


async def _response_to(state: State, turn: str, timeout: float) -> dict[str, Any]:
    """Waits for a turn's response. Returns an empty dictionary if the response has been redacted."""
    if response := await state.wait_for(f"{turn}/response", timeout=timeout):
        return dict(response.value or {})
    raise Unavailable(
        f"{turn} has no response after {timeout:g} s. Check that a worker runs, and send it again with its id."
    )
