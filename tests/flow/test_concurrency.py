import asyncio
from collections import Counter

import pytest

import statelayer
from statelayer import Write
from statelayer.engine import key_turns
from tests.rig.locks import heads_locked
from tests.rig.working import working

BY_SELLER = {"limit": 2, "key": "{$event.value.seller}"}


async def test_each_key_has_its_own_places_and_its_runs_go_in_order(flow):
    await flow.subscribe(concurrency=BY_SELLER)
    events = await flow.ship(*"aaaabbbc")
    first = await flow.claim()
    assert sorted(it.event.id for it in first) == [events[n].id for n in (0, 1, 4, 5, 7)]
    assert (await flow.claim(), await flow.holds()) == ([], ["concurrency"] * 3)
    await flow.finish(next(it for it in first if it.event.id == events[0].id))
    assert [it.event.id for it in await flow.claim()] == [events[2].id]


async def test_keys_take_turns_even_when_none_is_at_its_limit(flow):
    await flow.subscribe(concurrency={**BY_SELLER, "limit": 100})
    await flow.ship(*"aaaaaabbc")
    order = [seller for _ in range(5) for seller in await flow.sellers_claimed(limit=1)]
    assert sorted(order[:3]) == ["a", "b", "c"] and sorted(order[3:]) == ["a", "b"]
    assert await flow.sellers_claimed() == ["a"] * 4


