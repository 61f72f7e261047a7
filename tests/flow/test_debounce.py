import asyncio

import pytest

import statelayer
from statelayer import Write
from statelayer.engine import claims
from statelayer.model.decisions.admission import Claimant
from tests.rig.working import working

DEBOUNCED = ("suppressed", "debounced")
DRAFTS = "/docs/*/drafts/*"


async def values_claimed(flow):
    return sorted(it.event.value for it in await flow.claim())


async def test_only_the_latest_event_runs_once_its_path_has_been_quiet(flow, state):
    await flow.subscribe(DRAFTS, debounce={"seconds": 600})
    events = []
    for number in range(3):
        events.append(await state.write("/docs/D/drafts/a", number))
        flow.advance(500)
        assert (await flow.claim(), await flow.holds()) == ([], ["debounce"])
    flow.advance(100)
    assert await values_claimed(flow) == [2]
    assert await flow.endings() == [DEBOUNCED, DEBOUNCED, ("running", None)]
    assert [it.path for it in await state.facts("/docs/**")] == ["/docs/D/drafts/a"]

    first = (await state.runs())[0]
    assert (first.error, first.started_at) == (None, None)
    [why] = await state.explain(events[0].id)
    assert (why.fired, why.reason) == (False, "debounced") and first.id in why.detail
    with pytest.raises(statelayer.InvalidState, match="debounced"):
        await state.retry(first.id)


@pytest.mark.parametrize(("by", "expected"), [("path", [2, 3, 4]), ("namespace", [3, 4])])
@pytest.mark.parametrize("in_one_group", [False, True])
async def test_a_burst_is_one_path_or_one_namespace(flow, state, by, expected, in_one_group):
    await flow.subscribe(DRAFTS, debounce={"seconds": 600, "by": by})
    writes = [Write(f"/docs/{doc}/drafts/{draft}", n) for n, (doc, draft) in enumerate(["Da", "Db", "Da", "Db", "Ea"])]
    for group in [writes] if in_one_group else [[it] for it in writes]:
        await asyncio.gather(*(state.write_many([it]) for it in group))
    flow.advance(600)
    assert await values_claimed(flow) == expected


async def test_max_seconds_ends_a_burst_that_is_never_quiet(flow, state):
    await flow.subscribe(DRAFTS, debounce={"seconds": 600, "maxSeconds": 1500})
    ran = []
    for number in range(8):
        await state.write("/docs/D/drafts/a", number)
        flow.advance(400)
        ran += await values_claimed(flow)
    assert ran == [3, 7]


async def test_an_event_between_the_look_and_the_claim_does_not_put_off_an_overdue_burst(flow, state):
    await flow.subscribe(DRAFTS, debounce={"seconds": 600, "maxSeconds": 600})
    await state.write("/docs/D/drafts/a", 1)
    flow.advance(600)
    [queue], _ = await claims.due_queues(state.engine)
    seen = await claims.candidates(state.engine, queue, 1, Claimant())
    await state.write("/docs/D/drafts/a", 2)
    assert [it.event.value for it in await claims.claim(state.engine, seen.claims)] == [2]


async def test_a_run_that_has_started_is_never_replaced(flow, state):
    await flow.subscribe(DRAFTS, debounce={"seconds": 600}, retry={"maxAttempts": 2, "backoffSeconds": 100})
    await state.write("/docs/D/drafts/a", 1)
    flow.advance(600)
    [claim] = await flow.claim()
    await state.write("/docs/D/drafts/a", 2)
    await state.fail(claim.run.id, claim.token, "http_503", type="execution")
    await state.write("/docs/D/drafts/a", 3)
    assert await flow.holds() == ["backoff", "debounce"]
    flow.advance(600)
    assert await values_claimed(flow) == [1, 3]


async def test_a_run_that_is_held_for_another_reason_is_still_replaced(flow, state):
    await flow.subscribe(DRAFTS, debounce={"seconds": 1}, status="paused")
    for number in range(3):
        await state.write("/docs/D/drafts/a", number)
        flow.advance(600)
    assert await flow.holds() == ["paused"]
    await flow.subscribe(DRAFTS, debounce={"seconds": 1}, status="published")
    assert await values_claimed(flow) == [2]


async def test_in_a_lane_a_run_waits_both_for_its_turn_and_for_quiet(flow, state):
    await flow.subscribe(DRAFTS, debounce={"seconds": 600}, orderBy="namespace")
    for number, draft in enumerate("aba"):
        await state.write(f"/docs/D/drafts/{draft}", number)
    flow.advance(600)
    [first] = await flow.claim()
    await state.write("/docs/D/drafts/a", 3)
    assert (first.event.value, await flow.holds()) == (1, ["order"])
    await flow.finish(first)
    assert (await flow.claim(), await flow.holds()) == ([], ["debounce"])
    flow.advance(600)
    assert await values_claimed(flow) == [3]


async def test_an_event_that_makes_no_live_run_replaces_nothing(flow, state):
    limits = {
        "condition": "$event.value.skip exists false",
        "concurrency": {"limit": 1, "key": "{$event.value.seller}"},
    }
    await flow.subscribe(DRAFTS, debounce={"seconds": 600}, **limits)
    for value in ({"seller": "a"}, {"skip": True}, {}):
        await state.write("/docs/D/drafts/a", value)
    flow.advance(600)
    assert await flow.sellers_claimed() == ["a"]


async def test_a_backfill_never_replaces_the_run_of_a_later_event(flow, state):
    for number, draft in enumerate("aabb"):
        await state.write(f"/docs/D/drafts/{draft}", number)
    await flow.subscribe(DRAFTS, debounce={"seconds": 600})
    await state.write("/docs/D/drafts/a", 4)
    assert (await state.backfill("s")).created == 4
    flow.advance(600)
    assert await values_claimed(flow) == [3, 4]


async def test_a_long_burst_from_one_root_sets_off_no_alert_about_loops(database_url):
    app, published = statelayer.App(), []
    app.subscribe("type", "/docs/*/typing", workflow="type")
    app.subscribe("publish", DRAFTS, workflow="publish", debounce={"seconds": 600})

    @app.workflow("type")
    async def save_often(run):
        for number in range(20):
            run.write("/docs/D/drafts/a", number)
            await run.step(f"key {number}", lambda: None)

    app.workflow("publish")(lambda run: published.append(run.event.value))
    async with statelayer.connect(database_url, max_runs_per_root=5) as state, working(state, app) as scratch:
        await state.write("/docs/D/typing", 1)
        await scratch.advance(600)
        assert (published, list(await state.facts("/docs/*/*/*/errors/*"))) == ([19], [])


async def test_waiting_runs_keep_their_bursts_and_keys_through_an_export(flow, state, tmp_path):
    await flow.subscribe(DRAFTS, debounce={"seconds": 600}, concurrency={"limit": 1, "key": "{$event.namespace}"})
    await state.write_many([Write("/docs/D/drafts/a", 1), Write("/docs/D/drafts/b", 2)])
    async with statelayer.connect(f"sqlite:///{tmp_path}/copy.db") as copy:
        await copy.import_lines(state.export_lines())
        await copy.write("/docs/D/drafts/a", 3)
        flow.state = copy
        flow.advance(600)
        assert await values_claimed(flow) == [2]
        assert await flow.endings() == [DEBOUNCED, ("running", None), ("pending", None)]
