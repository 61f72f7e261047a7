"""Between two statelayer servers, and with the official client."""

import asyncio
from contextlib import asynccontextmanager

import httpx
import pytest
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.types import TaskState
from a2a.utils import errors

import statelayer
from tests.api.calling import until
from tests.rig.remote import remote
from tests.rig.server import serving
from tests.rig.working import nodes, only_run, working

far = statelayer.App()


@far.agent("quote", a2a=True, description="Quotes a price.")
async def quote(run):
    if run.event.value == "contraband":
        raise statelayer.BusinessError("illegal", "It cannot be shipped.")
    if run.event.value == "a stamp":
        return "1 cent"
    return {"for": run.event.value, "to": await run.ask("Where to?"), "by": await run.ask("Where to?")}


@pytest.fixture
async def seller(tmp_path):
    """Another database, with its own server, worker and keys."""
    async with statelayer.connect(f"sqlite:///{tmp_path}/far.db") as state, working(state, far), serving(state) as url:
        await state.create_key("ops", admin=True)
        state.url, state.key = (
            f"{url}/a2a/quote",
            (await state.create_key("buyer:1", write=["/a2a/*/messages/quote/*"])).key,
        )
        yield state


@asynccontextmanager
async def asking(state, url, **options):
    app = statelayer.App()
    app.define("agents", "remote", {"kind": "a2a", "url": url, "pollSeconds": 0.1, **options})
    app.subscribe("s", "/tasks/*/go", agent="remote")
    async with working(state, app):
        yield


async def once(state, status):
    await until(lambda: state.runs(status=status))
    return await only_run(state)


async def test_two_servers_complete_a_task_with_questions_on_the_way(state, seller, monkeypatch):
    monkeypatch.setenv("STATELAYER_SECRET_SELLER", seller.key)
    goods = {"sku": 10**25, "kg": 2.0, "count": 3}
    async with asking(state, seller.url, secret="SELLER"):
        event = await state.write("/tasks/T/go", goods)
        for answer in ("Lisbon", {"days": 2}):
            run = await once(state, "needs_input")
            assert run.prompt == "Where to?"
            await state.resume(run.id, answer)
        result = await state.wait_for(f"/tasks/T/agents/remote/results/{event.id}", timeout=30)
    assert repr(result.value) == repr({"for": goods, "to": "Lisbon", "by": {"days": 2}})
    assert (await seller.event((await only_run(seller)).event_id)).actor == "buyer:1"


async def test_a_cancel_is_passed_on_and_a_failure_comes_back(state, seller, monkeypatch):
    monkeypatch.setenv("STATELAYER_SECRET_SELLER", seller.key)
    async with asking(state, f"{seller.url}/.well-known/agent-card.json", secret="SELLER"):
        await state.write("/tasks/T/go", "tea")
        await state.cancel((await once(state, "needs_input")).id)
        await once(seller, "cancelled")
        event = await state.write("/tasks/U/go", "contraband")
        error = (await state.wait_for(f"/tasks/U/agents/remote/errors/{event.id}", timeout=30)).value["error"]
    assert error == {"type": "business", "code": "a2a_failed", "message": "illegal: It cannot be shipped."}


