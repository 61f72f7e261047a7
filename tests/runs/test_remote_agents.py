import asyncio
import base64
import gzip
import socket

import pytest
from standardwebhooks import Webhook

import statelayer
from statelayer import Write
from statelayer_workers import outbound
from tests.rig.remote import remote
from tests.rig.working import nodes, only_run, values, working

SECRET = "whsec_" + base64.b64encode(b"0123456789abcdef01234567").decode()


def with_agent(app, agent, **subscription):
    app.define("agents", "a", agent)
    app.subscribe("s", "/tasks/{task}/go", agent="a", **subscription)
    return app


async def test_a_webhook_is_signed_afresh_with_the_same_id_on_each_attempt(state, app, monkeypatch, sql):
    monkeypatch.setenv("STATELAYER_SECRET_HOOK", SECRET)
    with remote(lambda call: (503, "busy") if call.json["run"]["attempt"] == 1 else (200, {"code": "8471"})) as server:
        agent = {"kind": "webhook", "url": server.url, "secret": "HOOK"}
        async with working(state, with_agent(app, agent, retry={"maxAttempts": 2, "backoffSeconds": 0})):
            go = await state.write("/tasks/任务 1/go", "é")
    run = await only_run(state)
    for call in (server.calls.get_nowait(), server.calls.get_nowait()):
        sent = Webhook(SECRET).verify(call.body, dict(call.headers))
        assert (sent["event"], sent["params"], call.headers["webhook-id"]) == (go.to_dict(), {"task": "任务 1"}, run.id)
        assert [call.headers[f"ce-{it}"] for it in ("specversion", "id", "type")] == [
            "1.0",
            run.id,
            "statelayer.fact.set",
        ]
        assert call.headers["ce-subject"] == "/tasks/%E4%BB%BB%E5%8A%A1%201/go"
    assert (await state.read(f"{go.namespace}/agents/a/results/{go.id}")).value == run.result == {"code": "8471"}
    assert SECRET not in repr(sql("SELECT * FROM state_events"))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ((429, "later"), ("execution", "http_429")),
        ((400, "no"), ("business", "http_400")),
        ((307, "", {"location": "/elsewhere"}), ("business", "http_307")),
        ((200, b"[" + b"0," * 1_000_000 + b"0]"), ("validation", "too_large")),
        ((200, gzip.compress(b"0" * 20_000_000), {"content-encoding": "gzip"}), ("validation", "too_large")),
        ((400, b"cut", {"content-length": 99}), ("business", "http_400")),
        ((500, b"\xff", {"content-type": "text/plain; charset=hex"}), ("execution", "http_500")),
        ((200, b"12", {"content-length": 99}), ("execution", "network")),
    ],
    ids=lambda it: str(it[0]),
)
async def test_a_webhooks_bad_reply_is_an_error_of_its_type(state, app, reply, expected):
    with remote(lambda _: reply) as server:
        async with working(state, with_agent(app, {"kind": "webhook", "url": server.url})):
            await state.write("/tasks/T/go", 1)
    error = (await only_run(state)).error
    assert ((error.type, error.code), server.calls.qsize()) == (expected, 1)


async def test_after_a_202_the_run_needs_no_worker_and_waits_for_the_callback_until_its_timeout(state, app):
    with remote(lambda _: (202, b"")) as server:
        async with working(state, with_agent(app, {"kind": "webhook", "url": server.url}, timeout_seconds=3600)):
            await state.write_many([Write("/tasks/T/go", 1), Write("/tasks/U/go", 1)])
    answered, silent = (server.calls.get_nowait().json for _ in range(2))
    async with working(state) as scratch:
        await scratch.advance(3000)
        assert (await state.complete(answered["run"]["id"], answered["token"], "done")).status == "completed"
        await scratch.advance(601)
    assert (await state.run(silent["run"]["id"])).error.code == "timeout"
    with pytest.raises(statelayer.LeaseLost):
        await state.complete(silent["run"]["id"], silent["token"], "late")


