"""The embedded, HTTP and blocking forms have the same methods, results and errors."""

import asyncio
import inspect
from contextlib import aclosing
from datetime import date
from types import MappingProxyType

import pytest

import statelayer
from statelayer import Write
from statelayer.client.http_state import HttpState
from statelayer_workers import Worker

MISSING_ID = "01900000-0000-7000-8000-000000000000"
PULL = {
    "agents": {"scan": {"kind": "pull"}},
    "subscriptions": {"on-doc": {"pattern": "/tasks/*/docs/*", "action": {"type": "execute_agent", "agentId": "scan"}}},
}


@pytest.mark.parametrize("kind", [HttpState, statelayer.BlockingState])
def test_every_form_takes_the_arguments_of_every_method(kind):
    def parameters(owner, name):
        return [(p.name, p.kind, p.default) for p in inspect.signature(getattr(owner, name)).parameters.values()]

    names = [name for name in vars(statelayer.State) if not name.startswith("_")]
    assert {n: parameters(kind, n) for n in names} == {n: parameters(statelayer.State, n) for n in names}


async def test_writes_come_back_as_they_went_in(form, embedded):
    value = {"z": 1.0, "a": [None, 10**40, "\x00\u2028\x85验收"]}
    first = await form.write("/tasks/T/a", value, expected_version=0, actor="buyer:1", source="cron")
    guard = MappingProxyType({"path": "/tasks/T/a", "version": 1})
    merged = await form.merge("tasks/T/a/", {"z": None}, guards=[guard], caused_by=first.id)
    null, deleted = await form.write_many([Write("/tasks/U/n", None), Write("/tasks/T/a", op="delete")])

    assert (repr(first.value), first.actor, first.source) == (repr(value), "buyer:1", "cron")
    assert (merged.value, merged.depth) == ({"a": value["a"]}, 1)
    assert await form.history("/tasks/T/a") == await embedded.history("/tasks/T/a") == [first, merged, deleted]
    assert await form.write("/tasks/U/n", 5, if_absent=True) == null == await form.event(null.id)
    assert await form.read("/tasks/T/a", as_of_seq=2) == merged == await form.read("/tasks/T/a", as_of=merged.at)
    assert await form.read_version("/tasks/T/a", 3) == deleted
    assert (await form.delete("/tasks/U/n", expected_version=1)).op == "delete"


async def test_what_is_missing_is_none(form):
    assert await form.read("/tasks/T/a") is await form.read("/tasks/T/a", as_of=date(1960, 1, 1)) is None
    assert await form.read_version("/tasks/T/a", 1) is await form.wait_for("/tasks/T/a", timeout=0.01) is None
    assert await form.definition("agents", "nobody") is await form.try_write("/tasks/T/*", 1) is None
    for id in (MISSING_ID, "../keys", ""):
        assert await form.event(id) is await form.run(id) is None


async def test_characters_that_mean_something_in_a_url_stay_in_the_path(form, embedded):
    names = ["100%", "%2F", "%2e%2e", "a?version=1", "a#b", "a b", "a+b", "a;b", "...", "é", "a\\b", "a&b=c"]
    for name in names:
        await form.write(f"/tasks/{name}/{name}", name)
        assert (await form.read(f"/tasks/{name}/{name}")).value == name
        assert [event.value for event in await form.events(f"/tasks/{name}")] == [name]
        assert (await form.define("agents", name, {"kind": "pull"}))["id"] == name
    assert {fact.path for fact in await embedded.facts()} == {f"/tasks/{name}/{name}" for name in names}


