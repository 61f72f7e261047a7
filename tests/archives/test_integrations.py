"""Frameworks and protocols are refused too, where they would take an archive for a new thread or an empty memory."""

import uuid

import httpx
import pytest
from langgraph.checkpoint.base import empty_checkpoint
from mcp import Client

from statelayer import App
from statelayer.integrations.langgraph import StateLayerSaver, StateLayerStore
from statelayer.integrations.sessions import Sessions
from tests.archives.archiving import TASK, archive, refusal
from tests.rig.models import scripted_model
from tests.rig.server import serving
from tests.rig.working import working

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def thread(id):
    return {"configurable": {"thread_id": id, "checkpoint_ns": ""}}


async def test_an_archived_thread_is_not_taken_for_a_new_one(state, folder):
    saver = StateLayerSaver(state)

    async def listed(config):
        return [it async for it in saver.alist(config)]

    for id in ("old", "new"):
        await saver.aput(thread(id), empty_checkpoint(), {}, {})
    [archived] = await archive(state, folder, "/threads/old")
    for call in (
        saver.aget_tuple(thread("old")),
        listed(thread("old")),
        saver.adelete_thread("old"),
        saver.aprune(["old"]),
        saver.acopy_thread("old", "copy"),
        saver.acopy_thread("new", "old"),
    ):
        assert (await refusal(call)).file == archived.file
    for call in (listed(None), saver.adelete_for_runs(["run"])):
        assert (await refusal(call)).fields["archived"] == 1
    assert len(await listed(thread("new"))) == 1


async def test_archived_memories_refuse_only_the_searches_that_could_find_them(state, folder):
    store = StateLayerStore(state, index={"embed": lambda texts: [[1, 0]] * len(texts), "dims": 2})
    for user in ("ada", "bob"):
        await store.aput((user,), "diet", {"likes": "tea"})
    await archive(state, folder, "/memory/ada")
    for call in (
        store.aget(("ada",), "diet"),
        store.asearch(("ada",)),
        store.asearch((), query="drink"),
        store.alist_namespaces(),
    ):
        await refusal(call)
    assert len(await store.asearch(("bob",), query="drink")) == await store.areindex() == 1


async def test_an_archived_conversation_does_not_start_again(state, folder):
    sessions = Sessions(App(), {}, lambda message, summary: message)
    await state.write("/sessions/C", {})
    await archive(state, folder, "/sessions/*")
    assert (await refusal(sessions.send(state, "C", "hello"))).namespace == "/sessions/C"


async def test_a_model_is_told_of_an_archive_that_it_may_read_but_not_its_file(state, file, folder):
    for user in ("ada", "bob"):
        await state.index(f"/memory/{user}", (await state.write(f"/memory/{user}", 1)).version, [[1, 0]])
    await archive(state, folder, "/memory/ada")
    app, memory = App(), {"kind": "memory", "embed": "embed"}
    app.function("embed")(lambda texts: [[1, 0]])
    app.subscribe("s", "/chats/*/go", agent="a")
    tools = {"get": {"kind": "read"}, "own": memory, "shared": {**memory, "pattern": "/memory/ada/**"}}
    calls = [("get", {"path": path}) for path in (f"{TASK}/escrow", f"{TASK}/*", "/tasks/*/escrow")]
    with scripted_model([*calls, ("shared", {"query": "q"}), ("own", {"query": "q"})], "done") as model:
        app.define("agents", "a", {"kind": "llm", **model.model, "tools": tools, "read": ["/tasks/**", "/memory/bob"]})
        async with working(state, app):
            await state.write("/chats/C/go", "go")
    *refused, found = model.heard()
    assert [it["error"]["code"] for it in refused] == ["archived"] * 4 and folder.name not in str(refused)
    assert [it["path"] for it in found["value"]] == ["/memory/bob"]


async def test_mcp_tools_refuse_or_count(state, file):
    async with serving(state) as url, Client(f"{url}/mcp") as client:
        read = await client.call_tool("read_fact", {"path": f"{TASK}/escrow"})
        assert read.is_error and read.structured_content["code"] == "archived"
        for tool in ("list_facts", "aggregate", "list_runs"):
            assert (await client.call_tool(tool, {})).structured_content["archived"] == 1


async def test_an_archived_a2a_task_is_refused_without_its_file(state, folder):
    app = App()

    @app.agent("quote", a2a=True)
    async def quote(run):
        return {"cents": 1}

    await state.create_key("ops", admin=True)
    key = await state.create_key("buyer", write=["/a2a/**"])
    headers = {"authorization": f"Bearer {key.key}", "a2a-version": "1.0"}
    message = {"messageId": uuid.uuid4().hex, "contextId": "C", "role": "ROLE_USER", "parts": [{"text": "tea"}]}
    async with serving(state) as url, httpx.AsyncClient(headers=headers, trust_env=False) as http:

        async def call(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return (await http.post(f"{url}/a2a/quote", json=request)).json()

        async with working(state, app):
            await call("SendMessage", message=message)
        [run] = await state.runs()
        assert [it.archived for it in await archive(state, folder, "/a2a/*")] == [True]
        for reply in (
            await call("GetTask", id=run.id),
            await call("ListTasks", contextId="C"),
            await call("SendMessage", message=message),
        ):
            assert reply["error"]["message"].startswith("archived: ") and folder.name not in str(reply)
