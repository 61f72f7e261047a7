"""With the official client."""

import os

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import statelayer
from tests.rig.processes import COMMAND
from tests.rig.server import serving
from tests.rig.working import nodes, working

TOOLS = ["write_fact", "read_fact", "list_facts", "history", "trace_causation", "explain", "verify", "list_runs"]


async def called(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    return result.structured_content["code"] if result.is_error else result.structured_content


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_every_tool_works_over_http(state, mode):
    app = nodes(
        statelayer.App(), "echo", "/tasks/*/a", {"id": "n", "stateWrites": [{"path": "/tasks/T/b", "value": 1}]}
    )
    async with serving(state) as url, Client(f"{url}/mcp", mode=mode) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == TOOLS
        async with working(state, app):
            event = await called(client, "write_fact", path="/tasks/T/a", value={"n": 10**30}, expected_version=0)
        assert (
            await called(client, "read_fact", path="/tasks/T/a") == event == (await state.read("/tasks/T/a")).to_dict()
        )
        assert (await called(client, "list_facts", pattern="/tasks/**", where="$event.value.n gt 5"))["items"] == [
            event
        ]
        assert (await called(client, "history", path="/tasks/T/a"))["items"] == [event]
        assert len((await called(client, "trace_causation", taskId="T"))["events"]) == 2
        assert (await called(client, "explain", eventId=event["id"]))["items"][0]["fired"]
        assert (await called(client, "verify", namespace="/tasks/T"))["ok"]
        assert (await called(client, "list_runs", status="completed"))["items"][0]["subscriptionId"] == "echo"


async def test_keys_policies_and_limits_hold(state):
    await state.define("policies", "p", {"pattern": "/tasks/*/acceptance", "writers": ["buyer:*"]})
    await state.create_key("ops", admin=True)
    key = await state.create_key("seller:1", read=["/tasks/T/**"], write=["/tasks/T/**"])
    async with (
        serving(state) as url,
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key.key}"}, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
    ):
        assert (await called(client, "write_fact", path="/tasks/T/a", value=1))["actor"] == "seller:1"
        for code, arguments in [
            ("forbidden", {"path": "/tasks/U/a"}),
            ("forbidden", {"path": "/tasks/T/acceptance"}),
            ("forbidden", {"actor": "buyer:1"}),
            ("version_conflict", {"expectedVersion": 0}),
            ("invalid_request", {"expectedVerison": 0}),
            ("too_large", {"value": "x" * 2**20}),
        ]:
            assert await called(client, "write_fact", **{"path": "/tasks/T/a", "value": 2, **arguments}) == code
        assert await called(client, "explain", eventId="x") == "forbidden"
        assert await called(client, "read_fact", path="/tasks/T/none") == await called(client, "drop") == "not_found"
    assert len(await state.events("/tasks/T")) == 1


async def test_the_command_serves_the_tools_over_stdio(state, database_url):
    # The client passes on only a few variables, and without this one the command could import another checkout.
    env = {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    async with Client(StdioServerParameters(command=COMMAND, args=["mcp", "--url", database_url], env=env)) as client:
        event = await called(client, "write_fact", path="/tasks/T/a", value="验收")
    assert (await state.read("/tasks/T/a")).to_dict() == event