REFUSALS = [
    (statelayer.InvalidPath, lambda s: s.write("/tasks/T/x/../a", 2)),
    (statelayer.InvalidPath, lambda s: s.delete("/tasks/T/./a")),
    (statelayer.InvalidPath, lambda s: s.read("/tasks//T/a")),
    (statelayer.InvalidPath, lambda s: s.history("/tasks/T/a\n")),
    (statelayer.InvalidPath, lambda s: s.trajectory("..")),
    (statelayer.InvalidPath, lambda s: s.verify("/tasks/T/a")),
    (statelayer.InvalidPattern, lambda s: s.facts("/tasks/T*")),
    (statelayer.InvalidValue, lambda s: s.write("/tasks/T/a", float("nan"))),
    (statelayer.InvalidValue, lambda s: s.write("/tasks/T/a", {1: "one"})),
    (statelayer.InvalidValue, lambda s: s.merge("/tasks/T/a", {"when": date(2026, 1, 2)})),
    (statelayer.InvalidValue, lambda s: s.write_many([Write("/tasks/T/a", "\ud800")])),
    (statelayer.TooLarge, lambda s: s.write("/tasks/T/a", "x" * 9_000_000)),
    (statelayer.InvalidRequest, lambda s: s.write("/tasks/T/a", 2, expected_version="1")),
    (statelayer.InvalidRequest, lambda s: s.write("/tasks/T/a", 2, idempotency_key="")),
    (statelayer.InvalidRequest, lambda s: s.write_many([("/tasks/T/a", 2)])),
    (statelayer.InvalidRequest, lambda s: s.read("/tasks/T/a", as_of="yesterday")),
    (statelayer.InvalidRequest, lambda s: s.facts(limit=0)),
    (statelayer.InvalidRequest, lambda s: s.facts(cursor="nonsense")),
    (statelayer.InvalidRequest, lambda s: s.definitions("keys")),
    (statelayer.InvalidRequest, lambda s: s.trace_causation()),
    (statelayer.InvalidDefinition, lambda s: s.define("agents", "a", {"kind": "pul"})),
    (statelayer.InvalidDefinition, lambda s: s.define("agents", "..", {"kind": "pull"})),
    (statelayer.DuplicatePath, lambda s: s.write_many([Write("/tasks/T/b", 1), Write("tasks/T/b", 2)])),
    (statelayer.IdempotencyMismatch, lambda s: s.write("/tasks/T/a", 2, idempotency_key="first")),
    (statelayer.UnknownCause, lambda s: s.write("/tasks/T/a", 2, caused_by=MISSING_ID)),
    (statelayer.GuardFailed, lambda s: s.write("/tasks/T/a", 2, guards=[{"path": "/tasks/T/b", "exists": True}])),
    (statelayer.Forbidden, lambda s: s.write("/$system/agents/a", 2)),
    (statelayer.NotFound, lambda s: s.delete("/tasks/T/b")),
    (statelayer.NotFound, lambda s: s.undefine("agents", "nobody")),
    (statelayer.NotFound, lambda s: s.cancel("not-an-id")),
    (statelayer.NotFound, lambda s: s.explain(MISSING_ID)),
    (statelayer.NotFound, lambda s: s.revoke_key("..")),
    (statelayer.InvalidRequest, lambda s: s.write("/tasks/T/a", 2, expected_verison=0)),
    (statelayer.InvalidRequest, lambda s: s.write("/tasks/T/a", 2, expectedVersion=0)),
    (statelayer.InvalidRequest, lambda s: s.write_many([Write("/tasks/T/a", 2)], expected_version=0)),
]


async def test_refusals_are_the_same_errors_and_write_nothing(form):
    first = await form.write("/tasks/T/a", 1, idempotency_key="first")

    raised = [(await asyncio.gather(call(form), return_exceptions=True))[0] for _, call in REFUSALS]

    assert [type(error) for error in raised] == [kind for kind, _ in REFUSALS]
    assert await form.events() == [first]


async def test_a_conflict_carries_both_versions(form):
    await form.write("/tasks/T/a", 1)
    with pytest.raises(statelayer.VersionConflict) as raised:
        await form.write("/tasks/T/a", 2, expected_version=0)
    assert (raised.value.path, raised.value.expected_version, raised.value.actual_version) == ("/tasks/T/a", 0, 1)


async def test_a_list_is_whole_unless_a_page_is_asked_for(form, embedded):
    for start in (0, 600):
        await embedded.write_many(Write(f"/tasks/T/n/{n:04}", n) for n in range(start, start + 600))

    first = await form.facts("/tasks/T/**", limit=2)
    second = await form.facts("/tasks/T/**", limit=2, cursor=first.next)

    assert [fact.value for fact in first + second] == [0, 1, 2, 3]
    assert [fact.value for fact in await form.facts()] == list(range(1200))
    assert len((await form.trace_causation("T")).events) == 1200
    for where in ("$event.value gt 1197", [{"field": "$event.value", "op": "gt", "value": 1197}]):
        assert [fact.value for fact in await form.facts(where=where)] == [1198, 1199]
    assert [(head.namespace, head.seq) for head in await form.namespaces("/tasks/*")] == [("/tasks/T", 1200)]


async def test_a_watch_and_a_wait_see_what_is_written_later(form):
    await form.write_many([Write("/tasks/T/a", 1), Write("/tasks/T/a/b", 2), Write("/tasks/T/c", "\u2028\n\r\x85")])
    waiting = asyncio.create_task(form.wait_for("/tasks/T/a", after_version=1))
    async with aclosing(form.watch("/tasks/T", pattern="/tasks/T/*", after_seq=1)) as stream:
        assert (await anext(stream)).value == "\u2028\n\r\x85"
        later = await form.write("/tasks/T/a", 4)
        assert await anext(stream) == later == await waiting


