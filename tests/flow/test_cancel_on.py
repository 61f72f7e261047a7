import asyncio

import pytest

import statelayer
from statelayer import Write
from tests.rig.working import only_run, working

BIDS, WITHDRAWN = "/auctions/{auction}/bids/{bid}", {"pattern": "/auctions/{auction}/bids/{bid}/withdrawal"}
CANCELLED, PENDING = ("cancelled", "cancel_on"), ("pending", None)


async def test_a_later_fact_cancels_only_the_runs_with_its_namespace_and_params(flow, state):
    await flow.subscribe(BIDS, cancelOn=WITHDRAWN)
    bids = [await state.write(f"/auctions/{it}", 1) for it in ("A/bids/b_1", "A/bids/B_1", "A/bids/bx1", "Z/bids/b_1")]
    withdrawal = await state.write("/auctions/A/bids/b_1/withdrawal", 1)
    assert await flow.endings() == [CANCELLED, PENDING, PENDING, PENDING]
    run = await only_run(state, status="cancelled")
    assert (run.cancelled_by, run.error) == (withdrawal.id, None)
    assert withdrawal.id in (await state.explain(bids[0].id))[0].detail

    await state.retry(run.id)
    assert (await state.run(run.id)).cancelled_by is None
    assert len(await flow.claim()) == 4


@pytest.mark.parametrize("bid", ['say "hi"', "100%", "back\\slash", "Ünï😀"])
async def test_a_param_is_matched_as_text(flow, state, bid):
    await flow.subscribe(BIDS, cancelOn=WITHDRAWN)
    await state.write(f"/auctions/A/bids/{bid}", 1)
    await state.write(f"/auctions/A/bids/{bid}/withdrawal", 1)
    assert await flow.endings() == [CANCELLED]


async def test_only_a_later_fact_cancels_even_within_one_batch(flow, state):
    await flow.subscribe(BIDS, cancelOn=WITHDRAWN)
    paths = ["early/withdrawal", "early", "late", "late/withdrawal"]
    await state.write_many([Write(f"/auctions/A/bids/{it}", 1) for it in paths])
    assert await flow.endings() == [PENDING, CANCELLED]


async def test_a_refused_write_cancels_nothing(flow, state):
    await flow.subscribe(BIDS, cancelOn=WITHDRAWN)
    await state.write("/auctions/A/bids/b", 1)
    with pytest.raises(statelayer.VersionConflict):
        await state.write_many([Write("/auctions/A/bids/b/withdrawal", 1), Write("/a/b/c", 1, expected_version=9)])
    assert await flow.endings() == [PENDING]


async def test_the_condition_sees_the_later_fact_and_the_runs_params(flow, state):
    closed = {"pattern": "/auctions/*/winner", "condition": ["$event.value ne $params.bid", "$previous exists"]}
    await flow.subscribe(BIDS, cancelOn=closed)
    await state.write_many([Write(f"/auctions/A/bids/{it}", 1) for it in "abc"])
    await state.write("/auctions/A/winner", "a")
    assert await flow.endings() == [PENDING] * 3
    await state.write("/auctions/A/winner", "b")
    assert await flow.endings() == [CANCELLED, PENDING, CANCELLED]


async def test_a_new_version_or_a_delete_of_its_own_path_can_cancel_a_run(flow, state):
    await flow.subscribe(BIDS, condition="$event.op eq set", cancelOn={"pattern": BIDS})
    for amount in range(2):
        await state.write("/auctions/A/bids/b", amount)
    assert await flow.endings() == [CANCELLED, PENDING]
    await state.erase(["/auctions/A/bids/b"], reason="asked to")
    assert await flow.endings() == [CANCELLED, CANCELLED]


async def test_it_applies_to_runs_from_before_it_and_while_paused(flow, state):
    await flow.subscribe(BIDS)
    await state.write("/auctions/A/bids/b", 1)
    await flow.subscribe(BIDS, cancelOn=WITHDRAWN, status="paused")
    await state.write("/auctions/A/bids/b/withdrawal", 1)
    assert await flow.endings() == [CANCELLED]


async def test_a_cancelled_run_writes_nothing_and_frees_its_place_and_its_lane(flow, state):
    await flow.subscribe(BIDS, cancelOn=WITHDRAWN, orderBy="namespace", concurrency=1)
    for bid in "aaab":
        await state.write(f"/auctions/A/bids/{bid}", bid)
    [claim] = await flow.claim()
    await state.write("/auctions/A/bids/a/withdrawal", 1)
    with pytest.raises(statelayer.LeaseLost):
        await flow.finish(claim)
    assert [it.event.value for it in await flow.claim()] == ["b"]


async def test_it_stops_a_handler_that_is_running_and_one_that_is_parked(state):
    app, began = statelayer.App(), asyncio.Event()
    app.subscribe("remind", BIDS, workflow="remind", cancel_on=WITHDRAWN)

    @app.workflow("remind")
    async def remind(run):
        if run.event.value == "running":
            began.set()
            await asyncio.Event().wait()
        await (run.sleep(3600) if run.event.value == "sleeping" else run.wait_for(f"{run.event.path}/withdrawal"))
        run.write(f"{run.event.path}/reminder", 1)

    async with working(state, app) as scratch:
        await state.write_many([Write(f"/auctions/A/bids/{it}", it) for it in ("sleeping", "waiting")])
        await scratch.run_until_idle()
        await state.write("/auctions/A/bids/running", "running")
        await began.wait()
        await state.write_many([Write(f"/auctions/A/bids/brief{it}", "running") for it in ("", "/withdrawal")])
        for bid in ("sleeping", "waiting", "running"):
            await state.write(f"/auctions/A/bids/{bid}/withdrawal", 1)
        await scratch.advance(3600)
        assert [it.status for it in await state.runs()] == ["cancelled"] * 4
        assert [it.path for it in await state.facts("/auctions/A/bids/*/reminder")] == []


async def test_a_runs_own_write_cancels_the_others_and_not_itself(flow, state):
    await flow.subscribe(BIDS, cancelOn={"pattern": "/auctions/*/winner"})
    await state.write_many([Write(f"/auctions/A/bids/{it}", 1) for it in "ab"])
    first, _ = await flow.claim()
    await state.complete(first.run.id, first.token, writes=[Write("/auctions/A/winner", "a")])
    assert await flow.endings() == [("completed", None), CANCELLED]


async def test_an_agent_whose_write_cancels_its_caller_is_cancelled_with_it(state):
    app = statelayer.App()
    app.subscribe("check", BIDS, workflow="check", cancel_on=WITHDRAWN)

    @app.workflow("check")
    async def check(run):
        await run.call("fraud", run.event.path)

    @app.agent("fraud")
    async def fraud(run):
        run.write(f"{run.input}/withdrawal", "fraud")
        await run.sleep(60)
        run.write(f"{run.input}/afterwards", 1)

    async with working(state, app) as scratch:
        await state.write("/auctions/A/bids/b", 1)
        await scratch.advance(60)
    assert [(it.status, it.reason) for it in await state.runs()] == [CANCELLED, ("cancelled", "caller_gone")]
    assert [it.path for it in await state.facts("/auctions/A/bids/b/*")] == ["/auctions/A/bids/b/withdrawal"]
