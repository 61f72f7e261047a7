"""The `App`, on which a program registers its handlers and definitions."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from statelayer.errors import InvalidDefinition
from statelayer.model.feed import FeedEvent
from statelayer.model.mcp_commands import McpCommand, Word, parse_command
from statelayer.model.projections import ProjectionSpec, parse_projection
from statelayer.state import Definition, Kind

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncConnection

Handler = TypeVar("Handler")
Function = TypeVar("Function", bound=Callable[..., Any])


class App:
    """Collects handlers and definitions. A `Worker` stores the definitions when it starts, and runs the handlers.

    A method's keyword options are the fields of the definition, in snake_case. They are validated when a worker starts.

    `version` names this release of the handlers' code. A run whose record does not fit one version is left for a worker
    that has another. By default each handler's version is a digest of its own source.
    """

    def __init__(self, *, version: str | int | None = None) -> None:
        self.version = version
        self.definitions: dict[str, dict[str, Definition]] = {}
        self.handlers: dict[tuple[Kind, str], Any] = {}
        self.functions: dict[str, Callable[..., Any]] = {}
        self.mcp_servers: dict[str, McpCommand] = {}
        self.projections: dict[str, ProjectionSpec] = {}

    def workflow(self, id: str, **options: Any) -> Callable[[Handler], Handler]:
        """Returns a decorator that registers a function of one `RunContext` as a workflow.

        A function that is not async runs in a thread.
        """
        return self._register("workflows", id, options)

    def agent(self, id: str, **options: Any) -> Callable[[Handler], Handler]:
        """Returns a decorator that registers a function of one `RunContext` as an agent.

        Its return value is the result.
        """
        return self._register("agents", id, options)

    def function(self, name: str) -> Callable[[Function], Function]:
        """Returns a decorator that registers a function for `llm` agents to use as a tool, hook or acceptance check."""
        if not isinstance(name, str) or name in self.functions:
            raise InvalidDefinition('A function needs a name that no other has: write @app.function("look_up").')

        def register(function: Function) -> Function:
            self.functions[name] = function
            return function

        return register

    def mcp_server(
        self,
        name: str,
        command: Word | Sequence[Word],
        *,
        env: Mapping[str, Word] | None = None,
        cwd: Word | None = None,
    ) -> None:
        """Registers the command of an MCP server that speaks over standard input and output, for `llm` agents' tools.

        The command is a program and its arguments, as a list or as one text that is split at unquoted spaces. No shell
        is involved. The process gets the variables in `env`, and of the worker's own only a few, such as PATH and HOME.
        """
        if not isinstance(name, str) or not name or name in self.mcp_servers:
            raise InvalidDefinition('An MCP server needs a name that no other has: write app.mcp_server("files", […]).')
        self.mcp_servers[name] = parse_command(name, command, env, cwd)

    def subscribe(
        self, id: str, pattern: str, *, workflow: str | None = None, agent: str | None = None, **options: Any
    ) -> None:
        """Runs the workflow or the agent for each event whose path matches the pattern."""
        if (workflow is None) == (agent is None):
            raise InvalidDefinition(f"The subscription {id!r} needs either workflow= or agent=.")
        if agent is None:
            action = {"type": "execute_workflow", "workflowId": workflow}
        else:
            action = {"type": "execute_agent", "agentId": agent}
        self.define("subscriptions", id, {"pattern": pattern, "action": action, **options})

    def policy(self, id: str, pattern: str, **options: Any) -> None:
        """Adds requirements, such as `writers`, `schema` or `condition`, for every write that matches the pattern.

        `schema` is a JSON Schema, or the class of a pydantic model or a dataclass.
        """
        self.define("policies", id, {"pattern": pattern, **options})

    def schedule(self, id: str, cron: str, *, path: str, value: Any, **options: Any) -> None:
        """Writes `value` to `path` each time that the cron expression matches."""
        self.define("schedules", id, {"cron": cron, "path": path, "value": value, **options})

    def index(self, id: str, pattern: str, fields: Sequence[str], **options: Any) -> None:
        """Indexes the facts that match the pattern by these fields, such as `$event.value.status`."""
        self.define("indexes", id, {"pattern": pattern, "fields": fields, **options})

    def role(self, id: str, actor: str, **options: Any) -> None:
        """Gives an actor, and the rights in `read`, `write` or `admin`, to the tokens that meet `condition`."""
        self.define("roles", id, {"actor": actor, **options})

    def projection(
        self,
        id: str,
        pattern: str,
        *,
        version: int = 1,
        reset: Callable[["AsyncConnection"], Awaitable[object]] | None = None,
        url: str | None = None,
        on_redaction: Callable[["AsyncConnection", FeedEvent], Awaitable[object]] | None = None,
        timeout_seconds: float = 60,
        skip_archived: bool = False,
    ) -> Callable[[Function], Function]:
        """Returns a decorator that registers `async def handler(connection, events)` to keep your tables up to date.

        The handler gets each event that matches the pattern exactly once and in order, since its SQL commits together
        with its place in the feed. `reset` empties the tables whenever the projection starts from the beginning: at
        first, under a higher `version`, and on request. `url` names the database of the tables, if it is not the log's.
        `on_redaction` gets the record of each redaction of a matching path. With `skip_archived`, it passes over
        archived events, at which it would otherwise stop.
        """
        spec = parse_projection(id, pattern, version, reset, url, on_redaction, timeout_seconds, skip_archived)
        if spec.id in self.projections:
            raise InvalidDefinition(f"projections.{id} is defined twice in this app. Rename one.")

        def register(handler: Function) -> Function:
            self.projections[spec.id] = spec.with_handler(handler)
            return handler

        return register

    def define(self, kind: Kind, id: str, definition: Definition) -> None:
        """Adds a definition of any kind, in the form that the HTTP API takes."""
        if not isinstance(id, str):
            raise InvalidDefinition('A definition needs an id: write @app.workflow("accept"), not @app.workflow.')
        if id in self.definitions.setdefault(kind, {}):
            raise InvalidDefinition(f"{kind}.{id} is defined twice in this app. Rename one.")
        self.definitions[kind][id] = definition

    def _register(self, kind: Kind, id: str, options: Definition) -> Callable[[Handler], Handler]:
        self.define(kind, id, {"kind": "python", **options})

        def register(handler: Handler) -> Handler:
            self.handlers[kind, id] = handler
            return handler

        return register