async def test_a_free_key_is_found_behind_pages_of_full_ones(flow, monkeypatch):
    monkeypatch.setattr(key_turns, "_LATER_PAGE", 40)
    await flow.subscribe(concurrency={**BY_SELLER, "limit": 1})
    await flow.state.write_many([Write(f"/orders/full{n}/ship", {"seller": n // 2}) for n in range(300)])
    assert len(await flow.claim()) == 150
    for seller in "abcdef":
        await flow.ship(seller)
        assert await flow.sellers_claimed(limit=1) == [seller]
    assert await flow.claim(limit=1) == []


async def test_claimers_in_several_processes_never_exceed_a_keys_limit(flow, database_url):
    await flow.subscribe(concurrency=BY_SELLER)
    await flow.ship(*"abc" * 6)

    async def claim_elsewhere():
        async with statelayer.connect(database_url) as other:
            return [it.event.value["seller"] for _ in range(3) for it in await other.claim("far", limit=2)]

    claimed = [seller for some in await asyncio.gather(*(claim_elsewhere() for _ in range(3))) for seller in some]
    assert Counter(claimed + await flow.sellers_claimed()) == dict.fromkeys("abc", 2)


async def test_a_raised_limit_counts_at_once_and_a_lowered_one_waits_for_runs_to_end(flow):
    await flow.subscribe(concurrency={**BY_SELLER, "limit": 1})
    await flow.ship(*"aaaaa")
    running = await flow.claim()
    await flow.subscribe(concurrency={**BY_SELLER, "limit": 3})
    running += await flow.claim()
    assert len(running) == 3
    await flow.subscribe(concurrency=BY_SELLER)
    await flow.finish(running.pop())
    assert await flow.claim() == []
    await flow.finish(running.pop())
    assert len(await flow.claim()) == 1


async def test_a_key_that_is_added_edited_or_removed_applies_to_the_runs_that_are_waiting(flow):
    await flow.subscribe()
    await flow.ship(*"aaaabbbb")
    await flow.subscribe(concurrency={**BY_SELLER, "limit": 1})
    running = await flow.claim()
    assert sorted(it.event.value["seller"] for it in running) == ["a", "b"]
    assert (await flow.claim(), await flow.holds()) == ([], ["concurrency"] * 6)

    # The two that are running could have any of the new keys.
    await flow.subscribe(concurrency={"limit": 2, "key": "seller {$event.value.seller}"})
    assert (await flow.holds(), await flow.claim()) == (["concurrency"] * 6, [])
    await flow.finish(*running)
    assert await flow.sellers_claimed() == ["a", "a", "b", "b"]
    await flow.subscribe(concurrency=5)
    assert len(await flow.claim()) == 1
    await flow.subscribe()
    assert len(await flow.claim()) == 1


@pytest.mark.parametrize("key", ["{order}", "{$params.order}", "$event.namespace", "{$event.path}"])
async def test_a_key_may_name_a_param_or_a_field_of_the_event(flow, key):
    await flow.subscribe(concurrency={"limit": 1, "key": key})
    for order in "112":
        await flow.state.write(f"/orders/{order}/ship", {"seller": order})
    assert await flow.sellers_claimed() == ["1", "2"]


async def test_any_value_is_a_key_and_none_is_stored_as_text(flow, sql):
    await flow.subscribe(concurrency={**BY_SELLER, "limit": 1})
    sellers = ["nul\0", "a:b/c@d!+%", "long" * 10_000, "", 7, None, {"id": 1}, "Ünï 😀"]
    await flow.ship(*sellers, *sellers)
    assert len(await flow.claim()) == len(sellers)
    assert {len(keys) for (keys,) in sql("SELECT limit_keys FROM state_outbox")} == {33}


async def test_a_key_that_cannot_be_rendered_fails_the_run_and_not_the_write(flow, state):
    await flow.subscribe(concurrency=BY_SELLER)
    event = await state.write("/orders/1/ship", {"vendor": "a"})
    [run] = await state.runs()
    assert (run.status, run.error.type, run.error.code) == ("failed", "validation", "unresolved_reference")
    assert "$event.value.seller" in run.error.message
    assert (await state.read(f"/orders/1/agents/far/errors/{event.id}")).value["runId"] == run.id

    await state.retry(run.id)
    assert (await flow.claim(), await flow.endings()) == ([], [("failed", None)])
    await flow.subscribe(concurrency={**BY_SELLER, "key": "{$event.value.vendor}"})
    await state.retry(run.id)
    [claim] = await flow.claim()
    assert [it.code for it in claim.run.earlier_errors] == ["unresolved_reference"] * 2


async def test_a_key_that_an_error_fact_lacks_too_starts_no_loop(flow, state):
    await flow.subscribe("/orders/**", concurrency=BY_SELLER, maxTriggerDepth=10**6)
    await state.write("/orders/1/ship", {})
    assert await flow.endings() == [("failed", None)] * 2


async def test_a_run_that_fails_for_its_key_lets_nothing_pass_in_its_lane(flow, state):
    await flow.subscribe(concurrency=BY_SELLER, orderBy="path")
    for _ in range(2):
        await state.write("/orders/1/ship", {"seller": "a"})
    [older] = await flow.claim()
    await state.fail(older.run.id, older.token, "broken")
    assert len(await flow.claim()) == 1
    await state.retry(older.run.id)
    await state.write("/orders/1/ship", {})
    assert (await flow.claim(), await flow.holds()) == ([], ["order"])


async def test_a_retry_takes_its_turn_though_an_older_run_of_another_key_is_held(flow, state):
    await flow.subscribe(concurrency={**BY_SELLER, "limit": 1}, retry={"maxAttempts": 2, "backoffSeconds": 0})
    await flow.ship(*"aab")
    [failing] = [it for it in await flow.claim() if it.event.value["seller"] == "b"]
    await state.fail(failing.run.id, failing.token, "http_503", type="execution")
    await flow.ship(*"cdefg")
    assert "b" in [*await flow.sellers_claimed(limit=1), *await flow.sellers_claimed(limit=1)]


async def test_two_subscriptions_of_one_pull_agent_take_turns(flow, state):
    await flow.subscribe()
    await flow.subscribe("/orders/*/bill", "bill")
    await flow.ship(*"aaaa")
    await state.write("/orders/0/bill", {"seller": "b"})
    assert [await flow.sellers_claimed(limit=1) for _ in range(3)] == [["a"], ["b"], ["a"]]


async def test_a_worker_comes_to_rest_beside_many_full_keys_and_still_starts_a_new_one(state, monkeypatch):
    monkeypatch.setattr(key_turns, "_LATER_PAGE", 10)
    app = statelayer.App()
    app.workflow("w")(lambda run: None)
    daily = {"limit": 1, "seconds": 86_400, "key": "{$event.value}"}
    async with working(state, app) as scratch:
        for id, keys in [("first", 60), ("second", 75)]:
            app.subscribe(id, f"/orders/*/{id}", workflow="w", rate_limit=daily)
            await state.apply(app.definitions)
            await state.write_many([Write(f"/orders/{n}/{id}", n // 2) for n in range(2 * keys)])
        await scratch.advance(60)
        await state.write("/orders/new/first", "new")
        await scratch.run_until_idle()
        assert Counter(it.held_by or it.status for it in await state.runs()) == {"completed": 136, "rate_limit": 135}
        await scratch.advance(86_400)
        assert not await state.runs(status="pending")


@pytest.mark.plain_postgres
@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
async def test_a_keys_run_in_a_locked_namespace_is_passed_over(flow, database_url):
    await flow.subscribe(concurrency=BY_SELLER)
    await flow.ship(*"aab")
    async with asyncio.timeout(60), heads_locked(database_url, "/orders/0"):
        claimed = [seller for _ in range(3) for seller in await flow.sellers_claimed(limit=1)]
    assert sorted(claimed) == ["a", "b"]


async def test_a_run_keeps_its_key_for_a_retry_unless_it_is_redacted(flow, state, sql):
    await flow.subscribe(concurrency=BY_SELLER)
    await flow.ship(*"abc")
    completed, *failed = await flow.claim()
    await flow.finish(completed)
    for claim in failed:
        await state.fail(claim.run.id, claim.token, "http_503")
    await state.redact(failed[0].event.path, reason="asked to")
    assert [namespace for (namespace,) in sql("SELECT namespace FROM state_runs WHERE limit_keys IS NOT NULL")] == [
        "/orders/2"
    ]
    await state.retry_many(status="failed")
    assert await flow.sellers_claimed() == ["c"]
