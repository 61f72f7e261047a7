"""The kinds of agent."""

from typing import ClassVar, Literal

from pydantic import Field

from statelayer.model.definitions.llm import Budget, LlmAgent
from statelayer.model.definitions.spec import AgentSpec, Seconds, SecretName, Url


class PythonAgent(AgentSpec):
    kind: Literal["python"]
    budget: Budget | None = None
    """For a pydantic-ai `Agent`."""


class WebhookAgent(AgentSpec):
    kind: Literal["webhook"]
    url: Url
    secret: SecretName | None = None


class PullAgent(AgentSpec):
    kind: Literal["pull"]


class A2aAgent(AgentSpec):
    """`url` is the agent's, below which its card is, or the card's own. `secret` is sent as a bearer token."""

    works_outside: ClassVar = True

    kind: Literal["a2a"]
    url: Url
    secret: SecretName | None = None
    poll_seconds: Seconds = Field(30, gt=0)


Agent = PythonAgent | WebhookAgent | PullAgent | LlmAgent | A2aAgent
