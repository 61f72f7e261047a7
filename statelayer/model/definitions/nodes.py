"""The nodes of a workflow that is written as data."""

from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from statelayer.model.condition_syntax import parse_condition
from statelayer.model.conditions import Condition
from statelayer.model.definitions.spec import (
    Id,
    PathTemplate,
    Seconds,
    Spec,
    ValueTemplate,
    WorkflowCondition,
    WorkflowRead,
    checked,
)
from statelayer.model.fields import WORKFLOW_ROOTS
from statelayer.model.templates import Text, compile_path, compile_value

_Reference = Annotated[
    str, Field(pattern=r"^\$(event|previous|params|reads|nodes|run)\b"), checked(lambda t: compile_value(t) and t)
]
Version = Annotated[int, Field(ge=0)] | _Reference


class StateWrite(Spec):
    path: PathTemplate
    op: Literal["set", "merge", "delete"] = "set"
    value: ValueTemplate = None
    expected_version: Version | None = None
    if_absent: bool = False

    @model_validator(mode="after")
    def _has_a_value_unless_it_deletes(self) -> Self:
        if self.op == "delete" and (self.value is not None or self.if_absent):
            raise ValueError("A delete takes neither a value nor ifAbsent.")
        if self.op != "delete" and "value" not in self.model_fields_set:
            raise ValueError("value is required, unless op is delete.")
        return self


class StateGuard(Spec):
    path: PathTemplate | None = None
    version: Version | None = None
    exists: bool | _Reference | None = None
    pattern: WorkflowRead | None = None
    unchanged_since_seq: Version | None = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.to_dict().keys() not in ({"path", "version"}, {"path", "exists"}, {"pattern", "unchangedSinceSeq"}):
            raise ValueError("A guard is {path, version}, {path, exists} or {pattern, unchangedSinceSeq}.")
        return self


class CallAgent(Spec):
    agent_id: Id
    input: ValueTemplate = None


class Ask(Spec):
    prompt: ValueTemplate
    timeout_seconds: Seconds | None = None


class WaitFor(Spec):
    path: PathTemplate
    after_version: Version = 0
    condition: WorkflowCondition = None
    timeout_seconds: Seconds | None = None

    @cached_property
    def compiled_condition(self) -> Condition | None:
        return None if self.condition is None else parse_condition(self.condition, WORKFLOW_ROOTS)


class CompiledWrite(NamedTuple):
    spec: StateWrite
    path: Text
    value: Any
    expected_version: Any


class Node(Spec):
    id: Id
    description: str | None = None
    state_reads: dict[str, WorkflowRead] = {}
    condition: WorkflowCondition = Field(None, alias="if")
    otherwise: Literal["skip", "stop"] = Field("skip", alias="else")
    agent: CallAgent | None = None
    ask: Ask | None = None
    wait_for: WaitFor | None = None
    sleep: Seconds | _Reference | None = None
    guards: list[StateGuard] = []
    state_writes: list[StateWrite] = []

    @model_validator(mode="after")
    def _does_at_most_one_thing(self) -> Self:
        if sum(action is not None for action in (self.agent, self.ask, self.wait_for, self.sleep)) > 1:
            raise ValueError("A node does at most one of agent, ask, waitFor and sleep. Split it in two.")
        return self

    @cached_property
    def action_kind(self) -> str:
        """Which of the four things it does; empty if none."""
        return next((name for name in ("agent", "ask", "wait_for", "sleep") if getattr(self, name) is not None), "")

    @cached_property
    def compiled_reads(self) -> dict[str, Text]:
        return {name: compile_path(source) for name, source in self.state_reads.items()}

    @cached_property
    def compiled_condition(self) -> Condition | None:
        return None if self.condition is None else parse_condition(self.condition, WORKFLOW_ROOTS)

    @cached_property
    def compiled_writes(self) -> list[CompiledWrite]:
        return [
            CompiledWrite(
                write, compile_path(write.path), compile_value(write.value), compile_value(write.expected_version)
            )
            for write in self.state_writes
        ]

    @cached_property
    def compiled_guards(self) -> list[dict[str, Any]]:
        return [
            {
                name: compile_path(source) if name in ("path", "pattern") else compile_value(source)
                for name, source in guard.to_dict().items()
            }
            for guard in self.guards
        ]
