"""The kinds of agent."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator

from statelayer.model.definitions.spec import SecretName, TopSpec, WorkflowRead


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not url.isprintable():
        raise ValueError("Give an http:// or https:// address.")
    if parts.username or parts.password:
        raise ValueError("A password in the address would stay in the log for ever. Name a secret instead.")
    return url


Url = Annotated[str, AfterValidator(_check_url)]


class AgentSpec(TopSpec):
    write: list[WorkflowRead] | None = None
    """Patterns that bound what `complete` may write. `{task}` is the run's param; the default is its namespace."""


class PythonAgent(AgentSpec):
    kind: Literal["python"]


class WebhookAgent(AgentSpec):
    kind: Literal["webhook"]
    url: Url
    secret: SecretName | None = None


class PullAgent(AgentSpec):
    kind: Literal["pull"]


Agent = PythonAgent | WebhookAgent | PullAgent
