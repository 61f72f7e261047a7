import asyncio

import statelayer
from statelayer import Write
from statelayer.store import limits
from tests.rig.working import working

PER_HOUR = {"limit": 2, "seconds": 3600}
BY_SELLER = {**PER_HOUR, "key": "{$event.value.seller}"}


async def test_the_window_slides_and_nothing_is_dropped(flow):
    await flow.subscribe(rateLimit=PER_HOUR)
    await flow.ship("a")
    await flow.finish(*await flow.claim())
    flow.advance(3000)
    await flow.ship(*"bcde")
    started = [await flow.sellers_claimed()]
    assert await flow.holds() == ["rate_limit"] * 3
    for seconds in (400, 200, 2000, 1000, 3600):
        flow.advance(seconds)
        started.append(await flow.sellers_claimed())
    assert started == [["b"], [], ["c"], [], ["d"], ["e"]]


async def test_each_key_has_its_own_window(flow):
    await flow.subscribe(rateLimit=BY_SELLER)
    await flow.ship(*"aaaaab")
    assert await flow.sellers_claimed() == ["a", "a", "b"]
    await flow.ship(*"bbc")
    assert await flow.sellers_claimed() == ["b", "c"]
    flow.advance(3600)
    assert await flow.sellers_claimed() == ["a", "a", "b"]


async def test_the_two_limits_may_have_different_keys(flow, state):
    await flow.subscribe(rateLimit={**BY_SELLER, "limit": 3}, concurrency={"limit": 1, "key": "{order}"})
    for order, seller in ["1a", "1a", "2a", "3a", "4a", "5b", "5b"]:
        await state.write(f"/orders/{order}/ship", {"seller": seller})
    claimed = await flow.claim()
    assert sorted(it.event.value["seller"] for it in claimed) == ["a", "a", "a", "b"]
    assert len({it.event.namespace for it in claimed}) == 4
    await flow.finish(*claimed)
    assert await flow.sellers_claimed() == ["b"]
    assert await flow.holds() == ["rate_limit"] * 2


async def test_many_keys_behind_one_full_rate_do_not_hide_another(flow, state):
    await flow.subscribe(rateLimit=BY_SELLER, concurrency={"limit": 1, "key": "{order}"})
    await state.write_many([Write(f"/orders/a{n}/ship", {"seller": "a"}) for n in range(100)])
    assert len(await flow.claim()) == 2
    for seller in "bcdefg":
        await flow.ship(seller)
        assert await flow.sellers_claimed(limit=1) == [seller]


async def test_a_retry_is_a_start(flow, state):
    await flow.subscribe(rateLimit=BY_SELLER, retry={"maxAttempts": 5, "backoffSeconds": 0})
    await flow.ship("a")
    for _ in range(2):
        [claim] = await flow.claim()
        await state.fail(claim.run.id, claim.token, "http_503", type="execution")
    assert (await flow.claim(), await flow.holds()) == ([], ["rate_limit"])
    flow.advance(3600)
    assert [it.run.attempt for it in await flow.claim()] == [3]


async def test_a_run_that_goes_on_after_a_wait_is_no_start_and_passes_the_backlog(state):
    app = statelayer.App()
    app.subscribe("s", "/orders/*/ship", workflow="w", rate_limit={**BY_SELLER, "limit": 1})

    @app.workflow("w")
    async def ship(run):
        await run.sleep(60)
        return await run.ask("Send it?")

    async with working(state, app) as scratch:
        for order in range(3):
            await state.write(f"/orders/{order}/ship", {"seller": "a"})
        await scratch.advance(60)
        await state.resume((await state.runs())[0].id, "yes")
        await scratch.run_until_idle()
        assert [it.held_by or it.status for it in await state.runs()] == ["completed", "rate_limit", "rate_limit"]
        await scratch.advance(3540)
        assert [it.held_by or it.status for it in await state.runs()] == ["completed", "waiting", "rate_limit"]


async def test_an_edited_limit_counts_the_starts_that_are_in_its_window(flow):
    await flow.subscribe(rateLimit=PER_HOUR)
    await flow.ship(*"a" * 9)
    started = [len(await flow.claim())]
    for rate, seconds in [((5, 3600), 0), ((1, 3600), 1800), ((1, 600), 0), ((7, 3600), 0)]:
        await flow.subscribe(rateLimit=dict(zip(PER_HOUR, rate, strict=True)))
        flow.advance(seconds)
        started.append(len(await flow.claim()))
    # The sixth start was made under a window of ten minutes, and the five before it were forgotten then.
    assert started == [2, 3, 0, 1, 3]


async def test_a_limit_beyond_what_one_commit_reads_is_kept_exactly(flow, state):
    limit = limits._MOST_STARTS_AT_ONCE + 30
    await flow.subscribe(rateLimit={"limit": limit, "seconds": 3600})
    await state.write_many([Write(f"/orders/{n}/ship", n) for n in range(2 * limit + 5)])
    for expected in (limit, limit, 5):
        started = 0
        while claimed := await flow.claim():
            started += len(claimed)
        assert started == expected
        flow.advance(3600)


async def test_claimers_in_several_processes_share_one_window(flow, database_url):
    await flow.subscribe(rateLimit={**PER_HOUR, "limit": 5})
    await flow.ship(*"a" * 20)

    async def claim_elsewhere():
        async with statelayer.connect(database_url) as other:
            return sum([len(await other.claim("far", limit=2)) for _ in range(3)])

    assert sum(await asyncio.gather(*(claim_elsewhere() for _ in range(3)))) + len(await flow.claim()) == 5


async def test_a_waiting_claim_wakes_when_the_window_has_room_and_not_at_the_next_poll(flow, database_url):
    async with statelayer.connect(database_url, poll_seconds=600) as patient:
        for id, key in [("plain", {}), ("keyed", {"key": "{$event.value}"})]:
            await flow.subscribe(f"/orders/*/{id}", id, rateLimit={"limit": 1, "seconds": 0.2, **key})
            await patient.write_many([Write(f"/orders/{n}/{id}", "a") for n in range(2)])
            async with asyncio.timeout(30):
                first, second = [(await patient.claim("far", wait=60))[0].run.started_at for _ in range(2)]
            assert (second - first).total_seconds() >= 0.2


async def test_starts_that_no_longer_count_are_deleted(flow, sql):
    await flow.subscribe(rateLimit=BY_SELLER)
    await flow.ship(*"aabc")
    await flow.claim()
    flow.advance(3601)
    await flow.ship("d")
    await flow.claim()
    assert sql("SELECT count(*) FROM state_starts")[0][0] == 1
