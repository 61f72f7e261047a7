"""Conversations of several tasks, of which one is active and the rest keep their place.

A task is a run. A resolver, which may be a model, proposes what a message means; this code checks and commits it.
"""

import asyncio
import inspect
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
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

__all__ = ["Proposal", "Response", "Sessions"]

_TRIES, _MOST_PAUSED, _PATIENCE = 5, 10, 50


class Proposal(BaseModel):
    """`create` and `switch` take a `task_type`, `resume` a `task_id`, and `cancel` may."""

    model_config = ConfigDict(extra="forbid", strict=True)

    action: Literal["create", "continue", "switch", "resume", "cancel"]
    task_type: str | None = None
    task_id: str | None = None


@dataclass
class Response:
    """All that a client gets. `text` is the task's question, its result's `response`, or why nothing was done."""

    status: str
    text: Any
    task_id: str | None = None
    task_type: str | None = None


class _Refused(Exception):
    pass


class Sessions:
    """`workflows` maps each type of task to its workflow, which starts with `{"message": …}` and asks for the rest.

    `resolver(message, summary)` may be a plain function or a coroutine function.
    """

    def __init__(self, app: App, workflows: Mapping[str, str], resolver: Callable[[Any, dict[str, Any]], Any]) -> None:
        self._types, self._resolver = list(workflows), resolver
        for type, workflow in workflows.items():
            app.subscribe(
                f"session-{type}", f"/sessions/*/tasks/{type}/*", condition="$event.op eq set", workflow=workflow
            )
        app.workflow("session-turn")(_take_turn)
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
        """A message that is sent again with its id gets the same response, and is not acted on twice."""
        id = message_id or uuid.uuid4().hex
        if "/" in conversation + id:
            raise InvalidRequest("A conversation's id and a message's id cannot hold a slash.")
        place = f"/sessions/{conversation}"
        for tries_left in reversed(range(_TRIES)):
            try:
                await self._take_in(state, place, id, message, timeout)
                break
            except _Refused as refusal:
                return Response("refused", str(refusal))
            except VersionConflict:
                if not tries_left:
                    raise
        response = await _response_to(state, f"{place}/turns/{id}", timeout)
        return Response(**response) if response else Response("refused", "It was answered, and the answer was erased.")

    async def _take_in(self, state: State, place: str, id: str, message: Any, timeout: float) -> None:
        """A refusal, like a turn, stands only if the conversation has not moved since it was read.

        It is read before the turn is looked for, so a repeat that commits at any later moment moves it.
        """
        fact = await state.read(place)
        if await state.read(f"{place}/turns/{id}"):
            return
        if fact and fact.value:
            await _response_to(state, f"{place}/turns/{fact.value['turn']}", timeout)
        try:
            await self._commit_turn(state, place, fact, id, message)
        except _Refused:
            if (now := _version_of(await state.read(place))) == _version_of(fact):
                raise
            detail = "Other messages keep moving this conversation on. Send this one again."
            raise VersionConflict(detail, path=place, expectedVersion=_version_of(fact), actualVersion=now) from None

    async def _commit_turn(self, state: State, place: str, fact: Event | None, id: str, message: Any) -> None:
        known = fact.value if fact and not fact.redacted else {"tasks": [], "active": None}
        runs = {task: await _run_of(state, place, task) for task in known["tasks"]}
        tasks = {task: run for task, run in runs.items() if run and not run.ended_at}
        active = known["active"] if known["active"] in tasks else None
        proposal = await self._propose(message, tasks, active)
        task = self._task_for(proposal, list(tasks), active, _version_of(fact) + 1)
        run, is_cancel = tasks.get(task), proposal.action == "cancel"
        if proposal.action == "continue" and run and run.status != "needs_input":
            raise _Refused("The task is still at work. Send this again once it asks.")
        turn = {"action": proposal.action, "task": task, "message": message, "answers": run and len(run.interventions)}
        conversation = {
            "active": (None if task == active else active) if is_cancel else task,
            "tasks": [it for it in {**tasks, task: run} if not (is_cancel and it == task)],
            "turn": id,
        }
        writes = [Write(place, conversation, expected_version=_version_of(fact))]
        writes += [Write(f"{place}/turns/{id}", turn, expected_version=0)]
        await state.write_many(writes + ([] if run else [Write(_task_path(place, task), {"message": message})]))

    async def _propose(self, message: Any, tasks: Mapping[str, Run], active: str | None) -> Proposal:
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
        """The id of the task that the proposal is about, if it is allowed."""
        if proposal.action in ("create", "switch"):
            if proposal.task_type not in self._types:
                raise _Refused(f"There is no such kind of task. There are: {', '.join(self._types)}.")
            if proposal.action == "create" and active:
                raise _Refused("A task is under way. Finish it, cancel it, or switch from it.")
            if len(tasks) > _MOST_PAUSED:
                raise _Refused("Too many tasks are paused. Finish or cancel one first.")
            return f"{proposal.task_type}-{number}"
        task = proposal.task_id or (None if proposal.action == "resume" else active)
        if task is None or task not in tasks or (proposal.action == "continue" and task != active):
            raise _Refused(f"There is no such task to {proposal.action}.")
        return task


async def _take_turn(run: RunContext) -> None:
    """Carries out a turn that has been committed. It may be run again, so it looks before it acts.

    It always responds, since the next turn waits for that: with the task still `running`, if it has run for long.
    """
    turn, state, pause, began = run.event.value, run.state, 0.005, time.monotonic()
    response = Response("failed", None, turn["task"], _type_of(turn["task"]))
    while task := await _run_of(state, run.event.namespace, turn["task"]):
        with suppress(InvalidState):
            if turn["action"] == "cancel":
                task = await state.cancel(task.id)
            elif turn["action"] == "continue" and len(task.interventions) == turn["answers"]:
                task = await state.resume(task.id, turn["message"])
        result = task.result.get("response") if isinstance(task.result, dict) else None
        response.status, response.text = task.status, result if task.ended_at else task.prompt
        if task.status not in ("pending", "running") or time.monotonic() > began + _PATIENCE:
            break
        await asyncio.sleep(pause := min(1.5 * pause, 0.25))
    run.write(f"{run.event.path}/response", vars(response))


def _version_of(fact: Event | None) -> int:
    return fact.version if fact else 0


def _type_of(task: str) -> str:
    return task.rpartition("-")[0]


def _task_path(place: str, task: str) -> str:
    return f"{place}/tasks/{_type_of(task)}/{task}"


async def _run_of(state: State, place: str, task: str) -> Run | None:
    event = await state.read_version(_task_path(place, task), 1)
    runs = await state.runs(event_id=event.id, subscription_id=f"session-{_type_of(task)}") if event else []
    return runs[0] if runs else None


async def _response_to(state: State, turn: str, timeout: float) -> dict[str, Any]:
    """Empty if it has been redacted."""
    if response := await state.wait_for(f"{turn}/response", timeout=timeout):
        return dict(response.value or {})
    raise Unavailable(
        f"{turn} has no response after {timeout:g} s. Check that a worker runs, and send it again with its id."
    )