async def test_a_secret_does_not_follow_a_card_to_another_host(state, monkeypatch):
    monkeypatch.setenv("STATELAYER_SECRET_S", "secret")
    with remote(lambda _: (200, {})) as other:
        interface = {"url": other.url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        with remote(lambda _: (200, {"name": "n", "supportedInterfaces": [interface]})) as agent:
            async with asking(state, agent.url, secret="S"):
                await state.write("/tasks/T/go", 1)
    assert ((await only_run(state)).error.code, other.calls.qsize()) == ("forbidden_address", 0)


@asynccontextmanager
async def official(url, key=None):
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"} if key else {}, trust_env=False) as http:
        yield await create_client(url, ClientConfig(httpx_client=http))


async def say(client, text, **ids):
    message = types.Message(message_id=text, role=types.Role.ROLE_USER, parts=[types.Part(text=text)], **ids)
    return [it async for it in client.send_message(types.SendMessageRequest(message=message))]


async def test_a_stream_ends_in_the_artifact_and_a_task_is_only_its_senders(seller):
    async with official(seller.url, seller.key) as client:
        first, *_ = await say(client, "tea", context_id="a/b")
        await say(client, "Porto", task_id=first.task.id)
        # The stream of a new task may find it ended already. That of an answer begins with the task as it was answered.
        _, *_, artifact, last = await say(client, "rail", task_id=first.task.id)
        assert (artifact.artifact_update.artifact.parts[0].data.struct_value["by"], first.task.context_id) == (
            "rail",
            "a/b",
        )
        assert last.status_update.status.state == TaskState.TASK_STATE_COMPLETED
        assert (await say(client, "tea", context_id="a/b"))[0].task.id == first.task.id
        assert len((await client.list_tasks(types.ListTasksRequest())).tasks) == 1
    async with official(seller.url, (await seller.create_key("buyer:2", read=["/**"])).key) as client:
        assert not (await client.list_tasks(types.ListTasksRequest())).tasks
        with pytest.raises(errors.TaskNotFoundError):
            await client.get_task(types.GetTaskRequest(id=first.task.id))
        with pytest.raises(errors.InvalidRequestError, match="may not write"):
            await say(client, "tea")


async def test_a_page_of_tasks_goes_on_from_the_last_although_tasks_are_added(seller):
    async with official(seller.url, seller.key) as client:
        ids = [(await say(client, "a stamp"))[0].task.id for _ in range(3)]
        first = await client.list_tasks(types.ListTasksRequest(page_size=2))
        await say(client, "a stamp")
        second = await client.list_tasks(types.ListTasksRequest(page_size=2, page_token=first.next_page_token))
        assert ([it.id for it in [*first.tasks, *second.tasks]], second.next_page_token) == (ids[::-1], "")
        with pytest.raises(errors.InvalidParamsError, match="page token"):
            await client.list_tasks(types.ListTasksRequest(page_token="next"))


async def test_a_question_has_the_time_at_which_it_was_asked_and_a_stream_limits_its_history(seller):
    async with official(seller.url, seller.key) as client:
        message = types.Message(message_id="m", role=types.Role.ROLE_USER, parts=[types.Part(text="tea")])
        request = types.SendMessageRequest(message=message, configuration={"history_length": 0})
        first, *_ = [it async for it in client.send_message(request)]
        [asked] = [step.at for step in await seller.run_steps(first.task.id) if step.kind == "ask"]
        [task] = (await client.list_tasks(types.ListTasksRequest(status_timestamp_after=asked))).tasks
    assert (task.status.timestamp.ToDatetime(asked.tzinfo), list(first.task.history)) == (asked, [])


async def test_a_task_whose_run_was_pruned_says_that_its_result_is_gone(seller):
    async with official(seller.url, seller.key) as client:
        id = (await say(client, "a stamp"))[0].task.id
        seller.engine.clock.shift += 10_000_000
        assert (await seller.prune(before="1s")).runs == 1
        task = await client.get_task(types.GetTaskRequest(id=id))
    assert (task.status.state, list(task.artifacts)) == (TaskState.TASK_STATE_COMPLETED, [])
    assert "no longer kept" in task.status.message.parts[0].text


async def test_a_task_survives_a_kill_of_its_server(processes):
    (processes.folder / "seller.py").write_text("from tests.agents.test_a2a import far")
    server = await asyncio.to_thread(processes.serve, "--app", "seller:far")
    async with official(f"{server.url}/a2a/quote") as client:
        id = (await say(client, "tea"))[0].task.id
    server.kill()
    server = await asyncio.to_thread(processes.serve, "--app", "seller:far")
    async with official(f"{server.url}/a2a/quote") as client:
        assert (await say(client, "Porto", task_id=id))[
            -1
        ].status_update.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
        assert (await client.cancel_task(types.CancelTaskRequest(id=id))).status.state == TaskState.TASK_STATE_CANCELED
        assert [it.parts[0].text for it in (await client.get_task(types.GetTaskRequest(id=id))).history] == [
            "tea",
            "Porto",
        ]


async def test_a_node_that_gives_no_input_sends_the_events_value(state, seller, monkeypatch):
    monkeypatch.setenv("STATELAYER_SECRET_SELLER", seller.key)
    app = nodes(statelayer.App(), "w", "/tasks/*/go", {"id": "n", "agent": {"agentId": "remote"}})
    app.define("agents", "remote", {"kind": "a2a", "url": seller.url, "pollSeconds": 0.1, "secret": "SELLER"})
    async with working(state, app):
        await state.write("/tasks/T/go", "a stamp")
    assert (await seller.event((await only_run(seller)).event_id)).value == "a stamp"


async def test_an_answer_that_is_sent_again_does_not_answer_the_next_question(seller):
    async with official(seller.url, seller.key) as client:
        id = (await say(client, "tea"))[0].task.id
        await say(client, "Porto", task_id=id)
        [again] = await say(client, "Porto", task_id=id)
    assert again.task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
    assert [act.value for act in (await only_run(seller)).interventions] == ["Porto"]


async def test_an_answer_is_for_the_question_that_it_names_or_else_that_its_caller_was_shown(seller):
    async with official(seller.url, seller.key) as client:
        asked = (await say(client, "tea"))[-1].status_update
        run = await only_run(seller)
        assert dict(asked.status.message.metadata.items()) == {"questionId": run.question_id}
        await seller.resume(run.id, "given by a clerk")
        await once(seller, "needs_input")
        with pytest.raises(errors.UnsupportedOperationError, match=r"stale_question.*answered by 'anonymous'"):
            await say(client, "Porto", task_id=run.id)

        await client.get_task(types.GetTaskRequest(id=run.id))
        with pytest.raises(errors.UnsupportedOperationError, match="stale_question"):
            await say(client, "Porto", task_id=run.id, metadata={"questionId": run.question_id})
        with pytest.raises(errors.InvalidParamsError, match="questionId must be text"):
            await say(client, "Porto", task_id=run.id, metadata={"questionId": 7})
        await say(client, "rail", task_id=run.id)
    assert (await only_run(seller)).result == {"for": "tea", "to": "given by a clerk", "by": "rail"}
    assert (await seller.verify(run.namespace)).ok


@pytest.mark.parametrize("busy_at", ["card", "SendMessage", "GetTask"])
async def test_an_agent_that_asks_for_a_pause_is_left_alone_for_that_long(state, busy_at):
    refusals = [(429, b"", {"retry-after": 5000})]

    def answer(call):
        method = call.json["method"] if call.command == "POST" else "card"
        if method == busy_at and refusals:
            return refusals.pop()
        if method == "card":
            interface = {"url": agent.url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
            return 200, {"name": "n", "supportedInterfaces": [interface]}
        status = {"state": "TASK_STATE_COMPLETED" if method == "GetTask" else "TASK_STATE_WORKING"}
        task = {"id": "t", "contextId": "c", "status": status}
        return 200, {"jsonrpc": "2.0", "id": call.json["id"], "result": task if method == "GetTask" else {"task": task}}

    with remote(answer) as agent:
        app = statelayer.App()
        app.define("agents", "remote", {"kind": "a2a", "url": agent.url})
        app.subscribe("s", "/tasks/*/go", agent="remote", retry={"maxAttempts": 2, "backoffSeconds": 0})
        async with working(state, app) as scratch:
            await state.write("/tasks/T/go", 1)
            await scratch.advance(4000)
            assert (await only_run(state)).status == ("waiting" if busy_at == "GetTask" else "pending")
            await scratch.advance(2000)
    assert (await only_run(state)).status == "completed"


@pytest.mark.parametrize("secret", ["first\nhidden", "hiddené"])
async def test_a_secret_that_cannot_be_a_header_is_named_and_not_quoted(state, monkeypatch, secret):
    monkeypatch.setenv("STATELAYER_SECRET_S", secret)
    with remote(lambda _: (200, {})) as agent:
        async with asking(state, agent.url, secret="S"):
            await state.write("/tasks/T/go", 1)
    error = (await only_run(state)).error
    assert error.code == "invalid_secret" and "hidden" not in error.message
