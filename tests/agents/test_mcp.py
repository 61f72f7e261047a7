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
TOOLS += ["aggregate", "read_feed"]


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


async def test_sorting_aggregates_and_the_feed_cover_only_what_the_key_may_read(state):
    await state.create_key("ops", admin=True)
    key, huge = await state.create_key("seller:1", read=["/tasks/T/**"]), 10**999 + 1
    for path, cents in {"T/a": 2, "U/a": 7, "T/b": huge, "T/c": 1}.items():
        await state.write(f"/tasks/{path}", {"cents": cents, "isLarge": cents > 5})
    cents = "$event.value.cents"
    async with (
        serving(state) as url,
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key.key}"}, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
    ):
        listed = await called(client, "list_facts", orderBy=cents, order="desc")
        assert [fact["value"]["cents"] for fact in listed["items"]] == [huge, 2, 1]
        where = {"field": cents, "op": "gt", "value": 1}
        totals = await called(client, "aggregate", where=where, groupBy="$event.value.isLarge", sum=cents)
        assert [(it["group"], it["count"], it["sum"]) for it in totals["items"]] == [(False, 1, 2), (True, 1, huge)]
        first = await called(client, "read_feed", limit=2)
        rest = await called(client, "read_feed", cursor=first["next"])
        assert [event["path"][-3:] for event in first["items"] + rest["items"]] == ["T/a", "T/b", "T/c"]
        assert await called(client, "read_feed", cursor=rest["next"]) == {"items": [], "next": rest["next"]}
        assert await called(client, "read_feed", cursor="1") == "invalid_request"
        assert await called(client, "read_feed", wait=1) == "invalid_request"
        assert await called(client, "list_facts", orderBy=cents, order="down") == "invalid_request"