async def test_definitions_are_applied_listed_and_removed(form):
    await form.write("/tasks/T/docs/old", 1)
    assert {change["change"] for change in await form.apply(PULL, dry_run=True)} == {"created"}
    assert await form.definitions("agents") == []

    await form.apply(PULL)

    assert (await form.backfill("on-doc", since="2020-01-01")).created == 1
    assert await form.definitions("agents") == [await form.definition("agents", "scan")]
    assert (await form.undefine("agents", "scan"))["kind"] == "pull"


async def test_a_pull_agent_claims_fails_and_completes(form):
    await form.apply(PULL)
    event = await form.write("/tasks/T/docs/d", 1)
    [first] = await form.claim("scan", wait=5)
    assert (first.event, (await form.heartbeat(first.run.id, first.token)).status) == (event, "running")
    assert (await form.fail(first.run.id, first.token, "blurred", "Scan it again")).error.code == "blurred"

    await form.retry(first.run.id)
    [second] = await form.claim("scan", wait=5)
    with pytest.raises(statelayer.LeaseLost):
        await form.complete(first.run.id, first.token)
    done = await form.complete(second.run.id, second.token, {"pages": 2}, writes=[Write("/tasks/T/text", "…")])

    assert (done.status, done.result, (await form.read("/tasks/T/text")).caused_by) == (
        "completed",
        {"pages": 2},
        event.id,
    )
    assert await form.runs(event_id=event.id) == [await form.run(done.id)] == (await form.trace_causation("T")).runs
    assert [(item.subscription_id, item.fired) for item in await form.explain(event.id)] == [("on-doc", True)]


async def test_a_run_is_resumed_and_another_cancelled(form, embedded):
    app = statelayer.App()

    @app.workflow("ask")
    async def ask(run):
        run.write(f"{run.event.namespace}/asked", True)
        run.write(f"{run.event.namespace}/answer", await run.ask("Accept?"))

    app.subscribe("on-doc", "/tasks/*/doc", workflow="ask")
    async with Worker(embedded, app):
        for task in "AB":
            await embedded.write(f"/tasks/{task}/doc", 1)
            await embedded.wait_for(f"/tasks/{task}/asked")
        one, other = await form.runs(status="needs_input")
        await form.resume(one.id, False)
        assert (await form.wait_for("/tasks/A/answer")).value is False
    assert (await form.cancel(other.id)).status == "cancelled"
    assert await form.run_steps(one.id) == await embedded.run_steps(one.id) != []


async def test_tasks_and_forensics(form):
    await form.write_many(
        [Write("/tasks/T/steps/a", {"status": "completed"}), Write("/tasks/T/steps/b", {"status": "running"})]
    )
    assert (await form.reconcile_interrupted("T"), await form.completed_step_ids("T")) == (["b"], ["a"])
    assert [step.status for step in (await form.trajectory("T")).steps] == ["completed", "failed"]

    assert [event.redacted for event in (await form.redact("/tasks/T/steps/a", reason="asked")).events] == [True]
    reached = []
    verified = await form.verify("/tasks/T", on_progress=reached.append)

    assert (verified.ok, reached[-1], (await form.rebuild("/tasks/T")).mended) == (True, 4, 0)
    assert not (await form.verify("/tasks/T", seq=1, hash="0" * 64)).ok


async def test_an_export_of_one_database_is_imported_into_another(form, tmp_path):
    async with statelayer.connect(f"sqlite:///{tmp_path}/source.db") as source:
        event = await source.write("/tasks/T/a", "line\u2028break")
        lines = [line async for line in source.export_lines()]
        evidence = [line async for line in source.export_lines("/tasks/T")]
    with pytest.raises(statelayer.InvalidRequest):
        await form.import_lines(lines[:-1])

    assert (await form.import_lines(line.rstrip("\n") for line in lines)).events == 1
    assert await form.read("/tasks/T/a") == event
    assert [line async for line in form.export_lines("/tasks/T")][1:] == evidence[1:]


async def test_keys_are_made_changed_and_revoked(embedded, server_url):
    admin = await embedded.create_key("ops", admin=True)
    async with statelayer.connect(server_url, api_key=admin.key + "\n") as ops:
        made = await ops.create_key("seller:1", read=["/tasks/**"])
        assert (await ops.update_key(made.id, write=["/tasks/T/**"])).write == ["/tasks/T/**"]
        assert await ops.keys() == await embedded.keys()
        assert (await ops.revoke_key(made.id)).actor == "seller:1"
