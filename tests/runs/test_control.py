import asyncio
from collections import Counter

import pytest

import statelayer
from statelayer import Write
from statelayer_workers import Worker
from tests.rig.working import nodes, only_run, working


async def test_retries_back_off_by_doubling_keep_finished_steps_and_read_afresh(state, app, on_go):
    steps, reads = [], []

    @on_go(retry={"maxAttempts": 3, "backoffSeconds": 100})
    async def handler(run):
        await run.step("once", steps.append, run.attempt)
        reads.append((run.attempt, (await run.read("/tasks/T/price")).value))
        raise OSError

    async with working(state, app) as scratch:
        await state.write_many([Write("/tasks/T/price", 1), Write("/tasks/T/go", 1)])
        await scratch.advance(90)
        await state.write("/tasks/T/price", 2)
        await scratch.advance(40)
        await scratch.advance(190)
        assert reads == [(1, 1), (2, 2)]
        await scratch.advance(70)
    assert (steps, len(reads), (await only_run(state)).status) == ([1], 3, "failed")


async def test_a_timeout_counts_only_while_the_run_is_running(state, app, on_go):
    @on_go(timeout_seconds=1)
    async def handler(run):
        await run.sleep(3600)
        await run.step("woke", run.write, "/tasks/T/woke", True)
        await asyncio.Event().wait()

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.advance(3601)
    error = (await only_run(state)).error
    assert (error.type, error.code) == ("execution", "timeout") and await state.read("/tasks/T/woke")


async def test_concurrency_holds_across_workers(state, database_url, app, on_go):
    running, peaks, two = set(), [], asyncio.Barrier(2)

    @on_go(concurrency=2)
    async def handler(run):
        running.add(run.id)
        await two.wait()
        peaks.append(max(len(running), len(await run.state.runs(status="running"))))
        running.remove(run.id)
        run.write(f"{run.event.path}/done", True)

    async with statelayer.connect(database_url) as other, Worker(other, app), Worker(state, app):
        await state.write_many([Write(f"/tasks/{n}/go", 1) for n in range(20)])
        assert all([await state.wait_for(f"/tasks/{n}/go/done", timeout=60) for n in range(20)])
    assert (len(peaks), max(peaks)) == (20, 2)


@pytest.mark.parametrize(("order_by", "meanwhile"), [("namespace", ["U/a"]), ("path", ["T/b", "U/a"])])
async def test_runs_that_share_an_order_go_one_at_a_time_even_past_a_parked_one(state, app, order_by, meanwhile):
    done = []

    @app.workflow("w")
    async def handler(run):
        if run.event.value == "slow":
            await run.sleep(60)
        done.append((run.event.path.removeprefix("/tasks/"), run.event.seq))

    app.subscribe("s", "/tasks/*/*", workflow="w", order_by=order_by)
    async with working(state, app) as scratch:
        for path, value in [("T/a", "slow"), ("T/b", 1), ("T/a", 1), ("T/a", 1), ("U/a", 1)]:
            await state.write(f"/tasks/{path}", value)
        await scratch.run_until_idle()
        assert sorted(path for path, _ in done) == meanwhile
        await scratch.advance(61)
    assert [seq for path, seq in done if path == "T/a"] == [1, 3, 4] and len(done) == 5


async def test_a_paused_subscription_holds_its_runs_and_a_deploy_does_not_unpause_it(state, app, on_go):
    on_go()(lambda run: None)
    rule = app.definitions["subscriptions"]["s"]
    await state.define("subscriptions", "s", {**rule, "status": "paused"})
    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.advance(3600)
        assert (await only_run(state)).status == "pending"
        await state.define("subscriptions", "s", {**rule, "status": "published"})
    assert (await only_run(state)).status == "completed"


async def test_a_backfill_can_be_tried_first_and_never_runs_twice_for_one_event(state, app, on_go):
    seen = []
    on_go(condition="$event.value gt 0")(lambda run: seen.append(run.event.value))
    for value in (0, 1, 2):
        await state.write("/tasks/T/go", value)
    async with working(state, app):
        await state.write("/tasks/T/go", 3)
        passes = [await state.backfill("s", dry_run=dry_run) for dry_run in (True, False, False)]
    assert [(it.matched, it.created) for it in passes] == [(3, 0), (3, 2), (3, 0)]
    assert sorted(seen) == [1, 2, 3]


async def test_a_cancelled_run_writes_nothing_more_and_a_retry_goes_on_from_its_last_step(state, app, on_go):
    started, paid = asyncio.Event(), []

    @on_go()
    async def handler(run):
        await run.step("pay", paid.append, run.attempt)
        run.write("/tasks/T/out", run.attempt)
        if run.attempt == 1:
            started.set()
            await asyncio.Event().wait()

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await started.wait()
        run = await state.cancel((await only_run(state)).id)
        await scratch.run_until_idle()
        assert run.status == "cancelled" and len(await state.facts()) == 1
        for refused in (state.cancel(run.id), state.resume(run.id, 1)):
            with pytest.raises(statelayer.InvalidState):
                await refused
        await state.retry(run.id)
    assert (paid, (await state.read("/tasks/T/out")).value) == ([1], 2)
    assert [event.value["kind"] for event in await state.history(f"/tasks/T/$runs/{run.id}")] == ["cancel", "retry"]


