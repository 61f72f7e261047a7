"""The whitelist of a definition, as pydantic-ai's tools."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import pydantic_ai
from pydantic_ai.toolsets import AbstractToolset, FunctionToolset

from statelayer import App, Branch, Event, Forbidden, RunContext
from statelayer.model.access import Caller
from statelayer.model.bounds import bounds_of
from statelayer.model.definitions.llm import LlmAgent, Tool
from statelayer.model.paths import parse_path, quoted
from statelayer.runtime.calls import call
from statelayer.runtime.journal import Journal
from statelayer_workers.llm import results
from statelayer_workers.llm.calling import call_agent
from statelayer_workers.llm.results import Result
from statelayer_workers.llm.runtime import WAITS
from statelayer_workers.outbound import allowed_addresses, secret_named

_MOST_FACTS = 100


class Tools:
    def __init__(self, app: App, journal: Journal, run: RunContext) -> None:
        self._app, self._journal, self._run = app, journal, run
        self._spec: LlmAgent = journal.lease.action.spec
        read, write = (bounds_of(it, journal.run, journal.lease.event) for it in (self._spec.read, self._spec.write))
        self._bounds = Caller("", read=read, write=write)

    async def toolsets(self) -> list[AbstractToolset[Any]]:
        """By name, so that the prompt is the same however the definition is ordered."""
        tools = sorted(self._spec.tools.items())
        local = FunctionToolset[Any]([self._local(name, tool) for name, tool in tools if tool.kind != "mcp"])
        return [local, *[await _of_a_server(tool) for _, tool in tools if tool.kind == "mcp"]]

    def _local(self, name: str, tool: Tool) -> pydantic_ai.Tool[Any]:
        metadata = {**vars(tool), "safe_to_repeat": tool.safe_to_repeat or tool.kind in ("read", "write", "memory")}
        function: Any
        if tool.kind == "ask":
            function, metadata[WAITS] = _ask, _put_the_question
        elif tool.kind == "agent":
            function, metadata[WAITS] = (
                _delegate,
                lambda branch, given: call_agent(self._journal, branch, tool, **given),
            )
        else:
            function = self._function(name, tool)
        return pydantic_ai.Tool(
            function, name=name, description=tool.description, requires_approval=tool.needs_approval, metadata=metadata
        )

    def _function(self, name: str, tool: Tool) -> Callable[..., Any]:
        async def search(query: str) -> list[dict[str, Any]]:
            """Finds the facts in memory that are nearest in meaning."""
            [vector] = await call(self._app.functions[tool.embed or ""], [query])
            hits = await self._run.state.nearest(tool.pattern or "/memory/**", [*map(float, vector)], limit=_MOST_FACTS)
            found = [hit.event for hit in hits if tool.pattern or self._bounds.may_read(hit.event.path)][:5]
            return self._noted(found)

        own: dict[str, Callable[..., Any]] = {"read": self._read, "write": self._write, "memory": search}
        return own.get(tool.kind) or self._app.functions[tool.function or name]

    async def _read(self, path: str) -> list[dict[str, Any]]:
        """Reads the fact at a path, or those that match a pattern: * is one segment, and a final ** any number."""
        if "*" in path:
            reader = self._run.state.acting_as(self._bounds)  # type: ignore[attr-defined]
            return self._noted(await reader.facts(path, limit=_MOST_FACTS))
        self._require(self._bounds.may_read, "read", path)
        return self._noted([fact for fact in [await self._run.read(path)] if fact])

    async def _write(self, path: str, value: Any, expected_version: int | None = None) -> str:
        """Sets the fact at a path. With expected_version, only if it is at that version; 0 means never written."""
        self._require(self._bounds.may_write, "write", path)
        self._run.write(path, value, expected_version=expected_version)
        return "written"

    def _require(self, may: Callable[[str], bool], verb: str, path: str) -> None:
        if not may(parse_path(path)):
            allowed = ", ".join(pattern.text for pattern in getattr(self._bounds, verb)) or "nothing"
            raise Forbidden(f"This agent may not {verb} {quoted(path)}. It may {verb} {allowed}.")

    def _noted(self, facts: list[Event]) -> list[dict[str, Any]]:
        self._journal.note_reads((fact.path, fact.version) for fact in facts)
        return [{"path": fact.path, "version": fact.version, "value": fact.value} for fact in facts]


def _ask(question: str) -> Any:
    """Asks a person, and waits for the answer."""


def _delegate(request: Any) -> Any:
    """Hands a request to another agent, and waits for its result."""


async def _put_the_question(branch: Branch, given: dict[str, Any]) -> Result:
    return results.success(await branch.ask(given))


async def _of_a_server(tool: Tool) -> AbstractToolset[Any]:
    from pydantic_ai.mcp import MCPToolset

    assert tool.url is not None
    await allowed_addresses(urlsplit(tool.url).hostname or "")
    headers = {"Authorization": f"Bearer {secret_named(tool.secret)}"} if tool.secret else None
    server: AbstractToolset[Any] = MCPToolset(tool.url, headers=headers, tool_error_behavior="failed")

    async def with_terms(_: Any, offered: list[pydantic_ai.ToolDefinition]) -> list[pydantic_ai.ToolDefinition]:
        allowed = sorted((it for it in offered if it.name in (tool.allow or ())), key=lambda it: it.name)
        return [
            replace(it, metadata=vars(tool), kind="unapproved" if tool.needs_approval else it.kind) for it in allowed
        ]

    return server.prepared(with_terms)
