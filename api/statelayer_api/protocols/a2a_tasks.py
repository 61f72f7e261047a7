"""Converts a run to an A2A task."""

from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

from a2a.types import Artifact, Message, Role, Task, TaskState
from google.protobuf.json_format import ParseDict, ParseError

from statelayer import Event, Run
from statelayer.integrations.a2a_parts import parts_of
from statelayer.integrations.names import unescape
from statelayer.model.replies import to_json_value

Holder = TypeVar("Holder", Artifact, Message)
_STATES = {
    "pending": TaskState.TASK_STATE_SUBMITTED,
    "running": TaskState.TASK_STATE_WORKING,
    "waiting": TaskState.TASK_STATE_WORKING,
    "needs_input": TaskState.TASK_STATE_INPUT_REQUIRED,
    "completed": TaskState.TASK_STATE_COMPLETED,
    "cancelled": TaskState.TASK_STATE_CANCELED,
    "suppressed": TaskState.TASK_STATE_REJECTED,
}


def context_of(namespace: str) -> str:
    return unescape(namespace.rpartition("/")[2])


def task_of(run: Run, event: Event, asked_at: datetime | None) -> Task:
    """`asked_at` is when the run asked its open question, if it has one."""
    task = Task(id=run.id, context_id=context_of(run.namespace))

    def message(id: str, role: Role, value: Any) -> Message:
        return Message(message_id=id, role=role, parts=parts_of(value), task_id=task.id, context_id=task.context_id)

    answers = [act.value for act in run.interventions if act.kind == "resume"]
    task.history.append(message(unescape(event.path.rpartition("/")[2]), Role.ROLE_USER, event.value))
    task.history.extend(message(f"{run.id}-answer-{n}", Role.ROLE_USER, it) for n, it in enumerate(answers))
    has_begun = run.status == "pending" and run.started_at
    task.status.state = (
        TaskState.TASK_STATE_WORKING if has_begun else _STATES.get(run.status, TaskState.TASK_STATE_FAILED)
    )
    task.status.timestamp.FromDatetime(
        run.ended_at or max([asked_at or run.started_at or run.created_at, *(act.at for act in run.interventions)])
    )
    if run.status == "needs_input":
        task.status.message.CopyFrom(message(f"{run.id}-question-{len(answers)}", Role.ROLE_AGENT, run.prompt))
        asked = {"questionId": run.question_id, "deadline": run.deadline and to_json_value(run.deadline)}
        task.status.message.metadata.update({name: value for name, value in asked.items() if value})
    elif run.error and run.ended_at:
        # The text of an exception is for the operator, not for a stranger.
        said = run.error.code if run.error.code == "exception" else f"{run.error.code}: {run.error.message}"
        task.status.message.CopyFrom(message(f"{run.id}-error", Role.ROLE_AGENT, said))
    elif run.pruned:
        said = "The task completed, but its result is no longer kept."
        task.status.message.CopyFrom(message(f"{run.id}-pruned", Role.ROLE_AGENT, said))
    elif run.result is not None:
        task.artifacts.extend(_artifacts(run.result))
    return task


def _artifacts(result: Any) -> list[Artifact]:
    """Converts a result. One that is `{"parts": […]}` in A2A's own JSON, such as a file, is passed on as it is."""
    return [_as_given(result, Artifact(artifact_id="result")) or Artifact(artifact_id="result", parts=parts_of(result))]


def direct_reply(run: Run) -> Message | None:
    """Returns the message to send in place of a task, if the run's result is `{"message": {"parts": […]}}`."""
    given = run.result["message"] if isinstance(run.result, dict) and run.result.keys() == {"message"} else None
    return _as_given(given, Message(message_id=run.id, role=Role.ROLE_AGENT, context_id=context_of(run.namespace)))


def _as_given(value: Any, into: Holder) -> Holder | None:
    with suppress(ParseError):
        if isinstance(value, dict) and value.keys() == {"parts"} and ParseDict(value, into).parts:
            return into
    return None
