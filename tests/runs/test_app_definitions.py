import asyncio
from contextlib import AsyncExitStack

import pytest

import statelayer
from statelayer.model.access import Caller
from statelayer_workers import Worker

RULE = {"pattern": "/tasks/*/go", "action": {"type": "execute_workflow", "workflowId": "w"}}
PUBLISHED, PAUSED, DRAFT = ({**RULE, "status": status} for status in ("published", "paused", "draft"))


async def start(state, rule, **others):
    """Starts and stops a worker whose app declares the subscription `s`. Returns that as it is stored afterwards."""
    app = statelayer.App()
    for id, definition in {"s": rule, **others}.items():
        app.define("subscriptions", id, definition)
    async with Worker(state, app):
        return await state.definition("subscriptions", "s")


async def change(state, rule):
    await (state.define("subscriptions", "s", rule) if rule else state.undefine("subscriptions", "s"))
    return await state.definition("subscriptions", "s")


@pytest.mark.parametrize("by_operator", [PAUSED, {**RULE, "concurrency": 2}, None], ids=["pause", "edit", "deletion"])
async def test_an_operators_change_stands_until_the_app_declares_something_else(state, by_operator):
    await start(state, PUBLISHED)
    changed = await change(state, by_operator)
    assert await start(state, PUBLISHED) == changed
    assert await start(state, PUBLISHED, another=RULE) == changed
    assert await state.definition("subscriptions", "another")
    stored = await start(state, DRAFT)
    assert (stored["status"], stored.get("concurrency")) == ("draft", None)
    assert (await start(state, PUBLISHED))["status"] == "published"


async def test_another_spelling_of_the_same_definition_is_no_change(state):
    await start(state, {**PUBLISHED, "max_trigger_depth": 16})
    paused = await change(state, PAUSED)
    assert await start(state, dict(reversed(PUBLISHED.items()))) == paused


async def test_a_changed_subscription_stays_paused_until_the_app_declares_a_status(state):
    await start(state, RULE)
    await change(state, PAUSED)
    stored = await start(state, {**RULE, "concurrency": 2})
    assert (stored["status"], stored["concurrency"]) == ("paused", 2)
    assert (await start(state, {**PUBLISHED, "concurrency": 2}))["status"] == "published"


async def test_a_start_that_changed_nothing_is_remembered_and_leaves_no_event(state):
    await start(state, DRAFT)
    await change(state, PUBLISHED)
    heads = await state.namespaces()
    await start(state, PUBLISHED)
    assert await state.namespaces() == heads and (await state.engine.rulebook.refresh()).epoch == 2
    edited = await change(state, {**RULE, "concurrency": 2})
    assert await start(state, PUBLISHED) == edited
    assert (await state.verify("/$system/subscriptions")).ok


async def test_every_kind_of_definition_keeps_an_operators_edit(state, app):
    app.policy("x", "/tasks/*/go", writers=["a"])
    app.schedule("x", "@yearly", path="/ticks/x", value=1)
    app.define("agents", "x", {"kind": "pull"})
    app.workflow("x")(lambda run: None)
    async with Worker(state, app):
        for kind in app.definitions:
            await state.define(kind, "x", {**app.definitions[kind]["x"], "description": "edited"})
    async with Worker(state, app):
        assert {(await state.definition(kind, "x"))["description"] for kind in app.definitions} == {"edited"}


async def test_a_plain_apply_always_stores_and_is_not_taken_for_a_workers(state):
    await start(state, PUBLISHED)
    await change(state, PAUSED)
    [applied] = await state.apply({"subscriptions": {"s": PUBLISHED}})
    assert applied["change"] == "updated"
    await state.apply({"subscriptions": {"s": DRAFT}})
    await change(state, PAUSED)
    assert (await start(state, DRAFT))["status"] == "draft"


async def test_workers_that_start_at_once_store_a_change_once(state, database_url):
    async with AsyncExitStack() as stack:
        states = [await stack.enter_async_context(statelayer.connect(database_url)) for _ in range(3)]
        for version, rule in enumerate((PUBLISHED, DRAFT), 1):
            stored = await asyncio.gather(*(start(it, rule) for it in states))
            assert {(it["version"], it["status"]) for it in stored} == {(version, rule["status"])}


async def test_an_import_remembers_what_workers_applied(state, tmp_path):
    async with statelayer.connect(f"sqlite:///{tmp_path / 'source.db'}") as source:
        await start(source, PUBLISHED)
        edited = await change(source, {**RULE, "concurrency": 2})
        await state.import_lines(source.export_lines())
    assert await start(state, PUBLISHED) == edited
    assert (await start(state, DRAFT))["status"] == "draft"


@pytest.mark.parametrize(
    ("later", "stands"),
    [
        ([("anonymous", PAUSED)], True),
        ([("anonymous", PAUSED), ("anonymous", DRAFT)], True),
        ([("anonymous", {**PAUSED, "concurrency": 2})], True),
        ([("anonymous", None)], True),
        ([("ops", {**RULE, "concurrency": 2}), ("anonymous", {**PAUSED, "concurrency": 2})], True),
        ([("anonymous", {**RULE, "concurrency": 2})], False),
        ([("anonymous", {**RULE, "concurrency": 2}), ("ops", {**PAUSED, "concurrency": 2})], False),
    ],
)
async def test_where_no_worker_is_on_record_the_history_tells_what_an_operator_did(state, later, stands):
    # A worker of release 0.1 started with a plain apply.
    await state.apply({"subscriptions": {"s": PUBLISHED}})
    for actor, rule in later:
        before = await change(state.acting_as(Caller(actor, admin=True)), rule)
    for _ in range(2):
        stored = await start(state, PUBLISHED)
        assert stored == before if stands else (stored["status"], stored.get("concurrency")) == ("published", None)


async def test_an_app_with_a_bad_definition_is_neither_applied_nor_remembered(state):
    with pytest.raises(statelayer.InvalidDefinition):
        await start(state, PUBLISHED, bad={"pattern": "/tasks/*/go"})
    assert await state.definitions("subscriptions") == []
    assert (await start(state, PUBLISHED))["version"] == 1


async def test_only_an_admin_may_apply_an_apps_definitions(state):
    with pytest.raises(statelayer.Forbidden):
        await start(state.acting_as(Caller("buyer:1")), PUBLISHED)


async def test_a_server_without_a_worker_leaves_an_operators_pause_too(state, processes):
    source = f"import statelayer\napp = statelayer.App()\napp.define('subscriptions', 's', {PUBLISHED})"
    (processes.folder / "rules.py").write_text(source)
    await asyncio.to_thread(processes.serve, "--no-worker", "--app", "rules:app")
    assert (await state.definition("subscriptions", "s"))["status"] == "published"
    paused = await change(state, PAUSED)
    await asyncio.to_thread(processes.serve, "--no-worker", "--app", "rules:app")
    assert await state.definition("subscriptions", "s") == paused