async def test_a_stuck_subscription_never_starves_another(database_url, app, on_go):
    release = asyncio.Event()

    @on_go()
    async def stuck(run):
        await release.wait()

    nodes(app, "quick", "/other/*", {"id": "n", "stateWrites": [{"path": "{$event.path}/done", "value": 1}]})
    async with statelayer.connect(database_url, worker_slots=8) as state, working(state, app):
        await state.write_many([Write(f"/tasks/{n}/go", 1) for n in range(100)])
        await state.write_many([Write(f"/other/{n}", 1) for n in range(20)])
        assert all([await state.wait_for(f"/other/{n}/done", timeout=30) for n in range(20)])
        release.set()


async def test_a_run_that_no_worker_knows_stays_pending(state, app):
    app.subscribe("s", "/tasks/*/go", workflow="later")
    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.advance(86_400)
    assert (await only_run(state)).status == "pending"
    assert [it["code"] for it in (await state.definition("subscriptions", "s"))["warnings"]] == ["unknown_action"]
    app.workflow("later")(lambda run: None)
    async with working(state, app):
        pass
    assert (await only_run(state)).status == "completed"


ALERT = {"id": "n", "stateWrites": [{"path": "/ops/alerts/{$event.id}", "value": "$event.value.error.code"}]}


async def test_a_loop_ends_at_its_depth_and_the_alert_still_goes_out(state, app):
    nodes(
        app,
        "loop",
        "/tasks/*/go",
        {"id": "n", "stateWrites": [{"path": "{$event.path}", "value": 1}]},
        max_trigger_depth=3,
    )
    async with working(state, nodes(app, "alert", "/tasks/*/*/*/errors/*", ALERT, max_trigger_depth=1)):
        await state.write("/tasks/T/go", 1)
    assert [(run.status, run.reason) for run in await state.runs(subscription_id="loop")] == [
        *[("completed", None)] * 3,
        ("suppressed", "max_trigger_depth"),
    ]
    assert [fact.value for fact in await state.facts("/ops/**")] == ["max_trigger_depth"]
    assert [it["code"] for it in (await state.definition("subscriptions", "loop"))["warnings"]] == ["may_loop"]


async def test_a_loop_that_fans_out_across_namespaces_ends_at_the_limit_for_its_root(database_url, app):
    writes = [{"path": f"/tasks/{{task}}{branch}/go", "value": 1} for branch in "abc"]
    nodes(app, "fan", "/tasks/{task}/go", {"id": "n", "stateWrites": writes})
    async with statelayer.connect(database_url, max_runs_per_root=30) as state:
        async with working(state, nodes(app, "alert", "/tasks/*/*/*/errors/*", ALERT)):
            await state.write("/tasks/T/go", 1)
        ends = Counter((run.status, run.reason) for run in await state.runs(subscription_id="fan"))
        assert ends == {("completed", None): 30, ("suppressed", "max_runs_per_root"): 61}
        assert [fact.value for fact in await state.facts("/ops/**")] == ["max_runs_per_root"]


async def test_an_error_handler_that_itself_fails_does_not_go_on_for_ever(state, app, on_go):
    on_go()(lambda run: 1 / 0)
    app.subscribe("alert", "/tasks/*/*/*/errors/*", workflow="w", max_trigger_depth=4)
    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    assert [run.status for run in await state.runs(subscription_id="alert")] == ["failed"] * 3 + ["suppressed"]
    assert len(await state.facts("/tasks/*/*/*/errors/*")) == 4


@pytest.mark.parametrize("is_deleted", [True, False])
async def test_held_runs_stay_held_when_their_subscription_is_withdrawn(state, database_url, app, on_go, is_deleted):
    on_go()(lambda run: None)
    rule = app.definitions["subscriptions"].pop("s")
    await state.define("subscriptions", "s", {**rule, "status": "paused"})
    await state.write("/tasks/T/go", 1)
    await state.define("subscriptions", "s", {**rule, "status": "draft"})
    if is_deleted:
        await state.undefine("subscriptions", "s")
    async with statelayer.connect(database_url) as later:
        for connection in (state, later):
            async with working(connection, app):
                pass
            assert (await only_run(state)).status == "pending"
        async with working(later, app):
            await state.define("subscriptions", "s", {**rule, "status": "published"})
    assert (await only_run(state)).status == "completed"


@pytest.mark.parametrize(
    ("kind", "rest"),
    [
        ("subscriptions", {"action": {"type": "execute_agent", "agentId": "a"}}),
        ("policies", {"condition": "$previous exists false"}),
    ],
)
async def test_no_rule_can_be_laid_on_the_definitions_themselves(state, kind, rest):
    with pytest.raises(statelayer.InvalidDefinition, match=r"pattern.*\$system"):
        await state.define(kind, "x", {"pattern": "/$system/**", **rest})
    assert await state.definitions(kind) == []
