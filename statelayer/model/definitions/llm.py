"""The definition of an agent that a language model drives, with its tools and its budget."""

from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import jsonschema_rs
from pydantic import Field, field_validator, model_validator

from statelayer.model.definitions.policies import check_schema, compile_schema
from statelayer.model.definitions.spec import AgentSpec, Id, PatternText, Seconds, SecretName, Spec, Url, WorkflowRead

Count = Annotated[int, Field(ge=1)]
ToolName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
OWN_TOOLS = ("final_answer", "not_enough_evidence", "load_skill")
"""The tools that statelayer itself gives the model. A definition may not reuse their names."""


class Prices(Spec):
    """What a million input tokens and a million output tokens cost, for a model whose prices are not known."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Budget(Spec):
    """The limits on one run of an agent. A run that reaches one ends as `exhausted`.

    `decisions` counts model calls. `seconds` counts only the time spent in model and tool calls. `staleRounds` counts
    consecutive rounds that only repeat an earlier answer, or earlier calls and their results.
    """

    stored_defaults: ClassVar = ("decisions", "tool_calls", "seconds", "stale_rounds")

    decisions: Count = 20
    tool_calls: int = Field(50, ge=0)
    tokens: Count | None = None
    cost: float | None = Field(None, gt=0)
    prices: Prices | None = None
    seconds: Seconds = Field(240, gt=0)
    stale_rounds: Count = 3


class Tool(Spec):
    """A tool that the model may call.

    Some fields belong to one `kind`: `function` to `function`; `url`, `allow` and `secret` to `mcp`; `agentId` to
    `agent`; `embed` and `pattern` to `memory`. `function` and `embed` name functions that are registered on the
    worker's app.
    """

    kind: Literal["function", "mcp", "agent", "read", "write", "memory", "ask"] = "function"
    description: str | None = None
    timeout_seconds: Seconds = Field(60, gt=0)
    max_attempts: int = Field(1, ge=1, le=100)
    needs_approval: bool = False
    safe_to_repeat: bool = False
    function: str | None = None
    url: Url | None = None
    secret: SecretName | None = None
    allow: list[str] | None = None
    agent_id: Id | None = None
    pattern: PatternText | None = None
    embed: str | None = None

    @model_validator(mode="after")
    def _has_what_its_kind_needs(self) -> Self:
        needs = {"mcp": ("url", "allow"), "agent": ("agent_id",), "memory": ("embed",)}.get(self.kind, ())
        for name in needs:
            if getattr(self, name) is None:
                raise ValueError(f"A tool of the kind {self.kind} needs {type(self).model_fields[name].alias}.")
        return self


class LlmAgent(AgentSpec):
    """An agent that a language model drives, by calling tools until it has an answer or its budget runs out.

    `model` is a pydantic-ai model name, such as `openai:gpt-5`, or a name that the server at `baseUrl` knows.
    """

    starts_external_work: ClassVar = True
    stored_defaults: ClassVar = ("budget",)

    kind: Literal["llm"]
    model: str = Field(min_length=1)
    base_url: Url | None = None
    secret: SecretName | None = None
    settings: dict[str, Any] = {}
    instructions: str = ""
    skills: list[str] = []
    """Folders on the worker that hold a `SKILL.md`. The model fetches those instructions when it needs them."""
    tools: dict[ToolName, Tool] = {}
    read: list[WorkflowRead] | None = None
    output: dict[str, Any] | None = None
    accept: str | None = None
    """The name of a function that accepts the answer, or sends an objection back to the model."""
    hooks: list[str] = []
    """The names of functions that are called before and after each call to the model or to a tool."""
    budget: Budget = Budget()

    @field_validator("tools")
    @classmethod
    def _names_are_free(cls, tools: dict[str, Tool]) -> dict[str, Tool]:
        for name in tools.keys() & OWN_TOOLS:
            raise ValueError(f"The name {name} is statelayer's own. Choose another.")
        return tools

    @field_validator("output")
    @classmethod
    def _is_a_schema(cls, schema: dict[str, Any] | None) -> dict[str, Any] | None:
        if schema is not None:
            if schema.get("type") != "object":
                raise ValueError("The output's schema needs the type object.")
            check_schema(schema)
        return schema

    @cached_property
    def compiled_output(self) -> "jsonschema_rs.Validator | None":
        return None if self.output is None else compile_schema(self.output)

    @cached_property
    def functions(self) -> set[str]:
        """The names of the functions that a worker's app must have registered in order to run this agent."""
        called = [tool.function or name for name, tool in self.tools.items() if tool.kind == "function"]
        return set(filter(None, [*called, *(tool.embed for tool in self.tools.values()), self.accept, *self.hooks]))
