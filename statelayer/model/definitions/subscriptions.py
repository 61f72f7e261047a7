"""The definition of a subscription, which says which events start which workflow or agent."""

from functools import cached_property
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from statelayer.model.condition_syntax import parse_condition
from statelayer.model.conditions import Condition
from statelayer.model.definitions.spec import Actor, EventCondition, Id, PatternText, Seconds, Spec, TopSpec
from statelayer.model.fields import EVENT_ROOTS
from statelayer.model.patterns import Pattern, parse_pattern

Count = Annotated[int, Field(ge=1, le=1_000_000)]
ActionKind = Literal["workflows", "agents"]


class RunWorkflow(Spec):
    """The action that runs a workflow."""

    type: Literal["execute_workflow"]
    workflow_id: Id


class RunAgent(Spec):
    """The action that runs an agent."""

    type: Literal["execute_agent"]
    agent_id: Id


class Retry(Spec):
    """How a run is retried after an `execution` error.

    `maxAttempts` includes the first attempt. The pause starts at `backoffSeconds` and doubles after each failure.
    """

    stored_defaults: ClassVar = ("backoff_seconds",)

    max_attempts: Count
    backoff_seconds: Seconds = 1


class Subscription(TopSpec):
    """Starts a run of `action` for each event whose path matches `pattern` and that meets `condition`."""

    stored_defaults: ClassVar = ("status", "max_trigger_depth", "timeout_seconds")

    pattern: PatternText
    condition: EventCondition = None
    action: RunWorkflow | RunAgent = Field(discriminator="type")
    status: Literal["draft", "published", "paused"] = "published"
    max_trigger_depth: int = Field(16, ge=0, le=1_000_000)
    retry: Retry | None = None
    timeout_seconds: Seconds = Field(300, gt=0)
    concurrency: Count | None = None
    order_by: Literal["namespace", "path"] | None = None
    operators: list[Actor] = []

    @cached_property
    def compiled_pattern(self) -> Pattern:
        return parse_pattern(self.pattern)

    @cached_property
    def compiled_condition(self) -> Condition | None:
        return None if self.condition is None else parse_condition(self.condition, EVENT_ROOTS)

    @cached_property
    def target(self) -> tuple[ActionKind, str]:
        """The kind and the id of the definition that the subscription runs, such as `("workflows", "accept")`."""
        if isinstance(self.action, RunAgent):
            return "agents", self.action.agent_id
        return "workflows", self.action.workflow_id