@pytest.mark.parametrize(
    ("address", "is_forbidden"),
    [
        *(
            (it, True)
            for it in ("169.254.0.1", "fe80::1%eth0", "::ffff:169.254.0.1", "64:ff9b::a9fe:1", "2002:a9fe:1::")
        ),
        *((it, False) for it in ("127.0.0.1", "10.0.0.1", "::1", "2001:db8::1")),
    ],
)
def test_link_local_addresses_are_forbidden_however_they_are_spelt(address, is_forbidden):
    assert outbound.is_forbidden(address) is is_forbidden


async def test_the_guard_judges_the_address_that_a_name_resolves_to(state, app, monkeypatch):
    monkeypatch.setattr(outbound, "is_forbidden", lambda address: address == socket.gethostbyname("localhost"))
    with remote(lambda _: (200, 1)) as server:
        async with working(
            state, with_agent(app, {"kind": "webhook", "url": f"http://localhost:{server.server_port}"})
        ):
            await state.write("/tasks/T/go", 1)
    assert ((await only_run(state)).error.code, server.calls.qsize()) == ("forbidden_address", 0)


async def test_a_pull_agent_keeps_its_lease_by_heartbeats_and_a_stale_token_writes_nothing(state, app):
    async with working(state, with_agent(app, {"kind": "pull"})) as scratch:
        polling = asyncio.create_task(state.claim("a", wait=30))
        await state.write("/tasks/T/go", 1)
        [first] = await polling
        for _ in range(3):
            await scratch.advance(10)
            await state.heartbeat(first.run.id, first.token)
        assert await state.claim("a") == []
        await scratch.advance(16)
        [second] = await state.claim("a")
        with pytest.raises(statelayer.LeaseLost):
            await state.complete(first.run.id, first.token, "stale", writes=[Write("/tasks/T/out", "stale")])
        for _ in range(2):
            await state.complete(second.run.id, second.token, "fresh", writes=[Write("/tasks/T/out", "fresh")])
    assert [event.value for event in await state.events("/tasks/T")] == [1, "fresh", "fresh"]


@pytest.mark.parametrize(
    ("bounds", "outside"), [(None, "/tasks/U/out"), (["/tasks/{task}/out"], "/tasks/T/acceptance")]
)
async def test_a_refused_completion_changes_nothing_and_can_be_tried_again(state, app, bounds, outside):
    await state.apply(with_agent(app, {"kind": "pull", "write": bounds}).definitions)
    await state.write("/tasks/T/go", 1)
    [claim] = await state.claim("a")
    for write, refusal in [
        (Write(outside, 1), statelayer.Forbidden),
        (Write("/tasks/T/out", 1, expected_version=5), statelayer.VersionConflict),
    ]:
        with pytest.raises(refusal):
            await state.complete(claim.run.id, claim.token, writes=[write])
    assert (await state.complete(claim.run.id, claim.token, writes=[Write("/tasks/T/out", 1)])).attempt == 1


async def test_a_workflows_node_hands_its_input_to_a_pull_agent(state, app):
    app.define("agents", "a", {"kind": "pull"})
    writes = [{"path": "/tasks/T/out", "value": "$nodes.n"}]
    nodes(
        app, "w", "/tasks/*/go", {"id": "n", "agent": {"agentId": "a", "input": "$event.value"}, "stateWrites": writes}
    )
    async with working(state, app):
        await state.write("/tasks/T/go", 20)
        [claim] = await state.claim("a", wait=30)
        await state.complete(claim.run.id, claim.token, claim.input + 1)
    assert await values(state, "/**") == {"/tasks/T/go": 20, "/tasks/T/out": 21}


async def test_a_completion_can_be_repeated_after_its_workflow_has_gone_on(state, app):
    app.define("agents", "a", {"kind": "pull"})
    nodes(app, "w", "/tasks/*/go", *({"id": id, "agent": {"agentId": "a"}} for id in "mn"))
    claims = []
    async with working(state, app):
        await state.write("/tasks/T/go", 1)
        for _ in "mn":
            claims += await state.claim("a", wait=30)
            await state.complete(claims[-1].run.id, claims[-1].token, writes=[Write("/tasks/T/out", 1)])
    for claim in claims:
        assert (await state.complete(claim.run.id, claim.token, writes=[Write("/tasks/T/out", 1)])).ended_at
    assert (await state.read("/tasks/T/out")).version == 2
