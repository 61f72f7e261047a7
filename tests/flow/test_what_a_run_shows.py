"""`heldBy` and `earlierErrors`. The tests of each limit check its own reason."""

import statelayer
from statelayer.model.decisions.retries import MAX_EARLIER_ERRORS
from statelayer_workers import Worker
from tests.rig.server import serving
from tests.rig.working import nodes, only_run, working


async def fail_once(flow, code, message="", type="execution"):
    [claim] = await flow.claim()
    return await flow.state.fail(claim.run.id, claim.token, code, message, type=type)


async def test_a_run_that_nobody_could_take_is_held_by_no_worker(flow, state):
    app = statelayer.App()
    app.define("workflows", "elsewhere", {"kind": "python"})
    for id in ("elsewhere", "undefined"):
        app.subscribe(id, "/orders/*/ship", workflow=id)
    await flow.subscribe()
    await state.apply(nodes(app, "nodes", "/orders/*/ship", {"id": "nap", "sleep": 600}).definitions)
    await flow.ship("a")
    assert await flow.holds() == ["no_worker"] * 4
    async with working(state) as scratch:
        await scratch.run_until_idle()
        holds = {it.subscription_id: it.held_by for it in await state.runs()}
    assert holds == {"elsewhere": "no_worker", "undefined": "no_worker", "s": "no_worker", "nodes": None}


async def test_a_run_that_waits_only_for_a_slot_is_held_by_nothing(database_url):
    app, seen = statelayer.App(), []
    app.subscribe("s", "/orders/*/ship", workflow="w")
    async with statelayer.connect(database_url, worker_slots=2) as state:

        @app.workflow("w")
        async def look(run):
            seen.append([it.held_by for it in await state.runs(status="pending")])

        async with working(state, app):
            await state.write_many([statelayer.Write(f"/orders/{it}/ship", 1) for it in "12"])
    assert seen == [[None], []]


async def test_a_run_whose_record_fits_no_live_worker_is_held_by_other_code(state):
    def app(version):
        async def handler(run):
            if version == 1:
                await run.ask(await run.step("dropped", lambda: 1))

        app = statelayer.App(version=version)
        app.subscribe("s", "/orders/*/ship", workflow="w")
        app.workflow("w")(handler)
        return app

    async with working(state, app(1)):
        await state.write("/orders/1/ship", 1)
    await state.resume((await only_run(state)).id, "yes")
    async with working(state, app(2)) as scratch:
        await scratch.run_until_idle()
        assert (await only_run(state)).held_by == "other_code"
        async with Worker(state, app(1)):
            await scratch.run_until_idle()
    assert (await only_run(state)).status == "completed"


async def test_each_earlier_error_is_kept_once_through_retries_of_both_kinds(flow, state):
    await flow.subscribe(retry={"maxAttempts": 2, "backoffSeconds": 0})
    await flow.ship("a")
    await fail_once(flow, "first")
    failed = await fail_once(flow, "second")
    assert (failed.error.code, [it.code for it in failed.earlier_errors]) == ("second", ["first"])
    await state.retry(failed.id)
    await fail_once(flow, "third")
    await state.cancel(failed.id)
    await state.retry(failed.id)
    await flow.finish(*await flow.claim())
    run = await only_run(state)
    assert (run.status, run.error) == ("completed", None)
    assert [it.code for it in run.earlier_errors] == ["first", "second", "third"]


async def test_only_the_latest_earlier_errors_are_kept(flow):
    await flow.subscribe(retry={"maxAttempts": 100, "backoffSeconds": 0})
    await flow.ship("a")
    for number in range(MAX_EARLIER_ERRORS + 2):
        run = await fail_once(flow, str(number))
    assert [int(it.code) for it in run.earlier_errors] == list(range(2, MAX_EARLIER_ERRORS + 2))


async def test_earlier_errors_are_for_operators_and_go_with_a_redaction(flow, state):
    await flow.subscribe(retry={"maxAttempts": 2, "backoffSeconds": 600})
    [event] = await flow.ship("Ada")
    await fail_once(flow, "http_503", "Could not ship for Ada")
    keys = [await state.create_key("ops", admin=True), await state.create_key("reader", read=["/orders/**"])]
    async with serving(state) as url:
        for key, codes in zip(keys, (["http_503"], []), strict=True):
            async with statelayer.connect(url, api_key=key.key) as remote:
                run = await only_run(remote)
                assert (run.held_by, [it.code for it in run.earlier_errors]) == ("backoff", codes)
    await state.redact(event.path, reason="asked to")
    assert "Ada" not in "".join([line async for line in state.export_lines()])
    assert [it.code for it in (await only_run(state)).earlier_errors] == ["http_503"]
