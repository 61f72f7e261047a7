"""The controls hold alike for a Python handler, a workflow of nodes and a webhook. The other files use a pull agent."""

import asyncio

import pytest

import statelayer
from tests.rig.remote import remote
from tests.rig.working import working

SELLER = "{$event.value.seller}"


@pytest.fixture(params=["python", "nodes", "webhook", "node that calls a webhook"])
def app_with(request):
    app, write = statelayer.App(), {"id": "write", "stateWrites": [{"path": "{$event.path}/done", "value": 1}]}
    with remote(lambda call: (200, {})) as carrier:
        app.workflow("python")(lambda run: run.write(f"{run.event.path}/done", 1))
        app.define("workflows", "nodes", {"nodes": [write]})
        app.define("agents", "webhook", {"kind": "webhook", "url": carrier.url})
        app.define("workflows", "node", {"nodes": [{"id": "call", "agent": {"agentId": "webhook"}}, write]})
        action = {"agent" if request.param == "webhook" else "workflow": request.param.split()[0]}

        def subscribed(**fields):
            app.subscribe("s", "/orders/{order}/ship", **action, **fields)
            return app

        yield subscribed


async def test_all_four_controls_together(app_with, state):
    app = app_with(
        debounce={"seconds": 600},
        rate_limit={"limit": 1, "seconds": 3600, "key": SELLER},
        concurrency={"limit": 1, "key": SELLER},
        cancel_on={"pattern": "/orders/{order}/void"},
    )
    async with working(state, app) as scratch:
        for order, seller in ["1a", "1a", "2a", "3a", "4b"]:
            await state.write(f"/orders/{order}/ship", {"seller": seller})
        seen = []
        for seconds in (0, 600, 3600):
            await scratch.advance(seconds)
            seen.append([it.held_by or it.reason or it.status for it in await state.runs()])
            if seconds == 600:
                await state.write("/orders/2/void", 1)
    assert seen == [
        ["debounced", "debounce", "debounce", "debounce", "debounce"],
        ["debounced", "completed", "rate_limit", "rate_limit", "completed"],
        ["debounced", "completed", "cancel_on", "completed", "completed"],
    ]


async def test_a_stuck_key_holds_up_neither_another_key_nor_another_subscription(state):
    app, release, done = statelayer.App(), asyncio.Event(), asyncio.Queue()
    app.subscribe("ship", "/orders/*/ship", workflow="w", concurrency={"limit": 1, "key": SELLER})
    app.subscribe("bill", "/orders/*/bill", workflow="w")

    @app.workflow("w")
    async def work(run):
        if run.event.value["seller"] == "stuck":
            await release.wait()
        done.put_nowait(run.event.path)

    async with working(state, app), asyncio.timeout(60):
        await state.write_many([statelayer.Write(f"/orders/{n}/ship", {"seller": "stuck"}) for n in range(300)])
        for path in ("/orders/free/ship", "/orders/free/bill"):
            await state.write(path, {"seller": "free"})
            assert await done.get() == path
        await state.cancel_many(status="pending")
        release.set()
