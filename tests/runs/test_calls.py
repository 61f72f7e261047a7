"""`run.call`: one run has an agent work for it, in a run of its own."""

import asyncio
from contextlib import suppress

import pytest

import statelayer
from tests.rig.working import only_run, working


async def caller(state):
    return await only_run(state, subscription_id="s")


async def called(state, agent):
    return await state.runs(subscription_id=f"$call:{agent}")


async def test_calls_go_side_by_side_hold_no_worker_and_are_made_once(database_url, app, on_go):
    inputs = []

    @app.agent("double")
    async def double(run):
        await run.step("note", inputs.append, run.input)
        await run.sleep(100 - run.input)
        return run.input * 2

    @on_go()
    async def handler(run):
        run.write("/tasks/T/out", await asyncio.gather(*(run.call("double", number) for number in range(5))))

    async with statelayer.connect(database_url, worker_slots=2) as state:
        async with working(state, app) as scratch:
            go = await state.write("/tasks/T/go", 1)
            await scratch.run_until_idle()
            assert [run.status for run in await state.runs()] == ["waiting"] * 6
            await scratch.advance(97.5)
            await scratch.advance(10)
        out = await state.read("/tasks/T/out")
        assert (out.value, sorted(inputs), len(out.reads)) == ([0, 2, 4, 6, 8], [0, 1, 2, 3, 4], 5)
        assert {event.root_id for event in await state.events("/tasks/T")} == {go.id}


async def test_a_pull_agent_can_be_called(state, app, on_go):
    app.define("agents", "far", {"kind": "pull"})

    @on_go()
    async def handler(run):
        return await run.call("far", {"cents": 900})

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
        [claim] = await state.claim("far", wait=30)
        await state.complete(claim.run.id, claim.token, claim.input["cents"] + 1)
    assert (await caller(state)).result == 901


async def test_a_failure_that_was_caught_is_raised_alike_on_a_replay_even_if_the_agent_was_retried(state, app, on_go):
    caught = []

    @app.agent("check")
    def check(run):
        if run.attempt == 1:
            raise statelayer.BusinessError("no_stock", "It is sold out.")

    @on_go()
    async def handler(run):
        try:
            await run.call("check")
        except statelayer.CallFailed as error:
            caught.append((error.type, error.code, str(error), error.run_id))
        await run.ask("?")

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        [failed] = await called(state, "check")
        await state.retry(failed.id)
        await scratch.run_until_idle()
        await state.resume((await caller(state)).id, "yes")
    assert caught == [("business", "no_stock", "It is sold out.", failed.id)] * 2


@pytest.mark.parametrize("by_hand", [False, True])
async def test_a_retry_of_the_caller_retries_the_call_that_failed_it(state, app, on_go, by_hand):
    app.agent("flaky")(lambda run: 1 / (run.attempt - 1))

    @on_go(retry={"maxAttempts": 1 if by_hand else 2, "backoffSeconds": 0})
    async def handler(run):
        return await run.call("flaky")

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        if by_hand:
            run = await caller(state)
            assert (run.error.type, run.error.code) == ("execution", "exception")
            await state.retry(run.id)
    assert ((await caller(state)).result, [run.attempt for run in await called(state, "flaky")]) == (1, [2])


async def test_calls_are_cancelled_with_their_caller_in_one_commit_and_go_on_when_it_is_retried(state, app, on_go):
    @app.agent("inner")
    async def inner(run):
        return await run.ask("?")

    @app.agent("outer")
    async def outer(run):
        return await run.call("inner")

    @on_go()
    async def handler(run):
        return await run.call("outer")

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    await state.cancel((await caller(state)).id)
    ended = [(run.status, run.reason) for run in await state.runs()]
    assert ended == [("cancelled", None), ("cancelled", "caller_gone"), ("cancelled", "caller_gone")]
    async with working(state, app) as scratch:
        await state.retry((await caller(state)).id)
        await scratch.run_until_idle()
        await state.resume((await only_run(state, status="needs_input")).id, "yes")
    assert [run.result for run in await state.runs()] == ["yes"] * 3


async def test_the_call_that_loses_a_race_is_cancelled_and_one_that_a_person_cancels_raises(state, app, on_go):
    app.agent("quick")(lambda run: "quick")
    app.define("agents", "slow", {"kind": "pull"})

    @on_go()
    async def handler(run):
        calls = [asyncio.create_task(run.call(agent)) for agent in ("slow", "quick")]
        await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
        calls[0].cancel()
        await run.call("slow")

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        loser, second = await called(state, "slow")
        assert (loser.status, second.status) == ("cancelled", "pending")
        await state.cancel(second.id)
    assert (await caller(state)).error.code == "cancelled"


async def test_an_agent_that_does_not_exist_fails_the_caller_by_name_until_it_is_defined(state, app, on_go):
    @on_go()
    async def handler(run):
        return await run.call("later", 7)

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    run = await caller(state)
    assert run.error.code == "unknown_agent" and "'later'" in run.error.message
    app.agent("later")(lambda run: run.input)
    async with working(state, app):
        await state.retry(run.id)
    assert (await caller(state)).result == 7


async def test_an_agent_that_calls_itself_for_ever_ends_at_the_limit_on_depth(state, app):
    @app.agent("again")
    async def again(run):
        return await run.call("again")

    app.subscribe("s", "/tasks/*/go", agent="again")
    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    assert (await caller(state)).error.code == "max_trigger_depth"


@pytest.mark.parametrize(
    ("pattern", "outcome"), [("/tasks/T/contact", 900), ("/tasks/T/agents/pay/calls/*", "redacted")]
)
async def test_a_redaction_never_leaves_an_agent_to_work_on_no_input(state, app, on_go, pattern, outcome):
    @app.agent("pay")
    async def pay(run):
        run.write("/tasks/T/contact", "private")
        await run.ask("?")
        return run.input

    @on_go()
    async def handler(run):
        return await run.call("pay", 900)

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        await state.erase([fact.path for fact in await state.facts(pattern)], reason="asked to")
        await state.resume((await called(state, "pay"))[0].id, "yes")
    run = await caller(state)
    assert (run.error.code if run.error else run.result) == outcome


@pytest.mark.parametrize("output", ["results", "errors"])
async def test_what_an_agent_gave_is_gone_from_its_caller_once_it_is_redacted(state, app, on_go, output):
    app.define("agents", "far", {"kind": "pull"})

    @on_go()
    async def handler(run):
        with suppress(statelayer.CallFailed):
            await run.call("far")
        await run.ask("?")

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    [claim] = await state.claim("far")
    if output == "results":
        await state.complete(claim.run.id, claim.token, "SECRET")
    else:
        async with working(state, app):
            await state.fail(claim.run.id, claim.token, "blocked", "SECRET")
    [fact] = await state.facts(f"/tasks/T/agents/far/{output}/*")
    await state.redact(fact.path, reason="asked to")
    async with working(state, app):
        pass
    run = await caller(state)
    assert (run.error.code if run.error else run.status) == ("redacted" if output == "results" else "needs_input")
    assert "SECRET" not in "".join([line async for line in state.export_lines()])
