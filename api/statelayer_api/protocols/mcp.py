"""statelayer as MCP tools. Each is one operation, with its route's own arguments and its caller's rights."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any, NamedTuple

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import Field
from starlette.types import ASGIApp, Receive, Scope, Send

from statelayer import InvalidRequest, NotFound, State
from statelayer.model.names import suggestion
from statelayer.model.paths import quoted
from statelayer.model.values import loads
from statelayer_api.fields import Count, Fields, Moment, Paging, PathText
from statelayer_api.problems import as_problem, problem_json
from statelayer_api.replies import to_json
from statelayer_api.routes.facts import FactsQuery
from statelayer_api.routes.forensics import ExplainQuery, Explanations, TraceQuery, VerifyQuery
from statelayer_api.routes.runs import RunsQuery
from statelayer_api.writes import OneWrite, Options

_ABOUT = """Facts are JSON values at paths such as /tasks/T/deliveries/D, and every write is kept for ever.
In a pattern, * is one segment and a final ** any number.
A list is whole only once its `next` is null: pass that as `cursor`."""


class WriteFact(Options, OneWrite):
    pass


class ReadFact(Fields):
    path: PathText
    version: Count | None = Field(None, description="That version, and not the latest.")
    as_of: Moment | None = None


class ListFacts(FactsQuery):
    where: Any = Field(None, description="A condition, such as `$event.value.ok eq true`.")


class History(Paging):
    path: PathText


async def _write(state: State, given: WriteFact) -> object:
    return (
        await state.write_many([given.to_write()], **{name: getattr(given, name) for name in Options.model_fields})
    )[0]


async def _read(state: State, given: ReadFact) -> object:
    if given.version is not None and given.as_of is not None:
        raise InvalidRequest("Give version or asOf, not both.")
    found = await (
        state.read(given.path, as_of=given.as_of)
        if given.version is None
        else state.read_version(given.path, given.version)
    )
    if found is None:
        raise NotFound(f"There is no such fact at {quoted(given.path)}. Its history shows whether there ever was.")
    return found


async def _explain(state: State, given: ExplainQuery) -> object:
    return Explanations(await state.explain(given.event_id))


class _Tool(NamedTuple):
    about: str
    arguments: type[Fields]
    do: Callable[[State, Any], Awaitable[object]]


_TOOLS = {
    "write_fact": _Tool("Writes a fact. Subscriptions may act on it.", WriteFact, _write),
    "read_fact": _Tool("A fact's latest event, or an earlier one.", ReadFact, _read),
    "list_facts": _Tool(
        "The current facts that match a pattern.", ListFacts, lambda state, it: state.facts(**vars(it))
    ),
    "history": _Tool("A path's events, oldest first.", History, lambda state, it: state.history(**vars(it))),
    "trace_causation": _Tool(
        "What led to an event or a task's events, and what they led to.",
        TraceQuery,
        lambda state, it: state.trace_causation(**vars(it)),
    ),
    "explain": _Tool("Why each subscription did or did not fire on an event.", ExplainQuery, _explain),
    "verify": _Tool(
        "Checks a namespace's hash chain and its current facts.",
        VerifyQuery,
        lambda state, it: state.verify(**vars(it)),
    ),
    "list_runs": _Tool("The runs of workflows and agents.", RunsQuery, lambda state, it: state.runs(**vars(it))),
}


def _server(state: State) -> Server[Any]:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=name,
                    description=tool.about,
                    input_schema=tool.arguments.model_json_schema(),
                    annotations=types.ToolAnnotations(read_only_hint=name != "write_fact", open_world_hint=False),
                )
                for name, tool in _TOOLS.items()
            ]
        )

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if (tool := _TOOLS.get(call.name)) is None:
                raise NotFound(f"There is no tool {quoted(call.name)}. {suggestion(call.name, _TOOLS)}")
            text, is_error = to_json(await tool.do(state, tool.arguments.parse(call.arguments or {}))), False
        except Exception as error:
            text, is_error = problem_json(as_problem(error)).decode(), True
        return types.CallToolResult(
            content=[types.TextContent(text=text)], structured_content=loads(text), is_error=is_error
        )

    return Server(
        "statelayer",
        version=version("statelayer"),
        instructions=_ABOUT,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def application(state: State, max_request_bytes: int) -> ASGIApp:
    """With no session, so that any process can answer any request."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        manager = StreamableHTTPSessionManager(
            _server(state), json_response=True, stateless=True, max_request_body_size=max_request_bytes
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    return answer


async def serve_stdio(state: State) -> None:
    server = _server(state)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
